"""A piece as a MusicXML tree, with a part for each staff."""

import re
from fractions import Fraction
from math import lcm
from xml.etree.ElementTree import Element, SubElement

from music21_rnbert.adapters.score_files.mei.attributes import STEPS, text_of
from music21_rnbert.adapters.score_files.mei.settings import Setting
from music21_rnbert.adapters.score_files.mei.values import ZERO, Event, MeiBar, MeiPiece, StaffBar
from music21_rnbert.adapters.score_files.mei.writing_notes import add, notes_of

_BAR_STYLES = {
    **{"dbl": "light-light", "end": "light-heavy", "dashed": "dashed", "dotted": "dotted"},
    **{"invis": "none", "heavy": "heavy", "dblheavy": "heavy-heavy"},
}
_MODES = ("major", "minor", "dorian", "phrygian", "lydian", "mixolydian", "aeolian", "locrian")
_CLEFS = {"G": "G", "F": "F", "C": "C", "perc": "percussion"}


def tree_of(piece: MeiPiece) -> Element:
    root = Element("score-partwise", version="4.0")
    credits = piece.credits
    if title := credits.get("work-title"):
        add(add(root, "work"), "work-title", title)
    for name in ("movement-number", "movement-title"):
        if credits.get(name):
            add(root, name, credits[name])
    if composer := credits.get("composer"):
        add(add(root, "identification"), "creator", composer, type="composer")
    _list_parts(add(root, "part-list"), piece)
    divisions = lcm(*_denominators(piece))
    barlines = [_barlines(piece.bars, index) for index in range(len(piece.bars))]
    for number, name in enumerate(piece.staves, 1):
        writer = _PartWriter(divisions)
        part = add(root, "part", id=f"P{number}")
        first = next(bar.staves[name] for bar in piece.bars if name in bar.staves)
        for bar, (left, right) in zip(piece.bars, barlines, strict=True):
            measure = add(part, "measure", number=bar.number)
            measure.extend(left)
            content = bar.staves.get(name) or StaffBar(writer.setting or first.setting)
            writer.write(measure, content, bar.length)
            measure.extend(right)
    return root


def _denominators(piece: MeiPiece) -> set[int]:
    found = {bar.length.denominator for bar in piece.bars}
    for bar in piece.bars:
        for content in bar.staves.values():
            found.update(time.denominator for time, _ in content.directions)
            for events in content.layers.values():
                found.update(each.length.denominator for each in events)
    return found


def _list_parts(listing: Element, piece: MeiPiece) -> None:
    groups = []
    for group, names in piece.groups:
        members = [name for name in piece.staves if name in names]
        symbol = group.get("symbol") or next((e.get("symbol") for e in group.findall("grpSym")), "")
        label = group.get("label") or text_of(group.find("label"))
        if members and (symbol or label):
            groups.append((members, symbol, label, group.get("bar.thru") or group.get("barthru")))
    for number, (name, setting) in enumerate(piece.staves.items(), 1):
        for place, (members, symbol, label, through) in enumerate(groups, 1):
            if name == members[0]:
                start = add(listing, "part-group", type="start", number=str(place))
                if label:
                    add(start, "group-name", label)
                if symbol in ("brace", "bracket", "line"):
                    add(start, "group-symbol", symbol)
                add(start, "group-barline", "yes" if through == "true" else "no")
        part = add(listing, "score-part", id=f"P{number}")
        add(part, "part-name", setting.name)
        if setting.short_name:
            add(part, "part-abbreviation", setting.short_name)
        for place, (members, *_) in enumerate(groups, 1):
            if name == members[-1]:
                add(listing, "part-group", type="stop", number=str(place))


def _barlines(bars: list[MeiBar], index: int) -> tuple[list[Element], list[Element]]:
    """MEI may put either half of a repeat sign on either side of the barline."""
    bar = bars[index]
    before = bars[index - 1] if index else None
    after = bars[index + 1] if index + 1 < len(bars) else None
    left, right = Element("barline", location="left"), Element("barline", location="right")
    closing = {bar.right, after.left if after else ""}
    if style := _BAR_STYLES.get(bar.right or (after.left if after else "")):
        add(right, "bar-style", style)
    if bar.ending is not None:
        numbers = _ending_numbers(bars, index)
        if before is None or before.ending is not bar.ending:
            add(left, "ending", number=numbers, type="start")
        if after is None or after.ending is not bar.ending:
            add(right, "ending", number=numbers, type="stop")
    if {bar.left, before.right if before else ""} & {"rptstart", "rptboth"}:
        add(left, "repeat", direction="forward")
    if closing & {"rptend", "rptboth"}:
        add(right, "repeat", direction="backward")
    return [left] if len(left) else [], [right] if len(right) else []


def _ending_numbers(bars: list[MeiBar], index: int) -> str:
    """From `1`, `1., 2.` or `1-3`. An ending without a number is the first, or else the second."""
    ending = bars[index].ending
    assert ending is not None
    for text in (ending.get("n", ""), ending.get("label", "")):
        ranges = re.findall(r"(?<!\d)([1-9]\d?)(?!\d)\.?(?:\s*[-–]\s*([1-9]\d?))?", text)
        if numbers := [n for a, b in ranges for n in range(int(a), int(b or a) + 1)]:
            return ", ".join(map(str, numbers))
    while index and bars[index - 1].ending is ending:
        index -= 1
    return "2" if index and bars[index - 1].ending is not None else "1"


class _PartWriter:
    def __init__(self, divisions: int) -> None:
        self.setting: Setting | None = None
        self._divisions = divisions
        self._time = ZERO

    def write(self, measure: Element, content: StaffBar, length: Fraction) -> None:
        self._time = ZERO
        self._change(measure, content.setting)
        layers = [_fitted(events, length) for events in content.layers.values()]
        layers = [each for each in layers if each] or [_fitted([], length)]
        if (end := max(events[-1].end for events in layers)) < length:
            longest = next(events for events in layers if events[-1].end == end)
            longest.append(Event(Element("space"), start=end, length=length - end))
        is_full = length == (content.setting.bar_length or length)
        waiting: list[tuple[Fraction, Element | Setting]] = [*content.directions]
        waiting += [each for each in content.changes if each[0] < length]
        waiting.sort(key=lambda each: each[0])
        waiting.reverse()
        for voice, events in enumerate(layers, 1):
            for index, event in enumerate(events):
                self._write_waiting(measure, waiting, event.start)
                self._go_to(measure, event.start)
                measure.extend(event.before)
                measure.extend(notes_of(events, index, voice, self._ticks(event.length), is_full))
                measure.extend(event.after)
                self._time = event.end
            self._write_waiting(measure, waiting, length)
        self._go_to(measure, length)

    def _write_waiting(
        self, measure: Element, waiting: list[tuple[Fraction, Element | Setting]], until: Fraction
    ) -> None:
        while waiting and waiting[-1][0] <= until:
            time, item = waiting.pop()
            self._go_to(measure, time)
            if isinstance(item, Setting):
                self._change(measure, item)
            else:
                measure.append(item)

    def _ticks(self, length: Fraction) -> int:
        return length.numerator * self._divisions // length.denominator

    def _go_to(self, measure: Element, time: Fraction) -> None:
        if time != self._time:
            step = add(measure, "forward" if time > self._time else "backup")
            add(step, "duration", str(self._ticks(abs(time - self._time))))
            self._time = time

    def _change(self, measure: Element, new: Setting) -> None:
        if new is self.setting:
            return
        attributes, old = Element("attributes"), self.setting or Setting()
        if self.setting is None:
            add(attributes, "divisions", str(self._divisions))
        self.setting = new
        if new.key != old.key:
            _write_key(attributes, new)
        if new.metres[:1] != old.metres[:1]:
            _write_metre(attributes, new)
        if new.clef and new.clef != old.clef and new.clef.shape in _CLEFS:
            clef = add(attributes, "clef")
            add(clef, "sign", _CLEFS[new.clef.shape])
            add(clef, "line", str(min(new.clef.line, 5)))
            if new.clef.octaves:
                add(clef, "clef-octave-change", str(new.clef.octaves))
        if (new.semitones, new.steps) != (old.semitones, old.steps):
            transpose, octaves = add(attributes, "transpose"), int(new.semitones / 12)
            add(transpose, "diatonic", str(new.steps - 7 * octaves))
            add(transpose, "chromatic", str(new.semitones - 12 * octaves))
            if octaves:
                add(transpose, "octave-change", str(octaves))
        if len(attributes):
            measure.append(attributes)


def _write_key(attributes: Element, setting: Setting) -> None:
    if setting.key is None:
        return
    key = SubElement(attributes, "key")
    if setting.key.fifths is None and any(setting.key.alters):
        for step, alter in zip(STEPS, setting.key.alters, strict=True):
            if alter:
                add(key, "key-step", step.upper())
                add(key, "key-alter", f"{alter:g}")
        return
    add(key, "fifths", str(setting.key.fifths or 0))
    if setting.key.mode in _MODES:
        add(key, "mode", setting.key.mode)


def _write_metre(attributes: Element, setting: Setting) -> None:
    for metre in setting.metres[:1]:
        time = SubElement(attributes, "time")
        if metre.symbol in ("common", "cut"):
            time.set("symbol", metre.symbol)
        add(time, "beats", "+".join(map(str, metre.counts)))
        add(time, "beat-type", str(metre.unit))


def _fitted(events: list[Event], length: Fraction) -> list[Event]:
    """With a whole-bar rest given its length, and without spaces past the barline."""
    if not events or (len(events) == 1 and events[0].fills_bar):
        rest = events[0] if events else Event(Element("mRest"))
        return [Event(rest.element, length=length, fills_bar=True, marks=rest.marks)]
    return [
        each
        if each.end <= length
        else Event(each.element, start=each.start, length=length - each.start)
        for each in events
        if each.is_grace or (each.length and each.start < length)
    ]
