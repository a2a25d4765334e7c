"""Labels in a stream that music21 has parsed from a file, and that are still only text."""

from collections.abc import Iterator
from typing import Any

from music21 import expressions, harmony, stream

from music21_rnbert.adapters.score_files.musicxml.words import kind_of_words
from music21_rnbert.adapters.score_files.numeral_rows import numerals_among_words
from music21_rnbert.adapters.streams import Layout, notes_of
from music21_rnbert.annotate.standing import Standing, standing_in
from music21_rnbert.core.packing import RECORD_NAME
from music21_rnbert.core.printed_label import TEXT, PrintedLabel
from music21_rnbert.labelled_scores.printed_rows import PrintedRow
from music21_rnbert.labelled_scores.record import read_record
from music21_rnbert.labelled_scores.row_finding import printed_rows


def text_rows(layout: Layout) -> list[tuple[PrintedRow, list[Standing]]]:
    """Each row with its objects. Chord symbols count only in a row that the record knows."""
    record, timeline = record_in(layout.music), layout.timeline
    kinds = (expressions.TextExpression, *([harmony.NoChord] if record else []))
    found: dict[PrintedLabel, list[Standing]] = {}
    for each in standing_in(layout, kinds):
        for text, row, kind in _as_label(each.element):
            measure, index, _ = timeline.locate(each.time)
            label = PrintedLabel(index, each.time - measure.start, text, row, kind)
            found.setdefault(label, []).append(each)
    words = [label for label in found if label.kind == TEXT]
    numerals = numerals_among_words([label.text for label in words])
    timed = [
        (label, each[0].time)
        for label, each in found.items()
        if label.kind != TEXT or label.text in numerals
    ]
    recorded = read_record(record).rows_of(0, len(timeline.measures)) if timed else []
    return [
        (row, [each for label in row.printed for each in found[label]])
        for row in printed_rows(timed, recorded, timeline, lambda: notes_of(layout))
        if row.recorded or all(label.kind != "chord symbol" for label in row.printed)
    ]


def _as_label(element: Any) -> Iterator[tuple[str, str, str]]:
    """Its text, row and kind. Rows are told apart by their height."""
    height = str(element.style.absoluteY) if element.hasStyleInformation else ""
    if isinstance(element, harmony.NoChord) and element.chordKindStr:
        yield element.chordKindStr.strip(), f"chord symbols at {height}", "chord symbol"
    elif type(element) is expressions.TextExpression and (text := (element.content or "").strip()):
        kind = kind_of_words(text, element.style.relativeX if height else None)
        yield text, "words" if kind == TEXT else f"words at {height}", kind


def record_in(music: stream.Stream) -> str:
    people = music.metadata.contributors if music.metadata else ()
    return next((str(each.name) for each in people if each.role == RECORD_NAME), "")


def forget_record(music: stream.Stream) -> None:
    """Or music21 would list it among the contributors, and export it again."""
    if record_in(music):
        others = music.metadata["otherContributor"]
        music.metadata["otherContributor"] = [each for each in others if each.role != RECORD_NAME]
