"""The record in a labelled file: the analysis of each row as it was written."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from music21_rnbert.converters.jams import sandbox
from music21_rnbert.core.analysis import Analysis, Annotator
from music21_rnbert.core.errors import RnbertError, RnbertWarning
from music21_rnbert.core.packing import pack, unpack


class RecordedRow(NamedTuple):
    """`analysis` is on the timeline that the piece had then, from `first_measure` of its file.

    `cadences` and `non_chord_tones` say whether those were marked, and `is_alone` that the piece
    had no other row.
    """

    name: str
    analysis: Analysis
    cadences: bool = False
    non_chord_tones: bool = False
    first_measure: int = 0
    is_alone: bool = False


class Record(NamedTuple):
    """`own_colours` are those that notes had before they were marked as non-chord tones."""

    rows: Sequence[RecordedRow] = ()
    own_colours: Sequence[str] = ()

    @property
    def is_coloured(self) -> bool:
        return any(row.non_chord_tones for row in self.rows)

    def rows_of(self, first_measure: int, count: int) -> list[RecordedRow]:
        """Those of a piece of `count` measures. Bars may have come or gone, in it or before it."""
        starts = {row.first_measure for row in self.rows}
        nearest = min(starts, key=lambda start: abs(start - first_measure), default=0)
        rows = [row for row in self.rows if row.first_measure == nearest]
        was = rows[0].analysis.timeline if rows else None
        if was is None or 2 * abs(nearest - first_measure) > min(count, len(was.measures)):
            return []
        return [row._replace(first_measure=first_measure) for row in rows]


def write_record(record: Record) -> str:
    rows = [each._asdict() | _row(each.analysis) for each in record.rows]
    return pack({"rows": rows, "own_colours": record.own_colours}) if rows else ""


def _row(analysis: Analysis) -> dict[str, Any]:
    labels = [replace(each, alternatives=each.taken_over().alternatives) for each in analysis]
    return {
        "annotator": analysis.annotator.name,
        "automatic": analysis.annotator.automatic,
        "title": analysis.title,
        "composer": analysis.composer,
        "metadata": dict(analysis.metadata),
        "analysis": sandbox.dump(replace(analysis, labels=labels)),
    }


def read_record(line: str) -> Record:
    """It is empty if the line is of no use."""
    if not line:
        return Record()
    try:
        stored = unpack(line)
        return Record(list(map(_recorded, stored["rows"])), list(map(str, stored["own_colours"])))
    except (ValueError, TypeError, AttributeError, LookupError, ArithmeticError, RnbertError):
        warnings.warn(
            "the record of who wrote the score's labels is damaged or from a later release, so "
            "every label counts as yours",
            RnbertWarning,
            stacklevel=2,
        )
        return Record()


def _recorded(row: dict[str, Any]) -> RecordedRow:
    analysis = replace(
        sandbox.load(row["analysis"]),
        annotator=Annotator(str(row["annotator"]), bool(row["automatic"])),
        title=str(row["title"]),
        composer=str(row["composer"]),
        metadata={str(name): str(value) for name, value in row["metadata"].items()},
    )
    if analysis.timeline is None:
        raise ValueError("the row has no bars")
    return RecordedRow(
        str(row["name"]),
        analysis,
        bool(row["cadences"]),
        bool(row["non_chord_tones"]),
        int(row["first_measure"]),
        bool(row["is_alone"]),
    )
