"""One row of bars from what each staff says, whether it is read from a stream or from a file."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import accumulate
from statistics import multimode
from typing import NamedTuple

from music21_rnbert.adapters.reading_warnings import warn_of_bars
from music21_rnbert.adapters.streams.numbering import name_bars
from music21_rnbert.core.limits import MAX_BAR_NUMBER, MAX_BARS, MAX_QUARTERS
from music21_rnbert.core.tempo import TempoMap
from music21_rnbert.core.timeline import Measure, Metre, Timeline

SENZA_MISURA = "senza misura"
_MOST_IN_A_SIGNATURE = 21
metre_of_numbers = cache(Metre)


class StaffBars(NamedTuple):
    """For each measure of a staff: its length, the metre in force, and where its notes end."""

    lengths: Sequence[Fraction]
    metres: Sequence[Metre | str | None]
    notes_end: Callable[[int], Fraction]


class Heading(NamedTuple):
    """What is marked on a measure, as `name_bars` takes it."""

    number: int
    suffix: str
    lead: Fraction
    ending: int | None
    starts_repeat: bool
    ends_repeat: bool


class LinedUp:
    """Staves with the same number of measures, matched measure by measure.

    Their offsets will not do: one over-long rest puts all the later ones out of step.
    """

    def __init__(self, staves: Sequence[StaffBars]) -> None:
        MAX_BARS.check(len(staves[0].lengths))
        self._staves = staves
        self.lengths: list[Fraction] = []
        self._uneven = []
        for index, claims in enumerate(zip(*(each.lengths for each in staves), strict=True)):
            if claims.count(claims[0]) == len(claims):
                self.lengths.append(claims[0])
                continue
            needed = [staff.notes_end(index) for staff in staves]
            self.lengths.append(max(min(multimode(claims)), *needed))
            sounding = (staff for staff, end in zip(staves, needed, strict=True) if end)
            if len({each.lengths[index] for each in sounding if _is_full(each, index)}) > 1:
                self._uneven.append(index)
        self.starts = list(accumulate(self.lengths[:-1], initial=Fraction(0)))

    def measures(self, headings: Iterable[Heading], notes_end: Fraction) -> list[Measure]:
        """The measures that take time, named. The last lasts at least until `notes_end`."""
        self.lengths[-1] = max(self.lengths[-1], notes_end - self.starts[-1])
        measures = [
            Measure(
                start,
                length,
                heading.number,
                metre,
                lead=heading.lead
                and min(heading.lead, max(metre.bar_length - length, Fraction(0))),
                suffix=heading.suffix,
                ending=heading.ending,
                starts_repeat=heading.starts_repeat,
                ends_repeat=heading.ends_repeat,
            )
            for heading, start, length, metre in zip(
                headings, self.starts, self.lengths, self._metres(), strict=True
            )
            if length > 0
        ]
        return name_bars(measures) if measures else []

    def warn(self, timeline: Timeline) -> None:
        warn_of_bars(
            [timeline.locate(self.starts[index]).measure.name for index in self._uneven],
            "the staves have metres of different lengths, and are lined up at bar lines",
        )

    def _metres(self) -> list[Metre]:
        """Where the staves have different metres, the one that most of those bars fill."""
        usual = _metre_of_length(Counter(self.lengths).most_common(1)[0][0])
        choices, filled = [], Counter[tuple[tuple[Metre, ...], Metre]]()
        for length, *given in zip(self.lengths, *(s.metres for s in self._staves), strict=True):
            metres = (m if isinstance(m, Metre) else _metre_of_length(length) for m in given if m)
            choices.append(choice := tuple(dict.fromkeys(metres)) or (usual,))
            if len(choice) > 1:
                filled.update((choice, each) for each in choice if each.bar_length == length)
        return [max(choice, key=lambda each: filled[choice, each]) for choice in choices]


def _is_full(staff: StaffBars, index: int) -> bool:
    metre = staff.metres[index]
    return isinstance(metre, Metre) and metre.bar_length == staff.lengths[index]


def _metre_of_length(length: Fraction) -> Metre:
    """A metre for measures without a time signature."""
    whole = length and length.denominator in (1, 2, 4)
    return metre_of_numbers(length.numerator, 4 * length.denominator) if whole else Metre()


def timeline_of(
    measures: Sequence[Measure],
    sharps_at: Callable[[Fraction], int | None] | None,
    tempos: Iterable[tuple[Fraction, float]],
) -> Timeline:
    """`sharps_at` gives the sounding key signature, and `tempos` are in quarter notes a minute."""
    MAX_QUARTERS.check(measures[-1].end)
    MAX_BAR_NUMBER.check(max(each.number for each in measures))
    if sharps_at:
        measures = [replace(m, key_signature=_if_real(sharps_at(m.start))) for m in measures]
    possible = ((offset, speed) for offset, speed in tempos if speed > 0 and offset >= 0)
    return Timeline(tuple(measures), TempoMap.from_tempos(possible))


def _if_real(sharps: int | None) -> int | None:
    return sharps if sharps is not None and abs(sharps) <= _MOST_IN_A_SIGNATURE else None
