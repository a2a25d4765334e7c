"""How a stream's staves and measures lie in time."""

from collections import Counter
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import accumulate, pairwise
from statistics import multimode
from typing import Any

from music21 import bar, harmony, key, meter, spanner, stream, tempo

from music21_rnbert.adapters.streams.numbering import name_bars
from music21_rnbert.adapters.streams.sounding import Sounding
from music21_rnbert.adapters.streams.staff import Placed, SettingChanges, Staff, staves_of
from music21_rnbert.adapters.streams.values import exact
from music21_rnbert.core.errors import ScoreError
from music21_rnbert.core.limits import MAX_BAR_NUMBER, MAX_BARS, MAX_QUARTERS
from music21_rnbert.core.tempo import TempoMap
from music21_rnbert.core.timeline import Measure, Metre, Timeline

_MOST_IN_A_SIGNATURE = 21
_metre = cache(Metre)


class Layout:
    """The staves of one piece and the timeline that they share.

    `uneven_starts` has the start of each bar that the staves fill with different lengths.
    """

    def __init__(self, music: stream.Stream) -> None:
        self.music = music
        self.uneven_starts: list[Fraction] = []
        self.staves = staves_of(music)
        self.guide = max(self.staves, key=lambda staff: len(staff.measures))
        if self.guide.measures:
            measures = self._written_measures()
        else:
            measures = self._measures_before_flattening() or self._counted_measures()
        if not measures:
            has_labels = music[harmony.Harmony].first() is not None
            found = "has only numerals or chord symbols" if has_labels else "is empty"
            raise ScoreError(f"the score {found}; expected at least one note")
        MAX_QUARTERS.check(measures[-1].end)
        MAX_BAR_NUMBER.check(max(each.number for each in measures))
        self.timeline = Timeline(tuple(self._with_signatures(measures)), self._tempo())

    def _written_measures(self) -> list[Measure]:
        MAX_BARS.check(len(self.guide.measures))
        lengths = self._line_up()
        endings, measures = self._endings(), []
        for cell, start, length, metre in zip(
            self.guide.measures, self.guide.starts, lengths, self._metres(lengths), strict=True
        ):
            written = cell.container
            assert isinstance(written, stream.Measure)
            if length > 0:
                measures.append(
                    Measure(
                        start,
                        length,
                        written.number,
                        metre,
                        lead=min(
                            exact(written.paddingLeft), max(metre.bar_length - length, Fraction(0))
                        ),
                        suffix=written.numberSuffix or "",
                        ending=endings.get(id(written)),
                        starts_repeat=_repeats(written.leftBarline, "start"),
                        ends_repeat=_repeats(written.rightBarline, "end"),
                    )
                )
        about = self.music.metadata
        if measures and not measures[0].number and about and about.fileFormat == "abc":
            # ABC has no bar numbers, and music21 starts its own at 0 even without a pickup.
            measures = [replace(each, number=0) for each in measures]
        return name_bars(measures) if measures else []

    def _metres(self, lengths: list[Fraction]) -> list[Metre]:
        """Where the staves have different metres, the one that most of those bars fill."""
        kind = meter.TimeSignatureBase
        alike = [staff for staff in self.staves if staff.starts is self.guide.starts]
        on_staves = [self._changes(kind), *filter(None, (staff.changes(kind) for staff in alike))]
        usual = _metre_of_length(Counter(lengths).most_common(1)[0][0])
        choices, filled = [], Counter[tuple[tuple[Metre, ...], Metre]]()
        for start, length in zip(self.guide.starts, lengths, strict=True):
            signatures = filter(None, (changes.at(start) for changes in on_staves))
            metres = (_metre_of(each) or _metre_of_length(length) for each in signatures)
            choices.append(choice := tuple(dict.fromkeys(metres)) or (usual,))
            filled.update((choice, each) for each in choice if each.bar_length == length)
        return [max(choice, key=lambda each: filled[choice, each]) for choice in choices]

    def _line_up(self) -> list[Fraction]:
        """Set every staff's `starts`, and return the length of each of the guide's measures.

        One staff's over-long rest puts all its later offsets out of step, so staves with the same
        number of measures are matched measure by measure.
        """
        origin = self.guide.starts[0]
        alike = [staff for staff in self.staves if len(staff.starts) == len(self.guide.starts)]
        metres = {staff: staff.changes(meter.TimeSignature) for staff in alike}
        lengths, uneven = [], []
        for index, claims in enumerate(zip(*map(_lengths, alike), strict=True)):
            agreed = len(set(claims)) == 1
            needed = (staff.measures[index].notes_end for staff in alike)
            lengths.append(claims[0] if agreed else max(min(multimode(claims)), *needed))
            if not agreed and _have_own_metres(metres, index, claims):
                uneven.append(index)
        starts = list(accumulate(lengths[:-1], initial=Fraction(0)))
        self.uneven_starts = [starts[index] for index in uneven]
        for staff in self.staves:
            staff.starts = starts if staff in alike else [each - origin for each in staff.starts]
        lengths[-1] = max(lengths[-1], self._notes_end() - starts[-1])
        return lengths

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

    def _on_the_score_itself(self, kind: type) -> list[Placed]:
        """Settings that a program put beside the parts rather than in one."""
        if self.music is self.guide.part:
            return []
        found: list[Any] = [each for each in self.music.elements if isinstance(each, kind)]
        return [Placed(exact(self.music.elementOffset(each)), each) for each in found]

    def _changes(self, kind: type) -> SettingChanges:
        candidates = (staff.changes(kind) for staff in [self.guide, *self.staves])
        return next(filter(None, candidates), SettingChanges(self._on_the_score_itself(kind)))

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

    def _with_signatures(self, measures: list[Measure]) -> list[Measure]:
        """Add the sounding key signature, from a staff that does not transpose if there is one."""
        candidates = [
            (sounding, signatures)
            for staff in self.staves
            if (signatures := staff.changes(key.KeySignature))
            and (sounding := Sounding(staff)).has_pitches
        ]
        if not candidates:
            return measures
        sounding, signatures = min(
            candidates, key=lambda pair: pair[0].shift(*pair[1][0]).fifths != 0
        )
        signed = []
        for measure in measures:
            signature = signatures.at(measure.start)
            if (sharps := getattr(signature, "sharps", None)) is not None:
                sharps += sounding.shift(measure.start, signature).fifths
            is_real = sharps is not None and abs(sharps) <= _MOST_IN_A_SIGNATURE
            signed.append(replace(measure, key_signature=sharps if is_real else None))
        return signed

    def _tempo(self) -> TempoMap:
        marks = self._on_the_score_itself(tempo.MetronomeMark)
        for staff in reversed(self.staves):
            marks += staff.changes(tempo.MetronomeMark)
        return TempoMap.from_tempos(
            (offset, speed * float(mark.referent.quarterLength))
            for offset, mark in marks
            if (speed := mark.numberSounding or mark.number or 0) > 0 and offset >= 0
        )


def _lengths(staff: Staff) -> list[Fraction]:
    last = exact(staff.measures[-1].container.highestTime)
    return [after - before for before, after in pairwise(staff.starts)] + [last]


def _have_own_metres(
    metres: dict[Staff, SettingChanges], index: int, lengths: tuple[Fraction, ...]
) -> bool:
    """Whether the notes of each staff fill a bar of its own time signature, and these differ."""
    full = {
        length
        for (staff, signatures), length in zip(metres.items(), lengths, strict=True)
        if (metre := _metre_of(signatures.at(staff.starts[index])))
        and metre.bar_length == length
        and staff.measures[index].notes
    }
    return len(full) > 1


def _metre_of(signature: object) -> Metre | None:
    """None for senza misura too."""
    if not isinstance(signature, meter.TimeSignature):
        return None
    return _metre(signature.numerator, signature.denominator)


def _metre_of_length(length: Fraction) -> Metre:
    """A metre for measures without a time signature."""
    whole = length and length.denominator in (1, 2, 4)
    return _metre(length.numerator, 4 * length.denominator) if whole else Metre()


def _repeats(barline: bar.Barline | None, direction: str) -> bool:
    return isinstance(barline, bar.Repeat) and barline.direction == direction
