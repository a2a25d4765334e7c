"""The bars of an analysis, and the stretches of a score that one of them may stand for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from fractions import Fraction

from music21_rnbert.core.timeline import Measure, Metre, Timeline


@dataclass(frozen=True, slots=True)
class WholeBar:
    """Time from `start` to `end` in which positions are counted from `downbeat`.

    `measure` gives it its name. `unusual` marks a way of counting that the score does not suggest.
    """

    start: Fraction
    end: Fraction
    downbeat: Fraction
    metre: Metre
    measure: Measure
    unusual: bool = False

    @property
    def name(self) -> str:
        return self.measure.name


class Scaling(Enum):
    """What stays the same when an analysis and its score have different metres."""

    QUARTERS = "quarters"
    BARS = "bars"
    BEATS = "beats"

    def factor(self, source: Metre, target: Metre) -> Fraction:
        if self is Scaling.QUARTERS or source.bar_length == target.bar_length:
            return Fraction(1)
        if self is Scaling.BARS:
            return target.bar_length / source.bar_length
        return target.beat_length / source.beat_length


@dataclass(frozen=True, slots=True)
class Placement:
    """Where a bar of the analysis lies in the score, if anywhere, and how well it fits there."""

    bar: WholeBar
    slot: WholeBar | None
    scale: Fraction = Fraction(1)
    share: float = 0.0
    weight: float = 0.0
    chords: int = 0

    def move(self, time: Fraction) -> Fraction:
        """The score's offset for a time in the bar. The bar's end is always the slot's end."""
        assert self.slot
        if time >= self.bar.end:
            return self.slot.end
        moved = self.slot.downbeat + (time - self.bar.downbeat) * self.scale
        return min(max(moved, self.slot.start), self.slot.end)


def whole_bars(timeline: Timeline) -> list[WholeBar]:
    """The bars, with the parts of a split one joined."""
    bars: list[WholeBar] = []
    for measure in timeline.measures:
        bar = _written(measure)
        if bars and measure.lead and bars[-1].downbeat == bar.downbeat:
            bars[-1] = replace(bars[-1], end=bar.end)
        else:
            bars.append(bar)
    return bars


def slots(timeline: Timeline) -> list[WholeBar]:
    """Every stretch of a score that an analyst might count as one bar, in order of start."""
    measures = timeline.measures
    found = {(bar.start, bar.end, bar.downbeat): bar for bar in whole_bars(timeline)}
    for index in range(len(measures)):
        for bar in _other_counts(measures[index : index + 2]):
            found.setdefault((bar.start, bar.end, bar.downbeat), replace(bar, unusual=True))
    return sorted(found.values(), key=lambda bar: bar.start)


def _written(measure: Measure) -> WholeBar:
    return WholeBar(
        measure.start, measure.end, measure.start - measure.lead, measure.metre, measure
    )


def _other_counts(measures: Sequence[Measure]) -> Iterator[WholeBar]:
    """Other ways to count the first of these measures."""
    measure, following = measures[0], measures[-1]
    bar, full = _written(measure), measure.metre.bar_length
    if measure.length < full:
        # Part of a split bar, or an upbeat, counted by itself: as written, or from either end.
        yield bar
        yield replace(bar, downbeat=bar.start)
        yield replace(bar, downbeat=bar.end - full)
    elif measure.length > full:
        # A cadenza that the analyst divided into ordinary bars.
        for count in range(-(-measure.length // full)):
            start = bar.start + count * full
            yield replace(bar, start=start, end=min(start + full, bar.end), downbeat=start)
    if following is measure:
        return
    together = measure.length + following.length
    if together in (full, following.metre.bar_length):
        # A split bar whose second part is not marked as one.
        metre = measure.metre if together == full else following.metre
        yield replace(bar, end=following.end, downbeat=bar.start, metre=metre)
    if measure.start == 0 and full < following.metre.bar_length:
        # An upbeat with a time signature of its own, as in MIDI files.
        yield replace(bar, downbeat=bar.end - following.metre.bar_length, metre=following.metre)
