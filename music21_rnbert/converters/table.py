"""A flat CSV table with one row a label, for spreadsheets and data frames."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import Any

from music21_rnbert.converters.base import Format, Losses
from music21_rnbert.converters.cells import as_text_cell
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.table import label_rows
from music21_rnbert.core.variants import persons_variants, with_offers


def write(analyses: Sequence[Analysis], losses: Losses) -> str:
    rows = [
        row
        for analysis in analyses
        for row in label_rows(
            with_offers(analysis), analysis.annotator.name, analysis.seconds, analysis.main_key
        )
    ]
    if not rows:
        raise FormatError("the analysis has no labels to put in a table")
    held = {
        "variants' own times and names": sum(len(persons_variants(each)) for each in analyses),
        "marks between chords": sum(len(analysis.marks) for analysis in analyses),
    }
    losses.update({f"{what} left out": count for what, count in held.items() if count})
    return csv_text(rows[0], (row.values() for row in rows))


def csv_text(columns: Iterable[str], rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(columns)
    table.writerows(map(_cell, row) for row in rows)
    # Without the byte-order mark, Excel garbles ø and accented names.
    return "\ufeff" + text.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return as_text_cell(value)
    return round(value, 6) if isinstance(value, float) else value


FORMAT = Format(
    "csv",
    (".csv",),
    write=write,
    several=True,
    rankings=True,
    cadences=True,
    description="A flat table, one row a label",
)
