"""The compact network as a Model: notes in, probabilities out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import chain, islice, tee
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from music21_rnbert.core.errors import OptionError
from music21_rnbert.core.harmony import Numeral
from music21_rnbert.core.notes import Notes
from music21_rnbert.model.checkpoints import Checkpoint
from music21_rnbert.model.compact import NAME
from music21_rnbert.model.compact.dense.network import DenseNetwork
from music21_rnbert.model.compact.equivariant.network import EquivariantNetwork
from music21_rnbert.model.compact.features import Features, Inputs, describe, slice_weights
from music21_rnbert.model.compact.heads import NumeralsInKeys, Outputs, read_heads
from music21_rnbert.model.compact.network import CompactNetwork, Shape, SliceRows
from music21_rnbert.model.inference import (
    GPU_BATCH_ROWS,
    cross_fade,
    encode_pieces,
    groups,
    infer_each,
    window_spans,
)
from music21_rnbert.model.threads import thread_count
from music21_rnbert.numerics.prediction import Calibration, Prediction, Smoothing
from music21_rnbert.numerics.slicing import Slices


class _Tuning(NamedTuple):
    """A change of chord costs the log-odds against one there, and one of key more.

    That is the first of `key_costs` in a short piece, where a few chords are enough to make a key,
    and it grows to the second.
    """

    key_costs: tuple[float, float]
    calibration: Calibration


# Chosen on the `valid` split; evaluation/studies/study_assistant.py fits the calibration.
_TUNING = _Tuning((0.5, 8.0), Calibration(slope=0.96, bias=-0.11, phrase_end=0.4))
_DENSE_TUNING = _Tuning((0.5, 2.0), Calibration(bias=-0.33, phrase_end=0.4))
# Textbooks have taught it keys that last one chord, which a homework does not have.
_CHORDAL_TUNING = _Tuning((2.5, 4.0), Calibration(slope=1.03, bias=-0.13, phrase_end=0.4))
_SLICES_PER_KEY_COST = 100
# Of a window. On `valid` a half is no more accurate, and an eighth loses .002.
_OVERLAP = 1 / 4
# Windows for each thread at a time. A long piece's outputs must not pile up.
_RUN = 8


@dataclass(frozen=True)
class _Window:
    piece: Inputs
    span: slice

    def __len__(self) -> int:
        return self.span.stop - self.span.start


class CompactModel:
    """It keeps no state between calls, so threads may share it.

    Pieces share batches until they have `shared_rows` slices. On a CPU they share none, so that
    a piece's result does not depend on its neighbours.
    """

    def __init__(
        self, network: CompactNetwork, name: str = NAME, overlap: float = _OVERLAP
    ) -> None:
        self.network, self.name, self.overlap = network, name, overlap
        self.vocabulary = network.vocabulary
        self.styles = tuple(network.shape.styles)
        self.device = next(network.parameters()).device
        self.shared_rows = 0 if self.device.type == "cpu" else 2 * GPU_BATCH_ROWS

    def __repr__(self) -> str:
        return f"<CompactModel {self.name} on {self.device}>"

    def predict(self, pieces: Iterable[Notes], *, style: str | None = None) -> Iterator[Prediction]:
        return self.predict_features(map(describe, pieces), style=style)

    def predict_features(
        self, pieces: Iterable[Features], *, style: str | None = None
    ) -> Iterator[Prediction]:
        """As `predict`, for pieces that are already described."""
        pieces, described = tee(pieces)
        outputs = self.run((each.inputs for each in described), style=style)
        return map(self.prediction, (each.slices for each in pieces), outputs)

    def run(self, pieces: Iterable[Inputs], *, style: str | None = None) -> Iterator[Outputs]:
        """The network's part of `predict`, and all that a GPU does."""
        run = partial(self._run, style=self._style_number(style))
        shared = groups(pieces, lambda each: len(each.voices), self.shared_rows)
        return chain.from_iterable(infer_each(run, [each], self.device)[0] for each in shared)

    def prediction(self, slices: Slices, outputs: Outputs) -> Prediction:
        """The rest of `predict`. The outputs may come from a copy on another device."""
        change, weight = outputs.chord_change, slice_weights(slices)
        change_cost = np.maximum(change[:, 0] - change[:, 1], 0)
        tuning = _tuning(self.network.shape)
        key_cost = np.clip(len(slices) / _SLICES_PER_KEY_COST, *tuning.key_costs)
        numerals = NumeralsInKeys(self.network, self.device, outputs)
        return Prediction(
            slices=slices,
            vocabulary=self.network.vocabulary,
            keys=outputs.keys,
            numerals=numerals.scores,
            key_smoothing=Smoothing(weight, key_cost + change_cost),
            numeral_smoothing=Smoothing(weight, change_cost),
            cadences=np.exp(outputs.cadences),
            phrase_ends=np.exp(outputs.phrase_end[:, 1]),
            joint=True,
            calibration=tuning.calibration,
            shortlist=numerals.shortlist,
        )

    def _run(self, pieces: list[Inputs], style: int) -> list[Outputs]:
        spans = [self._spans(each) for each in pieces]
        windows = [
            _Window(each, span) for each, own in zip(pieces, spans, strict=True) for span in own
        ]
        encoded = self._encoded(windows, style)
        return read_heads(
            self.network, [cross_fade(own, islice(encoded, len(own))) for own in spans]
        )

    def _encoded(self, windows: list[_Window], style: int) -> Iterator[Tensor]:
        def encode(batch: list[_Window]) -> list[Tensor]:
            """A thread takes one window at a time, so that all finish together."""
            parts = [[each] for each in batch] if threads > 1 else [batch]
            return [*chain(*infer_each(partial(self._encode, style=style), parts, self.device))]

        threads = thread_count() if self.device.type == "cpu" else 1
        size = len(windows) if self.shared_rows else _RUN * threads
        runs = ((None, windows[first : first + size]) for first in range(0, len(windows), size))
        rows = size * max(map(len, windows)) if threads > 1 else None
        for _, states in encode_pieces(runs, encode, self.device, batch_rows=rows):
            yield from states

    def _style_number(self, style: str | None) -> int:
        if style is not None and style not in self.styles:
            known = ", ".join(self.styles) or "none"
            raise OptionError(f"the model {self.name} has no style {style!r}; it has {known}")
        return 0 if style is None else 1 + self.styles.index(style)

    def _spans(self, piece: Inputs) -> list[slice]:
        size = self.network.shape.window
        return window_spans(len(piece.voices), size, int(size * self.overlap))

    def _encode(self, windows: list[_Window], style: int) -> list[Tensor]:
        def padded(arrays: Iterable[np.ndarray]) -> Tensor:
            batch = pad_sequence([torch.from_numpy(each) for each in arrays], batch_first=True)
            return batch.to(self.device).long()

        voices = padded(each.piece.voices[each.span] for each in windows)
        context = padded(each.piece.context[each.span] for each in windows)
        live = voices[..., 0, 0] > 0
        flags = [each.piece.flags for each in windows]
        spelled, signed, metred = torch.tensor(flags, device=self.device).T[..., None] & live
        rows = SliceRows(
            voices, context, spelled, signed, metred, live * style, torch.zeros_like(live)
        )
        # Without padding there is no mask, and the quickest attention kernel applies.
        piece = None if len(windows[0]) == len(windows[-1]) else live.long() - 1
        states = self.network(rows, piece)
        return [each[: len(window)] for each, window in zip(states, windows, strict=True)]


def _tuning(shape: Shape) -> _Tuning:
    if shape.chordal:
        return _CHORDAL_TUNING
    return _TUNING if shape.equivariant else _DENSE_TUNING


def build_network(shape: Shape, vocabulary: Sequence[Numeral], **dropouts: float) -> CompactNetwork:
    kind = EquivariantNetwork if shape.equivariant else DenseNetwork
    return kind(shape, vocabulary, **dropouts)


def to_checkpoint(network: CompactNetwork) -> Checkpoint:
    return Checkpoint(NAME, asdict(network.shape), network.vocabulary, network.state_dict())


def from_checkpoint(checkpoint: Checkpoint, device: torch.device) -> CompactModel:
    def build() -> CompactNetwork:
        return build_network(Shape(**checkpoint.settings), checkpoint.vocabulary)

    return CompactModel(checkpoint.restore(build, device), checkpoint.name)
