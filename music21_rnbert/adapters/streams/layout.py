"""How a stream's staves and measures lie in time."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import Any, cast

from music21 import bar, harmony, key, meter, spanner, stream, tempo

from music21_rnbert.adapters.streams.bars import (
    SENZA_MISURA,
    Heading,
    LinedUp,
    StaffBars,
    metre_of_numbers,
    timeline_of,
)
from music21_rnbert.adapters.streams.sounding import Sounding
from music21_rnbert.adapters.streams.staff import Placed, SettingChanges, Staff, staves_of
from music21_rnbert.adapters.streams.values import exact
from music21_rnbert.core.errors import ScoreError
from music21_rnbert.core.limits import MAX_BARS
from music21_rnbert.core.timeline import Measure, Metre


class Layout:
    """The staves of one piece and the timeline that they share."""

    def __init__(self, music: stream.Stream) -> None:
        self.music = music
        self.staves = staves_of(music)
        self.guide = max(self.staves, key=lambda staff: len(staff.measures))
        self.bars = self._line_up() if self.guide.measures else None
        if self.bars:
            measures = self.bars.measures(self._headings(), self._notes_end())
        else:
            measures = self._measures_before_flattening() or self._counted_measures()
        if not measures:
            has_labels = music[harmony.Harmony].first() is not None
            found = "has only numerals or chord symbols" if has_labels else "is empty"
            raise ScoreError(f"the score {found}; expected at least one note")
        self.timeline = timeline_of(measures, self._signatures(), self._tempos())

    def _line_up(self) -> LinedUp:
        """Set every staff's `starts`."""
        origin, kind = self.guide.starts[0], meter.TimeSignatureBase
        alike = [staff for staff in self.staves if len(staff.starts) == len(self.guide.starts)]
        shared = self._changes(kind)
        bars = LinedUp([_bars_of(staff, staff.changes(kind) or shared) for staff in alike])
        for staff in self.staves:
            staff.starts = bars.starts if staff in alike else [at - origin for at in staff.starts]
        return bars

    def _headings(self) -> Iterator[Heading]:
        written = [cast(stream.Measure, cell.container) for cell in self.guide.measures]
        endings, about = self._endings(), self.music.metadata
        # ABC has no bar numbers, and music21 starts its own at 0 even without a pickup.
        is_unnumbered = not written[0].number and about and about.fileFormat == "abc"
        for each in written:
            yield Heading(
                0 if is_unnumbered else each.number,
                each.numberSuffix or "",
                exact(each.paddingLeft),
                endings.get(id(each)),
                starts_repeat=_repeats(each.leftBarline, "start"),
                ends_repeat=_repeats(each.rightBarline, "end"),
            )

    def _measures_before_flattening(self) -> list[Measure]:
        """A flattened stream has lost its pickup and bar numbers, but knows where it came from."""
        for origin in self.music.derivation.chain():
            if isinstance(origin, stream.Stream) and origin[stream.Measure].first() is not None:
                whole = Layout(origin)
                is_same_music = whole._notes_end() == self._notes_end() > 0
                return list(whole.timeline.measures) if is_same_music else []
        return []

    def _counted_measures(self) -> list[Measure]:
        """The bars that music21 would draw in a stream that has none."""
        metres, end = self._changes(meter.TimeSignature), self._notes_end()
        measures: list[Measure] = []
        start = Fraction(0)
        while start < end:
            MAX_BARS.check(len(measures) + 1)
            metre = _metre_of(metres.at(start)) or Metre()
            measures.append(Measure(start, metre.bar_length, len(measures) + 1, metre))
            start += metre.bar_length
        if measures:
            measures[-1] = replace(measures[-1], length=end - measures[-1].start)
        return measures

    def _notes_end(self) -> Fraction:
        last_cells = [
            (start, cell)
            for staff in self.staves
            for start, cell in [(staff.loose.offset, staff.loose), *list(staff.cells())[-1:]]
        ]
        return max(start + cell.notes_end for start, cell in last_cells)

    def on_the_score_itself(self, kind: type) -> list[Placed]:
        """Settings that a program put beside the parts rather than in one."""
        if self.music is self.guide.part:
            return []
        found: list[Any] = [each for each in self.music.elements if isinstance(each, kind)]
        return [Placed(exact(self.music.elementOffset(each)), each) for each in found]

    def _changes(self, kind: type) -> SettingChanges:
        candidates = (staff.changes(kind) for staff in [self.guide, *self.staves])
        return next(filter(None, candidates), SettingChanges(self.on_the_score_itself(kind)))

    def _endings(self) -> dict[int, int]:
        """The volta number of each of the guide's measures that has one, by the measure's id."""
        places = {
            id(cell.container): index
            for staff in self.staves
            if len(staff.measures) == len(self.guide.measures)
            for index, cell in enumerate(staff.measures)
        }
        homes = {id(home): home for home in (self.music, *(staff.part for staff in self.staves))}
        endings = {}
        for home in homes.values():
            for bracket in home.getElementsByClass(spanner.RepeatBracket):
                spanned = [places[i] for i in bracket.getSpannedElementIds() if i in places]
                for index in range(min(spanned, default=0), max(spanned, default=-1) + 1):
                    number = min(bracket.numberRange, default=1) or 1
                    endings[id(self.guide.measures[index].container)] = number
        return endings

    def _signatures(self) -> Callable[[Fraction], int | None] | None:
        """The sounding key signature, from a staff that does not transpose if there is one."""
        candidates = [
            (sounding, signatures)
            for staff in self.staves
            if (signatures := staff.changes(key.KeySignature))
            and (sounding := Sounding(staff)).has_pitches
        ]
        if not candidates:
            return None
        sounding, signatures = min(
            candidates, key=lambda pair: pair[0].shift(*pair[1][0]).fifths != 0
        )

        def sharps_at(time: Fraction) -> int | None:
            signature = signatures.at(time)
            sharps = getattr(signature, "sharps", None)
            return None if sharps is None else sharps + sounding.shift(time, signature).fifths

        return sharps_at

    def _tempos(self) -> Iterator[tuple[Fraction, float]]:
        marks = self.on_the_score_itself(tempo.MetronomeMark)
        for staff in reversed(self.staves):
            marks += staff.changes(tempo.MetronomeMark)
        for offset, mark in marks:
            yield (
                offset,
                (mark.numberSounding or mark.number or 0) * float(mark.referent.quarterLength),
            )


def _bars_of(staff: Staff, signatures: SettingChanges) -> StaffBars:
    last = exact(staff.measures[-1].container.highestTime)
    lengths = [after - before for before, after in pairwise(staff.starts)] + [last]
    in_force = map(signatures.at, staff.starts)
    metres = [None if each is None else _metre_of(each) or SENZA_MISURA for each in in_force]
    return StaffBars(lengths, metres, lambda index: staff.measures[index].notes_end)


def _metre_of(signature: object) -> Metre | None:
    if not isinstance(signature, meter.TimeSignature):
        return None
    return metre_of_numbers(signature.numerator, signature.denominator)


def _repeats(barline: bar.Barline | None, direction: str) -> bool:
    return isinstance(barline, bar.Repeat) and barline.direction == direction
