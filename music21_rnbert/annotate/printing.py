"""Labels as text under the staff."""

from typing import Any
from xml.etree.ElementTree import Element

from music21 import expressions, key, style
from music21.musicxml.m21ToXml import MeasureExporter

from music21_rnbert.annotate.elements import InsertedNumeral, key_text

# In tenths of a staff space below the top line.
_FIRST_ROW_Y, _ROW_HEIGHT = -95, 30
# A row's sign moves its labels too little to see. Unlike an id, music21 reads it back.
FIRST_ROW_SIGN, ROW_STEP = 0.04, 0.0001


def place_under_staff(text: Any, row: int) -> None:
    text.placement, text.style = "below", style.TextStyle()
    text.style.absoluteY = _FIRST_ROW_Y - row * _ROW_HEIGHT
    text.style.fontStyle = "normal"
    text.style.relativeX = round(FIRST_ROW_SIGN + row * ROW_STEP, 6)


def numeral_to_xml(exporter: MeasureExporter, numeral: InsertedNumeral) -> Element:
    """The figure as text, on one line with its key where that is new."""
    measure = exporter.xmlRoot
    last_words = measure[-1].findtext("direction-type/words", "") if len(measure) else ""
    if numeral.followsKeyChange and last_words.endswith(":"):
        del measure[-1]  # the KeyChange beside it

    figure = expressions.TextExpression(numeral.figure)
    figure.offset = numeral.offset
    place_under_staff(figure, numeral.origin.row if numeral.origin else 0)
    direction = exporter.textExpressionToXml(figure)
    if numeral.followsKeyChange and isinstance(numeral.key, key.Key):
        pivot = numeral.pivotChord
        for text in (key_text(numeral.key), *([pivot.figure] if pivot else [])):
            words = Element("words", direction[0][0].attrib | {"xml:space": "preserve"})
            words.text = f"{text} "
            direction[0].insert(0, words)
    return direction
