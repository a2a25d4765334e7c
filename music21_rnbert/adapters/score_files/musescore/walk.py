"""When each thing in a score happens. Notes are read, and labels placed, by this one walk.

Times are in quarter notes from the start of a measure.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from itertools import compress
from typing import NamedTuple
from xml.etree.ElementTree import Element

from music21_rnbert.adapters.score_files.musescore.values import frame_texts
from music21_rnbert.core.errors import ScoreError
from music21_rnbert.core.limits import MAX_BARS, MAX_METRE, MAX_NOTES, MAX_QUARTERS, MAX_STAVES

_LONG_VALUES = ("long", "breve", "whole", "half", "quarter", "eighth")
_SHORT_VALUES = ("16th", "32nd", "64th", "128th", "256th", "512th", "1024th")
NOTE_VALUES = {name: Fraction(16, 2**n) for n, name in enumerate(_LONG_VALUES + _SHORT_VALUES)}
GRACE_AFTER = frozenset({"grace8after", "grace16after", "grace32after"})
GRACE = GRACE_AFTER | {"acciaccatura", "appoggiatura", "grace4", "grace16", "grace32"}
REPEAT_SIGNS = ("RepeatMeasure", "MeasureRepeat")
FINEST_DIVISION = 10**15
_MOST_CHILDREN = 500
_ZERO, _ONE = Fraction(0), Fraction(1)


class TimedElement(NamedTuple):
    """A child of <voice>. `tuplets` are those around it, from the outermost."""

    element: Element
    time: Fraction
    duration: Fraction = _ZERO
    tuplets: tuple[Element, ...] = ()


@dataclass
class StaffMeasure:
    element: Element
    voices: list[list[TimedElement]] = field(default_factory=list)

    def events(self) -> Iterator[TimedElement]:
        for voice in self.voices:
            yield from voice


@dataclass
class WalkedStaff:
    """`settings` is its entry in `part`. A copy is linked to a staff above, as tablature is."""

    part: Element
    settings: Element
    is_copy: bool
    measures: list[StaffMeasure] = field(default_factory=list)

    @property
    def is_shown(self) -> bool:
        return "0" not in (self.part.findtext("show"), self.settings.findtext("isStaffVisible"))


@dataclass
class SystemMeasure:
    """What all staves share. `number` is as printed; an uncounted measure has the next one's."""

    number: int
    counted: bool
    opens_piece: bool
    title: str  # of a piece after the first
    metre: tuple[int, int] = (4, 4)
    is_metre_inferred: bool = False  # from a local time signature, until a plain one is found
    length: Fraction = _ZERO

    @property
    def name(self) -> str:
        return str(self.number if self.counted else self.number - 1)


class WalkedStaves(NamedTuple):
    measures: list[SystemMeasure]
    staves: list[WalkedStaff]


def walk(score: Element) -> WalkedStaves:
    """Walk through a <Score>. The parts that are extracted from it are not looked at."""
    music = score.findall("Staff")
    MAX_STAVES.check(len(music))
    staves = [staff for part in score.iterfind("Part") for staff in _staves_of(part)]
    if not music or len(music) != len(staves):
        raise ScoreError(f"the score lists {len(staves)} staves, and has music for {len(music)}")
    MAX_NOTES.check(sum(1 for staff in music for tag in ("Note", "Rest") for _ in staff.iter(tag)))
    # A multi-bar rest is saved beside the bars that it stands for.
    real = [each.find("multiMeasureRest") is None for each in music[0].iterfind("Measure")]
    MAX_BARS.check(sum(real))
    measures = list(_numbered(music[0]))
    if not measures:
        raise ScoreError("the score has no bars; expected at least one")
    for place, (staff, element) in enumerate(zip(staves, music, strict=True), 1):
        found = element.findall("Measure")
        if len(found) != len(real):
            raise ScoreError(f"staff {place} has {len(found)} bars; expected {len(real)}")
        staff.measures = [StaffMeasure(each) for each in compress(found, real)]
        _walk_staff(staff, measures, sets_metre=place == 1)
    MAX_QUARTERS.check(sum(measure.length for measure in measures))
    return WalkedStaves(measures, staves)


@contextmanager
def naming_bar(measure: SystemMeasure) -> Iterator[None]:
    try:
        yield
    except (ValueError, ZeroDivisionError) as error:
        raise ScoreError(f"bar {measure.name} is damaged: {str(error)[:200]}") from error


@lru_cache(maxsize=1024)
def quarters(whole_notes: str) -> Fraction:
    """From text such as `3/8`."""
    above, _, below = whole_notes.partition("/")
    return Fraction(4 * int(above), int(below or 1))


def tuplet_ratio(tuplet: Element) -> tuple[int, int]:
    """So many notes, in the time of so many."""
    return _count(tuplet, "actualNotes"), _count(tuplet, "normalNotes")


@lru_cache(maxsize=128)
def written_length(value: str, dots: str) -> Fraction:
    if value not in NOTE_VALUES or not 0 <= int(dots) <= 4:
        raise ValueError(f"no note has the value {value!r} with {dots} dots")
    return NOTE_VALUES[value] * (2 - Fraction(1, 2 ** int(dots)))


def _staves_of(part: Element) -> Iterator[WalkedStaff]:
    above: set[str | None] = set()
    for settings in part.iterfind("Staff"):
        is_copy = any(link.text in above for link in settings.iterfind("linkedTo"))
        yield WalkedStaff(part, settings, is_copy)
        above |= {settings.get("id"), settings.findtext("eid")}


def _numbered(top_staff: Element) -> Iterator[SystemMeasure]:
    """A section break may only part verses or a trio. With a title after it, it opens a piece."""
    number, restarts, opens_piece, title = 1, False, True, ""
    for element in top_staff:
        if element.find("multiMeasureRest") is not None:
            continue
        if element.tag == "Measure":
            number = (1 if restarts else number) + int(element.findtext("noOffset", "0"))
            counted = element.findtext("irregular", "0") == "0"
            yield SystemMeasure(number, counted, opens_piece, title)
            number, restarts, opens_piece, title = number + counted, False, False, ""
        for sign in element.iterfind("LayoutBreak[subtype='section']"):
            restarts = sign.findtext("startWithMeasureOne") != "0"
        if restarts and element.tag == "VBox":
            texts = frame_texts(element)
            title = title or texts.get("title") or texts.get("subtitle", "")
            opens_piece = opens_piece or bool(title)


def _walk_staff(staff: WalkedStaff, measures: list[SystemMeasure], sets_metre: bool) -> None:
    metre, stretch, announced = (4, 4), _ONE, None
    for measure, own in zip(measures, staff.measures, strict=True):
        with naming_bar(measure):
            opening, later = _time_signatures(own.element)
            if (signature := announced if opening is None else opening) is not None:
                metre, stretch = _common_metre(signature)
            announced = later
            if sets_metre:
                measure.length = quarters(own.element.get("len") or "{}/{}".format(*metre))
                if measure.length <= 0:
                    raise ValueError("its length is not above 0")
            if sets_metre or (stretch == 1 and measure.is_metre_inferred):
                measure.metre, measure.is_metre_inferred = metre, stretch != 1
            own.voices = [
                list(_walk_voice(voice, measure.length, stretch))
                for voice in own.element.iterfind("voice")
            ]


def _time_signatures(measure: Element) -> tuple[Element | None, Element | None]:
    """The one before its notes, and the one after them, which is for the next measure."""
    found: list[Element | None] = [None, None]
    after_notes = False
    for element in measure.iterfind("voice/*"):
        if element.tag == "TimeSig" and element.findtext("isCourtesy") != "1":
            found[after_notes] = element
        after_notes = after_notes or element.tag in ("Chord", "Rest", *REPEAT_SIGNS)
    return found[0], found[1]


def _common_metre(signature: Element) -> tuple[tuple[int, int], Fraction]:
    """The score's metre, and how much faster the notes under a local time signature go."""
    beats, unit = _count(signature, "sigN"), _count(signature, "sigD")
    stretch = Fraction(_count(signature, "stretchN", "1"), _count(signature, "stretchD", "1"))
    if stretch != 1:
        length = Fraction(beats, unit) / stretch
        scale = max(4 // length.denominator, 1)
        beats, unit = length.numerator * scale, length.denominator * scale
    return (beats, unit), stretch


def _count(parent: Element, tag: str, default: str = "0") -> int:
    count = int(parent.findtext(tag, default))
    if not 0 < count <= MAX_METRE:
        raise ValueError(f"<{tag}> is {count}; expected 1 to {MAX_METRE}")
    return count


def _walk_voice(voice: Element, length: Fraction, stretch: Fraction) -> Iterator[TimedElement]:
    time, scales = _ZERO, [1 / stretch]
    tuplets: tuple[Element, ...] = ()
    for element in voice:
        tag, duration = element.tag, _ZERO
        if len(element) > _MOST_CHILDREN:
            raise ValueError(f"<{tag}> has {len(element):,} things in it")
        if tag == "Chord" and not GRACE.isdisjoint([each.tag for each in element]):
            pass
        elif tag in ("Chord", "Rest"):
            duration = _own_length(element, length * stretch)
            if tuplets or stretch != 1:
                duration *= scales[-1]
        elif tag in REPEAT_SIGNS:
            duration = length
        elif tag == "Tuplet":
            tuplets += (element,)
            scales.append(scales[-1] / Fraction(*tuplet_ratio(element)))
        elif tag == "endTuplet" and tuplets:
            tuplets = tuplets[:-1]
            scales.pop()
        yield TimedElement(element, time, duration, tuplets)
        if step := quarters(element.findtext("fractions", "0")) if tag == "location" else duration:
            time += step
        if time.denominator > FINEST_DIVISION or len(tuplets) > 8:
            raise ValueError("its time is divided too finely")


def _own_length(event: Element, bar_length: Fraction) -> Fraction:
    """<duration> is given for bar rests, and for each half of a two-note tremolo."""
    value = event.findtext("durationType", "measure")
    if given := event.findtext("duration"):
        if quarters(given) <= 0:
            raise ValueError(f"a note or rest lasts {given}")
        return quarters(given)
    return bar_length if value == "measure" else written_length(value, event.findtext("dots", "0"))
