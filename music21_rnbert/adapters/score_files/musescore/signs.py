"""MusicXML for clefs, signatures, tempo marks, ottavas and barlines."""

import re
from xml.etree.ElementTree import Element

from music21_rnbert.adapters.score_files.mei.writing_notes import add
from music21_rnbert.adapters.score_files.musescore.sounding import end_of
from music21_rnbert.adapters.score_files.musescore.values import plain_text
from music21_rnbert.adapters.score_files.musescore.walk import StaffMeasure, WalkedStaff

_CLEF = re.compile(r"([GFC])(?:_?([1-5])(?!\d|[vm]))?(?:(8v|15m)([ab]))?")
_CLEF_LINES = {"G": "2", "F": "4", "C": "3", "F_B": "3", "F_C": "5"}
_BAR_STYLES = {"double": "light-light", "end": "light-heavy", "dashed": "dashed"}


def first_clef(staff: WalkedStaff, place: int) -> str:
    """Before any clef in the music. `place` counts the part's staves from 1."""
    named = [staff.settings.findtext(tag) for tag in ("defaultConcertClef", "defaultClef")]
    named += [
        each.text
        for tag in ("concertClef", "clef")
        for each in staff.part.iterfind(f"Instrument/{tag}")
        if each.get("staff", "1") == str(place)
    ]
    return next(filter(None, named), "G")


def clef(name: str, staff: int) -> Element:
    """From a name such as `G8vb`, `C3` or `PERC`. Tablature is shown as a guitar's notes."""
    element = Element("clef", number=str(staff))
    if name.startswith("PERC"):
        add(element, "sign", "percussion")
        return element
    match = _CLEF.match(name) or _CLEF.match("G8vb")
    assert match
    sign, line, size, direction = match.groups()
    add(element, "sign", sign)
    add(element, "line", line or _CLEF_LINES.get(name, _CLEF_LINES[sign]))
    if size:
        octaves = 1 if size == "8v" else 2
        add(element, "clef-octave-change", str(octaves if direction == "a" else -octaves))
    return element


def concert_key(signature: Element, to_concert: int) -> tuple[int, str]:
    """Sharps and mode. Before version 4.1 only the key on the page is saved."""
    mode = signature.findtext("mode", "")
    if concert := signature.findtext("concertKey"):
        sharps = int(concert)
    elif written := signature.findtext("accidental"):
        sharps = int(written) + to_concert
    else:
        sharps = 0 if signature.find("custom") is not None else to_concert
    if abs(sharps) > 7:
        sharps = (sharps + 6) % 12 - 6
    return sharps, mode if mode in ("major", "minor") else ""


def key(sharps: int, mode: str, staff: int | None) -> Element:
    element = Element("key", {} if staff is None else {"number": str(staff)})
    add(element, "fifths", str(sharps))
    if mode:
        add(element, "mode", mode)
    return element


def time(beats: int, unit: int) -> Element:
    element = Element("time")
    add(element, "beats", str(beats))
    add(element, "beat-type", str(unit))
    return element


def tempo(mark: Element) -> Element:
    """The words are kept without a metronome mark, whose note is a symbol."""
    direction = Element("direction", placement="above")
    shown = "" if mark.findtext("visible") == "0" else plain_text(mark.find("text"))
    add(add(direction, "direction-type"), "words", re.sub(r"\(?[\s.]*=.*", "", shown))
    if 0 < (per_second := float(mark.findtext("tempo", "0"))) < 1000:
        add(direction, "sound", tempo=f"{60 * per_second:.5g}")
    return direction


def octave_shift(octaves: int, staff: int, *, stops: bool) -> Element:
    direction = Element("direction", placement="above" if octaves > 0 else "below")
    kind = "stop" if stops else "down" if octaves > 0 else "up"
    size, number = str(7 * abs(octaves) + 1), str(staff)
    add(add(direction, "direction-type"), "octave-shift", type=kind, size=size, number=number)
    add(direction, "staff", str(staff))
    return direction


class Barlines:
    """Repeats, voltas and double bars, which the top staff holds for all."""

    def __init__(self, top_staff: WalkedStaff) -> None:
        self._measures = top_staff.measures
        self._starts: dict[int, str] = {}
        self._ends: dict[int, tuple[str, bool]] = {}
        for index, measure in enumerate(self._measures):
            for event in measure.events():
                if (volta := event.element.find("Volta")) is None:
                    continue
                after, into_it = end_of(event.element, (index, event.time))
                last = min(max(after - (into_it <= 0), index), len(self._measures) - 1)
                listed = volta.findtext("endings") or plain_text(volta.find("beginText"))
                self._starts[index] = numbers = ", ".join(re.findall(r"\d+", listed)) or "1"
                self._ends[last] = numbers, volta.findtext("endHookType", "0") != "0"

    def left(self, index: int) -> list[Element]:
        barline = Element("barline", location="left")
        if index in self._starts:
            add(barline, "ending", number=self._starts[index], type="start")
        if self._measures[index].element.find("startRepeat") is not None:
            add(barline, "repeat", direction="forward")
        return [barline] if len(barline) else []

    def right(self, index: int) -> list[Element]:
        barline, measure = Element("barline", location="right"), self._measures[index]
        times = measure.element.findtext("endRepeat")
        if style := _closing_style(measure) if times is None else "light-heavy":
            add(barline, "bar-style", style)
        if index in self._ends:
            numbers, is_closed = self._ends[index]
            add(barline, "ending", number=numbers, type="stop" if is_closed else "discontinue")
        if times is not None:
            repeat = add(barline, "repeat", direction="backward")
            repeat.attrib.update({"times": str(int(times))} if int(times or 2) > 2 else {})
        return [barline] if len(barline) else []


def _closing_style(measure: StaffMeasure) -> str:
    lines = [
        each.element for each in measure.events() if each.element.tag == "BarLine" and each.time
    ]
    return _BAR_STYLES.get(lines[-1].findtext("subtype", ""), "") if lines else ""


def move(tag: str, ticks: int) -> Element:
    add(element := Element(tag), "duration", str(abs(ticks)))
    return element
