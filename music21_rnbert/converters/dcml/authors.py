"""A cell such as `model 3/2 1c291ca3`, which shows that a row is as our model wrote it.

It has the label's author, its length in quarter notes, and a checksum of what it says and where.
Each row stands alone, so the others can be sorted, retyped or deleted.
"""

import re
from dataclasses import replace
from fractions import Fraction
from zlib import crc32

from music21_rnbert.core.label import Author, Label
from music21_rnbert.core.timeline import Span

_CELL = re.compile(r"(model|model-in-key) (\d{1,18}(?:/[1-9]\d{0,17})?) [0-9a-f]{8}")
_WORDS = {Author.MODEL: "model", Author.MODEL_IN_PERSONS_KEY: "model-in-key"}
_AUTHORS = {word: author for author, word in _WORDS.items()}


def author_cell(label: Label, alternatives: str) -> str:
    """For a label as the reader will have it, with the text of its `alt_label`."""
    if label.author is Author.PERSON or label.position is None:
        return ""
    measure, _, since_downbeat = label.position
    claim = f"{_WORDS[label.author]} {label.span.length}"
    alternatives = f"{len(label.alternatives)} {alternatives}"
    says = (label.key, label.text, label.pedal, label.cadence, label.phrase, alternatives)
    text = " ".join(map(str, (claim, measure.number, since_downbeat, *says)))
    return f"{claim} {crc32(text.encode()):08x}"


def with_author(label: Label, cell: str, alternatives: str) -> Label:
    """The label as the model's if its cell vouches for it. A retyped or longer one is not."""
    if (match := _CELL.fullmatch(cell)) and label.span.length <= (length := Fraction(match[2])):
        claimed = replace(label, author=_AUTHORS[match[1]])
        whole = replace(claimed, span=Span(label.start, label.start + length))
        if author_cell(whole, alternatives) == cell:
            return claimed
    return replace(label, confidence=None)
