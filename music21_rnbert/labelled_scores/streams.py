"""Every analysis in a stream, and the way from objects to printed text and back."""

import warnings
from dataclasses import replace

from music21 import metadata, stream

from music21_rnbert.adapters.streams import Layout
from music21_rnbert.annotate.elements import Cadence, InsertedSignature, find_inserted, remove
from music21_rnbert.annotate.extract import analysis_of, extract_analyses
from music21_rnbert.annotate.insert import insert_analysis
from music21_rnbert.annotate.standing import NAMELESS, Standing, origin_of, rows_in, share_a_row
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import RnbertWarning, listed
from music21_rnbert.core.label import Author
from music21_rnbert.core.packing import RECORD_FIELD
from music21_rnbert.labelled_scores.record import write_record
from music21_rnbert.labelled_scores.words import earlier_texts_by, printed_rows


def analyses_standing(layout: Layout) -> list[Analysis]:
    """One for each annotator, as the user has left it."""
    return extract_analyses(layout) + [row.analysis for row in printed_rows(layout)]


def put(analysis: Analysis, layout: Layout, **marks: bool) -> None:
    """Insert an analysis in place of its annotator's earlier labels, printed ones included."""
    rows = [
        row
        for row in printed_rows(layout)
        if share_a_row(row.analysis.annotator, analysis.annotator)
    ]
    insert_analysis(analysis, layout, **marks)
    _take_out([text for row in rows for text in row.texts])
    _take_out(earlier_texts_by(analysis.annotator, layout))


def warn_of_replacing_edits(analysis: Analysis, layout: Layout) -> None:
    """Name what was edited in the score, and would go if this analysis took its row."""
    for annotator, row in rows_in(layout).items():
        if share_a_row(annotator, analysis.annotator):
            kept = {(label.start, label.harmony) for label in analysis}
            if not annotator.is_our_model:
                kept |= {(t, o.label.transposed(o.fifths).harmony) for t, o in row.origins.items()}
            lost = [
                label
                for label in analysis_of(row, layout)
                if label.author is not Author.MODEL and (label.start, label.harmony) not in kept
            ]
            if lost:
                message = f"this analysis replaces your edits in the score: {listed(lost)}"
                warnings.warn(message, RnbertWarning, stacklevel=3)


def revive(score: stream.Stream) -> None:
    """Turn the printed labels of a score that was just parsed into objects again."""
    layout = Layout(score)
    for row in printed_rows(layout):
        if row.analysis.annotator != NAMELESS:
            insert_analysis(row.analysis, layout)
            _take_out(row.texts)


def prepare_for_export(copy: stream.Score) -> None:
    """Print each analysis as it stands, and keep its record in the metadata."""
    layout = Layout(copy)
    rows = [row for annotator, row in rows_in(layout).items() if annotator != NAMELESS]
    rows.sort(key=lambda row: next(iter(row.origins.values())).row)
    printed = printed_rows(layout)
    analyses = [analysis_of(row, layout) for row in rows] + [row.analysis for row in printed]
    for row in rows:
        _take_out([e for e in (*row.added.values(), *row.key_changes.values()) if not origin_of(e)])
    _take_out([text for row in printed for text in row.texts])
    kept = [
        pair for pair in find_inserted(copy) if isinstance(pair[1], Cadence | InsertedSignature)
    ]
    remove(
        [
            pair
            for pair in find_inserted(copy)
            if not isinstance(pair[1], Cadence | InsertedSignature)
        ]
    )
    for _, element in kept:
        element.origin = None  # or inserting would replace it
    for number, analysis in enumerate(analyses):
        named = analysis.annotator != NAMELESS
        annotator = analysis.annotator if named else replace(NAMELESS, name=f"row {number + 1}")
        analyses[number] = replace(analysis, annotator=annotator)
        insert_analysis(analyses[number], layout)
    if copy.metadata is None:
        copy.metadata = metadata.Metadata()
    copy.metadata.setCustom(RECORD_FIELD, write_record(analyses))


def _take_out(objects: list[Standing]) -> None:
    remove([(each.container, each.element) for each in objects])
