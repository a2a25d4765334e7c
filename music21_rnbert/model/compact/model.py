"""The compact network as a Model: notes in, probabilities out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from music21_rnbert.core.errors import OptionError
from music21_rnbert.core.harmony import Numeral
from music21_rnbert.core.notes import Floats, Ints, Notes
from music21_rnbert.model.checkpoints import Checkpoint
from music21_rnbert.model.compact import NAME
from music21_rnbert.model.compact.dense.network import DenseNetwork
from music21_rnbert.model.compact.equivariant.network import EquivariantNetwork
from music21_rnbert.model.compact.features import Features, describe, slice_weights
from music21_rnbert.model.compact.network import CompactNetwork, Heads, Shape, SliceRows
from music21_rnbert.model.inference import cross_fade, encode_pieces, inferring, window_spans
from music21_rnbert.numerics.prediction import (
    CADENCES,
    Calibration,
    Prediction,
    Smoothing,
    likeliest,
)


class _Tuning(NamedTuple):
    """A change of chord costs the log-odds against one there, and one of key `key_cost` more.

    That is in a long piece. In a short one, a few chords are enough to make a key.
    """

    key_cost: float
    calibration: Calibration


# Chosen on the `valid` split; evaluation/studies/study_assistant.py fits the calibration.
_TUNING = _Tuning(8.0, Calibration(bias=-0.12, phrase_end=0.4))
_DENSE_TUNING = _Tuning(2.0, Calibration(bias=-0.33, phrase_end=0.4))
_LEAST_KEY_COST, _SLICES_PER_KEY_COST = 0.5, 100
_RUN = 8
_CPU_HEAD_ROWS, _GPU_HEAD_ROWS = 256, 16384


@dataclass(frozen=True)
class _Window:
    features: Features
    span: slice

    def __len__(self) -> int:
        return self.span.stop - self.span.start


class CompactModel:
    """It keeps no state between calls, so threads may share it."""

    def __init__(self, network: CompactNetwork, name: str = NAME, overlap: float = 0.5) -> None:
        self.network, self.name, self.overlap = network, name, overlap
        self.vocabulary = network.vocabulary
        self.styles = tuple(network.shape.styles)
        self.device = next(network.parameters()).device

    def __repr__(self) -> str:
        return f"<CompactModel {self.name} on {self.device}>"

    def predict(self, pieces: Iterable[Notes], *, style: str | None = None) -> Iterator[Prediction]:
        return self.predict_features(map(describe, pieces), style=style)

    def predict_features(
        self, pieces: Iterable[Features], *, style: str | None = None
    ) -> Iterator[Prediction]:
        """As `predict`, for pieces that are already described."""
        encode = partial(self._encode, style=self._style_number(style))
        runs = (run for piece in pieces for run in self._runs(piece))
        return self._joined(encode_pieces(runs, encode, self.device))

    def _runs(self, piece: Features) -> Iterator[tuple[Features, list[_Window]]]:
        """A long piece goes a few windows at a time, so that their outputs do not pile up."""
        windows = [_Window(piece, span) for span in self._spans(piece)]
        for first in range(0, len(windows), _RUN):
            yield piece, windows[first : first + _RUN]

    def _joined(self, runs: Iterator[tuple[Features, list[Tensor]]]) -> Iterator[Prediction]:
        for piece, first_run in runs:
            spans = self._spans(piece)
            later = (each for _, run in islice(runs, (len(spans) - 1) // _RUN) for each in run)
            yield self._prediction(piece, cross_fade(spans, chain(first_run, later)))

    def _style_number(self, style: str | None) -> int:
        if style is not None and style not in self.styles:
            known = ", ".join(self.styles) or "none"
            raise OptionError(f"the model {self.name} has no style {style!r}; it has {known}")
        return 0 if style is None else 1 + self.styles.index(style)

    def _spans(self, piece: Features) -> list[slice]:
        size = self.network.shape.window
        return window_spans(len(piece), size, int(size * (1 - self.overlap)))

    def _encode(self, windows: list[_Window], style: int) -> list[Tensor]:
        def padded(arrays: Iterable[np.ndarray]) -> Tensor:
            batch = pad_sequence([torch.from_numpy(each) for each in arrays], batch_first=True)
            return batch.to(self.device).long()

        voices = padded(each.features.voices[each.span] for each in windows)
        context = padded(each.features.context[each.span] for each in windows)
        live = voices[..., 0, 0] > 0
        flags = [(w.features.spelled, w.features.signed, w.features.metred) for w in windows]
        spelled, signed, metred = torch.tensor(flags, device=self.device).T[..., None] & live
        rows = SliceRows(
            voices, context, spelled, signed, metred, live * style, torch.zeros_like(live)
        )
        # Without padding there is no mask, and the quickest attention kernel applies.
        piece = None if len(windows[0]) == len(windows[-1]) else live.long() - 1
        states = self.network(rows, piece)
        return [each[: len(window)] for each, window in zip(states, windows, strict=True)]

    def _prediction(self, piece: Features, states: Tensor) -> Prediction:
        with inferring(self.device):
            joined = torch.cat([self._keyless(states[part]) for part in self._parts(len(states))])
        sizes = np.cumsum([2, len(CADENCES), 2])
        change, cadences, phrase_end, keys = np.split(joined.cpu().numpy(), sizes, axis=1)
        change_cost, weight = (
            np.maximum(change[:, 0] - change[:, 1], 0),
            slice_weights(piece.slices),
        )
        tuning = _TUNING if self.network.shape.equivariant else _DENSE_TUNING
        key_cost = np.clip(len(states) / _SLICES_PER_KEY_COST, _LEAST_KEY_COST, tuning.key_cost)
        return Prediction(
            slices=piece.slices,
            vocabulary=self.vocabulary,
            keys=keys,
            numerals=partial(self._numerals, states),
            key_smoothing=Smoothing(weight, key_cost + change_cost),
            numeral_smoothing=Smoothing(weight, change_cost),
            cadences=np.exp(cadences),
            phrase_ends=np.exp(phrase_end[:, 1]),
            joint=True,
            calibration=tuning.calibration,
            shortlist=partial(self._shortlist, states),
        )

    def _keyless(self, states: Tensor) -> Tensor:
        heads = self.network.heads(states)
        wanted = (heads.chord_change, heads.cadence, heads.phrase_end, heads.key)
        return torch.cat([logits.float().log_softmax(-1) for logits in wanted], -1)

    def _numerals(self, states: Tensor, key_path: Ints) -> Floats:
        scores = np.empty((len(states), len(self.vocabulary)), dtype=np.float32)
        slices = np.arange(len(states))
        with inferring(self.device):
            for part in self._parts(len(slices)):
                logits = self._logits(states, slices[part], key_path[part])
                scores[part] = logits.log_softmax(-1).cpu().numpy()
        return scores

    def _shortlist(
        self, states: Tensor, slices: Ints, keys: Ints, count: int
    ) -> tuple[Ints, Floats]:
        with inferring(self.device):
            found = [
                _likeliest(self._logits(states, slices[part], keys[part]).softmax(-1), count)
                for part in self._parts(len(slices))
            ]
        numerals, probabilities = map(np.concatenate, zip(*found, strict=True))
        return numerals, probabilities

    def _logits(self, states: Tensor, slices: Ints, keys: Ints) -> Tensor:
        """Of the numerals. A slice that is asked for in several keys goes through `heads` once."""
        distinct, which, key = (
            torch.tensor(each, dtype=torch.long, device=self.device)
            for each in (*np.unique(slices, return_inverse=True), keys)
        )
        states = states.index_select(0, distinct)
        heads = Heads(*(each.index_select(0, which) for each in self.network.heads(states)))
        return self.network.numerals(states.index_select(0, which), heads, key).float()

    def _parts(self, rows: int) -> list[slice]:
        size = _CPU_HEAD_ROWS if self.device.type == "cpu" else _GPU_HEAD_ROWS
        return [slice(first, first + size) for first in range(0, rows, size)]


def _likeliest(probabilities: Tensor, count: int) -> tuple[Ints, Floats]:
    """On a CPU numpy is the quicker; from a GPU only the few are fetched."""
    if probabilities.device.type == "cpu":
        return likeliest(probabilities.numpy(), count)
    values, classes = probabilities.topk(count)
    return classes.cpu().numpy(), values.cpu().numpy()


def build_network(shape: Shape, vocabulary: Sequence[Numeral], **dropouts: float) -> CompactNetwork:
    kind = EquivariantNetwork if shape.equivariant else DenseNetwork
    return kind(shape, vocabulary, **dropouts)


def to_checkpoint(network: CompactNetwork) -> Checkpoint:
    return Checkpoint(NAME, asdict(network.shape), network.vocabulary, network.state_dict())


def from_checkpoint(checkpoint: Checkpoint, device: torch.device) -> CompactModel:
    def build() -> CompactNetwork:
        return build_network(Shape(**checkpoint.settings), checkpoint.vocabulary)

    return CompactModel(checkpoint.restore(build, device), checkpoint.name)
