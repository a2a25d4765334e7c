"""The voices and signs of one staff, a measure at a time."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from xml.etree.ElementTree import Element

from music21_rnbert.adapters.score_files.mei.writing_notes import add
from music21_rnbert.adapters.score_files.musescore import signs
from music21_rnbert.adapters.score_files.musescore.harmonies import chord_symbol
from music21_rnbert.adapters.score_files.musescore.notes import NoteSetting, notes_for
from music21_rnbert.adapters.score_files.musescore.sounding import (
    Instruments,
    Ottava,
    Ottavas,
    Place,
    sounding_measures,
)
from music21_rnbert.adapters.score_files.musescore.walk import (
    GRACE_AFTER,
    REPEAT_SIGNS,
    SystemMeasure,
    TimedElement,
    WalkedStaff,
)
from music21_rnbert.core.limits import MAX_NOTES, MAX_XML_ELEMENTS

_ZERO = Fraction(0)
_Sign = tuple[Fraction, Element]


@dataclass
class Translation:
    """What the parts share. `left_out` has the bars, by what could not be read in them."""

    measures: list[SystemMeasure]
    barlines: signs.Barlines
    divisions: int
    in_concert_pitch: bool
    notes: int = 0
    repeated_elements: int = 0
    left_out: dict[str, list[str]] = field(default_factory=dict)

    def ticks(self, time: Fraction) -> int:
        return time.numerator * self.divisions // time.denominator

    def leave_out(self, what: str, index: int) -> None:
        self.left_out.setdefault(what, []).append(self.measures[index].name)


class StaffWriter:
    def __init__(
        self, staff: WalkedStaff, place: int, of: int, instruments: Instruments, shared: Translation
    ) -> None:
        self._staff, self._place, self._staves = staff, place, of
        self._instruments, self._shared = instruments, shared
        self._ottavas, self._sources = Ottavas(staff), sounding_measures(staff)
        self._has_drum_lines = staff.settings.find("StaffType[@group='percussion']") is not None
        self._clef = signs.first_clef(staff, place)
        self._key = signs.concert_key(Element("KeySig"), self._to_concert((0, _ZERO)))
        self._printed: dict[str, object] = {}
        self._signs: deque[_Sign] = deque()
        self._open_ottava: Ottava | None = None

    def open_measure(self, index: int) -> list[Element]:
        """Gives the key and clef at its start, where new, and keeps its other signs for later."""
        measure = self._shared.measures[index]
        if measure.opens_piece:
            self._printed.clear()
        events = [each for each in self._staff.measures[index].events() if not each.duration]
        events.sort(key=lambda event: event.time)
        for event in events:
            if event.time <= 0:
                self._take_setting(event, index)
        opening = self._new_settings()
        self._signs.clear()
        for event in events:
            if event.time > 0:
                self._take_setting(event, index)
            if event.time < measure.length:
                self._signs.extend((event.time, sign) for sign in self._signs_for(event, index))
        return opening

    def _to_concert(self, place: Place) -> int:
        return 0 if self._shared.in_concert_pitch else self._instruments.fifths(place)

    def _spelling(self, place: Place) -> str:
        """A note may be respelled in just one of two views, even if nothing is transposed."""
        return "tpc" if self._shared.in_concert_pitch or self._to_concert(place) else "tpc2"

    def _take_setting(self, event: TimedElement, index: int) -> None:
        element = event.element
        if element.tag == "Clef" and element.findtext("isCourtesy") != "1":
            self._clef = element.findtext("concertClefType", self._clef)
        elif element.tag == "KeySig" and element.findtext("isCourtesy") != "1":
            self._key = signs.concert_key(element, self._to_concert((index, event.time)))

    def _new_settings(self) -> list[Element]:
        new = []
        if self._printed.get("key") != self._key:
            new.append(signs.key(*self._key, self._place if self._staves > 1 else None))
        if self._printed.get("clef") != self._clef:
            new.append(signs.clef(self._clef, self._place))
        self._printed = {"key": self._key, "clef": self._clef}
        return new

    def _signs_for(self, event: TimedElement, index: int) -> Iterator[Element]:
        element = event.element
        if element.tag in ("Clef", "KeySig"):
            if event.time > 0 and (new := self._new_settings()):
                (attributes := Element("attributes")).extend(new)
                yield attributes
        elif element.tag == "Tempo":
            if element.find("linked") is None and element.find("linkedTo") is None:
                yield signs.tempo(element)
        elif element.tag in ("Harmony", "FretDiagram"):
            for harmony in element.iter("Harmony"):
                symbol = chord_symbol(harmony, self._to_concert((index, event.time)))
                if symbol is not None:
                    add(symbol, "staff", str(self._place))
                    yield symbol
        elif element.tag != "Chord" and any(
            each.tag in ("Note", "durationType") for each in element
        ):
            self._shared.leave_out(f"<{element.tag[:40]}>, which is not known,", index)

    def voices(self, index: int) -> Iterator[tuple[list[Element], int]]:
        """The elements of each voice, and the tick at which they end."""
        source, length = self._sources[index], self._shared.measures[index].length
        if source is None:
            self._shared.leave_out("a repeat-bar sign with nothing to repeat", index)
        elif source != index:
            self._shared.repeated_elements += len([*self._staff.measures[source].element.iter()])
            MAX_XML_ELEMENTS.check(self._shared.repeated_elements)
        voices = [] if source is None else self._staff.measures[source].voices
        music = [self._music(voice, length, index) for voice in voices] or [[]]
        if not music[0]:
            music[0] = [TimedElement(Element("Rest"), _ZERO, length)]
        for number, voice in enumerate(music, 4 * self._place - 3):
            if voice:
                yield self._voice(voice, number, index if source is None else source, length)

    def _music(self, voice: list[TimedElement], length: Fraction, index: int) -> list[TimedElement]:
        """Its chords and rests inside the bar. Grace notes after a chord are saved before it."""
        music: list[TimedElement] = []
        waiting: list[TimedElement] = []
        for event in voice:
            is_chord = event.element.tag == "Chord"
            if not (is_chord or event.duration) or event.element.tag in REPEAT_SIGNS:
                continue
            if not event.duration and any(each.tag in GRACE_AFTER for each in event.element):
                waiting.append(event)
                continue
            end = event.time + event.duration
            if event.time < 0 or end > length:
                if is_chord:
                    self._shared.leave_out("music that overruns the barline", index)
                if not 0 <= event.time < length:
                    continue
                event, end = event._replace(duration=length - event.time), length
            music.append(event)
            while event.duration and waiting:
                music.append(waiting.pop()._replace(time=end))
        return music

    def _voice(
        self, music: list[TimedElement], number: int, source: int, length: Fraction
    ) -> tuple[list[Element], int]:
        shared, is_first = self._shared, number % 4 == 1
        elements: list[Element] = []
        timed = iter([each for each in music if each.duration])
        before, after, position = None, next(timed, None), 0
        for event in music:
            start, ticks = shared.ticks(event.time), shared.ticks(event.duration)
            if start != position:
                elements.append(
                    signs.move("forward" if start > position else "backup", start - position)
                )
            position = start + ticks
            ottava = self._ottavas.at((source, event.time))
            if ticks:
                after = next(timed, None)
            if is_first and ticks:
                elements += self._ottava_signs(ottava)
                elements += self._signs_under(event, is_last=after is None)
            staff = self._place + int(event.element.findtext("staffMove", "0"))
            place = source, event.time
            setting = NoteSetting(
                ticks=ticks,
                voice=number,
                staff=min(max(staff, 1), self._staves),
                octaves=ottava.octaves if ottava else 0,
                on_drums=self._has_drum_lines or self._instruments.are_drums(place),
                spelling=self._spelling(place),
                before=before,
                after=after,
            )
            notes = notes_for(event, setting)
            elements += notes
            shared.notes += len(notes)
            before = event if ticks else before
        MAX_NOTES.check(shared.notes)
        if is_first:
            elements += self._ottava_signs(self._ottavas.at((source + 1, _ZERO)), may_start=False)
            if gap := shared.ticks(length) - position:
                elements.append(_hidden_rest(gap, number, self._place))
                position += gap
        return elements, position

    def _ottava_signs(self, ottava: Ottava | None, *, may_start: bool = True) -> Iterator[Element]:
        if self._open_ottava and ottava != self._open_ottava:
            yield signs.octave_shift(self._open_ottava.octaves, self._place, stops=True)
            self._open_ottava = None
        if ottava and may_start and not self._open_ottava:
            yield signs.octave_shift(ottava.octaves, self._place, stops=False)
            self._open_ottava = ottava

    def _signs_under(self, event: TimedElement, *, is_last: bool) -> Iterator[Element]:
        """Those that come before it ends. A clef or key inside it waits for the next note."""
        while self._signs and (is_last or self._signs[0][0] < event.time + event.duration):
            time, sign = self._signs[0]
            if sign.tag == "attributes" and time > event.time and not is_last:
                return
            self._signs.popleft()
            if sign.tag != "attributes" and time != event.time:
                offset = Element("offset", sound="yes")
                offset.text = str(self._shared.ticks(time - event.time))
                sign.insert(len(sign) - (sign[-1].tag in ("staff", "sound")), offset)
            yield sign


def _hidden_rest(ticks: int, voice: int, staff: int) -> Element:
    rest = Element("note", {"print-object": "no"})
    add(rest, "rest")
    for tag, number in (("duration", ticks), ("voice", voice), ("staff", staff)):
        add(rest, tag, str(number))
    return rest
