"""The map between score time and clock time."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Self

from music21_rnbert.core.errors import AnalysisError

DEFAULT_QUARTERS_PER_MINUTE = 120.0


@dataclass(frozen=True, slots=True)
class TempoMap:
    """Offsets in quarter notes and the seconds at which they sound, joined by straight lines.

    The first and last tempo carry on beyond the ends.
    """

    offsets: tuple[Fraction, ...] = (Fraction(0), Fraction(1))
    seconds: tuple[float, ...] = (0.0, 60 / DEFAULT_QUARTERS_PER_MINUTE)

    def __post_init__(self) -> None:
        points = pairwise(zip(self.offsets, self.seconds, strict=False))
        rising = all(a[0] < b[0] and a[1] < b[1] for a, b in points)
        if not (rising and len(self.offsets) == len(self.seconds) > 1):
            raise AnalysisError("a tempo map needs two or more points that rise in both times")

    @classmethod
    def from_tempos(cls, tempos: Iterable[tuple[Fraction, float]]) -> Self:
        """Build from (offset, quarter notes a minute). Of two at one offset the later wins."""
        changes = sorted({Fraction(0): DEFAULT_QUARTERS_PER_MINUTE, **dict(tempos)}.items())
        offsets = [offset for offset, _ in changes] + [changes[-1][0] + 1]
        seconds = [0.0]
        for (start, tempo), end in zip(changes, offsets[1:], strict=True):
            seconds.append(seconds[-1] + float(end - start) * 60 / tempo)
        return cls(tuple(offsets), tuple(seconds))

    def to_seconds(self, offset: Fraction) -> float:
        i = bisect_right(self.offsets, offset, 1, len(self.offsets) - 1)
        share = float((offset - self.offsets[i - 1]) / (self.offsets[i] - self.offsets[i - 1]))
        return self.seconds[i - 1] + share * (self.seconds[i] - self.seconds[i - 1])

    def to_offset(self, seconds: float) -> float:
        i = bisect_right(self.seconds, seconds, 1, len(self.seconds) - 1)
        share = (seconds - self.seconds[i - 1]) / (self.seconds[i] - self.seconds[i - 1])
        return float(self.offsets[i - 1]) + share * float(self.offsets[i] - self.offsets[i - 1])
