"""Whose each label is, after an analysis has been in a person's hands.

Whatever we hand out, a stream or a file, comes with a receipt for each label. When it comes back,
a label is the model's only if it stands where its receipt is, says what that says, and has not
taken over the place of another. Every other label is a person's.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import zip_longest
from typing import NamedTuple, Self

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.label import Author, Label, Mark
from music21_rnbert.core.notation.figures import write_figure
from music21_rnbert.core.timeline import Span


class Receipt(NamedTuple):
    """What stood at a moment: its key, all else that it said, and whose it was."""

    start: Fraction
    key: str
    says: str
    author: Author

    @classmethod
    def of(cls, label: Label) -> Self:
        pivot = f"{label.pivot.key}:{write_figure(label.pivot)}" if label.pivot else ""
        pedal = None if label.pedal is None else f"[{label.pedal}"
        says = " ".join(filter(None, (label.printed, pivot, pedal, label.cadence, label.phrase)))
        return cls(label.start, str(label.key), says, label.author)


def proven_authors(
    labels: Sequence[Label], receipts: Sequence[Receipt], *, keys_carry_on: bool
) -> Iterator[Author | None]:
    """For each label, the author whom its receipt proves, or None if a person has changed it.

    In text, `keys_carry_on`: the figures after a retyped key are still the model's, in that key.
    """
    starts = [receipt.start for receipt in receipts]
    for index, label in enumerate(labels):
        after = bisect_right(starts, label.start)
        receipt, now = receipts[after - 1] if after else None, Receipt.of(label)
        has_grown = after < len(starts) and starts[after] < label.end
        if receipt is None or has_grown or (receipt.start, receipt.says) != (now.start, now.says):
            yield None
        elif receipt.key == now.key:
            yield receipt.author
        elif keys_carry_on and index and labels[index - 1].key == label.key:
            yield None if receipt.author is Author.PERSON else Author.MODEL_IN_PERSONS_KEY
        else:
            yield None


def revised(written: Analysis, found: Sequence[Label], *, keys_carry_on: bool) -> Analysis:
    """The analysis that we put into a score, with the labels that are found there now.

    A score shows only keys, figures and pivots, so the rest comes from `written`.
    """
    gaps = [a.end for a, b in zip_longest(written, written[1:]) if not b or b.start > a.end]
    at_start = {label.start: label for label in written}
    found = [_completed(label, written.at_time(label.start), gaps) for label in found]
    authors = proven_authors(found, list(map(Receipt.of, written)), keys_carry_on=keys_carry_on)
    labels = []
    for label, author in zip(found, authors, strict=True):
        was = at_start.get(label.start)
        if was and author and was.key == label.key:
            labels.append(replace(was, span=label.span))
        elif was and not author and was.author is not Author.PERSON:
            labels.append(replace(label, cadence="", phrase=""))
        else:
            labels.append(label.taken_over(author or Author.PERSON))
    now = replace(written, labels=labels)
    marks = (m for m in written.marks if is_persons(m, written) or not is_persons(m, now))
    return replace(now, marks=tuple(marks))


def is_persons(mark: Mark, analysis: Analysis) -> bool:
    """A mark between chords belongs to the author of the label that it falls in."""
    label = analysis.at_time(mark.time) or (analysis[-1] if analysis else None)
    return label is None or label.author is Author.PERSON


def _completed(label: Label, was: Label | None, gaps: list[Fraction]) -> Label:
    """A label ends where the analysis broke off, and keeps what its place had."""
    next_gap = bisect_right(gaps, label.start)
    if next_gap < len(gaps) and gaps[next_gap] < label.end:
        label = replace(label, span=Span(label.start, gaps[next_gap]))
    if was is None or was.start != label.start:
        return replace(label, pedal=was.pedal if was else None)
    theirs = was.taken_over().alternatives
    return replace(
        label, pedal=was.pedal, cadence=was.cadence, phrase=was.phrase, alternatives=theirs
    )
