"""A score from DCML's `notes.tsv` and `measures.tsv`."""

from pathlib import Path

from music21_rnbert.converters.dcml.measures import (
    count_of,
    find_measures_table,
    read_measures_table,
)
from music21_rnbert.converters.dcml.table import read_rows
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.notes import Note, Notes, to_ticks
from music21_rnbert.core.timeline import Timeline

_CONTINUES_A_TIE = (0, -1)


def read_score_of(harmonies: Path) -> Notes:
    """The score that a table of labels belongs to, from the tables that lie with it."""
    measures_path = find_measures_table(harmonies)
    if measures_path is None:
        raise FormatError(f"{harmonies}: there is no measures table beside it or in ../measures")
    measures = read_measures_table(measures_path)
    notes = []
    for row in read_rows(_notes_table(measures_path), needed="midi"):
        if count_of(row) > len(measures):
            raise row.refuse("mc", f"one of the {len(measures)} measures of {measures_path.name}")
        if not 0 <= row.integer("midi") <= 127:
            raise row.refuse("midi", "a pitch from 0 to 127")
        if not row["gracenote"] and row.quarters("duration"):
            note = Note(
                onset=to_ticks(measures[count_of(row) - 1].start + row.quarters("mc_onset")),
                duration=to_ticks(row.quarters("duration")),
                pitch=row.integer("midi"),
                tpc=row.integer("tpc"),
                tied=row.optional_integer("tied") in _CONTINUES_A_TIE,
                part=row.integer("staff") - 1,
            )
            notes.append(note)
    if not notes:
        raise FormatError(f"{_notes_table(measures_path)}: the table has no notes")
    return Notes.from_rows(notes, Timeline(tuple(measures)))


def _notes_table(measures: Path) -> Path:
    folder = measures.parent
    name = measures.name.replace("measures.tsv", "notes.tsv")
    return (folder.with_name("notes") if folder.name == "measures" else folder) / name
