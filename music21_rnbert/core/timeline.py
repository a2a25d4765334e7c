"""Exact score time: spans, metres, written measures, and the way between offsets and beats."""

from bisect import bisect_right
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from music21_rnbert.core.errors import AnalysisError
from music21_rnbert.core.tempo import TempoMap


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of time, in quarter notes from the start of the piece, or seconds without bars.

    Attributes
    ----------
    start
        Its first moment.
    end
        The first moment after it, which must be later than `start`.

    Examples
    --------
    >>> Span(Fraction(1), Fraction(5, 2)).length
    Fraction(3, 2)
    """

    start: Fraction
    end: Fraction

    def __post_init__(self) -> None:
        if self.end <= self.start:
            raise AnalysisError(f"span must end after it starts, got {self.start} to {self.end}")

    @property
    def length(self) -> Fraction:
        """How long it lasts."""
        return self.end - self.start


@dataclass(frozen=True)
class Metre:
    """A time signature, counted as music21 and RomanText count it.

    6/8 and 6/4 have two beats and 3/8 has one, unless `slow` asks for a beat per written unit.
    """

    numerator: int = 4
    denominator: int = 4
    slow: bool = False

    def __post_init__(self) -> None:
        if self.numerator < 1 or self.denominator < 1:
            raise AnalysisError(f"{self} is not a time signature; expected one such as 3/4")

    @cached_property
    def bar_length(self) -> Fraction:
        """In quarter notes."""
        return Fraction(4 * self.numerator, self.denominator)

    @cached_property
    def beat_length(self) -> Fraction:
        """In quarter notes."""
        in_threes = self.numerator % 3 == 0 and (self.numerator > 3 or self.denominator >= 8)
        return Fraction(12 if in_threes and not self.slow else 4, self.denominator)

    def __str__(self) -> str:
        return f"{self.numerator}/{self.denominator}"


@dataclass(frozen=True, slots=True)
class Measure:
    """One written measure; times are in quarter notes, and repeats stay folded.

    A bar split by a repeat sign is two measures with one name. `lead` is the part of the bar
    missing before a pickup or a second half. `length` is the real one, whatever the metre says.
    `suffix` tells apart bars with one number (`a` and `b` for endings), and `ending` is the
    number on the volta bracket. `key_signature` counts sharps, and is None where unknown.
    """

    start: Fraction
    length: Fraction
    number: int
    metre: Metre = field(default_factory=Metre)
    lead: Fraction = Fraction(0)
    suffix: str = ""
    ending: int | None = None
    key_signature: int | None = None
    starts_repeat: bool = False
    ends_repeat: bool = False

    @property
    def end(self) -> Fraction:
        return self.start + self.length

    @property
    def missing(self) -> Fraction:
        """How much of the bar is left after this measure; negative if it is over-long."""
        return self.metre.bar_length - self.lead - self.length

    @property
    def name(self) -> str:
        """The bar as RomanText calls it, less the `m`: `12` or `12a`."""
        return f"{self.number}{self.suffix}"


class Position(NamedTuple):
    """A moment: the written measure, its index, and the quarter notes since the bar's downbeat."""

    measure: Measure
    measure_index: int
    since_downbeat: Fraction

    @property
    def beat(self) -> Fraction:
        """Counted from 1."""
        return 1 + self.since_downbeat / self.measure.metre.beat_length

    def __str__(self) -> str:
        return f"m{self.measure.name} b{round(float(self.beat), 2):g}"


@dataclass(frozen=True)
class Timeline:
    """The written measures of a piece, end to end from offset 0, and its tempo."""

    measures: tuple[Measure, ...]
    tempo: TempoMap = field(default_factory=TempoMap)

    def __post_init__(self) -> None:
        if not self.measures:
            raise AnalysisError("a timeline needs at least one measure")
        for before, after in pairwise(self.measures):
            if before.end != after.start:
                raise AnalysisError(
                    f"bar {after.name} starts at {after.start}, not where bar {before.name} "
                    f"ends ({before.end})"
                )

    @property
    def end(self) -> Fraction:
        return self.measures[-1].end

    @cached_property
    def bars(self) -> dict[str, list[Measure]]:
        """The written measures of each bar, by the bar's name, in order."""
        bars: dict[str, list[Measure]] = {}
        for measure in self.measures:
            bars.setdefault(measure.name, []).append(measure)
        return bars

    @cached_property
    def _starts(self) -> list[float]:
        """Floats compare many times as fast, and equal times give equal floats."""
        return [float(measure.start) for measure in self.measures]

    def index_at(self, offset: Fraction) -> int:
        """Which measure an offset lies in. The end of the piece counts as part of the last."""
        return max(bisect_right(self._starts, float(offset)) - 1, 0)

    def locate(self, offset: Fraction) -> Position:
        """Where an offset lies. The end of the piece counts as part of the last measure."""
        index = self.index_at(offset)
        measure = self.measures[index]
        return Position(measure, index, offset - measure.start + measure.lead)

    def offset(self, bar: int | str, beat: float | Fraction | None = None) -> Fraction:
        """The offset of a bar, or of a beat in it. A plain number finds the first ending."""
        name = str(bar).removeprefix("m")
        measures = self.bars.get(name) or self.bars.get(f"{name}a")
        if not measures:
            first, last = self.measures[0].name, self.measures[-1].name
            raise AnalysisError(f"there is no bar {name}; the bars run from {first} to {last}")
        if beat is None:
            return measures[0].start
        for measure in measures:
            since_downbeat = (_exact_beat(beat) - 1) * measure.metre.beat_length
            if measure.lead <= since_downbeat < measure.lead + measure.length:
                return measure.start + since_downbeat - measure.lead
        head, tail = measures[0], measures[-1]
        begins = 1 + head.lead / head.metre.beat_length
        ends = 1 + (tail.lead + tail.length) / tail.metre.beat_length
        raise AnalysisError(
            f"bar {name} ({head.metre}) has no beat {beat}; expected a beat from "
            f"{float(begins):g} up to but not including {float(ends):g}"
        )


def _exact_beat(beat: float | Fraction) -> Fraction:
    """Take typed decimals such as 2.33 and 2.66 for the tuplet positions that they stand for."""
    if not isinstance(beat, float):
        return Fraction(beat)
    simple = Fraction(beat).limit_denominator(12)
    return simple if abs(simple - beat) < 0.008 else Fraction(beat).limit_denominator(1000)
