"""When each element of a part happens. Times are ticks from the start of its measure."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from math import lcm
from xml.etree.ElementTree import Element, SubElement

from music21_rnbert.adapters.streams.bars import metre_of_numbers
from music21_rnbert.adapters.streams.values import exact
from music21_rnbert.core.errors import ScoreError
from music21_rnbert.core.notes import TICKS_PER_QUARTER, to_ticks
from music21_rnbert.core.timeline import Metre

Ticks = int | Fraction  # whole wherever they can be, which is many times quicker
Timed = tuple[Ticks, Ticks, Element]  # onset, length, element

_NOTE_TYPES = "maxima long breve whole half quarter eighth 16th 32nd 64th 128th 256th 512th 1024th"
_NOTE_VALUES = {name: Fraction(32, 2**place) for place, name in enumerate(_NOTE_TYPES.split())}


@lru_cache(maxsize=1 << 12)
def ticks_of(duration: str | None, divisions: Fraction | int) -> Ticks:
    ticks = number_of(duration) * TICKS_PER_QUARTER / Fraction(divisions)
    return ticks.numerator if ticks.denominator == 1 else ticks


@lru_cache(maxsize=1 << 12)
def quarters(ticks: Ticks) -> Fraction:
    """With any rounding of tuplets undone."""
    return exact(Fraction(ticks) / TICKS_PER_QUARTER)


@lru_cache(maxsize=1 << 12)
def whole_ticks(ticks: Ticks) -> int:
    return to_ticks(quarters(ticks))


def number_of(text: str | None) -> Fraction | int:
    """A decimal number. By way of a float, so that no exponent can make it a million digits."""
    number = float((text or "").strip() or 0)
    return int(number) if number.is_integer() else Fraction(number).limit_denominator(10**6)


def metre_of(time: Element) -> Metre | None:
    """None for senza misura. A sum such as 3/8 + 2/4 is counted in its shortest unit."""
    terms = [
        (sum(map(int, (beats.text or "").split("+"))), int(unit.text or ""))
        for beats, unit in zip(time.findall("beats"), time.findall("beat-type"), strict=True)
    ]
    if not terms:
        return None
    if min(min(term) for term in terms) < 1:
        raise ScoreError(f"{terms[0][0]}/{terms[0][1]} is not a time signature")
    shortest = lcm(*(unit for _, unit in terms))
    return metre_of_numbers(sum(count * shortest // unit for count, unit in terms), shortest)


def quarters_of_type(name: str | None, dots: int = 0) -> Fraction:
    """The length of a note value such as `eighth`, or 0 if there is none."""
    plain = _NOTE_VALUES.get((name or "").strip(), Fraction(0))
    return plain * (2 - Fraction(1, 2 ** min(dots, 8)))


def staff_of(element: Element) -> str:
    return (element.findtext("staff") or "1").strip()


class TimedMeasure:
    """A <measure> with the time of each child.

    `end` is as far as its notes, rests and <forward>s reach. `divisions` and `metre` are those
    that hold when it is over. `remarks` are for the user, and `is_changed` says that the element
    is no longer as the file has it.
    """

    def __init__(self, element: Element, before: "TimedMeasure | None") -> None:
        self.element = element
        self.first_divisions: Fraction | int = before.divisions if before else 1
        self.metre: Metre = before.metre if before else Metre()
        self.remarks: list[str] = []
        self.is_changed = False
        self._time()

    def _time(self) -> None:
        divisions, children = self.first_divisions, []
        self._attributes: list[tuple[Ticks, Element]] = []
        now: Ticks = 0
        onset: Ticks = 0
        end: Ticks = 0
        for child in self.element:
            tag, length = child.tag, ticks_of(child.findtext("duration"), divisions)
            if length < 0:
                raise ScoreError(f"bar {self.number}: a <duration> is negative; expected a length")
            if tag == "note":
                length = 0 if child.find("grace") is not None else length
                if child.find("chord") is None or onset == now == 0:
                    onset, now = now, now + length
                children.append((onset, length, child))
            else:
                children.append((now, length, child))
                if tag == "backup":
                    now = max(now - length, 0)
                elif tag == "forward":
                    now += length
                elif tag == "attributes":
                    self._attributes.append((now, child))
                    divisions = self._divisions_in(child) or divisions
                    if (time := child.find("time")) is not None:
                        self.metre = metre_of(time) or self.metre
            if now > end:
                end = now
        self.children: list[Timed] = children
        self.divisions: Fraction | int = divisions
        self.end, self._last = end, now

    def _divisions_in(self, attributes: Element) -> Fraction | int:
        divisions = number_of(attributes.findtext("divisions"))
        if divisions <= 0 and attributes.find("divisions") is not None:
            raise ScoreError(f"bar {self.number}: <divisions> is {divisions}; expected 1 or more")
        return divisions

    @property
    def number(self) -> str:
        return self.element.get("number", "")

    @property
    def bar_length(self) -> Ticks:
        return ticks_of(str(4 * self.metre.numerator), self.metre.denominator)

    @property
    def length(self) -> Ticks:
        """An empty measure is a bar's rest, and one that is over by an odd trifle was rounded."""
        if not self.end:
            return 0 if self.element.find("note") is not None else self.bar_length
        excess = self.end - self.bar_length
        is_odd = 12 * excess % TICKS_PER_QUARTER and 16 * excess % TICKS_PER_QUARTER
        return self.bar_length if 0 < 2 * excess <= TICKS_PER_QUARTER and is_odd else self.end

    def notes(self, staff: str = "") -> list[Timed]:
        """The notes and rests of one staff, or of all."""
        return [
            each
            for each in self.children
            if each[2].tag == "note" and (not staff or staff_of(each[2]) == staff)
        ]

    def settings(self, path: str) -> Iterator[tuple[Ticks, Element]]:
        """What its <attributes> have at a path, such as `measure-style`."""
        for onset, attributes in self._attributes:
            yield from ((onset, each) for each in attributes.iterfind(path))

    def markings(self, *tags: str) -> Iterator[tuple[Ticks, Element]]:
        """The children that have one of the tags, at their times with any <offset> added."""
        divisions = self.first_divisions
        for onset, _, child in self.children:
            if child.tag in tags:
                yield onset + ticks_of(child.findtext("offset"), divisions), child
            elif child.tag == "attributes":
                divisions = self._divisions_in(child) or divisions

    def changed(self) -> None:
        """To be called after any change to the element."""
        self.is_changed = True
        self._time()

    def duration(self, ticks: Ticks) -> str:
        """Ticks as the text of a <duration> at the end of this measure."""
        count = Fraction(ticks) * self.divisions / TICKS_PER_QUARTER
        return str(count) if count.denominator == 1 else f"{float(count):.9f}"

    def step(self, ticks: Ticks) -> list[Element]:
        """The <forward> or <backup>, if any, that moves by this much."""
        step = Element("forward" if ticks > 0 else "backup")
        SubElement(step, "duration").text = self.duration(max(ticks, -ticks))
        return [step] if ticks else []

    def add_notes(self, notes: Iterable[Timed]) -> None:
        """Append notes at their times. One with a <chord> goes with the one before it."""
        now = self._last
        for onset, length, note in notes:
            if (duration := note.find("duration")) is None:
                duration = SubElement(note, "duration")
            duration.text = self.duration(length)
            if note.find("chord") is None:
                self.element.extend(self.step(onset - now))
                now = onset + length
            self.element.append(note)
        self.changed()


def timed_measures(part: Element) -> list[TimedMeasure]:
    measures: list[TimedMeasure] = []
    for element in part.iterfind("measure"):
        measures.append(TimedMeasure(element, measures[-1] if measures else None))
    return measures
