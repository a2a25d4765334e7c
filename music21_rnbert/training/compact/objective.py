"""The compact network's losses: keys and numerals, side tasks, masked slices, and teachers."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from music21_rnbert.core.errors import ModelError
from music21_rnbert.core.harmony import Numeral
from music21_rnbert.model.checkpoints import Checkpoint, is_published, read_checkpoint
from music21_rnbert.model.compact import NAME
from music21_rnbert.model.compact.features import describe
from music21_rnbert.model.compact.model import CompactModel, from_checkpoint, to_checkpoint
from music21_rnbert.model.compact.network import CompactNetwork, Heads, Shape
from music21_rnbert.training.compact.batches import Batch, Batches
from music21_rnbert.training.compact.settings import Settings
from music21_rnbert.training.compact.targets import UNKNOWN, Target, common_numerals
from music21_rnbert.training.data import Example
from music21_rnbert.training.objective import Job, Objective, numeral_accuracy

_CHANGE_WEIGHT, _CADENCE_WEIGHT, _PHRASE_WEIGHT, _MASKED_WEIGHT = 0.5, 0.5, 0.3, 0.1
_LEAST_ANALYSES_PER_STYLE = 10


class CompactObjective(Objective):
    network: CompactNetwork

    def __init__(self, job: Job[Settings]) -> None:
        self.settings, self.valid = job.settings, job.data.valid
        self.teachers = [_load(job.locate(name), job.device) for name in job.settings.teachers]
        self.network = self._make_network(job).to(job.device)
        styles = self.network.shape.styles if job.settings.styles else ()
        self.batches = Batches(
            job.data.train, self.network.vocabulary, styles, job.settings, job.device
        )
        self._valid_features = [describe(example.notes) for example in self.valid]

    def loss(self, random: np.random.Generator) -> Tensor:
        batch, smoothing = self.batches.draw(random), self.settings.label_smoothing
        key, numeral, change, cadence, phrase_end = batch.targets.unbind(-1)
        heads, numerals = _outputs(self.network, batch)
        main = _cross_entropy(heads.key, key, batch.weight, smoothing)
        main = main + _cross_entropy(numerals, numeral, batch.weight, smoothing / 2)
        if self.teachers:
            main = main.lerp(self._distil(batch, heads.key, numerals), self.settings.teacher_share)
        labelled = batch.weight > 0
        return (
            main
            + _CHANGE_WEIGHT * _cross_entropy(heads.chord_change, change, labelled)
            + _CADENCE_WEIGHT * _cross_entropy(heads.cadence, cadence, labelled)
            + _PHRASE_WEIGHT * _cross_entropy(heads.phrase_end, phrase_end, labelled)
            + _MASKED_WEIGHT * _restoration(heads, batch)
        )

    def validate(self) -> float:
        predictions = CompactModel(self.network).predict_features(self._valid_features)
        return numeral_accuracy(self.valid, predictions)

    def checkpoint(self) -> Checkpoint:
        return to_checkpoint(self.network)

    def hidden_matrices(self) -> Sequence[Tensor]:
        layers = self.network.blocks.modules()
        return [layer.weight for layer in layers if isinstance(layer, nn.Linear)]

    def _make_network(self, job: Job[Settings]) -> CompactNetwork:
        """Starting weights, or else the teachers, settle the styles and the first numerals."""
        settings = job.settings
        start = None if job.start is None else _load(job.start, torch.device("cpu"))
        elders = [start, *self.teachers] if start else self.teachers
        known = elders[0].vocabulary if elders else ()
        styles = elders[0].shape.styles if elders else _styles(job.data.train) * settings.styles
        if any((each.vocabulary, each.shape.styles) != (known, styles) for each in elders):
            raise ModelError("the teachers and any starting weights must share numerals and styles")
        found = common_numerals(example.analysis for example in job.data.train)
        vocabulary: list[Numeral] = list(dict.fromkeys([*known, *found]))
        if not vocabulary:
            raise ModelError("no numeral is in two of the analyses; expected more to learn from")
        shape = Shape(settings.width, settings.layers, settings.window, styles)
        network = CompactNetwork(
            start.shape if start else shape,
            vocabulary,
            dropout=settings.dropout,
            layer_dropout=settings.layer_dropout,
        )
        if start:
            network.load_state_dict(_with_more_numerals(start, len(vocabulary)))
        return network

    def _distil(self, batch: Batch, keys: Tensor, numerals: Tensor) -> Tensor:
        """Cross-entropy against the teachers' mean. They have no say on numerals new to them."""
        with torch.no_grad():
            outputs = [_outputs(teacher, batch) for teacher in self.teachers]
            taught_keys = _mean_probabilities([heads.key for heads, _ in outputs])
            taught_numerals = _mean_probabilities([logits for _, logits in outputs])
        known = numerals[..., : taught_numerals.shape[-1]]
        return _cross_entropy(keys, taught_keys, batch.weight) + _cross_entropy(
            known, taught_numerals, batch.weight
        )


def _load(path: Path, device: torch.device) -> CompactNetwork:
    if is_published(path) or (checkpoint := read_checkpoint(path)).architecture != NAME:
        raise ModelError(f"{path} is not a compact model; choose a recipe for its architecture")
    return from_checkpoint(checkpoint, device).network


def _styles(examples: Sequence[Example]) -> tuple[str, ...]:
    counts = Counter(example.analysis.annotator.name for example in examples)
    return tuple(n for n, count in counts.most_common() if n and count >= _LEAST_ANALYSES_PER_STYLE)


def _with_more_numerals(network: CompactNetwork, count: int) -> dict[str, Tensor]:
    """A new numeral starts as the mean of the old, most of which are rare, and so is unlikely."""
    state = network.state_dict()
    for name in ("numeral_output.weight", "numeral_output.bias"):
        old = state[name]
        state[name] = torch.cat([old, old.mean(0).expand(count - len(old), *old.shape[1:])])
    return state


def _outputs(network: CompactNetwork, batch: Batch) -> tuple[Heads, Tensor]:
    """The heads, and the numerals' logits given the true key."""
    states = network(batch.rows, batch.piece)
    heads = network.heads(states)
    return heads, network.numerals(states, heads, batch.targets[..., Target.KEY].clamp(min=0))


def _mean_probabilities(logits: list[Tensor]) -> Tensor:
    return torch.stack([each.float().softmax(-1) for each in logits]).mean(0)


def _cross_entropy(logits: Tensor, target: Tensor, weight: Tensor, smoothing: float = 0) -> Tensor:
    """`target` is a class or a distribution for each slice."""
    losses = functional.cross_entropy(
        logits.float().flatten(0, 1),
        target.flatten(0, 1),
        ignore_index=UNKNOWN,
        reduction="none",
        label_smoothing=smoothing,
    )
    return _weighted_mean(losses, weight.flatten())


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
