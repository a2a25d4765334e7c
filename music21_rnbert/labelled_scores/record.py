"""The record in a labelled file: the analysis of each row as it was written."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from music21_rnbert.annotate.anchors import as_inserted, origins_of
from music21_rnbert.converters.jams import sandbox
from music21_rnbert.core.analysis import Analysis, Annotator
from music21_rnbert.core.errors import RnbertError, RnbertWarning
from music21_rnbert.core.packing import pack, unpack
from music21_rnbert.core.timeline import Timeline


class RecordedRow(NamedTuple):
    """`cadences` says whether they were printed. A later piece of a file has a `first_measure`."""

    name: str
    analysis: Analysis
    cadences: bool = False
    first_measure: int = 0


def write_record(rows: Sequence[RecordedRow]) -> str:
    return pack([each._asdict() | _row(each.analysis) for each in rows]) if rows else ""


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


def read_record(line: str, timeline: Timeline, first_measure: int = 0) -> list[RecordedRow]:
    """The rows of one piece, on its timeline, or none if the record is of no use."""
    try:
        return [
            RecordedRow(
                str(row["name"]),
                _placed(_analysis(row), timeline),
                bool(row["cadences"]),
                first_measure,
            )
            for row in (unpack(line) if line else ())
            if row["first_measure"] == first_measure
        ]
    except (ValueError, TypeError, AttributeError, LookupError, ArithmeticError, RnbertError):
        warnings.warn(
            "the record of who wrote the score's labels is damaged or from a later release, so "
            "every label counts as yours",
            RnbertWarning,
            stacklevel=2,
        )
        return []


def _analysis(row: dict[str, Any]) -> Analysis:
    return replace(
        sandbox.load(row["analysis"]),
        annotator=Annotator(str(row["annotator"]), bool(row["automatic"])),
        title=str(row["title"]),
        composer=str(row["composer"]),
        metadata={str(name): str(value) for name, value in row["metadata"].items()},
    )


def _placed(written: Analysis, timeline: Timeline) -> Analysis:
    """By measure and place in it, since a program may have filled short measures with rests."""
    assert written.timeline is not None
    origins = {}
    for origin in origins_of(written, 0):
        was, index, _ = written.timeline.locate(origin.label.start)
        if index < len(timeline.measures):
            now, offset = timeline.measures[index], origin.label.start - was.start
            if offset < now.length:
                origins[now.start + offset] = origin
    if not origins:
        return replace(written, labels=(), timeline=timeline, marks=(), variants=())
    return as_inserted(origins, timeline)
