"""The compact network's losses: keys and numerals, side tasks, masked slices, and teachers."""

from collections import Counter
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from music21_rnbert.core.errors import ModelError
from music21_rnbert.core.harmony import Numeral
from music21_rnbert.model.checkpoints import Checkpoint, is_published, read_checkpoint
from music21_rnbert.model.compact import NAME
from music21_rnbert.model.compact.features import describe
from music21_rnbert.model.compact.model import (
    CompactModel,
    build_network,
    from_checkpoint,
    to_checkpoint,
)
from music21_rnbert.model.compact.network import CompactNetwork, Heads, Shape
from music21_rnbert.training.cleaning import clean
from music21_rnbert.training.compact.batches import Batch, Batches
from music21_rnbert.training.compact.mixing import mix_in
from music21_rnbert.training.compact.prepared_examples import prepare_examples
from music21_rnbert.training.compact.settings import Settings
from music21_rnbert.training.compact.targets import UNKNOWN, common_numerals
from music21_rnbert.training.compact.teacher_targets import EVENTS
from music21_rnbert.training.data import Example
from music21_rnbert.training.objective import Objective, TrainingJob, numeral_accuracy

_CHANGE_WEIGHT, _CADENCE_WEIGHT, _MASKED_WEIGHT = 0.5, 0.5, 0.1
# Of a phrase end, against a cadence.
_PHRASE_WEIGHT = 0.6
_LEAST_ANALYSES_PER_STYLE = 10
# Less than in an analysis: it saves time, and their mean hides the seams.
_TEACHERS_OVERLAP = 1 / 8


class CompactObjective(Objective):
    network: CompactNetwork

    def __init__(self, job: TrainingJob[Settings]) -> None:
        self.settings = settings = job.settings
        self.valid, examples = job.data.valid, job.data.train
        if settings.cleaning:
            examples = [replace(x, analysis=clean(x.analysis, x.notes)) for x in examples]
        teachers = [_load(job.locate(name), job.device) for name in settings.teachers]
        further = job.data.further if settings.further_share else ()
        self.network = self._make_network(job, examples, further, teachers).to(job.device)
        self._blend = [self._alike(job.locate(name), job.device) for name in settings.blend]
        learnt = _chordal(examples, "learn from") if settings.chordal else examples
        if settings.chordal:
            self.measure, self.valid = f"chordal {self.measure}", _chordal(self.valid, "hold out")
        readers = [CompactModel(each, overlap=_TEACHERS_OVERLAP) for each in teachers]
        prepared_examples = prepare_examples(
            learnt,
            job.data.unlabelled if settings.labels_scores else (),
            readers,
            self.network.vocabulary,
            settings,
            partial(job.track, "The teachers are reading"),
        )
        styles = self.network.shape.styles if settings.styles else ()
        mixed = mix_in(
            list(prepared_examples), examples, further, self.network.vocabulary, settings, readers
        )
        self.batches = Batches(mixed, styles, settings, job.device)
        self._valid_features = [describe(example.notes) for example in self.valid]

    def loss(self, random: np.random.Generator) -> Tensor:
        batch, smoothing = self.batches.draw(random), self.settings.label_smoothing
        key, numeral, change, cadence, phrase_end = batch.targets.unbind(-1)
        states = self.network(batch.rows, batch.piece)
        heads, taught = self.network.heads(states), batch.taught
        keys = heads.key.float().log_softmax(-1)
        numerals = self.network.numerals(states, heads, taught.key).float().log_softmax(-1)
        labelled = key != UNKNOWN
        from_analyst = _surprise(keys, key, smoothing) + _surprise(numerals, numeral, smoothing / 2)
        from_teachers = -(keys * taught.keys).sum(-1)
        from_teachers -= (numerals.gather(-1, taught.numerals) * taught.chances).sum(-1)
        # The teachers read in nobody's style, so they have no say where one is given.
        is_taught = (taught.chances[..., 0] > 0) & (batch.rows.style == 0)
        share = (self.settings.teacher_share * is_taught).where(labelled, 1)
        main = _weighted_mean(from_analyst.lerp(from_teachers, share), batch.weight)
        cadence_chances, phrase_chances = taught.events.split(EVENTS, -1)
        closes = self._event_loss(heads.cadence, cadence, cadence_chances)
        closes += _PHRASE_WEIGHT * self._event_loss(heads.phrase_end, phrase_end, phrase_chances)
        return (
            main
            + _CHANGE_WEIGHT * _cross_entropy(heads.chord_change, change, labelled)
            + _CADENCE_WEIGHT * _weighted_mean(closes, batch.weight > 0)
            + _MASKED_WEIGHT * _restoration(heads, batch)
        )

    def _event_loss(self, logits: Tensor, target: Tensor, chances: Tensor) -> Tensor:
        """For each slice. Most analyses mark no such events, and there the teachers decide."""
        own = logits.float().log_softmax(-1)
        share = (self.settings.teacher_share * chances.any(-1)).where(target != UNKNOWN, 1)
        return _surprise(own, target).lerp(-(own * chances).sum(-1), share)

    def validate(self) -> float:
        predictions = CompactModel(self._result()).predict_features(self._valid_features)
        return numeral_accuracy(self.valid, predictions)

    def checkpoint(self) -> Checkpoint:
        return to_checkpoint(self._result())

    def _result(self) -> CompactNetwork:
        """The mean of networks that share their start makes fewer mistakes than any of them."""
        if not self._blend:
            return self.network
        result = deepcopy(self.network)
        for name, weights in result.state_dict().items():
            weights.copy_(torch.stack([weights, *(each[name] for each in self._blend)]).mean(0))
        return result

    def _alike(self, path: Path, device: torch.device) -> dict[str, Tensor]:
        """The weights in `path`, if they can be averaged with ours."""
        theirs, ours = _load(path, device), self.network
        styles = tuple(theirs.shape.styles)
        if (
            replace(theirs.shape, styles=ours.shape.styles, chordal=ours.shape.chordal)
            != ours.shape
            or styles != ours.shape.styles[: len(styles)]
            or theirs.vocabulary != ours.vocabulary[: len(theirs.vocabulary)]
        ):
            raise ModelError(
                f"{path} cannot be blended with this network; expected weights that were trained "
                "from the same start, on the same data"
            )
        return _grown(theirs, ours)

    def hidden_matrices(self) -> Sequence[Tensor]:
        weights = self.network.blocks.named_parameters()
        return [each for name, each in weights if name.endswith("weight") and each.ndim == 2]

    def _make_network(
        self,
        job: TrainingJob[Settings],
        examples: Sequence[Example],
        further: Sequence[Example],
        teachers: Sequence[CompactNetwork],
    ) -> CompactNetwork:
        """Starting weights, or else the teachers, settle the first styles and numerals."""
        settings = job.settings
        start = None if job.start is None else _load(job.start, torch.device("cpu"))
        elders = [start, *teachers] if start else teachers
        styles = elders[0].shape.styles if elders else _styles(examples) * settings.styles
        styles = tuple(dict.fromkeys([*styles, *_styles(further) * settings.styles]))
        known = [numeral for each in elders for numeral in each.vocabulary]
        found = common_numerals(example.analysis for example in (*examples, *further))
        vocabulary: list[Numeral] = list(dict.fromkeys([*known, *found]))
        if not vocabulary:
            raise ModelError("no numeral is in two of the analyses; expected more to learn from")
        new = Shape(settings.width, settings.layers, settings.window, equivariant=True)
        shape = start.shape if start else new
        network = build_network(
            replace(shape, styles=styles, chordal=shape.chordal or settings.chordal),
            vocabulary,
            dropout=settings.dropout,
            layer_dropout=settings.layer_dropout,
        )
        if start:
            network.load_state_dict(_grown(start, network))
        return network


def _load(path: Path, device: torch.device) -> CompactNetwork:
    if is_published(path) or (checkpoint := read_checkpoint(path)).architecture != NAME:
        raise ModelError(f"{path} is not a compact model; choose a recipe for its architecture")
    return from_checkpoint(checkpoint, device).network


def _chordal(examples: Sequence[Example], purpose: str) -> list[Example]:
    if chordal := [each for each in examples if describe(each.notes).inputs.chordal]:
        return chordal
    raise ModelError(f"there is no chordal piece to {purpose}; expected chorales or block chords")


def _styles(examples: Sequence[Example]) -> tuple[str, ...]:
    counts = Counter(example.analysis.annotator.name for example in examples)
    return tuple(n for n, count in counts.most_common() if n and count >= _LEAST_ANALYSES_PER_STYLE)


def _grown(start: CompactNetwork, network: CompactNetwork) -> dict[str, Tensor]:
    """The weights of `start`, with room for the further numerals and styles of `network`.

    A new numeral starts as the mean of the old, most of which are rare, and so is unlikely. A new
    style starts as nobody's.
    """
    state = start.state_dict()
    for name in ("numeral_output.weight", "numeral_output.bias"):
        old, count = state[name], len(network.vocabulary)
        state[name] = torch.cat([old, old.mean(0).expand(count - len(old), *old.shape[1:])])
    # In both networks the last inputs are for no style, and then for each style.
    name, axis = ("embedding.slices", 0) if start.shape.equivariant else ("embedding.weight", 1)
    known = len(start.shape.styles)
    nobodys = state[name].narrow(axis, -1 - known, 1)
    state[name] = torch.cat([state[name], *[nobodys] * (len(network.shape.styles) - known)], axis)
    return state


def _surprise(log_probabilities: Tensor, target: Tensor, smoothing: float = 0) -> Tensor:
    """Each slice's cross-entropy, which is 0 where the target is UNKNOWN."""
    loss = -log_probabilities.gather(-1, target.clamp(min=0)[..., None])[..., 0]
    if smoothing:
        loss = loss.lerp(-log_probabilities.mean(-1), smoothing)
    return loss * (target != UNKNOWN)


def _cross_entropy(logits: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    return _weighted_mean(_surprise(logits.float().log_softmax(-1), target), weight)


def _weighted_mean(losses: Tensor, weight: Tensor) -> Tensor:
    return (losses * weight).sum() / (weight.sum() + 1)


def _restoration(heads: Heads, batch: Batch) -> Tensor:
    """The masked objective: name the pitch classes and the bass of the hidden slices."""
    pitch_classes, masked = batch.pitches % 12, batch.rows.masked
    sounding = torch.zeros_like(heads.pitch_classes, dtype=torch.float32)
    sounding = sounding.scatter_add_(-1, pitch_classes, (batch.pitches > 0).float()).clamp(max=1)
    losses = functional.binary_cross_entropy_with_logits(
        heads.pitch_classes.float(), sounding, reduction="none"
    )
    bass = _cross_entropy(heads.bass, pitch_classes[..., 0], masked)
    return _weighted_mean(losses.sum(-1), masked) + bass
