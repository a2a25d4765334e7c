"""Tuplets, which MEI gives as a wrapper, as a span beside the staves or as marks on the notes."""

from fractions import Fraction
from xml.etree.ElementTree import Element

from music21_rnbert.adapters.score_files.mei.attributes import (
    XML_ID,
    id_in,
    ids_in,
    stamp_of,
    whole,
)
from music21_rnbert.adapters.score_files.mei.values import STAMP_ROUNDING, ZERO, Event, Remarks

_MOST_NOTES = 1000


def ratio_of(element: Element | None, events: list[Event], remarks: Remarks) -> tuple[int, int]:
    """So many notes in the time of so many. What is not given follows the usual rule."""
    count = base = None
    if element is not None:
        count, base = (whole(element, name, 1, _MOST_NOTES) for name in ("num", "numbase"))
    if count is None:
        total = sum((each.length for each in events), ZERO).numerator or 3
        count = total // (total & -total)  # without its factors of two
        count = count if count > 1 else 4 if len(events) > 2 else 2
    if base is not None and base > 2 * count > 2:  # some converters put a note value there
        remarks.add("a tuplet whose ratio more than doubles its notes is given the usual ratio")
        base = None
    if base is None:
        is_even = count > 1 and count.bit_count() == 1
        base = max(3 * count // 4, 3) if is_even else 1 << (count.bit_length() - 1)
    return count, base


def scale(event: Event, ratio: tuple[int, int]) -> None:
    event.length = event.length * ratio[1] / ratio[0]
    event.ratio = event.ratio[0] * ratio[0], event.ratio[1] * ratio[1]


def make_tuplet(events: list[Event], ratio: tuple[int, int]) -> None:
    for event in events:
        scale(event, ratio)
        event.bracket = ""
    if len(events) > 1:
        events[0].bracket, events[-1].bracket = "start", "stop"


def _start_id(span: Element) -> str:
    return id_in(span, "startid") or next(iter(ids_in(span, "plist")), "")


def _end_id(span: Element) -> str:
    return id_in(span, "endid") or next(iter(ids_in(span, "plist")[::-1]), "")


def _ids(event: Event) -> list[str]:
    elements = (event.element, *(head.element for head in event.heads), event.beam)
    return [name for each in elements if each is not None and (name := each.get(XML_ID))]


class TupletSpans:
    """Applies the tuplets of a score that are not wrappers, a layer at a time."""

    def __init__(self, source: Element, remarks: Remarks) -> None:
        self._remarks = remarks
        self._by_start: dict[str, list[Element]] = {}
        self.unused: dict[Element, str] = {}  # with the number of its bar
        for span in source.iter("tupletSpan"):
            self._by_start.setdefault(_start_id(span), []).append(span)
            self.unused[span] = ""
        self._by_stamp = set(self._by_start.pop("", ()))
        self._running: dict[tuple[str, str], list[tuple[Element, tuple[int, int]]]] = {}
        self._wrapped: dict[Event, tuple[int, int]] = {}
        self._here: list[Element] = []
        self._next: Element | None = None

    def enter(self, measure: Element, following: Element | None) -> None:
        self.unused |= {each: self._remarks.bar for each in measure if each in self.unused}
        self._here = [each for each in measure if each in self._by_stamp]
        self._here.sort(key=lambda span: stamp_of(span.get("tstamp")) or (0, ZERO))
        self._next = following

    def apply(self, layer: list[Event], place: tuple[str, str], unit: Fraction) -> None:
        """`place` is the staff and the layer, and `unit` what time stamps count."""
        events = [each for each in layer if each.length or each.is_grace]
        self._wrapped = {each: each.ratio for each in events}
        for span, ratio in self._running.pop(place, ()):
            last = _index_of(_end_id(span), events, 0)
            make_tuplet(events[: None if last is None else last + 1], ratio)
        if self._by_start:
            for first, event in enumerate(events):
                for name in _ids(event):
                    for span in self._by_start.pop(name, ()):
                        self._apply_span(span, events, first, place, unit)
        for span in self._here:
            staves, layers = span.get("staff", place[0]).split(), span.get("layer", "").split()
            if place[0] in staves and (place[1] in layers if layers else span in self.unused):
                stamp = stamp_of(span.get("tstamp"))
                at = _index_at(events, stamp[1] * unit) if stamp else None
                if at is not None:
                    self._apply_span(span, events, at, place, unit)
        _apply_marks([each for each in events if each.length], self._remarks)

    def _apply_span(
        self, span: Element, events: list[Event], first: int, place: tuple[str, str], unit: Fraction
    ) -> None:
        self.unused.pop(span, None)
        last = _index_of(_end_id(span), events, first)
        goes_on = last is None and self._ends_in_next_bar(span)
        if last is None:
            last = len(events) if goes_on else self._last_without_id(span, events, first, unit)
        members = [each for each in events[first : last + 1] if each.length]
        ratio = ratio_of(span, members, self._remarks)
        if goes_on:
            self._running.setdefault(place, []).append((span, ratio))
        # Some files give a tuplet both as a wrapper and as a span.
        if not all(self._wrapped.get(each) == ratio for each in members):
            make_tuplet(members, ratio)

    def _ends_in_next_bar(self, span: Element) -> bool:
        end = _end_id(span)
        return self._next is not None and any(e.get(XML_ID) == end for e in self._next.iter())

    def _last_without_id(
        self, span: Element, events: list[Event], first: int, unit: Fraction
    ) -> int:
        count, base = ratio_of(span, [], self._remarks)
        stamp = stamp_of(span.get("tstamp2"))
        time = sum((each.length for each in events[:first]), ZERO)
        if stamp and not stamp[0]:
            limit = stamp[1] * unit + STAMP_ROUNDING
        else:
            self._remarks.add("a <tupletSpan> without an end is taken to have equal notes")
            limit = time + events[first].length * base - STAMP_ROUNDING
        for index in range(first, len(events)):
            time += events[index].length * base / count
            if time > limit:
                return index
        return len(events) - 1


def _index_of(name: str, events: list[Event], first: int) -> int | None:
    found = None
    for index in range(first, len(events)):
        if name in _ids(events[index]):
            found = index
        elif found is not None:
            break
    return found


def _index_at(events: list[Event], wanted: Fraction) -> int | None:
    time = ZERO
    for index, event in enumerate(events):
        if event.length and abs(time - wanted) <= STAMP_ROUNDING:
            return index
        time += event.length
    return None


def _apply_marks(events: list[Event], remarks: Remarks) -> None:
    """`tuplet="i1"` to `tuplet="t1"`, where nothing else has given their ratio."""
    runs: list[list[Event]] = [[]]
    for event in events:
        mark = _mark(event) if event.ratio == (1, 1) else ""
        if runs[-1] and (not mark or "i" in mark or "t" in _mark(runs[-1][-1])):
            runs.append([])
        if mark:
            runs[-1].append(event)
    for run in filter(None, runs):
        ratio = ratio_of(None, run, remarks)
        # Converters often lose the first and last marks; threes are still plain to see.
        if ("i" in _mark(run[0]) and "t" in _mark(run[-1])) or ratio == (3, 2):
            make_tuplet(run, ratio)
        else:
            remarks.add("notes marked as part of a tuplet that has no ratio keep their full length")


def _mark(event: Event) -> str:
    own = event.element.get("tuplet")
    return own or (event.heads[0].element.get("tuplet", "") if event.heads else "")
