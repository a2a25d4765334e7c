"""Tempo, dynamics, words, slurs, ornaments and lyrics, as MusicXML. The rest is named."""

from bisect import bisect_right
from collections.abc import Iterator
from fractions import Fraction
from xml.etree.ElementTree import Element, SubElement

from music21_rnbert.adapters.score_files.mei.attributes import VALUES, decimal, dotted, text_of
from music21_rnbert.adapters.score_files.mei.pitches import octave_line
from music21_rnbert.adapters.score_files.mei.readings import OMITTED
from music21_rnbert.adapters.score_files.mei.values import ZERO, Event, Located, MeiPiece, Remarks
from music21_rnbert.adapters.score_files.mei.writing_notes import NOTE_TYPES, add
from music21_rnbert.adapters.score_files.typed_symbols import TypedSymbol, read_symbol

_DYNAMICS = {"p" * n for n in range(1, 7)} | {"f" * n for n in range(1, 7)}
_DYNAMICS |= {"mp", "mf", "sf", "sfp", "sfpp", "fp", "rf", "rfz", "sfz", "sffz", "fz"}
_ARTICULATIONS = {
    **{"acc": "accent", "stacc": "staccato", "ten": "tenuto", "stacciss": "staccatissimo"},
    **{"marc": "strong-accent", "spicc": "spiccato", "scoop": "scoop", "plop": "plop"},
    **{"doit": "doit", "fall": "falloff"},
}
_TECHNIQUES = {"upbow": "up-bow", "dnbow": "down-bow", "harm": "harmonic", "open": "open-string"}
_SYLLABLES = {"i": "begin", "m": "middle", "t": "end"}
_READ_ELSEWHERE = {"tie", "tupletSpan", "rend", OMITTED, "sb", "pb", "mNum"}
_INSIDE_NOTES = {"note", "accid", "artic", "verse", "syl", "dot", "rend", "tabDurSym", OMITTED}
_LINE_NUMBERS = 6  # that MusicXML has for lines that overlap


def add_markings(piece: MeiPiece, remarks: Remarks, tempo_only: bool) -> None:
    """Fill the `directions` of the staves and the `marks` of the events."""
    marker = _Marker(piece, remarks)
    symbols = _chord_symbols(piece)
    for index, bar in enumerate(piece.bars):
        remarks.bar = bar.number
        for control in bar.controls:
            if control in symbols:
                marker.add_symbol(index, control, symbols[control])
            elif control.tag == "tempo" or not (tempo_only or control.tag in _READ_ELSEWHERE):
                marker.add_control(index, control)
    if not tempo_only:
        for located in piece.events:
            remarks.bar = located.bar.number
            marker.add_own_marks(located)


def _chord_symbols(piece: MeiPiece) -> dict[Element, TypedSymbol]:
    """None unless most <harm>s are: among T and S, a D7 names a function."""
    texts = [each for bar in piece.bars for each in bar.controls if each.tag == "harm"]
    symbols = {each: symbol for each in texts if (symbol := read_symbol(text_of(each)))}
    return symbols if 3 * len(symbols) > 2 * len(texts) else {}


class _Marker:
    def __init__(self, piece: MeiPiece, remarks: Remarks) -> None:
        self._piece, self._remarks = piece, remarks
        self._lines: dict[tuple[str, str], int] = {}

    def _leave_out(self, what: str) -> None:
        self._remarks.add(f"a MusicXML copy lacks {what}")

    def add_control(self, index: int, control: Element) -> None:
        tag, piece = control.tag, self._piece
        if tag in ("tempo", "dir", "dynam", "reh", "harm") and control.find("fb") is None:
            time = piece.time_of(index, control)
            for staff in piece.staves_of(control):
                bar = piece.bars[index]
                unit = bar.staves[staff].setting.stamp_unit if staff in bar.staves else Fraction(1)
                self._direct(
                    bar.start if time is None else time, staff, _words(control, unit), index
                )
        elif not (self._add_line(index, control) or self._add_sign(index, control)):
            self._leave_out(f"<{'fb' if tag == 'harm' else tag}>")

    def add_symbol(self, index: int, control: Element, symbol: TypedSymbol) -> None:
        time = self._piece.time_of(index, control)
        time = self._piece.bars[index].start if time is None else time
        for staff in self._piece.staves_of(control)[:1]:
            self._direct(time, staff, symbol.as_musicxml(), index)

    def _direct(self, time: Fraction, staff: str, direction: Element, index: int = -1) -> None:
        """Stand a direction on the note or rest that sounds at a time."""
        bars = self._piece.bars
        if index < 0 or not 0 <= time - bars[index].start <= bars[index].length:
            index = bisect_right(bars, time, key=lambda bar: bar.start) - 1
        if len(direction) and (content := bars[index].staves.get(staff)):
            offset = time - bars[index].start
            starts = (each.start for events in content.layers.values() for each in events)
            near = min(starts, key=lambda start: abs(start - offset), default=ZERO)
            is_near = abs(near - offset) < Fraction(1, 8) or offset >= bars[index].length
            content.directions.append(
                (near if is_near else Fraction(int(offset * 4), 4), direction)
            )

    def _number(self, kind: str, staff: str) -> str:
        self._lines[kind, staff] = self._lines.get((kind, staff), 0) % _LINE_NUMBERS + 1
        return str(self._lines[kind, staff])

    def _add_line(self, index: int, line: Element) -> bool:
        piece, staff = self._piece, self._piece.staves_of(line)[0]
        if line.tag in ("slur", "phrase"):
            firsts, lasts = (piece.ends_of(index, line, end=end) for end in (False, True))
            if not (firsts and lasts and firsts[0].staff == lasts[0].staff):
                return False
            number = self._number("slur", firsts[0].staff)
            _notate(firsts[0].event, "slur", type="start", number=number)
            _notate(lasts[0].event, "slur", type="stop", number=number)
            return True
        if line.tag == "octave":
            octaves, events = octave_line(piece, index, line)
            name, kind = "octave-shift", "down" if octaves > 0 else "up"
            more = {"size": str(7 * abs(octaves) + 1)}
        elif line.tag == "hairpin":
            first, last = piece.time_of(index, line), piece.time_of(index, line, end=True)
            events = [] if first is None or last is None else piece.between(line, first, last)
            name, kind = "wedge", "crescendo" if line.get("form") == "cres" else "diminuendo"
            more = {}
        else:
            return False
        events = [each for each in events if each.staff == staff]
        if events:
            number = self._number(name, staff)
            for event, sign in ((events[0].event, kind), (events[-1].event, "stop")):
                direction = _direction(line)
                add(add(direction, "direction-type"), name, type=sign, number=number, **more)
                (event.after if sign == "stop" else event.before).append(direction)
        return bool(events)

    def _add_sign(self, index: int, sign: Element) -> bool:
        upper, lower = sign.get("form") in ("upper", "inv"), sign.get("form") in ("lower", "inv")
        path = {
            "fermata": "fermata",
            "arpeg": "arpeggiate",
            "trill": "ornaments/trill-mark",
            "mordent": "ornaments/inverted-mordent" if upper else "ornaments/mordent",
            "turn": "ornaments/inverted-turn" if lower else "ornaments/turn",
            "fing": "technical/fingering",
        }.get(sign.tag)
        found = self._piece.ends_of(index, sign) if path else []
        if path and found:
            _notate(found[0].event, path).text = text_of(sign) if sign.tag == "fing" else None
        return bool(found)

    def add_own_marks(self, located: Located) -> None:
        """Those that stand inside a note or chord, or are its attributes."""
        event = located.event
        elements = list(event.element.iter())
        for name in dict.fromkeys(n for each in elements for n in each.get("artic", "").split()):
            if name in _ARTICULATIONS:
                _notate(event, f"articulations/{_ARTICULATIONS[name]}")
            elif name in _TECHNIQUES:
                _notate(event, f"technical/{_TECHNIQUES[name]}")
            else:
                self._leave_out(f"the articulation {name}")
        if any(each.get("fermata") for each in elements):
            _notate(event, "fermata")
        for mark in dict.fromkeys(m for each in elements for m in each.get("slur", "").split()):
            if mark[0] in "it" and mark[1:].isdecimal():
                _notate(event, "slur", type="start" if mark[0] == "i" else "stop", number=mark[1:])
        for each in elements:
            if each.tag in ("note", "chord"):
                event.marks += _lyrics(each)
                self._name_the_rest(each)

    def _name_the_rest(self, note: Element) -> None:
        for child in note:
            if child.tag not in _INSIDE_NOTES:
                self._leave_out(f"<{child.tag}>")
        for name in ("ornam", "gliss", "lv"):
            if name in note.attrib:
                self._leave_out(f"the attribute {name}")


def _notate(event: Event, path: str, **attributes: str) -> Element:
    event.marks.append(element := Element("notations"))
    for tag in path.split("/"):
        element = SubElement(element, tag)
    element.attrib.update(attributes)
    return element


def _direction(control: Element) -> Element:
    below = control.get("place", "below" if control.tag in ("dynam", "hairpin") else "") == "below"
    return Element("direction", placement="below" if below else "above")


def _words(control: Element, beat: Fraction) -> Element:
    direction, text = _direction(control), text_of(control)
    if control.tag == "dynam" and text in _DYNAMICS:
        add(add(add(direction, "direction-type"), "dynamics"), text)
    elif text:
        add(
            add(direction, "direction-type"), "rehearsal" if control.tag == "reh" else "words", text
        )
    if control.tag == "tempo":
        _add_speed(direction, control, beat)
    return direction


def _add_speed(direction: Element, tempo: Element, beat: Fraction) -> None:
    count, quarters = decimal(tempo.get("mm")), decimal(tempo.get("midi.bpm"))
    if microseconds := decimal(tempo.get("midi.mspb")):
        quarters = quarters or 60_000_000 / microseconds
    unit = VALUES.get(tempo.get("mm.unit", ""), beat)
    if count and count > 0 and unit in NOTE_TYPES:
        dots = min(max(int(decimal(tempo.get("mm.dots")) or 0), 0), 4)
        mark = add(add(direction, "direction-type"), "metronome")
        add(mark, "beat-unit", NOTE_TYPES[unit])
        mark.extend([Element("beat-unit-dot") for _ in range(dots)])
        add(mark, "per-minute", f"{float(count):g}")
        quarters = count * dotted(unit, dots)
    if quarters and quarters > 0:
        if not len(direction):
            add(add(direction, "direction-type"), "words")
        add(direction, "sound", tempo=f"{float(quarters):g}")


def _lyrics(note: Element) -> Iterator[Element]:
    verses = [(each.get("n"), list(each.iter("syl"))) for each in note.findall("verse")]
    verses += [(None, [each]) for each in note.findall("syl")]
    for place, (number, syllables) in enumerate(verses, 1):
        if text := " ".join(filter(None, map(text_of, syllables))):
            lyric = Element("lyric", number=number or str(place))
            add(lyric, "syllabic", _SYLLABLES.get(syllables[-1].get("wordpos", ""), "single"))
            add(lyric, "text", text)
            yield lyric
    if not verses and (text := note.get("syl", "")):
        lyric = Element("lyric", number="1")
        add(lyric, "text", text)
        yield lyric
