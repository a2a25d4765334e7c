"""The events of one layer, with their lengths as written."""

from collections.abc import Iterator
from fractions import Fraction
from xml.etree.ElementTree import Element

from music21_rnbert.adapters.score_files.mei.attributes import (
    VALUES,
    decimal,
    dotted,
    unexpected,
    whole,
)
from music21_rnbert.adapters.score_files.mei.readings import holds_music
from music21_rnbert.adapters.score_files.mei.settings import CHANGES, Setting
from music21_rnbert.adapters.score_files.mei.tuplets import make_tuplet, ratio_of, scale
from music21_rnbert.adapters.score_files.mei.values import ONE, ZERO, Event, Head, Remarks

BAR_RESTS = ("mRest", "mSpace", "multiRest")
SHORT_REPEATS = ("beatRpt", "halfmRpt")
BAR_REPEATS = ("mRpt", "mRpt2", "multiRpt")
_CHORDS = ("note", "chord", "tabGrp")
_GROUPS = ("layer", "beam", "tuplet", "graceGrp", "bTrem", "fTrem", "ligature")
_MOST_DOTS = 8


class LayerReader:
    """Events come in order but without a `start`, which tuplets may yet change."""

    def __init__(self, setting: Setting, layer: str, remarks: Remarks) -> None:
        self._setting, self._remarks = setting, remarks
        self._defaults = setting.defaults_of(layer)
        self._last_value = ONE

    def events_in(self, group: Element) -> list[Event]:
        events = [event for child in group for event in self._events(child)]
        timed = [each for each in events if each.length]
        if group.tag == "beam":
            _match_neighbours(timed)
        elif group.tag == "tuplet":
            make_tuplet(timed, ratio_of(group, timed, self._remarks))
        elif group.tag in ("bTrem", "fTrem"):
            _make_tremolo(group, timed)
        for event in events:
            event.is_cue |= group.get("cue") == "true"
            if group.tag == "graceGrp":
                event.is_grace, event.length = True, ZERO
            elif group.tag == "beam" and event.beam is None:
                event.beam = group
        return events

    def _events(self, element: Element) -> Iterator[Event]:
        tag = element.tag
        if tag in _CHORDS or tag in ("rest", "space"):
            event = self._timed(element)
            notes = [head.element for head in event.heads]
            if event.is_unmeasured and notes and all(e.get("visible") == "false" for e in notes):
                self._remarks.add("hidden notes without a length are left out")
            else:
                yield event
        elif tag in _GROUPS:
            yield from self.events_in(element)
        elif tag in BAR_RESTS:
            yield Event(element, fills_bar=True)
        elif tag in SHORT_REPEATS:
            yield Event(element, length=self._repeated_length(element))
        elif tag in CHANGES:
            yield Event(element)
        elif tag not in BAR_REPEATS and (holds_music(element) or "dur" in element.attrib):
            self._remarks.add(f"<{tag}> in a layer is left out")

    def _timed(self, element: Element) -> Event:
        notes = list(element.iter("note"))
        is_grace = "grace" in element.attrib or (
            bool(notes) and all("grace" in each.attrib for each in notes)
        )
        is_cue = element.get("cue") == "true" or (
            bool(notes) and all(each.get("cue") == "true" for each in notes)
        )
        written = written_value(element)
        if written is None and (of_notes := list(filter(None, map(written_value, notes)))):
            value, dots = max(of_notes, key=lambda each: dotted(*each))
            written = value, dots or _dots(element)
        event = Event(element, heads=list(map(Head, notes)), is_grace=is_grace, is_cue=is_cue)
        if written:
            event.value, event.dots = written
            event.length = dotted(*written)
        else:
            self._supply_length(event)
        if "num" in element.attrib and "numbase" in element.attrib:
            scale(event, ratio_of(element, [event], self._remarks))
        if is_grace:
            event.length = ZERO
        else:
            self._last_value = event.value or self._last_value
        return event

    def _supply_length(self, event: Event) -> None:
        """For an event without `dur`. Failing all else it is as long as the one before."""
        element, defaults = event.element, self._defaults
        played = element.get("dur.ges", "")
        pulses = decimal(element.get("dur.ppq") or (played[:-1] if played[-1:] == "p" else ""))
        per_quarter = decimal(defaults.get("ppq"))
        if played in VALUES:
            event.value, event.dots = VALUES[played], whole(element, "dots.ges", 0, 8) or 0
        elif pulses and per_quarter and pulses * per_quarter > 0:
            event.length = pulses / per_quarter
            return
        elif (default := defaults.get("dur.default", "")) in VALUES:
            event.value = VALUES[default]
            ratio = [int(decimal(defaults.get(f"{n}.default")) or 1) for n in ("num", "numbase")]
            event.ratio = max(ratio[0], 1), max(ratio[1], 1)
        elif event.is_grace:
            event.value = VALUES["8"]
        else:
            event.value = self._last_value
            # Tablature shows a length only where it changes.
            event.is_unmeasured = element.tag != "tabGrp"
        event.dots = event.dots or _dots(element)
        event.length = dotted(event.value, event.dots) * event.ratio[1] / event.ratio[0]

    def _repeated_length(self, sign: Element) -> Fraction:
        setting = self._setting
        if sign.tag == "halfmRpt":
            written = written_value(sign)
            return dotted(*written) if written else (setting.bar_length or Fraction(4)) / 2
        if (units := decimal(sign.get("beatdef") or sign.get("beatDef"))) and units > 0:
            return units.limit_denominator(64) * setting.stamp_unit
        count = sum(setting.metres[0].counts) if setting.metres else 4
        return setting.stamp_unit * (3 if count > 3 and count % 3 == 0 else 1)


def written_value(element: Element) -> tuple[Fraction, int] | None:
    """The plain note and its dots."""
    if not (name := element.get("dur", "").strip()):
        return None
    if name not in VALUES:
        raise unexpected(element, "dur", "long, breve, 1, 2, 4, 8 and so on")
    return VALUES[name], _dots(element)


def _dots(element: Element) -> int:
    given = whole(element, "dots", 0, _MOST_DOTS)
    return min(len(element.findall("dot")), _MOST_DOTS) if given is None else given


def _match_neighbours(beamed: list[Event]) -> None:
    """A space or rest without a length, under a beam, stands in for one of its notes."""
    value = next((each.value for each in beamed if each.value and not each.is_unmeasured), None)
    for event in beamed:
        if value and event.is_unmeasured and not event.heads and event.ratio == (1, 1):
            event.length = event.value = value


def _make_tremolo(group: Element, events: list[Event]) -> None:
    if not events:
        return
    unit = VALUES.get(group.get("unitdur") or group.get("measperf", ""), VALUES["32"])
    strokes = max((min(events[0].value, ONE) // unit).bit_length() - 1, 1)
    if group.tag == "bTrem":
        for event in events:
            drawn = event.element.get("stem.mod", "")
            event.tremolo = "single", int(drawn[0]) if drawn[1:] == "slash" else strokes
        return
    for event in events:  # each is written with the length of the whole tremolo
        scale(event, (len(events), 1))
    if len(events) == 2:
        events[0].tremolo, events[1].tremolo = ("start", strokes), ("stop", strokes)
