"""Receipts for the model's labels, for formats that have no place for a label's author."""

import warnings
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import groupby
from typing import Any

from music21_rnbert.core.analysis import MODEL_RECORD, Analysis
from music21_rnbert.core.authorship import Receipt, proven_authors
from music21_rnbert.core.errors import FormatError, RnbertWarning
from music21_rnbert.core.label import Author
from music21_rnbert.core.packing import pack, unpack

_AUTHORS = (Author.MODEL, Author.MODEL_IN_PERSONS_KEY, Author.PERSON)
_ROUNDING = Fraction(1, 50)  # of a quarter note: RomanText's beats have two decimals


def with_record(analysis: Analysis) -> Analysis:
    """The analysis with its receipts among its metadata, if any label is the model's.

    Each bar is its name and then, for each label: quarters since the downbeat, what it says, and
    its key and author where these change.
    """
    if analysis.timeline is None or all(each.author is Author.PERSON for each in analysis):
        return analysis
    bars, before = [], None
    placed = [(analysis.timeline.locate(each.start), Receipt.of(each)) for each in analysis]
    for name, in_bar in groupby(placed, lambda pair: pair[0].measure.name):
        cells = [name]
        for position, receipt in in_bar:
            standing = f"{receipt.key},{_AUTHORS.index(receipt.author)}"
            changed = "" if standing == before else f",{standing}"
            cells.append(f"{position.since_downbeat},{receipt.says}{changed}")
            before = standing
        bars.append(";".join(cells))
    return replace(analysis, metadata={**analysis.metadata, MODEL_RECORD: pack("\n".join(bars))})


def with_proven_authors(analysis: Analysis) -> Analysis:
    """Take the record out of an analysis that was read, and give the model what it proves.

    Whoever has put their own name to the analysis has made every label theirs.
    """
    if MODEL_RECORD not in analysis.metadata:
        return analysis
    metadata = dict(analysis.metadata)
    line, receipts = metadata.pop(MODEL_RECORD), []
    try:
        if analysis.annotator.is_our_model:
            receipts = sorted(_receipts(unpack(line), analysis))
    except (ValueError, TypeError, AttributeError, IndexError, ArithmeticError, FormatError):
        warnings.warn(
            f"{analysis.source}: its {MODEL_RECORD} is damaged or from a later release, so every "
            "label counts as yours",
            RnbertWarning,
            stacklevel=2,
        )
    authors = proven_authors(analysis.labels, receipts, keys_carry_on=True)
    # The model's cadences are not written, so whoever marked one within a chord stands by it.
    marked = {analysis.at_time(mark.time) for mark in analysis.marks}
    labels = [
        replace(label, author=author if author and label not in marked else Author.PERSON)
        for label, author in zip(analysis, authors, strict=True)
    ]
    return replace(analysis, labels=labels, metadata=metadata)


def _receipts(record: Any, analysis: Analysis) -> Iterator[Receipt]:
    bars = analysis.timeline.bars if analysis.timeline else {}
    starts = [label.start for label in analysis]
    standing: list[str] = []
    for bar in record.split("\n"):
        name, *cells = bar.split(";")
        for cell in cells:
            since_downbeat, says, *changed = cell.split(",")
            standing = changed or standing
            numerator, _, denominator = since_downbeat.partition("/")
            if name in bars:
                first = bars[name][0]
                time = first.start - first.lead + Fraction(int(numerator), int(denominator or 1))
                with suppress(IndexError):
                    nearest = starts[bisect_left(starts, time - _ROUNDING)]
                    is_rounded = time.denominator.bit_count() > 1 and nearest <= time + _ROUNDING
                    time = nearest if is_rounded else time
                yield Receipt(time, standing[0], says, _AUTHORS[int(standing[1])])
