"""Read a DCML table of labels."""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import groupby
from pathlib import Path

from music21_rnbert.converters.dcml import columns
from music21_rnbert.converters.dcml.authors import as_signed, models_variants, with_author
from music21_rnbert.converters.dcml.interpreter import Interpreter, LabelEvent
from music21_rnbert.converters.dcml.measures import (
    MEASURES_COLUMN,
    find_measures_table,
    first_endings,
    read_measures_column,
    read_measures_table,
)
from music21_rnbert.converters.dcml.places import Place, infer_measures, place_rows
from music21_rnbert.converters.dcml.table import TableRow, read_rows
from music21_rnbert.converters.romantext.header import placed_name
from music21_rnbert.core.analysis import GLOBAL_KEY, Analysis, Annotator
from music21_rnbert.core.errors import FormatError, RnbertWarning
from music21_rnbert.core.harmony import Harmony
from music21_rnbert.core.label import Alternative, Author, Label, Mark
from music21_rnbert.core.limits import MAX_QUARTERS, in_file
from music21_rnbert.core.timeline import Measure, Span, Timeline

_DOUBTS_SHOWN = 5
_COMMENT_COLUMNS = ("comment", "comments", "note", "notes", "remark", "remarks")


def read(path: Path) -> list[Analysis]:
    every_row = read_rows(path, needed="label")
    rows = [row for row in every_row if row["label"]]
    _check(path, every_row[:1], rows)
    interpreter = Interpreter()
    interpreter.doubts += [
        f"{row}: this row has no label and was passed over"
        for row in every_row
        if not row["label"] and (row["mc_onset"] or row["mn_onset"])
    ]
    places, measures = _placed(path, rows, every_row, interpreter.doubts)
    timeline = Timeline(tuple(measures))
    MAX_QUARTERS.check(timeline.end, in_file(path))
    events, is_first_ending = [], first_endings(measures)
    for place in places:
        measure = measures[place.count - 1]
        ending = measure.ending if is_first_ending[place.count - 1] else None
        events.append(interpreter.read(place.row, measure.start + place.onset, ending))
    interpreter.finish()
    labels, marks = labels_and_marks(events, timeline, interpreter.doubts)
    interpreter.doubts += _edited_beside_labels(labels, events)
    warn_of_doubts(interpreter.doubts)
    key = interpreter.global_key
    analysis = Analysis(
        labels,
        timeline,
        Annotator(_first(rows, "annotator"), any(row.flag("automatic") for row in rows)),
        title=_first(rows, "title"),
        composer=_first(rows, "composer"),
        marks=tuple(marks),
        metadata=({GLOBAL_KEY: str(key)} if key else {}) | _comments(events, timeline),
        source=str(path),
        variants=models_variants(labels, rows),
    )
    return [as_signed(analysis)]


def _check(path: Path, first: Sequence[TableRow], rows: Sequence[TableRow]) -> None:
    if any({"start_seconds", "figure"} <= row.cells.keys() for row in first):
        raise FormatError(
            f"{path}: this is our flat table, which is for writing only; read the .rntxt, .tsv or "
            ".jams file of the analysis"
        )
    if not rows:
        raise FormatError(f"{path}: the table has no labels")
    for either in (("mc", "mn"), ("mc_onset", "mn_onset")):
        if not rows[0].cells.keys() & either:
            raise FormatError(f"{path}: expected a column {' or '.join(either)} to place labels by")
    for row in rows:
        if (row.optional_integer(columns.VERSION_COLUMN) or 0) > columns.VERSION:
            raise FormatError(f"{path} was written by a newer music21-rnbert; upgrade to read it")
        if row["piece"] != rows[0]["piece"]:
            raise row.refuse("piece", f"{rows[0]['piece']!r}, as a table holds one piece")


def _placed(
    path: Path, rows: Sequence[TableRow], every_row: Sequence[TableRow], doubts: list[str]
) -> tuple[list[Place], list[Measure]]:
    """The rows in order and the measures: as listed somewhere, or else as the rows imply."""
    source: object = f"the {MEASURES_COLUMN} column"
    measures = read_measures_column(every_row)
    if not measures and (source := find_measures_table(path)):
        measures = read_measures_table(source)
    if measures:
        places = place_rows(rows, measures)
        misfit = next((place for place in places if not place.fits(measures)), None)
        if misfit is None:
            return places, measures
        doubts.append(f"{misfit.row}: this row does not fit {source}, which was therefore not used")
    places = place_rows(rows)
    return places, infer_measures(places)


def labels_and_marks(
    events: Sequence[LabelEvent], timeline: Timeline, doubts: list[str]
) -> tuple[list[Label], list[Mark]]:
    changes: list[LabelEvent] = []
    marks = []
    for time, together in groupby(events, lambda event: event.time):
        event = _merged(list(together), doubts)
        gap = event.row[columns.KIND_COLUMN] == columns.GAP and event.is_blank
        if event.harmony:
            changes.append(replace(event, harmony=None) if gap else event)
        if (gap or not event.harmony) and (event.cadence or event.phrase):
            marks.append(Mark(time, event.cadence, event.phrase))
    ends: list[Fraction] = [*(event.time for event in changes[1:]), timeline.end]
    labels = [
        _label(event, event.harmony, end, timeline)
        for event, end in zip(changes, ends, strict=False)
        if event.harmony
    ]
    return labels, marks


def _label(event: LabelEvent, harmony: Harmony, end: Fraction, timeline: Timeline) -> Label:
    row = event.row
    label = Label(
        Span(event.time, end),
        harmony,
        event.text,
        pedal=event.pedal,
        cadence=event.cadence,
        phrase=event.phrase,
        confidence=_confidence(row),
        alternatives=tuple(map(Alternative, event.alternatives)),
        line=row.line,
        timeline=timeline,
    )
    if columns.AUTHOR_COLUMN not in row.cells:
        return label
    return with_author(label, row[columns.AUTHOR_COLUMN], row.text("alt_label"))


def _merged(events: list[LabelEvent], doubts: list[str]) -> LabelEvent:
    """One event for rows at one moment. Of two chords the later holds, as in the table."""
    merged, *others = sorted(events, key=lambda event: (not event.harmony, -event.row.line))
    for other in others:
        alternatives = merged.alternatives
        if other.harmony and other.harmony not in (merged.harmony, *alternatives):
            alternatives += (other.harmony,)
            doubts.append(
                f"{other.row}: {other.text} is at the same place as {merged.text} "
                f"(line {merged.row.line}), and was kept as its alternative"
            )
        signs = merged.phrase + other.phrase
        phrase = "".join(sign for sign in "}{" if sign in signs)
        cadence = merged.cadence or other.cadence
        merged = replace(merged, alternatives=alternatives, cadence=cadence, phrase=phrase)
    return merged


def _edited_beside_labels(labels: Sequence[Label], events: Sequence[LabelEvent]) -> Iterator[str]:
    """Where the model's label is untouched, a column that contradicts it was edited in vain."""
    untouched = {label.line for label in labels if label.author is not Author.PERSON}
    for event in (each for each in events if each.row.line in untouched):
        says = {"chord": event.text, "cadence": event.cadence, "phraseend": event.phrase}
        for column, expected in says.items():
            if column in event.row.cells and event.row[column] != expected:
                yield f"{event.row}: the edit to {column} is not read; make it in the column label"


def _comments(events: Sequence[LabelEvent], timeline: Timeline) -> dict[str, str]:
    """What a person has typed in a column of their own, as notes at those bars."""
    notes: dict[str, list[str]] = defaultdict(list)
    for event in events:
        for text in filter(None, map(event.row.text, _COMMENT_COLUMNS)):
            notes[placed_name("Note", timeline.locate(event.time).measure.name)].append(text)
    return {name: "\n".join(texts) for name, texts in notes.items()}


def _confidence(row: TableRow) -> float | None:
    if not row["confidence"]:
        return None
    with suppress(ValueError):
        if 0 <= (confidence := float(row["confidence"].replace(",", "."))) <= 1:
            return confidence
    raise row.refuse("confidence", "a number from 0 to 1")


def _first(rows: Sequence[TableRow], column: str) -> str:
    return next((row.text(column) for row in rows if row[column]), "")


def warn_of_doubts(doubts: Sequence[str]) -> None:
    if doubts:
        more = len(doubts) - _DOUBTS_SHOWN
        lines = [*doubts[:_DOUBTS_SHOWN], *([f"and {more} more"] if more > 0 else [])]
        warnings.warn("\n".join(lines), RnbertWarning, stacklevel=2)
