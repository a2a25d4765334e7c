"""Where the rows of a page disagree."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from itertools import pairwise, product
from typing import NamedTuple

from music21_rnbert.core.label import Label
from music21_rnbert.core.timeline import Span
from music21_rnbert.evaluation.differences import difference
from music21_rnbert.page.rows import PageRow


class Rival(NamedTuple):
    """Another row's label, and the kind of difference."""

    row: PageRow
    label: Label
    kind: str


class Disputes:
    """The disagreements among some rows, which must share one timeline.

    `spans` holds the time in which no majority shares a row's reading. `openings` holds the start
    of each unbroken passage of such time, under the first row that is disputed there. `rivals`
    holds the labels that differ from each of a row's own, by that label's start.
    """

    def __init__(self, rows: Sequence[PageRow]) -> None:
        self.rows = rows
        self.spans: dict[PageRow, list[Span]] = defaultdict(list)
        self.openings: dict[PageRow, list[Fraction]] = defaultdict(list)
        self.rivals: dict[tuple[PageRow, Fraction], list[Rival]] = defaultdict(list)
        self._difference = cache(difference)
        self._reached: Fraction | None = None
        edges = {time for row in rows for each in row.analysis for time in (each.start, each.end)}
        for start, end in pairwise(sorted(edges)):
            self._compare(Span(start, end))

    def _compare(self, span: Span) -> None:
        in_force = ((row, row.analysis.at_time(span.start)) for row in self.rows)
        chords = {row: label for row, label in in_force if label and label.chord}
        for row, label in chords.items():
            rivals = [
                Rival(other, theirs, kind)
                for other, theirs in chords.items()
                if other is not row and (kind := self._kind(label, theirs))
            ]
            self.rivals[row, label.start] += rivals
            if 2 * len(rivals) >= len(chords):
                self._dispute(row, span)

    def _kind(self, one: Label, other: Label) -> str:
        """A pivot chord agrees with either of its readings."""
        readings = (filter(None, (label.harmony, label.pivot)) for label in (one, other))
        kinds = [self._difference(*pair) for pair in product(*readings)]
        return kinds[0] if all(kinds) else ""

    def _dispute(self, row: PageRow, span: Span) -> None:
        if self._reached is None or self._reached < span.start:
            self.openings[row].append(span.start)
        self._reached = span.end
        spans = self.spans[row]
        if spans and spans[-1].end == span.start:
            span = Span(spans.pop().start, span.end)
        spans.append(span)


def comparisons(rows: Sequence[PageRow]) -> dict[str, Disputes]:
    """Among `all` the rows and, if there are several beside a model, among the `analysts`."""
    analysts = [row for row in rows if not row.is_model]
    found = {"all": Disputes(rows)}
    if 1 < len(analysts) < len(rows):
        found["analysts"] = Disputes(analysts)
    return found
