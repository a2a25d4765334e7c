"""Labels as text under the staff, and how they are known again after MusicXML."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element
from zlib import crc32

from music21 import expressions, key, stream, style
from music21.musicxml.m21ToXml import MeasureExporter

from music21_rnbert.adapters.streams import Layout
from music21_rnbert.adapters.streams.values import exact
from music21_rnbert.annotate.elements import Numeral, Origin, key_text
from music21_rnbert.core.analysis import Annotator

# In tenths of a staff space below the top line.
_FIRST_ROW_Y, _ROW_HEIGHT = -95, 30


class Printed(NamedTuple):
    """A label or key that has been through MusicXML, and so is plain text."""

    time: Fraction
    container: stream.Stream
    text: expressions.TextExpression
    edited: bool


def place_under_staff(text: Any, origin: Origin | None, *, edited: bool = False) -> None:
    text.placement, text.style = "below", style.TextStyle()
    text.style.absoluteY = _FIRST_ROW_Y - (origin.row if origin else 0) * _ROW_HEIGHT
    text.style.fontStyle = "normal"
    if origin:
        text.style.relativeX = _nudges(origin.header.annotator)[edited]


def _nudges(annotator: Annotator) -> tuple[float, float]:
    """The signs of an annotator's labels as they were made, and as edited since.

    They move a label too little to see. Unlike an id, they come back when music21 reads the export.
    """
    if annotator.automatic:
        return 0.013, 0.017
    own = round(0.02 + crc32(annotator.name.encode()) % 10_000 / 1e6, 6)
    return own, own


def reimported(layout: Layout, annotator: Annotator) -> Iterator[Printed]:
    made, edited = _nudges(annotator)
    for staff in layout.staves:
        for start, cell in zip(staff.starts, staff.measures, strict=True):
            for each in cell.container.elements:
                nudge = type(each) is expressions.TextExpression and each.style.relativeX
                if nudge in (made, edited):
                    time = start + exact(cell.container.elementOffset(each))
                    yield Printed(time, cell.container, each, nudge != made)


def numeral_to_xml(exporter: MeasureExporter, numeral: Numeral) -> Element:
    """The figure as text, on one line with its key where that is new.

    The key comes from the numeral itself, so that it is right after any edit and in any excerpt.
    """
    origin, measure = numeral.origin, exporter.xmlRoot
    last_words = measure[-1].findtext("direction-type/words", "") if len(measure) else ""
    if numeral.followsKeyChange and last_words.endswith(":"):
        del measure[-1]  # the KeyChange beside it

    figure = expressions.TextExpression(numeral.figure)
    figure.offset = numeral.offset
    edited = origin is not None and (origin.corrected or numeral.figure != origin.label.figure)
    place_under_staff(figure, origin, edited=edited)
    direction = exporter.textExpressionToXml(figure)

    keys_by_row = vars(exporter.parent or exporter).setdefault("rnbert_keys", {})
    row = origin.row if origin else 0
    name = key_text(numeral.key) if isinstance(numeral.key, key.Key) else None
    if name and keys_by_row.get(row) != name:
        words = Element("words", direction[0][0].attrib | {"xml:space": "preserve"})
        words.text = f"{name} "
        direction[0].insert(0, words)
    keys_by_row[row] = name
    return direction
