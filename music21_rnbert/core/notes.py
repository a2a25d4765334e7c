"""A score as numpy columns."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from music21_rnbert.core.harmony import Key
from music21_rnbert.core.timeline import Timeline

Ints = NDArray[np.int64]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]

# Exact for 1024th notes and for tuplets of up to 22.
TICKS_PER_QUARTER = 2**8 * 3**2 * 5 * 7 * 11 * 13 * 17 * 19
UNSPELLED = -99


def to_ticks(quarters: Fraction | float) -> int:
    numerator, denominator = quarters.as_integer_ratio()
    return (2 * numerator * TICKS_PER_QUARTER + denominator) // (2 * denominator)


def to_quarters(ticks: int | np.integer[Any]) -> Fraction:
    return Fraction(int(ticks), TICKS_PER_QUARTER)


class Note(NamedTuple):
    """One row of `Notes`, for building them."""

    onset: int
    duration: int
    pitch: int
    tpc: int = UNSPELLED
    tied: bool = False
    part: int = 0


@dataclass(frozen=True, eq=False)
class Notes:
    """The pitched notes of a piece at sounding pitch, in order of onset.

    Times are in ticks, `TICKS_PER_QUARTER` to a quarter note. `pitch` is a MIDI number and `tpc`
    its place on the line of fifths, or `UNSPELLED`. `tied` marks a note that continues an earlier
    one. `metred` is False for a performance without beats: its timeline is then only a clock, and
    analyses of it are given in seconds. `stated_key` is the opening key, where the score names one
    and not only a signature.
    """

    onset: Ints
    duration: Ints
    pitch: Ints
    tpc: Ints
    tied: Bools
    part: Ints
    timeline: Timeline
    metred: bool = True
    title: str = ""
    composer: str = ""
    stated_key: Key | None = None

    @classmethod
    def from_rows(cls, rows: Iterable[Note], timeline: Timeline, **about: Any) -> Self:
        """Sort rows into columns; `about` takes the fields after `timeline`."""
        table = np.array(sorted(rows), dtype=np.int64).reshape(-1, len(Note._fields))
        onset, duration, pitch, tpc, tied, part = np.ascontiguousarray(table.T)
        return cls(onset, duration, pitch, tpc, tied.astype(bool), part, timeline, **about)

    def where(self, chosen: Bools | Ints) -> Self:
        """Only the notes picked by a mask or by indices."""
        return replace(self, **{name: getattr(self, name)[chosen] for name in Note._fields})

    @property
    def release(self) -> Ints:
        return self.onset + self.duration

    @property
    def spelled(self) -> Bools:
        return self.tpc != UNSPELLED

    def __len__(self) -> int:
        return len(self.onset)
