"""Sort a score's labels into rows, and find the rows that we wrote."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import cache

from music21_rnbert.core.notes import Notes
from music21_rnbert.core.printed_label import PrintedLabel
from music21_rnbert.core.timeline import Timeline
from music21_rnbert.labelled_scores.changed_music import followed
from music21_rnbert.labelled_scores.printed_rows import PrintedRow
from music21_rnbert.labelled_scores.record import RecordedRow
from music21_rnbert.labelled_scores.shared_moments import on_recorded_beats
from music21_rnbert.labelled_scores.texts import write_texts

_MOST_GROWTH = 1.5  # of a draft by corrections; more labels than that are a second analysis


def printed_rows(
    labels: Iterable[tuple[PrintedLabel, Fraction]],
    record: Sequence[RecordedRow],
    timeline: Timeline,
    notes: Callable[[], Notes],
) -> list[PrintedRow]:
    """Each label comes with its time."""
    rows: dict[str, PrintedRow] = {}
    notes = cache(notes)
    for label, time in labels:
        row = rows.setdefault(label.row, PrintedRow(label.row, {}, timeline, notes))
        row.printed[label] = min(time, timeline.end - Fraction(1, 64))
    found = sorted(rows.values(), key=lambda row: row.name)
    _match(record, found)
    for row in list(found):
        if row.recorded is None or row.written is None:
            continue
        texts = write_texts(row.written.analysis, cadences=row.recorded.cadences)
        # Corrections may be typed on another staff, or as another kind of text.
        for other in [each for each in found if row.recorded.is_alone and not each.recorded]:
            if len(row.printed) + len(other.printed) <= _MOST_GROWTH * len(texts):
                row.printed |= other.printed
                found.remove(other)
        if any(label.may_be_early for label in row.printed):
            row.printed = on_recorded_beats(row.printed, texts, notes())
    for row in found:
        row.is_alone = len(found) == 1
    return found


def _match(record: Sequence[RecordedRow], rows: list[PrintedRow]) -> None:
    """Programs forget a label's row, so an entry goes to the one that has most of its texts."""
    likeness = []
    for number, entry in enumerate(record):
        for row in rows:
            texts = [(time, label.text) for label, time in row.printed.items()]
            written = followed(entry, texts, row.timeline, row.notes)
            was = write_texts(written.analysis, cadences=entry.cadences)
            shared = sum(was.get(time) == text for time, text in texts)
            likeness.append(((shared, row.name == entry.name), number, row, written))
    placed = set()
    for (shared, has_its_name), number, row, written in sorted(
        likeness, key=lambda each: each[0], reverse=True
    ):
        is_free = number not in placed and row.recorded is None
        if is_free and (has_its_name or 2 * shared >= len(row.printed)):
            row.recorded, row.written = record[number], written
            placed.add(number)
