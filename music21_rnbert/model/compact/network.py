"""What a compact network takes and gives, whichever way it is built."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from music21_rnbert.core.chord import Quality
from music21_rnbert.core.harmony import Numeral
from music21_rnbert.core.pitch import pitch_class

WIDTH_STEP = 64
_QUALITIES = list(Quality)
CHORDS_PER_ROOT = len(_QUALITIES) * 4


@dataclass(frozen=True)
class Shape:
    """What a checkpoint must say to rebuild its network. `window` is in slices.

    A `chordal` network is one for chorales and exercises, which is decoded in its own way.
    """

    width: int
    layers: int
    window: int
    styles: Sequence[str] = ()
    equivariant: bool = False
    chordal: bool = False

    def __post_init__(self) -> None:
        if self.width % WIDTH_STEP or not (self.width > 0 and 0 < self.layers <= 64):
            raise ValueError(f"expected a width in multiples of {WIDTH_STEP}, and 1 to 64 layers")
        if not (isinstance(self.window, int) and 8 <= self.window <= 8192):
            raise ValueError("expected a window of 8 to 8192 slices")


class SliceRows(NamedTuple):
    """Windows of slices. Every field starts with the axes (windows, slices).

    `voices` and `context` are as in `Features`, and the three flags say what the network may see.
    `style` is 0 for nobody's in particular. A `masked` slice has had its notes taken away.
    """

    voices: Tensor
    context: Tensor
    spelled: Tensor
    signed: Tensor
    metred: Tensor
    style: Tensor
    masked: Tensor


class Heads(NamedTuple):
    """Logits for each slice, none of which depends on the key that is chosen later.

    `pitch_classes` and `bass` restore masked slices in training. `chord` is by root, quality and
    inversion, and `tonicized` by tonic and mode; both are in absolute pitch classes.
    """

    key: Tensor
    chord_change: Tensor
    cadence: Tensor
    phrase_end: Tensor
    pitch_classes: Tensor
    bass: Tensor
    chord: Tensor
    tonicized: Tensor


class CompactNetwork(nn.Module, ABC):
    """One token a slice. `blocks` holds the hidden layers."""

    blocks: nn.ModuleList

    def __init__(self, shape: Shape, vocabulary: Sequence[Numeral]) -> None:
        super().__init__()
        if not vocabulary:
            raise ValueError("expected at least one numeral")
        self.shape, self.vocabulary = shape, tuple(vocabulary)
        self._absolute_classes = _absolute_classes(vocabulary)

    @abstractmethod
    def forward(self, rows: SliceRows, piece: Tensor | None = None) -> Tensor:
        """Encode (windows, slices) to states, (windows, slices, any size).

        Where a window holds several pieces, or padding, `piece` numbers them, with -1 for padding.
        """

    @abstractmethod
    def heads(self, states: Tensor) -> Heads:
        """`states` may have any axes before the last."""

    @abstractmethod
    def _in_key(self, states: Tensor, key: Tensor) -> Tensor:
        """The vocabulary's own logits."""

    def numerals(self, states: Tensor, heads: Heads, key: Tensor) -> Tensor:
        """Logits for the vocabulary, given each slice's key.

        A numeral also gains the logits of the absolute chord and tonicized key that it stands for,
        so that what is learnt of a chord holds in every key.
        """
        chords, targets = self._absolute_classes.to(key.device)
        return (
            self._in_key(states, key)
            + heads.chord.gather(-1, functional.embedding(key % 12, chords))
            + heads.tonicized.gather(-1, functional.embedding(key % 12, targets))
        )


class Dropout(nn.Module):
    """Drops values of a layer's update, and the whole update for some windows."""

    def __init__(self, values: float, layers: float, window_axis: int = 0) -> None:
        super().__init__()
        self.values, self.layers, self.window_axis = values, layers, window_axis

    def forward(self, update: Tensor) -> Tensor:
        if not self.training:
            return update
        if self.layers:
            windows = update.shape[self.window_axis]
            kept = torch.rand(windows, 1, 1, device=update.device) >= self.layers
            update = update * (kept / (1 - self.layers))
        return functional.dropout(update, self.values)


def dropouts(shape: Shape, values: float, layers: float, window_axis: int = 0) -> list[Dropout]:
    """One for each layer. Whole layers are dropped most at the top, and never at the bottom."""
    top = max(shape.layers - 1, 1)
    return [Dropout(values, layers * layer / top, window_axis) for layer in range(shape.layers)]


def random_weights(*shape: int, spread: float = 1.0) -> nn.Parameter:
    # Drawing normal numbers on the meta device, as loading would, costs a second of imports.
    return nn.Parameter(torch.empty(shape).uniform_(-spread * 3**0.5, spread * 3**0.5))


def _absolute_classes(vocabulary: Sequence[Numeral]) -> Tensor:
    """(2, 12 tonics, vocabulary): each numeral's class in `Heads.chord` and `Heads.tonicized`."""
    rows = [
        (
            pitch_class(each.tonicized + each.root),
            _QUALITIES.index(each.quality) * 4 + each.inversion,
            pitch_class(each.tonicized),
            each.tonicized_minor,
        )
        for each in vocabulary
    ]
    root, kind, target, minor = torch.tensor(rows, device="cpu").T
    tonic = torch.arange(12, device="cpu")[:, None]
    return torch.stack(
        [(tonic + root) % 12 * CHORDS_PER_ROOT + kind, (tonic + target) % 12 * 2 + minor]
    )
