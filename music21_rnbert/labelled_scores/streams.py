"""Every analysis in a stream, and the way from objects to printed text and back."""

import warnings
from collections.abc import Iterable

from music21 import note, stream

from music21_rnbert.adapters.score_files.note_colours import Recolouring
from music21_rnbert.adapters.streams import Layout
from music21_rnbert.adapters.streams.notes import heads_of
from music21_rnbert.annotate.elements import remove, unlabel
from music21_rnbert.annotate.extract import analysis_of, extract_analyses
from music21_rnbert.annotate.insert import insert_analysis
from music21_rnbert.annotate.standing import NAMELESS, Standing, origin_of, rows_in, share_a_row
from music21_rnbert.annotate.tones import unmark_non_chord_tones
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import RnbertWarning, listed
from music21_rnbert.core.label import Author
from music21_rnbert.labelled_scores.record import read_record
from music21_rnbert.labelled_scores.relabelling import Shown, gives_way
from music21_rnbert.labelled_scores.stream_texts import forget_record, record_in, text_rows


def analyses_standing(layout: Layout) -> list[Analysis]:
    """One for each annotator, as the user has left it."""
    return extract_analyses(layout) + [row.analysis for row, _ in text_rows(layout)]


def put(analysis: Analysis, layout: Layout, **marks: bool) -> None:
    """Insert an analysis in place of its annotator's earlier labels, printed ones included."""
    stale = [each for row, texts in text_rows(layout) if gives_way(row, analysis) for each in texts]
    insert_analysis(analysis, layout, **marks)
    _take_out(stale)


def warn_of_replacing_edits(analysis: Analysis, earlier: Iterable[Analysis]) -> None:
    """Name what is the user's in the model's row, and would go if this analysis took its place."""
    kept = {(label.start, label.harmony) for label in analysis}
    lost = [
        label
        for each in earlier
        if share_a_row(each.annotator, analysis.annotator)
        for label in each
        if label.author is not Author.MODEL and (label.start, label.harmony) not in kept
    ]
    if lost:
        message = f"this analysis replaces what you had in the score: {listed(lost)}"
        warnings.warn(message, RnbertWarning, stacklevel=3)


def revive(score: stream.Stream) -> None:
    """Turn the labels that we printed into objects again, in a score that was just parsed."""
    layout = Layout(score)
    with warnings.catch_warnings(action="ignore"):  # finding the rows reads it too
        own_colours = read_record(record_in(score)).own_colours
    for row, texts in text_rows(layout):
        if row.recorded:
            shown = Shown(row.analysis, row.recorded.cadences, row.recorded.non_chord_tones)
            if shown.non_chord_tones:
                _restore_colours(layout, Recolouring(own_colours))
            insert_analysis(layout=layout, **shown._asdict())
            _take_out(texts)
            forget_record(score)


def _restore_colours(layout: Layout, colours: Recolouring) -> None:
    for event in layout.music[note.NotRest]:
        for each in (event, *heads_of(event)):
            if each.hasStyleInformation and each.style.color:
                each.style.color = colours.colour(each.style.color, marked=False) or None


def take_analyses_out(copy: stream.Score) -> list[Shown]:
    """Strip a copy that is to be exported of its labels and their colours."""
    layout = Layout(copy)
    rows = [row for annotator, row in rows_in(layout).items() if annotator != NAMELESS]
    rows.sort(key=lambda row: next(iter(row.origins.values())).row)
    analyses = [
        Shown(
            analysis_of(row, layout),
            any(origin.cadences for origin in row.origins.values()),
            any(origin.coloured for origin in row.origins.values()),
        )
        for row in rows
    ]
    if any(each.non_chord_tones for each in analyses):
        unmark_non_chord_tones(layout)
    for row in rows:
        _take_out([e for e in (*row.added.values(), *row.key_changes.values()) if not origin_of(e)])
    for printed, texts in text_rows(layout):
        if printed.recorded:
            analyses.append(Shown(printed.analysis, printed.recorded.cadences))
            _take_out(texts)
    unlabel(copy)
    forget_record(copy)
    return analyses


def _take_out(objects: list[Standing]) -> None:
    remove([(each.container, each.element) for each in objects])
