"""The pieces of a table that names a score for each analysis (see docs/formats/corpus.md)."""

import csv
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from music21_rnbert.adapters.rows import read_table_text
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import FormatError, ScoreError
from music21_rnbert.core.notes import Notes, to_ticks
from music21_rnbert.core.timeline import Timeline
from music21_rnbert.corpus_building.sources import SourcePiece, read_notes

_NEEDED = ("score", "corpus", "annotator", "analysis_file")
_RANGE = re.compile(r"([1-9][0-9]{0,5})-([1-9][0-9]{0,5})")


def paired_pieces(table: Path) -> list[SourcePiece]:
    """A piece for each `score`; its first row says where the notes are."""
    rows_of = defaultdict(list)
    reader = csv.reader(read_table_text(table).split("\n"), delimiter="\t")
    try:
        lines = ([cell.strip() for cell in line] for line in reader if "".join(line).strip())
        header = next((cells for cells in lines if any(cells[1:])), [])  # below any title
        names = [name.lower() for name in header]
        if not names:
            raise FormatError(f"{table}: expected a table with tabs between its columns")
        for cells in lines:
            row = dict(zip(names, cells, strict=False))
            _check(row, f"{table}:{reader.line_num}")
            rows_of[row["score"]].append(row)
    except csv.Error as error:
        raise FormatError(f"{table}: this is not a table; {error}") from error
    return [_piece(rows) for rows in rows_of.values()]


def _check(row: Mapping[str, str], place: str) -> None:
    if not all(map(row.get, _NEEDED)):
        raise FormatError(f"{place}: expected {', '.join(_NEEDED)}, separated by tabs")
    if row.get("measures") and not _RANGE.fullmatch(row["measures"]):
        raise FormatError(f"{place}: measures is {row['measures']!r}; expected such as 1-120")


def _piece(rows: list[dict[str, str]]) -> SourcePiece:
    annotators = {Path(row["analysis_file"]): row["annotator"] for row in rows}

    def name_annotator(analysis: Analysis) -> str:
        return annotators[Path(analysis.source)]

    first = rows[0]
    file = first.get("score_file")
    read_score = partial(_read_score, Path(file), first.get("measures", "")) if file else None
    return SourcePiece(
        first["score"], first["corpus"], read_score, tuple(annotators), name_annotator
    )


def _read_score(path: Path, measures: str) -> Notes:
    notes, *others = read_notes(path)
    if others:
        raise ScoreError(f"{path} holds several pieces; expected one")
    if not measures:
        return notes
    first, last = map(int, measures.split("-"))
    if not first <= last <= (count := len(notes.timeline.measures)):
        raise ScoreError(f"{path} has no measures {measures}; expected a range within 1-{count}")
    return _movement(notes, first, last)


def _movement(notes: Notes, first: int, last: int) -> Notes:
    """These written measures as a piece of their own, with its bars numbered afresh."""
    opening, *rest = notes.timeline.measures[first - 1 : last]
    lead = max(opening.lead + opening.missing, opening.lead)
    number = 0 if lead else 1
    shift = rest[0].number - number - 1 if rest else 0
    measures = [replace(opening, lead=lead, number=number, suffix="")]
    measures += [replace(measure, number=measure.number - shift) for measure in rest]
    start, end = to_ticks(opening.start), to_ticks(measures[-1].end)
    inside = notes.where((notes.onset >= start) & (notes.onset < end))
    timeline = Timeline(tuple(replace(m, start=m.start - opening.start) for m in measures))
    return replace(inside, onset=inside.onset - start, timeline=timeline)
