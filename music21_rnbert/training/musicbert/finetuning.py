"""Fine-tune a MusicBERT encoder as one or more of RNBert's four models."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from music21_rnbert.core.errors import ModelError, OptionError
from music21_rnbert.core.harmony import Numeral
from music21_rnbert.model.checkpoints import Checkpoint, is_published, read_checkpoint
from music21_rnbert.model.musicbert.labels import Labels, stored_labels
from music21_rnbert.model.musicbert.loading import by_role, restore_networks, to_checkpoint
from music21_rnbert.model.musicbert.model import DECODED_TASKS, RNBert
from music21_rnbert.model.musicbert.network import Network
from music21_rnbert.numerics import octuple
from music21_rnbert.numerics.octuple import PAD, SPECIALS, UNKNOWN
from music21_rnbert.training.data import Example
from music21_rnbert.training.musicbert import common
from music21_rnbert.training.musicbert.targets import (
    TASKS,
    LabelledPiece,
    Targets,
    choose_labels,
)
from music21_rnbert.training.musicbert.windows import WindowSampler
from music21_rnbert.training.objective import Objective, TrainingJob, numeral_accuracy


@dataclass(frozen=True)
class Settings(common.NetworkSettings):
    """The defaults are the paper's, for its key-conditioned model.

    `models` share this stage's encoder. `include` names earlier stages whose networks join it in
    the checkpoint. With `freeze`, only the heads and the last `trained_layers` learn. The heads
    see every row, or a sample of `scored_rows` that favours long slices. A numeral must occur in
    `least_pieces` pieces to be learnt.
    """

    models: tuple[str, ...] = ("conditioned",)
    extra_tasks: tuple[str, ...] = ("chord_factors", "chord_tone", "harmony_onset", "bass_pcs")
    include: tuple[str, ...] = ()
    freeze: bool = True
    trained_layers: int = 3
    scored_rows: int = 0
    least_pieces: int = 1
    measure: Literal["note", "numeral"] = "note"

    @property
    def needs(self) -> tuple[str, ...]:
        return self.include

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.models or not set(self.models) <= set(DECODED_TASKS):
            expected = ", ".join(DECODED_TASKS)
            raise OptionError(f"models is {','.join(self.models)!r}; expected some of {expected}")
        if unknown := [task for task in self.extra_tasks if task not in TASKS]:
            raise OptionError(f"there is no task {unknown[0]!r}; expected {', '.join(TASKS)}")

    def classes(self, labels: Labels) -> dict[str, dict[str, int]]:
        """The heads of each model. The extra ones go to just one of those that give numerals."""
        tasks = {role: DECODED_TASKS[role] for role in self.models}
        if host := next((role for role in ("unconditioned", "conditioned") if role in tasks), None):
            tasks[host] = (*self.extra_tasks, *tasks[host])
        return {role: {t: SPECIALS + len(labels[t]) for t in each} for role, each in tasks.items()}


def freeze(network: Network, trained_layers: int) -> None:
    """As in the paper, this leaves even the new key encoder at its random values."""
    layers = network.encoder.layers
    network.requires_grad_(False)
    for part in (*layers[max(len(layers) - trained_layers, 0) :], network.heads):
        part.requires_grad_(True)


class FineTuning(Objective):
    network: Network

    def __init__(self, job: TrainingJob[Settings]) -> None:
        settings = self.settings = job.settings
        if settings.freeze and job.start is None:
            raise OptionError(
                "this recipe fine-tunes a pre-trained MusicBERT; give one with `start_from=`, "
                "or set freeze=false"
            )
        self.device, self._valid = job.device, job.data.valid
        self.measure = f"{settings.measure} accuracy"
        start = common.read_start(job.start, settings.models[0])
        pieces = self._label(job.data.train)
        self.labels, self.allowed = _labels(job, pieces)
        self.network = common.begin_network(settings, start, settings.classes(self.labels))
        self.network.to(job.device)
        if settings.freeze:
            freeze(self.network, settings.trained_layers)
        self._networks = [*self._included(job), self.network]
        if settings.measure == "numeral":
            self._model()  # refuses now, and not after the training, what could give no numerals
        self._targets = [Targets(piece, self.labels) for piece in pieces]
        self._sampler = WindowSampler(
            [piece.slices for piece in pieces],
            [example.weight for example in job.data.train],
            settings.window,
            augment=settings.augment,
        )

    def loss(self, random: np.random.Generator) -> Tensor:
        ids, windows = self._sampler.draw(self.settings.batch, random)
        truth = octuple.frame([self._targets[w.piece].ids(w.span, w.shift) for w in windows])
        importance = np.zeros(ids.shape[:2])
        for row, window in zip(importance, windows, strict=True):
            notes = self._targets[window.piece].importance[window.span]
            row[1 : len(notes) + 1] = notes
        if (count := self.settings.scored_rows) and importance.any():
            # Evenly spaced draws seldom waste the heads' work on the same row twice.
            marks = (np.arange(count) + random.random()) / count
            total = importance.cumsum()
            scored = np.searchsorted(total, marks * total[-1], side="right").clip(
                max=len(total) - 1
            )
        else:
            scored = np.flatnonzero(truth[..., 0] != PAD)
        results = self._tag(ids, truth, scored)
        return torch.stack([functional.cross_entropy(*each) for *_, each in results]).mean()

    def validate(self) -> float:
        if self.settings.measure == "note":
            return self._note_accuracy()
        return numeral_accuracy(self._valid, self._model().predict(e.notes for e in self._valid))

    def checkpoint(self) -> Checkpoint:
        return to_checkpoint(self._networks, self.settings.windowing, self.labels, self.allowed)

    def hidden_matrices(self) -> list[nn.Parameter]:
        return common.hidden_matrices(self.network)

    def _label(self, examples: Sequence[Example]) -> list[LabelledPiece]:
        pairs = zip(self.settings.slice(examples), examples, strict=True)
        return [LabelledPiece(slices, example.analysis) for slices, example in pairs]

    def _included(self, job: TrainingJob[Settings]) -> Iterator[Network]:
        for name in self.settings.include:
            checkpoint = read_checkpoint(job.locate(name))
            networks = restore_networks(checkpoint, self.device)
            if stored_labels(checkpoint.settings) != self.labels:
                raise ModelError(f"{name} cannot be included, because its classes are different")
            yield from networks

    def _model(self) -> RNBert:
        networks, windowing = by_role(self._networks), self.settings.windowing
        return RNBert("this stage", networks, self.labels, windowing, self.device, self.allowed)

    def _tag(
        self, ids: np.ndarray, truth: np.ndarray, scored: np.ndarray
    ) -> Iterator[tuple[str, str, tuple[Tensor, Tensor]]]:
        """Each head's logits and true ids at the `scored` rows, given the true keys."""
        arrays = ids, truth.reshape(-1, len(TASKS))[scored].T, scored
        inputs, columns, chosen = (torch.from_numpy(each).to(self.device) for each in arrays)
        targets = dict(zip(TASKS, columns, strict=True))
        rows = self.network.encoder(inputs).flatten(0, 1)[chosen]
        for role in self.network.classes:
            for task, logits in self.network.tag(role, rows, targets["key"]).items():
                yield role, task, (logits, targets[task])

    def _note_accuracy(self) -> float:
        """The share of labelled notes with every decoded head right."""
        hits = []
        for piece in self._label(self._valid):
            values, targets = octuple.encode(piece.slices), Targets(piece, self.labels)
            spans = octuple.windows(values, self.settings.window, self.settings.window)
            for first in range(0, len(spans), self.settings.batch):
                batch = spans[first : first + self.settings.batch]
                ids = octuple.frame([octuple.to_ids(values[span]) for span in batch])
                truth = octuple.frame([targets.ids(span) for span in batch])
                results = self._tag(ids, truth, np.flatnonzero(truth[..., 0] >= SPECIALS))
                right = [
                    (logits.argmax(1) == true) & (true != UNKNOWN)
                    for role, task, (logits, true) in results
                    if task in DECODED_TASKS[role]
                ]
                hits.append(torch.stack(right).all(0))
        return torch.cat(hits).float().mean().item()


def _labels(
    job: TrainingJob[Settings], pieces: Sequence[LabelledPiece]
) -> tuple[Labels, Sequence[Numeral]]:
    """A model that is tuned further keeps its classes, and so its heads."""
    if job.start and not is_published(job.start):
        checkpoint = read_checkpoint(job.start)
        if labels := stored_labels(checkpoint.settings):
            return labels, checkpoint.vocabulary
    return choose_labels(pieces, job.settings.least_pieces)


build = FineTuning
