"""The measures and staves of a score as its file has them, for labels to be placed by."""

from fractions import Fraction
from functools import cached_property
from typing import NamedTuple
from xml.etree.ElementTree import Element

from music21_rnbert.adapters.score_files.musicxml.mending import check_limits
from music21_rnbert.adapters.score_files.musicxml.parts import staves_in
from music21_rnbert.adapters.score_files.musicxml.shorthand import skipped_numbers
from music21_rnbert.adapters.score_files.musicxml.timing import (
    Ticks,
    TimedMeasure,
    quarters,
    timed_measures,
)


class GridPart:
    """A part's measures, counted as in the score's `Timeline`. They are timed only if needed."""

    def __init__(self, element: Element, timeless: set[int]) -> None:
        self.element = element
        self.staves = staves_in(element)
        self._timeless = timeless

    @cached_property
    def measures(self) -> list[TimedMeasure | None]:
        """None stands for a bar of a long rest that the file leaves out."""
        skipped, measures = skipped_numbers(self.element), list[TimedMeasure | None]()
        for index, measure in enumerate(timed_measures(self.element)):
            if index not in self._timeless:
                measures += [measure, *(None for _ in skipped.get(measure.element, ()))]
        return measures

    def place(self, index: int, onset: Ticks) -> tuple[int, Fraction]:
        """A measure and an offset in it, where an <offset> may have led out of its measure."""
        while onset < 0 < index and (before := self.measures[index - 1]):
            index, onset = index - 1, onset + before.length
        while index + 1 < len(self.measures) and (measure := self.measures[index]):
            if onset < (length := max(measure.length, measure.bar_length)):
                break
            index, onset = index + 1, onset - length
        return index, quarters(max(onset, 0))


class GridStaff(NamedTuple):
    part: GridPart
    number: str


def staves_from_below(root: Element) -> list[GridStaff]:
    check_limits(root)
    parts = root.findall("part")
    timeless = _timeless([part.findall("measure") for part in parts])
    grid = [GridPart(part, timeless) for part in parts]
    return [GridStaff(part, number) for part in grid for number in part.staves][::-1]


def _timeless(parts: list[list[Element]]) -> set[int]:
    """The measures that have only grace notes, and so are not in the timeline."""
    return {
        index
        for index, measures in enumerate(zip(*parts, strict=False))
        if all(m.find("note") is not None and m.find("*/duration") is None for m in measures)
    }
