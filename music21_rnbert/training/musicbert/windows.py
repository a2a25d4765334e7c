"""Training pieces as OctupleMIDI, and random augmented windows of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from music21_rnbert.core.notes import Ints
from music21_rnbert.numerics import octuple
from music21_rnbert.numerics.octuple import SIZES, Field
from music21_rnbert.numerics.slicing import Slices

_LOWEST_SHIFT, _HIGHEST_SHIFT = -5, 6


@dataclass(frozen=True, slots=True)
class Window:
    """A span of the sliced notes of one piece, transposed by `shift` semitones."""

    piece: int
    span: slice
    shift: int


class WindowSampler:
    """Draws windows in any of 12 keys, from a piece or from its copy at double or half speed."""

    def __init__(
        self, pieces: Sequence[Slices], weights: Sequence[float], length: int, *, augment: bool
    ) -> None:
        self.length, self.augment = length, augment
        sizes = np.array([len(piece.slice) for piece in pieces])
        means = np.array([piece.length[piece.slice].mean() for piece in pieces])
        overall = np.average(means, weights=sizes)
        self._versions = [
            [octuple.encode(piece, stretch).astype(np.int32) for stretch in stretches]
            for piece, mean in zip(pieces, means, strict=True)
            for stretches in [(Fraction(1), Fraction(2 if mean < overall else 0.5))[: 1 + augment]]
        ]
        self._chances = sizes * weights / np.dot(sizes, weights)

    def draw(self, count: int, random: np.random.Generator) -> tuple[Ints, list[Window]]:
        """The ids (count, rows, 8) of a batch, and where they came from."""
        windows, passages = [], []
        for piece in random.choice(len(self._versions), count, p=self._chances):
            versions = self._versions[piece]
            values = versions[random.integers(len(versions))]
            # Overshooting the ends gives the first and last notes their share of windows.
            last, margin = max(len(values) - self.length, 0), self.length // 4
            start = int(np.clip(random.integers(-margin, last + margin + 1), 0, last))
            span = octuple.window_from(values, start, self.length)
            passage = values[span].copy()
            shift = int(random.integers(_LOWEST_SHIFT, _HIGHEST_SHIFT + 1)) * self.augment
            pitch = passage[:, Field.PITCH] + shift
            passage[:, Field.PITCH] = pitch + 12 * (pitch < 0) - 12 * (pitch > 127)
            bars = passage[-1, Field.BAR] - passage[0, Field.BAR]
            windows.append(Window(piece, span, shift))
            passages.append(octuple.to_ids(passage, int(random.integers(SIZES[Field.BAR] - bars))))
        return octuple.frame(passages), windows
