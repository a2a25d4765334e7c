"""Labels that have been through MusicXML, and so are plain text with a sign that we know.

A sign is a shift to the right that is too small to see. Releases 0.1 and 0.2 kept no record, and
put who wrote a label into its sign.
"""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple
from xml.etree.ElementTree import Element
from zlib import crc32

from music21 import expressions

from music21_rnbert.adapters.streams import Layout
from music21_rnbert.annotate.printing import FIRST_ROW_SIGN, ROW_STEP
from music21_rnbert.annotate.standing import Standing, standing_in
from music21_rnbert.core.analysis import Analysis, Annotator
from music21_rnbert.core.authorship import revised
from music21_rnbert.core.label import Author
from music21_rnbert.core.packing import RECORD_FIELD
from music21_rnbert.labelled_scores.record import read_record
from music21_rnbert.labelled_scores.texts import read_texts

# The model's labels add a checksum of their text to `_MADE`; release 0.1 did not.
_MADE, _EDITED, _PERSON, _CHECKSUM_RANGE = 0.013, 0.017, 0.02, 0.001
_MOST_ROWS = 100
_EARLIER_MODEL = Annotator("music21_rnbert", automatic=True)


class PrintedRow(NamedTuple):
    analysis: Analysis
    texts: list[Standing]


def printed_rows(layout: Layout) -> list[PrintedRow]:
    by_row: dict[int, list[Standing]] = {}
    earlier = []
    for each, sign in _signed_texts(layout):
        if is_earlier_models(sign):
            earlier.append(each)
        elif (row := round((sign - FIRST_ROW_SIGN) / ROW_STEP, 3)) in range(_MOST_ROWS):
            by_row.setdefault(int(row), []).append(each)
    rows = [PrintedRow(_earlier_draft(earlier, layout), earlier)] if earlier else []
    written = read_record(record_in(layout.music), layout.timeline) if by_row else []
    for row, texts in sorted(by_row.items()):
        was = written[row] if row < len(written) else Analysis((), layout.timeline)
        found = read_texts(_joined(texts), layout.timeline)
        rows.append(PrintedRow(revised(was, found, keys_carry_on=True), texts))
    return [row for row in rows if row.analysis]


def record_in(music: object) -> str:
    about = getattr(music, "metadata", None)
    return "".join(map(str, about.getCustom(RECORD_FIELD)[:1])) if about else ""


def earlier_texts_by(person: Annotator, layout: Layout) -> list[Standing]:
    theirs = round(_PERSON + crc32(person.name.encode()) % 10_000 / 1e6, 6)
    return [each for each, sign in _signed_texts(layout) if sign == theirs]


def is_earlier_models(sign: float) -> bool:
    return sign == _EDITED or 0 <= sign - _MADE <= _CHECKSUM_RANGE


def _signed_texts(layout: Layout) -> Iterator[tuple[Standing, float]]:
    for each in standing_in(layout, expressions.TextExpression):
        text = each.element
        is_styled = type(text) is expressions.TextExpression and text.hasStyleInformation
        if is_styled and isinstance(text.style.relativeX, float):
            yield each, text.style.relativeX


def _joined(texts: list[Standing]) -> dict[Fraction, str]:
    joined: dict[Fraction, str] = {}
    for time, _, text in texts:
        joined[time] = f"{joined.get(time, '')} {text.content or ''}"
    return joined


def _earlier_draft(texts: list[Standing], layout: Layout) -> Analysis:
    edited = set()
    for time, _, text in texts:
        content = text.content or ""
        checksum = round(_MADE + crc32(content.encode()) / 2**32 * _CHECKSUM_RANGE, 9)
        if not content.endswith(":") and text.style.relativeX not in (_MADE, checksum):
            edited.add(time)
    keys_first = sorted(texts, key=lambda each: not (each.element.content or "").endswith(":"))
    labels = [
        label if label.start in edited else replace(label, author=Author.MODEL)
        for label in read_texts(_joined(keys_first), layout.timeline)
    ]
    return Analysis(labels, layout.timeline, _EARLIER_MODEL)


def has_labels(score: Element) -> bool:
    """Whether a MusicXML tree has any, which is quicker to tell than importing its texts."""
    signs = (words.get("relative-x", "") for words in score.iter("words"))
    return any(sign.startswith(("0.013", "0.014", "0.017", "0.04")) for sign in signs)
