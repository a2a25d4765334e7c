"""One staff in one bar: its layers placed in time, with repeat signs written out."""

from dataclasses import replace
from fractions import Fraction
from xml.etree.ElementTree import Element

from music21_rnbert.adapters.score_files.mei.attributes import dotted, whole
from music21_rnbert.adapters.score_files.mei.layers import (
    BAR_REPEATS,
    SHORT_REPEATS,
    LayerReader,
    written_value,
)
from music21_rnbert.adapters.score_files.mei.readings import holds_music
from music21_rnbert.adapters.score_files.mei.settings import CHANGES, StaffSettings
from music21_rnbert.adapters.score_files.mei.tuplets import TupletSpans
from music21_rnbert.adapters.score_files.mei.values import (
    ZERO,
    Event,
    Head,
    MeiBar,
    Remarks,
    StaffBar,
    Tally,
)


def bars_repeated(staff: Element) -> int:
    """How many bars a sign on this staff, or in this layer, stands for."""
    sign = next((each for each in staff.iter() if each.tag in BAR_REPEATS), None)
    if sign is None:
        return 0
    return {"mRpt": 1, "mRpt2": 2}.get(sign.tag) or whole(sign, "num", 1) or 2


def is_blank(staff: Element) -> bool:
    return not any(each.tag in ("note", "rest", "mRest", "multiRest") for each in staff.iter())


class StaffReader:
    """Reads the staves of a score in order. `bars` are those already finished."""

    def __init__(self, source: Element, bars: list[MeiBar], remarks: Remarks, tally: Tally) -> None:
        self.settings = StaffSettings()
        self.spans = TupletSpans(source, remarks)
        self._bars, self._remarks, self._tally = bars, remarks, tally
        self._repeating: dict[str, tuple[int, int]] = {}  # how far back, and for how many more bars

    def read(self, name: str, staff: Element) -> StaffBar:
        for definition in staff.findall("staffDef"):
            self.settings.define(definition, name)
        setting = self.settings.of(name)
        for sign in staff.iterfind("layer/*"):
            setting = setting.after(sign) if sign.tag.startswith("meterSig") else setting
        content = StaffBar(setting)
        layers = staff.findall("layer")
        for other in staff:
            if other.tag != "layer" and holds_music(other):
                self._remarks.add(f"<{other.tag}> outside a layer is left out")
        distance, left = self._repeating.pop(name, (0, 0))
        if not (left and is_blank(staff)):
            distance = left = bars_repeated(staff)
        if left > 1:
            self._repeating[name] = distance, left - 1
        if distance and is_blank(staff):
            self._repeat_bar(content, name, distance, None)
        signs = []
        for place, layer in enumerate(layers, 1):
            number = layer.get("n") or str(place)
            if distance and not is_blank(staff) and bars_repeated(layer):
                self._repeat_bar(content, name, distance, number)
            events = LayerReader(setting, number, self._remarks).events_in(layer)
            self.spans.apply(events, (name, number), setting.stamp_unit)
            events = self._placed(events, name, number)
            signs += [each for each in events if each.element.tag in CHANGES]
            if not (distance and is_blank(staff)):
                self._add(content, number, [e for e in events if e.element.tag not in CHANGES])
        self._apply_signs(content, name, signs)
        return content

    def _apply_signs(self, content: StaffBar, name: str, signs: list[Event]) -> None:
        setting = content.setting
        for sign in sorted(signs, key=lambda each: each.start):
            setting = setting.after(sign.element)
            if sign.start:
                content.changes.append((sign.start, setting))
            else:
                content.setting = setting
        self.settings.staves[name] = setting

    def _add(self, content: StaffBar, number: str, events: list[Event]) -> None:
        self._tally.add(_size([each for each in events if each.repeats is None]))
        while number in content.layers:
            number += "'"
        if events:
            content.layers[number] = events
        # A note with a length of its own leaves its chord for a voice of its own.
        for event in events:
            if len(event.heads) > 1 and event.length and event.repeats is None:
                for other in _split(event):
                    content.layers.setdefault(f"{number}/{other.length}", []).append(other)

    def _placed(self, events: list[Event], name: str, number: str) -> list[Event]:
        time = ZERO
        placed: list[Event] = []
        for event in events:
            event.start = time
            if event.element.tag in SHORT_REPEATS:
                placed += self._repeat_stretch(event, placed, name, number)
            else:
                placed.append(event)
            time += event.length
        return placed

    def _repeat_stretch(
        self, sign: Event, placed: list[Event], name: str, number: str
    ) -> list[Event]:
        begin, shift = sign.start - sign.length, sign.length
        if begin < 0 and self._bars and name in self._bars[-1].staves:
            placed = self._bars[-1].staves[name].layers.get(number, [])
            begin, shift = begin + self._bars[-1].length, shift - self._bars[-1].length
        first = len(placed)
        while first and placed[first - 1].start >= begin:
            first -= 1
        model = [each for each in placed[first:] if each.element.tag not in CHANGES]
        if not model or model[0].start != begin:
            self._remarks.add(f"<{sign.element.tag}> has no whole notes to repeat, and is a rest")
            return [Event(Element("rest"), length=sign.length, start=sign.start)]
        self._tally.add(_size(model))
        return _repeated(model, shift)

    def _repeat_bar(self, content: StaffBar, name: str, distance: int, only: str | None) -> None:
        model = self._bars[-distance].staves.get(name) if distance <= len(self._bars) else None
        if model is None:
            self._remarks.add("a repeat-bar sign has nothing to repeat, and is a rest")
            return
        for number, events in model.layers.items():
            if only in (None, number.partition("/")[0]):
                self._tally.add(_size(events))
                is_copy = all(each.repeats is not None and not each.fills_bar for each in events)
                content.layers[number] = events if is_copy else _repeated(events, ZERO)


def _size(events: list[Event]) -> int:
    return sum(len(each.heads) or 1 for each in events)


def _repeated(model: list[Event], shift: Fraction) -> list[Event]:
    heads = frozenset(head for event in model for head in event.heads)
    return [
        replace(each, start=each.start + shift, repeats=heads, marks=[], before=[], after=[])
        for each in model
    ]


def _split(chord: Event) -> list[Event]:
    """Take out the notes that are written longer or shorter than their chord."""
    own = chord.value, chord.dots
    by_value: dict[tuple[Fraction, int], list[Head]] = {}
    for head in chord.heads:
        value = written_value(head.element) or own
        if value[0] == chord.value and "dots" not in head.element.attrib:
            value = own
        by_value.setdefault(value, []).append(head)
    if set(by_value) == {own} or not chord.value:
        return []
    chord.heads = by_value.pop(own, [])
    stretch = chord.length / dotted(*own)
    return [
        Event(
            Element("chord", {k: v for k, v in chord.element.items() if k in ("tie", "staff")}),
            *value,
            length=dotted(*value) * stretch,
            start=chord.start,
            ratio=chord.ratio,
            heads=heads,
            is_cue=chord.is_cue,
        )
        for value, heads in by_value.items()
    ]
