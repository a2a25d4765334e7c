"""From the sections of a movement to a row of bars."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from xml.etree.ElementTree import Element

from music21_rnbert.adapters.score_files.mei.attributes import XML_ID, id_in, whole
from music21_rnbert.adapters.score_files.mei.document import Movement
from music21_rnbert.adapters.score_files.mei.lengths import lacking, length_of, settle_length
from music21_rnbert.adapters.score_files.mei.pitches import find_pitches
from music21_rnbert.adapters.score_files.mei.readings import OMITTED, holds_music
from music21_rnbert.adapters.score_files.mei.staves import StaffReader, bars_repeated, is_blank
from music21_rnbert.adapters.score_files.mei.values import (
    ZERO,
    MeiBar,
    MeiPiece,
    Remarks,
    Tally,
    place_name,
)
from music21_rnbert.core.errors import ScoreError
from music21_rnbert.core.limits import MAX_BARS, MAX_QUARTERS, MAX_STAVES

_DEFINITIONS = ("scoreDef", "staffDef", "staffGrp")
_TEMPO = ("mm", "mm.unit", "mm.dots", "midi.bpm", "midi.mspb")


def read_piece(movement: Movement, remarks: Remarks, tally: Tally) -> MeiPiece:
    """Separate parts are set side by side, bar for bar."""
    parts = []
    for source in movement.sources:
        parts.append(MeiPiece(movement.credits, remarks.piece))
        try:
            _BarReader(source, parts[-1], remarks, tally).read()
            find_pitches(parts[-1], remarks)
        except ScoreError as error:
            place = place_name(remarks.piece, remarks.bar)
            raise ScoreError(f"{place}: {error}" if place else str(error)) from error
    remarks.bar = ""
    piece = parts[0] if len(parts) == 1 else _side_by_side(parts, remarks)
    # Each staff that a bar lacks will be given a rest.
    tally.add(sum(len(piece.staves) - len(bar.staves) for bar in piece.bars))
    return piece


def _side_by_side(parts: list[MeiPiece], remarks: Remarks) -> MeiPiece:
    longest = max(parts, key=lambda part: len(part.bars))
    if any(len(part.bars) != len(longest.bars) for part in parts):
        remarks.add("the parts differ in their number of bars, and are lined up from the start")
    piece = MeiPiece(longest.credits, longest.place, has_pitches=any(e.has_pitches for e in parts))
    piece.bars = [replace(bar, staves={}, controls=[], length=ZERO) for bar in longest.bars]
    for number, part in enumerate(parts):
        piece.staves |= {f"{number}.{name}": each for name, each in part.staves.items()}
        piece.groups += [(g, [f"{number}.{name}" for name in names]) for g, names in part.groups]
        for bar, own in zip(piece.bars, part.bars, strict=False):
            bar.staves |= {f"{number}.{name}": each for name, each in own.staves.items()}
            bar.controls += own.controls
            for control in own.controls:
                names = control.get("staff", "").split() or list(part.staves)[:1]
                control.set("staff", " ".join(f"{number}.{name}" for name in names))
    MAX_STAVES.check(len(piece.staves))
    time = ZERO
    for bar in piece.bars:
        bar.start, bar.length = time, length_of(bar, conforms=True)
        time += bar.length
    piece.index()
    return piece


def _contents(parent: Element, ending: Element | None) -> Iterator[tuple[Element, Element | None]]:
    """What stands in the sections, each with the ending that it belongs to."""
    unbarred = None  # staves that stand outside any measure make one long bar
    for child in parent:
        if child.tag in ("section", "ending"):
            unbarred = None
            yield from _contents(child, child if child.tag == "ending" else ending)
        elif child.tag != "staff":
            yield child, ending
        elif unbarred is None or any(each.get("n", "") == child.get("n") for each in unbarred):
            unbarred = Element("measure", metcon="false")
            unbarred.append(child)
            yield unbarred, ending
        else:
            unbarred.append(child)


class _BarReader:
    def __init__(self, source: Element, piece: MeiPiece, remarks: Remarks, tally: Tally) -> None:
        self._source, self._piece, self._remarks, self._tally = source, piece, remarks, tally
        self._bars = piece.bars
        self._staves = StaffReader(source, piece.bars, remarks, tally)
        self._numbers = {each.get(XML_ID): each.get("n") for each in source.iter("staffDef")}
        self._tempos: list[Element] = []
        self._number = 0

    def read(self) -> None:
        contents = list(_contents(self._source, None))
        measures = [each for each, _ in contents if each.tag == "measure"]
        MAX_BARS.check(len(measures))
        following = dict(pairwise(measures))
        self._remarks.bar = ""
        for element, ending in contents:
            if element.tag == "measure":
                self._read_measure(element, following.get(element), ending)
            elif element.tag in _DEFINITIONS:
                self._define(element)
            else:
                self._remarks.bar = str(self._number + 1)
                self._name_omissions(element)
                if holds_music(element) or element.tag == "include":
                    self._remarks.add(f"<{element.tag}> outside a measure is left out")
        for number in self._staves.spans.unused.values():
            self._remarks.bar = number
            self._remarks.add("a <tupletSpan> that starts on no note is left out")
        used = {name for bar in self._bars for name, each in bar.staves.items() if each.layers}
        staves = self._staves.settings.staves
        self._piece.staves = {name: staves[name] for name in staves if name in used or not used}
        for bar in self._bars:
            bar.staves = {n: each for n, each in bar.staves.items() if n in self._piece.staves}
        self._piece.index()

    def _define(self, element: Element) -> None:
        self._staves.settings.define(element)
        if tempo := {name: value for name in _TEMPO if (value := element.get(name))}:
            self._tempos.append(Element("tempo", tempo))
        if not self._piece.groups:
            self._piece.groups = [
                (group, [each.get("n", "") for each in group.iter("staffDef")])
                for group in element.iter("staffGrp")
            ]

    def _name_omissions(self, element: Element) -> None:
        for mark in element.iter(OMITTED):
            self._remarks.add(mark.text or "")

    def _read_measure(
        self, measure: Element, following: Element | None, ending: Element | None
    ) -> None:
        given = re.fullmatch(r"\W*(\d{1,9})([a-z]?)\W*", measure.get("n", ""))
        self._remarks.bar = given[1] + given[2] if given else str(self._number + 1)
        self._name_omissions(measure)
        count = _bars_in(measure, following)
        MAX_BARS.check(len(self._bars) + count)
        self._staves.spans.enter(measure, following)
        first = self._add_bar(measure, ending)
        self._number = int(given[1]) if given else self._counted_number(first, following)
        first.number = f"{self._number}{given[2] if given else ''}"
        first.left = measure.get("left", "")
        for _ in range(count - 1):
            self._number += 1
            self._add_bar(Element("measure"), ending).number = str(self._number)
        self._bars[-1].right = measure.get("right", "")

    def _counted_number(self, bar: MeiBar, following: Element | None) -> int:
        """A pickup is bar 0, and the two halves of a divided bar share a number."""
        if len(self._bars) == 1:
            return 0 if following is not None and lacking(bar) > 0 else 1
        completes = len(self._bars) > 2 and bar.length <= lacking(self._bars[-2])
        return self._number + (not completes)

    def _add_bar(self, measure: Element, ending: Element | None) -> MeiBar:
        bar = MeiBar("", {}, [], ending=ending)
        for child in measure:
            if child.tag in _DEFINITIONS:
                self._define(child)
            elif child.tag == "staff":
                self._add_staff(bar, child)
            elif child.tag == "cpMark" or holds_music(child):
                self._remarks.add(f"<{child.tag}> in a measure is left out")
            else:
                bar.controls.append(child)
        for name in list(self._staves.settings.staves):
            if name not in bar.staves:
                bar.staves[name] = self._staves.read(name, Element("staff"))
        self._tally.add(sum(not each.layers for each in bar.staves.values()))
        bar.controls[:0], self._tempos = self._tempos, []
        bar.start = self._bars[-1].start + self._bars[-1].length if self._bars else ZERO
        before = self._bars[-1].length if self._bars else ZERO
        settle_length(bar, before, measure.get("metcon") != "false", self._remarks)
        MAX_QUARTERS.check(bar.start + bar.length)
        self._bars.append(bar)
        return bar

    def _add_staff(self, bar: MeiBar, staff: Element) -> None:
        defined = list(self._staves.settings.staves)[len(bar.staves) :]
        name = staff.get("n") or self._numbers.get(id_in(staff, "def"))
        name = name or next(iter(defined), str(len(bar.staves) + 1))
        content = self._staves.read(name, staff)
        if bar.staves.setdefault(name, content) is not content:  # the same staff, given twice
            layers = bar.staves[name].layers
            layers |= {f"{n}+{len(layers)}": events for n, events in content.layers.items()}


def _bars_in(measure: Element, following: Element | None) -> int:
    """One <measure> may stand for several bars of rest, or for several that are repeated."""
    if measure.find(".//note") is not None:
        return 1
    rests = [whole(each, "num", 1) or 1 for each in measure.iter("multiRest")]
    repeated = bars_repeated(measure)
    # The sign's later bars may have been given measures of their own, left blank.
    if repeated > 1 and following is not None:
        signed = {each.get("n") for each in measure.iter("staff") if bars_repeated(each)}
        later = [each for each in following.iter("staff") if each.get("n") in signed]
        if all(is_blank(each) and not bars_repeated(each) for each in later):
            repeated = 1
    return max(1, repeated, *rests)
