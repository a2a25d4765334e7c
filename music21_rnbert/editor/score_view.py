"""The systems that the page shows, and where each moment lies on them."""

from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from music21_rnbert.adapters.streams import Layout
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.notes import Notes, to_quarters, to_ticks
from music21_rnbert.core.timeline import Timeline
from music21_rnbert.editor.piano_roll import piano_roll
from music21_rnbert.page import typeset
from music21_rnbert.page.engraver import Sheet
from music21_rnbert.page.engraving import Room, System, engrave_on
from music21_rnbert.page.lanes import score_html
from music21_rnbert.page.markup import Html
from music21_rnbert.page.notation import Notation, notation_of
from music21_rnbert.pipeline.scores import is_midi, naming, open_piece

OPENING_MEASURES = 20
_SPARE_ROOM = 1.1  # ems, for a doubt's question marks or a longer figure


class _LateLayout(Layout):
    """Engraving seldom needs more than the bars, so the slow import waits until it does."""

    def __init__(self, timeline: Timeline, path: Path) -> None:
        self.timeline, self.staves, self._path = timeline, [], path

    @cached_property
    def _imported(self) -> Layout:
        return open_piece(self._path, notation=True).layout

    def __getattr__(self, name: str) -> Any:
        return getattr(self._imported, name)


class ScoreView:
    """`moments` are the times at which a chord can be added: every note and every bar line."""

    def __init__(self, notes: Notes, path: Path) -> None:
        self._notes, self._path, self._timeline = notes, path, notes.timeline
        onsets = map(to_quarters, np.unique(notes.onset))
        starts = (measure.start for measure in self._timeline.measures)
        self.moments = sorted(time for time in {*onsets, *starts} if time < self._timeline.end)
        self._is_roll = is_midi(path)
        if not self._is_roll:
            pool = ThreadPoolExecutor(1)
            self._notation = pool.submit(notation_of, _LateLayout(self._timeline, path), path)
            pool.shutdown(wait=False)

    def engraved(self, sheet: Sheet, rows: list[Analysis], *, opening: bool) -> dict[str, Any]:
        """With room for these rows. The `opening` of a long score is ready much sooner."""
        measures = self._timeline.measures
        is_cut = opening and not self._is_roll and len(measures) > 2 * OPENING_MEASURES
        timeline = Timeline(measures[:OPENING_MEASURES]) if is_cut else self._timeline
        rooms: list[Room] = [dict.fromkeys(self.moments, 0.0), *map(_room, rows)]
        with naming(self._path):
            systems, glyphs = self._systems(sheet, timeline, rooms)
        if is_cut and len(systems) > 1:
            systems.pop()  # it would change when the rest comes
        return {
            "html": glyphs + score_html(systems, [], self._timeline),
            "systems": [_places(system) for system in systems],
            "em": sheet.em / sheet.width,
            "margin": sheet.margin / sheet.width,
            "whole": not is_cut,
        }

    def _systems(
        self, sheet: Sheet, timeline: Timeline, rooms: list[Room]
    ) -> tuple[list[System], Html]:
        if self._is_roll:
            return piano_roll(self._notes, sheet, rooms), Html("")
        notation = _first_measures(self._notation.result(), len(timeline.measures))
        layout = _LateLayout(timeline, self._path)
        [systems], glyphs = engrave_on([sheet], notation, layout, [], rooms)
        return systems, glyphs


def _room(analysis: Analysis) -> dict[Fraction, float]:
    changes = {label.start for label in analysis.key_changes}
    return {
        label.start: typeset.label_text(label, with_key=label.start in changes).width + _SPARE_ROOM
        for label in analysis
    }


def _first_measures(notation: Notation, count: int) -> Notation:
    """A copy, since engraving writes into it."""
    later = {each.element for each in notation.measures[count:]}
    copies: dict[Element, Element] = {}

    def copied(element: Element) -> Element:
        if element.tag == "measure" or element.find(".//measure") is None:
            return copies.setdefault(element, deepcopy(element))
        shell = Element(element.tag, element.attrib)
        for child in element:
            if next(child.iter("measure"), None) in later:
                break
            shell.append(copied(child))
        return shell

    mei = copied(notation.mei)
    measures = [x._replace(element=copies[x.element], notes=[]) for x in notation.measures[:count]]
    return notation._replace(mei=mei, measures=measures)


def _places(system: System) -> list[dict[str, Any]]:
    """Each measure's times in ticks, with their distances from the left as shares of the width."""
    width = system.sheet.width
    return [
        {
            "start": to_ticks(bar.measure.start),
            "end": to_ticks(bar.measure.end),
            "left": round(bar.left / width, 4),
            "right": round(bar.right / width, 4),
            "places": [(to_ticks(t), round(x / width, 4)) for t, x in sorted(bar.places.items())],
        }
        for bar in system.bars
    ]
