"""A cell such as `model 3/2 1c291ca3`, which shows that a row is as our model wrote it.

It has the label's author, its length in quarter notes, and a checksum of what it says and where.
A second checksum follows if the row's `alt_label` is the model's too.
Each row stands alone, so the others can be sorted, retyped or deleted.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from zlib import crc32

from music21_rnbert.converters.dcml.columns import AUTHOR_COLUMN
from music21_rnbert.converters.dcml.grammar import split_readings
from music21_rnbert.converters.dcml.table import TableRow
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.label import Author, Label, Variant
from music21_rnbert.core.timeline import Span
from music21_rnbert.core.variants import persons_variants, with_offers, without_offers

_CELL = re.compile(r"(model|model-in-key) (\d{1,18}(?:/[1-9]\d{0,17})?) ([0-9a-f]{8})\b")
_WORDS = {Author.MODEL: "model", Author.MODEL_IN_PERSONS_KEY: "model-in-key"}
_AUTHORS = {word: author for author, word in _WORDS.items()}


def with_persons_alternatives(analysis: Analysis) -> set[Fraction]:
    """The starts of the labels to which a person gave another reading."""
    theirs = with_offers(replace(without_offers(analysis), variants=persons_variants(analysis)))
    return {
        label.start
        for label in theirs
        if any(other.probability is None for other in label.alternatives)
    }


def author_cell(label: Label, alternatives: str, are_persons: bool) -> str:
    """For a label as the reader will have it, with the text of its `alt_label`."""
    seal = f" {_seal(alternatives)}" if alternatives and not are_persons else ""
    if label.author is Author.PERSON:
        return seal and f"person{seal}"
    return f"{_WORDS[label.author]} {label.span.length} {_checksum(label, alternatives)}{seal}"


def with_author(label: Label, cell: str, alternatives: str) -> Label:
    """The label as the model's if its cell vouches for it. A retyped or longer one is not."""
    if (match := _CELL.match(cell)) and label.span.length <= (length := Fraction(match[2])):
        claimed = replace(label, author=_AUTHORS[match[1]])
        whole = replace(claimed, span=Span(label.start, label.start + length))
        if _checksum(whole, alternatives) == match[3]:
            return claimed
    return replace(label, confidence=None)


def as_signed(analysis: Analysis) -> Analysis:
    """Whoever has put their own name to the model's draft has made every label theirs."""
    if analysis.annotator.automatic or not analysis.annotator.name:
        return analysis
    labels = [each if each.author is Author.PERSON else each.taken_over() for each in analysis]
    return replace(analysis, labels=labels)


def models_variants(labels: Sequence[Label], rows: Sequence[TableRow]) -> tuple[Variant, ...]:
    """The alternatives that the model wrote: a variant of the first of each label, and so on."""
    by_line = {row.line: row for row in rows}
    ranks: dict[int, list[Label]] = defaultdict(list)
    for label in labels:
        row = by_line[label.line or 0]
        if (text := row.text("alt_label")) and row[AUTHOR_COLUMN].endswith(f" {_seal(text)}"):
            for rank, other in enumerate(label.alternatives[-len(split_readings(text)) :], 1):
                ranks[rank].append(Label(label.span, other.harmony, author=Author.MODEL))
    return tuple(Variant(str(rank), tuple(others)) for rank, others in ranks.items())


def _checksum(label: Label, alternatives: str) -> str:
    assert label.position
    measure, _, since_downbeat = label.position
    says = (label.key, label.text, label.pedal, label.cadence, label.phrase)
    others = (len(label.alternatives), alternatives)
    place = (measure.number, since_downbeat, label.span.length)
    return _seal(" ".join(map(str, (label.author, *place, *says, *others))))


def _seal(text: str) -> str:
    return f"{crc32(text.encode()):08x}"
