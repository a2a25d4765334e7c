"""Tables that sum up a corpus."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from music21_rnbert.core.errors import OptionError, listed
from music21_rnbert.core.label import Author, Label
from music21_rnbert.evaluation.results import JSON_VERSION, Block, Result, count
from music21_rnbert.queries.events import OF_CORPUS, OF_PATTERN, TOPICS, Counting
from music21_rnbert.queries.passages import Query, cadences_of, remarks_on
from music21_rnbert.queries.rows import PieceAnalysis, column_names
from music21_rnbert.queries.shares import GroupName, Shares

UNKNOWN = "unknown"
# Grouping by one of these sets analyses of one piece apart, so each of them may count.
_TELLS_APART = {
    "annotator": "annotator",
    "file": "file",
    "automatic": "automatic",
    "author": "automatic",
}


@dataclass(frozen=True, repr=False, eq=False)
class CorpusSummary(Result):
    """`summary["chords"]` is a whole table. What is printed has the `most` commonest of a group."""

    tables: Mapping[str, pd.DataFrame]
    by: Sequence[str]
    heading: str
    pattern: str | None = None
    most: int = 10
    failed: Mapping[str, str] = field(default_factory=dict)

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self.tables[_topic_name(name, self.tables)]

    def title(self, name: str) -> str:
        return TOPICS[name].title.format(self.pattern)

    def commonest(self, name: str) -> pd.DataFrame:
        table = self.tables[name]
        return (table.groupby(list(self.by), sort=False) if self.by else table).head(self.most)

    def blocks(self) -> Iterator[Block]:
        yield self.heading
        for name, table in self.tables.items():
            shown = self.commonest(name)
            if table.empty:
                yield f"{self.title(name)}: none."
                continue
            cut = f", the {self.most} commonest" * (len(shown) < len(table))
            yield f"{self.title(name)}{cut}{''.join(f', by {each}' for each in self.by)}:"
            yield shown

    def to_dict(self) -> dict[str, Any]:
        def records(table: pd.DataFrame) -> list[dict[str, Any]]:
            return table.astype(object).where(table.notna(), None).reset_index().to_dict("records")

        return {
            "version": JSON_VERSION,
            "heading": self.heading,
            "by": list(self.by),
            "pattern": self.pattern,
            "tables": {name: records(table) for name, table in self.tables.items()},
            "failed": dict(self.failed),
        }

    def to_html(self) -> str:
        """One page with a plot of each table, which needs nothing else to be shown."""
        from music21_rnbert.queries.summary_page import summary_page

        return summary_page(self)


class Summing:
    """Checks what is asked for before anything is read."""

    def __init__(
        self, of: Sequence[str], by: Sequence[str], query: Query | None, exact: bool
    ) -> None:
        names = [_topic_name(each, TOPICS) for each in of] or [
            *(OF_PATTERN if query else OF_CORPUS)
        ]
        for name in names:
            if name in OF_PATTERN and query is None:
                raise OptionError(f"the table {name!r} needs `pattern=`")
        if query and OF_PATTERN.keys().isdisjoint(names):
            raise OptionError(f"`pattern=` goes with the tables {', '.join(OF_PATTERN)}")
        for column in by:
            if column not in column_names():
                raise OptionError(
                    f"there is no column {column!r}; expected {', '.join(column_names())}"
                )
        self._by, self._query, self._exact = list(dict.fromkeys(by)), query, exact
        self._pattern = query.pattern.text if query else None
        items = {"harmonic_rhythm": "chords", "passages": self._pattern or ""}
        self._shares = {name: Shares(TOPICS[name], items.get(name, "")) for name in names}
        self._seen: set[tuple[object, ...]] = set()
        self._left_out: list[str] = []
        self._counts: Counter[str] = Counter()

    def add(self, source: PieceAnalysis) -> None:
        """Only the first analysis of a piece counts, or the piece would weigh double."""
        cells = source.cells
        who = (
            source.piece,
            *(cells[_TELLS_APART[each]] for each in self._by if each in _TELLS_APART),
        )
        if who in self._seen:
            self._left_out.append(f"{source.piece} [{source.whose}]")
            return
        self._seen.add(who)
        counting, group_of = Counting(source, self._exact, self._query), self._grouping(source)
        for name, shares in self._shares.items():
            for occurrence in TOPICS[name].occurrences(counting):
                shares.add(group_of(occurrence.label), source.piece, occurrence)
        analysis = source.analysis
        models = sum(label.author is not Author.PERSON for label in analysis)
        self._counts.update(
            labels=len(analysis),
            models=models,
            trained=int(bool(models and source.trained)),
            keyless=int(not any(label.key for label in analysis)),
            unmarked=int(bool(self._query and self._query.cadence and not cadences_of(source))),
        )

    def result(self, most: int, failed: Mapping[str, str]) -> CorpusSummary:
        tables = {name: shares.table(self._by) for name, shares in self._shares.items()}
        heading = " ".join(self._sentences(failed))
        return CorpusSummary(tables, self._by, heading, self._pattern, most, failed)

    def _grouping(self, source: PieceAnalysis) -> Callable[[Label], GroupName]:
        cells = source.cells | {"main_key": source.main_key}
        if cells.keys() >= set(self._by):
            group = self._group(cells)
            return lambda _: group
        rows = zip(source.analysis, source.rows(source.analysis), strict=True)
        groups = {id(label): self._group(row) for label, row in rows}
        # A pivot in its old key is no label of the analysis, and needs a row of its own.
        return lambda label: groups.get(id(label)) or self._group(*source.rows([label]))

    def _group(self, row: Mapping[str, Any]) -> GroupName:
        values = (row[column] for column in self._by)
        return tuple(
            UNKNOWN if each in (None, "") else f"{each:g}" if type(each) is float else str(each)
            for each in values
        )

    def _sentences(self, failed: Mapping[str, str]) -> Iterator[str]:
        counts, pieces = self._counts, len({piece for piece, *_ in self._seen})
        yield f"{count(counts['labels'], 'label')} in {count(pieces, 'piece')}."
        if failed:
            yield f"{count(len(failed), 'file')} could not be read."
        if self._left_out:
            yield (
                f"Each piece counts once, which leaves out {len(self._left_out)} of the analyses: "
                f"{listed(self._left_out)}."
            )
        yield from remarks_on(len(self._seen), counts["keyless"], counts["unmarked"])
        if counts["models"]:
            yield (
                f"The model wrote {counts['models']} of the labels. The intervals do not allow for "
                "its errors, which the manual's 'Questions about a corpus' gives for each family."
            )
        if counts["trained"]:
            yield f"It trained on {counts['trained']} of the pieces."


def _topic_name(name: str, known: Iterable[str]) -> str:
    spelt = str(name).lower().replace("-", "_").replace(" ", "_")
    if spelt not in known:
        raise OptionError(f"there is no table {name!r}; expected {', '.join(known)}")
    return spelt
