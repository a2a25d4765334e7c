"""Labels as text under the staff, and how they are known again after MusicXML."""

from collections.abc import Iterator
from contextlib import suppress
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
# A label's sign moves it too little to see. Unlike an id, it comes back when music21 reads the
# export. The model's labels add a checksum to `_MADE`, which shows if the text is retyped later.
_MADE, _EDITED, _PERSON = 0.013, 0.017, 0.02
_CHECKSUM_RANGE = 0.001
MODEL = Annotator(automatic=True)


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
    if origin is None:
        return
    if (author := origin.header.annotator).automatic:
        text.style.relativeX = _EDITED if edited else _sign_of_text(text.content)
    else:
        text.style.relativeX = _sign_of_person(author)


def _sign_of_person(annotator: Annotator) -> float:
    return round(_PERSON + crc32(annotator.name.encode()) % 10_000 / 1e6, 6)


def _sign_of_text(text: str) -> float:
    return round(_MADE + crc32(text.encode()) / 2**32 * _CHECKSUM_RANGE, 9)


def _is_by(sign: object, annotator: Annotator) -> bool:
    if not annotator.automatic:
        return sign == _sign_of_person(annotator)
    return isinstance(sign, float) and (sign == _EDITED or 0 <= sign - _MADE <= _CHECKSUM_RANGE)


def _is_edited(sign: object, text: str) -> bool:
    """Whether this is a figure of the model's that was changed, before or after the export."""
    if not _is_by(sign, MODEL) or not text or text.endswith(":"):
        return False
    return sign not in (_MADE, _sign_of_text(text))  # the first release wrote no checksum


def has_edited_figures(score: Element) -> bool:
    """Whether a MusicXML tree has any, which is quicker to tell than importing its texts."""
    for words in score.iterfind(".//words[@relative-x]"):
        with suppress(ValueError):  # music21 passes over a position that is no number, too
            if _is_edited(float(words.attrib["relative-x"]), (words.text or "").strip()):
                return True
    return False


def reimported(layout: Layout, annotator: Annotator) -> Iterator[Printed]:
    for staff in layout.staves:
        for start, cell in zip(staff.starts, staff.measures, strict=True):
            for each in cell.container.elements:
                sign = type(each) is expressions.TextExpression and each.style.relativeX
                if _is_by(sign, annotator):
                    time = start + exact(cell.container.elementOffset(each))
                    yield Printed(time, cell.container, each, _is_edited(sign, each.content))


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
