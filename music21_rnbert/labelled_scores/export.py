"""Write a labelled score as MusicXML."""

import re
from collections.abc import Iterator
from copy import deepcopy
from fractions import Fraction
from itertools import pairwise

from music21 import duration, meter, stream, tempo
from music21.common import opFrac
from music21.musicxml.m21ToXml import GeneralObjectExporter

from music21_rnbert.adapters.score_files.musicxml.files import compressed
from music21_rnbert.adapters.streams import Layout
from music21_rnbert.adapters.streams.notes import STAND_IN_COMPOSER, STAND_IN_TITLE
from music21_rnbert.core.errors import OutputError
from music21_rnbert.core.timeline import Measure

_STAND_INS = re.compile(
    rf"\s*(<movement-title>{STAND_IN_TITLE}</movement-title>"
    rf'|<creator type="composer">{STAND_IN_COMPOSER}</creator>)'.encode()
)


def score_file(score: stream.Stream, suffix: str) -> bytes:
    """The content of a .musicxml or .mxl file, for a score that we parsed ourselves."""
    content = musicxml_of(score)
    return compressed(content) if suffix == ".mxl" else content


def musicxml_of(score: stream.Stream) -> bytes:
    """music21's export of a score that we parsed ourselves, with no title or composer made up."""
    _declare_short_bars(Layout(score))
    _print_each_tempo_once(score)
    try:
        return _STAND_INS.sub(b"", _Exporter(score).parse())
    except Exception as error:  # music21's exporter fails on odd scores in many ways
        raise OutputError(
            f"music21 cannot write this score as MusicXML ({error}); "
            "RomanText, DCML and JAMS are still possible"
        ) from error


def _print_each_tempo_once(score: stream.Stream) -> None:
    """Kern has it in every spine."""
    seen = set()
    for mark in list(score[tempo.MetronomeMark]):
        said = mark.getOffsetInHierarchy(score), mark.text, mark.getQuarterBPM()
        if said in seen:
            mark.activeSite.remove(mark)
        seen.add(said)


class _Exporter(GeneralObjectExporter):
    def fromScore(self, sc: stream.Score) -> stream.Score:
        return notated_in_its_bars(sc) or super().fromScore(sc)


def notated_in_its_bars(copy: stream.Score) -> stream.Score | None:
    """A copy with overfull bars, made ready for export. None if it has none.

    music21 would cut their last notes, and put the ends on top of the next bar's.
    """
    if not copy.parts or not all(part.hasMeasures() for part in copy.parts):
        return None
    if all(each.highestTime <= ours.metre.bar_length for ours, each in _measures(Layout(copy))):
        return None
    neighbours = (pair for part in copy.parts for pair in pairwise(part[stream.Measure]))
    if any(opFrac(one.offset + one.highestTime) > after.offset for one, after in neighbours):
        return None  # bars that were just laid over a flat stream, whose notes do need ties
    roomy = meter.TimeSignature()
    roomy.barDuration = duration.Duration(copy.highestTime)
    copy.makeNotation(meterStream=stream.Stream([roomy]), inPlace=True)
    return copy


def with_short_bars_declared(music: stream.Stream) -> stream.Stream:
    """A user's stream or, if music21 would fill or misnumber any of its bars, a mended copy."""
    if all(
        theirs.paddingLeft + theirs.paddingRight >= ours.lead + ours.missing
        and (theirs.number or not ours.number)
        for ours, theirs in _measures(Layout(music))
    ):
        return music
    copy = deepcopy(music)
    _declare_short_bars(Layout(copy))
    return copy


def _measures(layout: Layout) -> Iterator[tuple[Measure, stream.Measure]]:
    written = {measure.start: measure for measure in layout.timeline.measures}
    for staff in layout.staves:
        for start, cell in zip(staff.starts, staff.measures, strict=True):
            if start in written and isinstance(cell.container, stream.Measure):
                yield written[start], cell.container


def _declare_short_bars(layout: Layout) -> None:
    """Kern and ABC leave a split bar unmarked, and music21 would fill both halves with rests."""
    pairs = list(_measures(layout))
    lacks_numbers = any(ours.number and not theirs.number for ours, theirs in pairs)
    for ours, theirs in pairs:
        theirs.paddingLeft, theirs.paddingRight = ours.lead, max(ours.missing, Fraction(0))
        if lacks_numbers and theirs.number != ours.number:
            theirs.number = ours.number
            theirs.showNumber = stream.enums.ShowNumber.NEVER if ours.lead else theirs.showNumber
        if ours.lead and not ours.number:  # or MuseScore would count the upbeat as bar 1
            theirs.showNumber = stream.enums.ShowNumber.NEVER
