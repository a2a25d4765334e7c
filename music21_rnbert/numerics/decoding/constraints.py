"""What a user has fixed, and the rows on which it is decoded."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from music21_rnbert.core.errors import AnalysisError
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.notes import Ints, to_ticks
from music21_rnbert.numerics.slicing import TICKS_PER_STEP, Slices

FREE = -1


@dataclass(frozen=True, slots=True)
class Constraint:
    """A key or a chord that decoding must keep from `start` to `end`, in quarter notes.

    `chord` gives the harmony in a key: in `key` or, without one, in the key that the analysis has
    there. Without `end`, a chord lasts until the harmony next changes. `name` is for messages.
    One that `yields` gives way to the others, which must agree among themselves.
    """

    start: Fraction
    end: Fraction | None
    key: Key | None
    chord: Callable[[Key], Harmony] | None = None
    name: str = "a pin"
    yields: bool = False


class DecodingRows:
    """The slices, cut again wherever a constraint starts or ends, so that each is exact.

    `slice` is the one whose probabilities a row takes; in a rest that is the next to sound.
    `key_constraint` and `chord_constraint` index `constraints`, or are FREE.
    """

    def __init__(self, slices: Slices, constraints: Sequence[Constraint]) -> None:
        self.constraints = constraints
        end = to_ticks(slices.notes.timeline.end)
        edges = [
            to_ticks(time)
            for constraint in constraints
            for time in (constraint.start, constraint.end)
            if time is not None
        ]
        starts = np.union1d(slices.exact_start, edges) if edges else slices.exact_start
        self.start: Ints = starts[starts < end]
        sounding_until = slices.end * TICKS_PER_STEP - TICKS_PER_STEP // 2
        before = np.searchsorted(slices.exact_start, self.start, "right") - 1
        self.is_slice = self.start == slices.exact_start[before]
        in_rest = ~self.is_slice & ((before < 0) | (self.start >= sounding_until[before]))
        self.slice = np.minimum(before + in_rest, len(slices) - 1)
        self.at_edge = np.isin(self.start, edges)
        self.key_constraint = np.full(len(self), FREE)
        self.chord_constraint = np.full(len(self), FREE)
        for index, constraint in sorted(
            enumerate(constraints), key=lambda pair: not pair[1].yields
        ):
            self._place(index, constraint)

    def __len__(self) -> int:
        return len(self.start)

    def row_at(self, time: Fraction) -> int:
        return int(np.searchsorted(self.start, to_ticks(time)))

    def _place(self, index: int, constraint: Constraint) -> None:
        first = self.row_at(constraint.start)
        rows = slice(first, first + 1 if constraint.end is None else self.row_at(constraint.end))
        if constraint.key is not None:
            for other in set(self.chord_constraint[rows].tolist()) - {FREE}:
                if self.constraints[other].yields and self.constraints[other].key != constraint.key:
                    self.chord_constraint[rows][self.chord_constraint[rows] == other] = FREE
            for other in self._others(self.key_constraint[rows]):
                _agree(constraint, other, constraint.key == other.key)
            self.key_constraint[rows] = index
        if constraint.chord is not None and constraint.key is not None:
            for other in self._others(self.chord_constraint[rows]):
                _agree(
                    constraint,
                    other,
                    other.chord and constraint.chord(constraint.key) == other.chord(constraint.key),
                )
            self.chord_constraint[rows] = index

    def _others(self, indices: Ints) -> list[Constraint]:
        return [self.constraints[index] for index in set(indices.tolist()) - {FREE}]


def _agree(constraint: Constraint, other: Constraint, alike: object) -> None:
    if not (alike or other.yields):
        raise AnalysisError(f"two pins contradict each other: {other.name} and {constraint.name}")
