"""The signs that change what a staff sounds from there on: instruments, ottavas, repeated bars."""

from bisect import bisect_right
from fractions import Fraction
from typing import NamedTuple
from xml.etree.ElementTree import Element

from music21_rnbert.adapters.score_files.musescore.walk import REPEAT_SIGNS, WalkedStaff, quarters

Place = tuple[int, Fraction]  # a measure's index, and a time in it
_START: Place = (0, Fraction(0))
# Early files give a number for the name.
_OCTAVES = {"8va": 1, "8vb": -1, "15ma": 2, "15mb": -2, "22ma": 3, "22mb": -3}
_OCTAVES |= {str(number): octaves for number, octaves in enumerate(_OCTAVES.values())}


class Ottava(NamedTuple):
    start: Place
    end: Place
    octaves: int


def end_of(spanner: Element, start: Place) -> Place:
    """Where a line stops."""
    return (
        start[0] + int(spanner.findtext("next/location/measures", "0")),
        start[1] + quarters(spanner.findtext("next/location/fractions", "0")),
    )


class Instruments:
    """What the staves of one part are played on."""

    def __init__(self, staves: list[WalkedStaff]) -> None:
        changes = [(_START, each) for each in staves[0].part.iterfind("Instrument")]
        changes += [
            ((index, event.time), instrument)
            for staff in staves
            for index, measure in enumerate(staff.measures)
            for event in measure.events()
            if event.element.tag == "InstrumentChange"
            for instrument in event.element.iterfind("Instrument")
        ]
        changes.sort(key=lambda change: change[0])
        self._places = [place for place, _ in changes]
        instruments = [Element("Instrument"), *(each for _, each in changes)]
        self._drums = [each.findtext("useDrumset", "0") != "0" for each in instruments]
        self._fifths = [
            7 * int(each.findtext("transposeChromatic", "0"))
            - 12 * int(each.findtext("transposeDiatonic", "0"))
            for each in instruments
        ]

    def are_drums(self, place: Place) -> bool:
        return self._drums[bisect_right(self._places, place)]

    def fifths(self, place: Place) -> int:
        """From written to concert pitch."""
        return self._fifths[bisect_right(self._places, place)]


class Ottavas:
    """A note under an ottava is saved at the pitch that it would have without it."""

    def __init__(self, staff: WalkedStaff) -> None:
        self._lines = sorted(
            Ottava(
                (index, event.time),
                end_of(event.element, (index, event.time)),
                _OCTAVES[line.findtext("subtype", "8va")],
            )
            for index, measure in enumerate(staff.measures)
            for event in measure.events()
            if event.element.tag == "Spanner" and (line := event.element.find("Ottava")) is not None
        )

    def at(self, place: Place) -> Ottava | None:
        count = bisect_right(self._lines, place, key=lambda line: line.start)
        return self._lines[count - 1] if count and place < self._lines[count - 1].end else None


def sounding_measures(staff: WalkedStaff) -> list[int | None]:
    """For each measure, the one whose notes it plays; None if a sign has nothing to repeat."""
    count = len(staff.measures)
    distances = [0] * count
    for index, measure in enumerate(staff.measures):
        for sign in (each.element for each in measure.events() if each.element.tag in REPEAT_SIGNS):
            size = min(int(sign.findtext("subtype", "1")), 4) or 1
            # The sign for four bars stands in the second of them.
            first = index + 1 - int(measure.element.findtext("measureRepeatCount", "1"))
            for repeated in range(max(first, 0), min(first + size, count)):
                distances[repeated] = size
    sources: list[int | None] = []
    for index, distance in enumerate(distances):
        if distance:
            sources.append(sources[index - distance] if distance <= index else None)
        else:
            sources.append(index)
    return sources
