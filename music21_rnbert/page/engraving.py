"""Engrave a score with room for its labels, and find where each moment lies on the page.

Verovio is given a blank of the right width for every label, so it spreads the notes to suit them.
The blanks are then taken out of the picture, and tell us where to put the labels.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fractions import Fraction
from math import ceil
from operator import itemgetter
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement

from music21_rnbert.adapters.streams import Layout
from music21_rnbert.annotate.tones import non_chord_tones
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import ScoreError
from music21_rnbert.core.timeline import Measure, Timeline
from music21_rnbert.page.engraver import WIDE, Sheet, mei_text, to_systems
from music21_rnbert.page.markup import Html
from music21_rnbert.page.notation import Notation
from music21_rnbert.page.svg import OUTSIDE, Glyphs, classes, drawing

Room = Mapping[Fraction, float]
"""The ems that one line of labels needs at each moment."""
_BLANK, _MEASURE = "rnbert-blank-", "rnbert-measure-"
_BLANK_SIZE, _BLANK_WIDTH = "25%", 50.5  # small underscores, which take almost no height
_FIRST_LINE = 100  # clear of the lines of any chord symbols that the score has
_FEW_STAVES = 4
_LONGEST_HAIRPIN = 16  # bars
_ROUNDING = 0.02  # quarter notes; files round the lengths of tuplets
_STAFF_LINE = re.compile(r"M(-?\d+) -?\d+ L(-?\d+)")


class _Blank(NamedTuple):
    time: Fraction
    ems: float
    element: Element


class EngravedBar(NamedTuple):
    """A written measure on the page. `places` has the x of its start and of each label in it."""

    measure_index: int
    measure: Measure
    left: float
    right: float
    places: dict[Fraction, float]


@dataclass(frozen=True)
class System:
    svg: Html
    height: float
    bars: list[EngravedBar]
    sheet: Sheet

    @property
    def start(self) -> Fraction:
        return self.bars[0].measure.start

    @property
    def end(self) -> Fraction:
        return self.bars[-1].measure.end

    def x(self, time: Fraction) -> float:
        """Where a label starts; any other system's time gives this one's edge."""
        if time >= self.end:
            return self.bars[-1].right
        time = max(time, self.start)
        return self._bar_at(time).places[time]

    def x_of_end(self, time: Fraction) -> float:
        """What ends with its bar stops at the barline, short of the next note."""
        bar = self._bar_at(time)
        return bar.left if time == bar.measure.start else self.x(time)

    def _bar_at(self, time: Fraction) -> EngravedBar:
        return self.bars[bisect_right(self.bars, time, key=lambda bar: bar.measure.start) - 1]


def engrave(
    notation: Notation, layout: Layout, analyses: Sequence[Analysis], lines: Sequence[Room]
) -> tuple[list[System], Html]:
    """The systems, and the glyphs that they share. `lines` must name every time that is needed."""
    [systems], glyphs = engrave_on([WIDE], notation, layout, analyses, lines)
    return systems, glyphs


def engrave_on(
    sheets: Sequence[Sheet],
    notation: Notation,
    layout: Layout,
    analyses: Sequence[Analysis],
    lines: Sequence[Room],
) -> tuple[list[list[System]], Html]:
    """Like `engrave`, with the systems for each of several widths."""
    timeline = layout.timeline
    _prepare(notation)
    _mark_tones(notation, layout, analyses)
    downbeats = dict.fromkeys((measure.start for measure in timeline.measures), 0.0)
    blanks = _add_blanks(notation, timeline, [downbeats, *lines])
    times = [blank.time for blank in blanks]

    glyphs, drawn = Glyphs(), {}
    with ThreadPoolExecutor() as pool:  # each thread waits for a process of Verovio's
        for sheet in sorted(sheets, reverse=True):  # the widest first, while it has all its names
            if sheet.width < WIDE.width:
                _unname_few_staves(notation.mei)
            for _, ems, element in blanks:
                element.text = "_" * max(ceil(ems * sheet.em / _BLANK_WIDTH), 1)
            drawn[sheet] = pool.submit(to_systems, mei_text(notation.mei), sheet)
        layouts = [_systems(drawn[each].result(), each, timeline, times, glyphs) for each in sheets]
    return layouts, glyphs.html()


def _systems(
    pages: list[Element], sheet: Sheet, timeline: Timeline, times: list[Fraction], glyphs: Glyphs
) -> list[System]:
    systems = []
    for page in pages:
        if bars := list(_bars(page, sheet.margin, timeline, times)):
            systems.append(System(*drawing(page, glyphs), bars, sheet))
    if sum(len(bar.places) for system in systems for bar in system.bars) < len(set(times)):
        raise ScoreError("Verovio left out some bars, so the numerals cannot be placed")
    return systems


def _prepare(notation: Notation) -> None:
    """The rows bring their own bar numbers."""
    next(notation.mei.iter("scoreDef")).set("mnum.visible", "false")
    for index, (measure, *_) in enumerate(notation.measures):
        measure.set("type", f"{_MEASURE}{index}")
        measure[:] = [each for each in measure if each.tag != "mNum" and not _is_runaway(each)]
        for staff in measure.iter("staff"):
            staff.attrib.pop("visible", None)  # a hidden staff would take its blanks with it


def _unname_few_staves(mei: Element) -> None:
    """On a phone their names would leave the first system no room for more than a pickup."""
    if len({each.get("n") for each in mei.iter("staffDef")}) <= _FEW_STAVES:
        for staff in (*mei.iter("staffDef"), *mei.iter("staffGrp")):
            staff[:] = [each for each in staff if each.tag not in ("label", "labelAbbr")]


def _is_runaway(sign: Element) -> bool:
    """Verovio may pair a hairpin with another one's end, and draw it through whole pages."""
    bars, _, _ = sign.get("tstamp2", "").rpartition("m")
    return sign.tag == "hairpin" and bars.isdigit() and int(bars) > _LONGEST_HAIRPIN


def _mark_tones(notation: Notation, layout: Layout, analyses: Sequence[Analysis]) -> None:
    engraved: dict[tuple[str, str, str], list[tuple[float, Element]]] = defaultdict(list)
    for measure, written in zip(layout.timeline.measures, notation.measures, strict=True):
        for number, offset, note in written.notes:
            place = number, note.get("pname", ""), note.get("oct.ges", note.get("oct", ""))
            engraved[place].append((float(measure.start) + float(offset), note))
    for notes in engraved.values():
        notes.sort(key=itemgetter(0))
    numbers = dict.fromkeys(each.get("n", "") for each in notation.mei.iter("staffDef"))
    for number, staff in zip(numbers, layout.staves, strict=False):
        for row, analysis in enumerate(analyses):
            for time, head, name in non_chord_tones(analysis, staff):
                notes = engraved[number, head.step.lower(), str(head.pitch.implicitOctave)]
                first = bisect_right(notes, time - _ROUNDING, key=itemgetter(0))
                last = bisect_right(notes, time + _ROUNDING, key=itemgetter(0))
                for _, note in notes[first:last]:
                    note.set("type", f"{note.get('type', '')} {OUTSIDE}{row}-{name}".strip())


def _add_blanks(notation: Notation, timeline: Timeline, lines: Sequence[Room]) -> list[_Blank]:
    """Returns the blanks by their numbers, as yet without a width."""
    blanks: list[_Blank] = []
    for line, room in enumerate(lines, _FIRST_LINE):
        for time, ems in sorted(each for each in room.items() if each[0] < timeline.end):
            measure, index, _ = timeline.locate(time)
            element, step, *_ = notation.measures[index]
            blank = SubElement(
                element,
                "harm",
                n=str(line),
                type=f"{_BLANK}{len(blanks)}",
                staff=["1", *(staff.get("n", "1") for staff in element.iter("staff"))][-1],
                place="below",
                tstamp=f"{float(1 + (time - measure.start) / step):.9f}",
            )
            blanks.append(_Blank(time, ems, SubElement(blank, "rend", fontsize=_BLANK_SIZE)))
    return blanks


def _bars(
    page: Element, margin: int, timeline: Timeline, times: Sequence[Fraction]
) -> Iterator[EngravedBar]:
    for index, group in _numbered(page, _MEASURE):
        places = {}
        for number, blank in _numbered(group, _BLANK):
            for text in blank.iter("text"):
                places[times[number]] = margin + float(text.get("x", 0))
            blank.clear()
        staves = (each for each in group.iter("g") if "staff" in classes(each))
        lines = (_STAFF_LINE.match(line.get("d", "")) for staff in staves for line in staff)
        if edges := next(filter(None, lines), None):
            left, right = (margin + float(x) for x in edges.groups())
            yield EngravedBar(index, timeline.measures[index], left, right, places)


def _numbered(parent: Element, prefix: str) -> list[tuple[int, Element]]:
    return [
        (int(name.removeprefix(prefix)), group)
        for group in parent.iter("g")
        for name in classes(group)
        if name.startswith(prefix)
    ]
