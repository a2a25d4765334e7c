"""Systems for music that has no notation: a bar for each note, at the height of its pitch."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from music21_rnbert.core.notes import TICKS_PER_QUARTER, Notes, to_ticks
from music21_rnbert.core.timeline import Measure
from music21_rnbert.page.engraver import Sheet
from music21_rnbert.page.engraving import EngravedBar, Room, System
from music21_rnbert.page.markup import Html, tag

_EMS_PER_QUARTER = 2.6
_SEMITONE = 85  # in the sheet's units
_BLACK_KEYS = (1, 3, 6, 8, 10)
_COLOURS = ("#35618f", "#8f5a35", "#4c7d57", "#7a5490")  # by part


def piano_roll(notes: Notes, sheet: Sheet, rooms: Sequence[Room]) -> list[System]:
    """Time runs evenly, except where a label needs more room."""
    times = sorted({time for room in rooms for time in room})
    free = sheet.width - sheet.margin - sheet.em // 4
    lines: list[list[tuple[int, Measure, dict[Fraction, float]]]] = [[]]
    used = 0.0
    for index, measure in enumerate(notes.timeline.measures):
        inside = times[bisect_left(times, measure.start) : bisect_left(times, measure.end)]
        ems = _ems(measure, inside, rooms)
        if lines[-1] and (used + ems[measure.end]) * sheet.em > free:
            lines.append([])
            used = 0.0
        lines[-1].append((index, measure, {time: used + x for time, x in ems.items()}))
        used += ems[measure.end]
    systems = []
    for line in lines:
        _, last, ems = line[-1]
        scale = min(free / ems[last.end], 2 * sheet.em)
        bars = []
        for index, measure, ems in line:
            places = {time: sheet.margin + x * scale for time, x in ems.items()}
            right = places.pop(measure.end)
            bars.append(EngravedBar(index, measure, places[measure.start], right, places))
        systems.append(System(*_drawing(notes, bars, sheet), bars, sheet))
    return systems


def _ems(measure: Measure, times: list[Fraction], rooms: Sequence[Room]) -> dict[Fraction, float]:
    """How far each time lies from the start of its measure, whose end is among them."""
    ems, x, before = {}, 0.0, measure.start
    taken = [0.0] * len(rooms)
    for time in (*times, measure.end):
        waits = (taken[i] for i, room in enumerate(rooms) if time in room or time == measure.end)
        ems[time] = x = max([x + float(time - before) * _EMS_PER_QUARTER, *waits])
        taken = [x + room[time] if time in room else taken[i] for i, room in enumerate(rooms)]
        before = time
    return ems


def _drawing(notes: Notes, bars: list[EngravedBar], sheet: Sheet) -> tuple[Html, float]:
    start, end = to_ticks(bars[0].measure.start), to_ticks(bars[-1].measure.end)
    shown = notes.where((notes.onset < end) & (notes.release > start))
    low, high = int(shown.pitch.min(initial=60)) - 1, int(shown.pitch.max(initial=60)) + 1
    height = (high - low + 1) * _SEMITONE
    places = {float(time): x for bar in bars for time, x in bar.places.items()}
    places[float(bars[-1].measure.end)] = bars[-1].right
    lefts, rights = (
        np.interp(ticks / TICKS_PER_QUARTER, list(places), list(places.values()))
        for ticks in (shown.onset, shown.release)
    )
    heads = (
        _box(left, (high - pitch) * _SEMITONE, max(right - left - 20, 20), _SEMITONE, colour)
        for left, right, pitch, part in zip(lefts, rights, shown.pitch, shown.part, strict=True)
        for colour in [_COLOURS[part % len(_COLOURS)]]
    )
    barlines = (_box(x, 0, 16, height, "#999") for x in (*(b.left for b in bars), bars[-1].right))
    keys = _keyboard(low, high, bars[0].left, bars[-1].right)
    view = f"0 0 {sheet.width} {height}"
    return tag("svg", keys, barlines, heads, viewBox=view, aria_hidden="true"), height


def _keyboard(low: int, high: int, left: float, right: float) -> Iterator[Html]:
    for pitch in range(low, high + 1):
        top = (high - pitch) * _SEMITONE
        if pitch % 12 in _BLACK_KEYS:
            yield _box(left, top, right - left, _SEMITONE, "#f0f1f4")
        elif pitch % 12 == 0:
            name = f"C{pitch // 12 - 1}"
            yield tag("text", name, x=round(left - 520), y=top + 130, font_size=300, fill="#5b6068")


def _box(x: float, y: float, width: float, height: float, colour: str) -> Html:
    size = {"x": round(x), "y": round(y), "width": round(width), "height": round(height)}
    return tag("rect", **size, fill=colour, stroke_width=0)
