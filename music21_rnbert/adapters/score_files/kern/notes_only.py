"""A quicker import of kern, for when only the notes, bars and tempo are wanted.

music21 reads each token, but the measures are filled here in one pass, as it would fill them.
The stream gives the same `Notes` as its own, but is not fit to be shown or written.
"""

from collections.abc import Iterable

from music21 import base, common, metadata, meter, stream
from music21.humdrum.spineParser import (
    GlobalReference,
    GlobalReferenceLine,
    SpineComment,
    hdStringToMeasure,
    kernTandemToObject,
)

from music21_rnbert.adapters.score_files.kern.spines import Spines
from music21_rnbert.adapters.score_files.kern.tokens import event_of

_Bar = tuple[stream.Measure, list[base.Music21Object]]
_Settings = dict[tuple[int, str], base.Music21Object | None]


def import_notes(piece: Spines) -> stream.Score:
    """The first voice of each spine, from the top staff down."""
    score = stream.Score()
    score.metadata = about = metadata.Metadata()
    for row in piece.rows:
        if isinstance(row, str) and row.startswith("!!!"):
            line = GlobalReferenceLine(contents=row)
            GlobalReference(line.code, line.value).updateMetadata(about)
    settings: _Settings = {}
    for spine, kind in reversed(list(enumerate(piece.kinds))):
        if kind == "**kern":
            score.insert(0, _part(_bars(piece.tokens(spine), settings), f"spine_{spine}"))
    return score


def _bars(tokens: Iterable[tuple[int, str]], settings: _Settings) -> list[_Bar]:
    """Keys and metres are slow to make, so the spines share those of a line, in `settings`."""
    elements: list[base.Music21Object] = []
    bars = [(stream.Measure(), elements)]
    measure = stream.Measure()  # music21 gives a pickup no closing bar line
    for line, token in tokens:
        if token.startswith("="):
            measure, elements = hdStringToMeasure(token, measure), []
            measure.priority = line
            bars.append((measure, elements))
        elif token.startswith("*"):
            if (line, token) not in settings:
                settings[line, token] = kernTandemToObject(token)
            if (setting := settings[line, token]) is not None:
                elements.append(setting)
        elif token.startswith("!"):
            elements += [SpineComment(token)] if token.strip("!") else []
        elif token != ".":
            elements.append(event_of(token))
    return bars


def _part(bars: list[_Bar], name: str) -> stream.Part:
    part = stream.Part(id=name)
    measures = []
    start: common.OffsetQL = 0.0
    for measure, elements in bars:
        offset: common.OffsetQL = 0.0
        for element in elements:
            length = element.duration.quarterLength
            if length or measure.number:
                _add(measure, offset, element)
            else:  # music21 moves the settings of a bar without a number to its start
                _add(part, start, element)
            offset = common.opFrac(offset + length)
        _close(measure)
        if len(measure) or (measure.number and measure is not bars[-1][0]):
            measures.append(measure)
            _add(part, start, measure)
        start = common.opFrac(start + offset)
    _close(part)
    if measures:
        if all(measure.number != 1 for measure, _ in bars):
            measures[0].number = 1
        _mark_pickup(measures[0], part)
    return part


def _add(home: stream.Stream, offset: common.OffsetQL, element: base.Music21Object) -> None:
    home.coreInsert(offset, element, ignoreSort=True, setActiveSite=False)


def _close(home: stream.Stream) -> None:
    home.coreElementsChanged()
    home.isSorted = True  # the order of the file is the order in time


def _mark_pickup(first: stream.Measure, part: stream.Part) -> None:
    for home in (part, first):
        for each in home.elements:
            if isinstance(each, meter.TimeSignature) and not home.elementOffset(each):
                missing = each.barDuration.quarterLength - first.highestTime
                first.paddingLeft = common.opFrac(max(missing, 0))
                return
