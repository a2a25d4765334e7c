"""The analyses of a page: what each is called, and where it differs from the others."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.label import Label, Mark
from music21_rnbert.core.names import short_name
from music21_rnbert.core.timeline import Span
from music21_rnbert.evaluation.differences import difference

DOUBTFUL, VERY_DOUBTFUL = 0.5, 0.25


class Rival(NamedTuple):
    """Another row's label, and the kind of difference."""

    row: int
    label: Label
    kind: str


@dataclass(frozen=True)
class PageRow:
    """An analysis with a short name for the margin.

    `disputed` holds the time in which no majority shares the row's reading, and `rivals` the
    labels that differ from each of its own, by that label's start.
    """

    analysis: Analysis
    name: str
    disputed: list[Span]
    rivals: dict[Fraction, dict[tuple[int, Fraction], Rival]]

    @property
    def cadences(self) -> dict[Fraction, str]:
        at_labels = (Mark(label.start, label.cadence) for label in self.analysis)
        marks = sorted((*at_labels, *self.analysis.marks))
        return {mark.time: mark.cadence for mark in marks if mark.cadence}


def has_confidence(analysis: Analysis) -> bool:
    return any(label.confidence is not None for label in analysis)


def doubt_marks(label: Label) -> str:
    confidence = 1.0 if label.confidence is None else label.confidence
    return "?" * ((confidence < DOUBTFUL) + (confidence < VERY_DOUBTFUL))


def make_rows(analyses: Sequence[Analysis]) -> list[PageRow]:
    """The analyses must share one timeline."""
    rows = [
        PageRow(analysis, name, [], {})
        for analysis, name in zip(analyses, _names(analyses), strict=True)
    ]
    if len(rows) > 1:
        _find_disputes(rows)
    return rows


def _names(analyses: Sequence[Analysis]) -> Iterator[str]:
    names = [_short_name(each) for each in analyses]
    counts, seen = Counter(names), Counter[str]()
    for name in names:
        seen[name] += 1
        yield name if counts[name] == 1 else f"{seen[name]}. {name}"


def _short_name(analysis: Analysis) -> str:
    """A model's draft in a file may have been edited, so it goes by the file's name."""
    file = Path(analysis.source).stem
    if analysis.annotator.automatic:
        return file or "Model"
    return short_name(analysis.annotator.name) or file or "Analyst"


def _find_disputes(rows: Sequence[PageRow]) -> None:
    differ = cache(difference)
    edges = {time for row in rows for label in row.analysis for time in (label.start, label.end)}
    for start, end in pairwise(sorted(edges)):
        in_force = (row.analysis.at_time(start) for row in rows)
        chords = {index: label for index, label in enumerate(in_force) if label and label.chord}
        for index, label in chords.items():
            rivals = {
                (other, theirs.start): Rival(other, theirs, kind)
                for other, theirs in chords.items()
                if other != index and (kind := differ(label.harmony, theirs.harmony))
            }
            rows[index].rivals.setdefault(label.start, {}).update(rivals)
            if 2 * len(rivals) >= len(chords):
                _extend(rows[index].disputed, Span(start, end))


def _extend(spans: list[Span], span: Span) -> None:
    if spans and spans[-1].end == span.start:
        span = Span(spans.pop().start, span.end)
    spans.append(span)
