"""A copy of a score's file with labels in it."""

import warnings
from collections.abc import Sequence

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import RnbertWarning
from music21_rnbert.labelled_scores.export import score_file
from music21_rnbert.labelled_scores.pieces import ScorePiece
from music21_rnbert.labelled_scores.relabelling import Relabelling, Shown, gives_way
from music21_rnbert.labelled_scores.streams import put


def labelled_copy(
    pieces: Sequence[tuple[ScorePiece, Sequence[Analysis]]], suffix: str, **marks: bool
) -> bytes:
    """The user's own file with nothing else changed or, for a piece that has a stream, its export.

    Each analysis takes the place of its annotator's earlier one. Only a file holds several pieces.
    """
    piece, analyses = pieces[0]
    if piece.file and not piece.notation:
        change = Relabelling()
        for each, own in pieces:
            shown = [Shown(analysis, **marks) for analysis in own]
            change.add(shown, each.rows, each.first_measure)
        return piece.file.with_labels(change, suffix)
    if piece.file:
        warnings.warn(
            f"{piece.file.path}: a copy in another format has the notes, lyrics and numerals, but "
            "not the layout, slurs or dynamics; give the output the input's suffix to keep all",
            RnbertWarning,
            stacklevel=2,
        )
    for row in piece.rows if piece.file else ():
        if not any(gives_way(row, each) for each in analyses):
            put(piece.checked(row.analysis), piece.layout)
    for analysis in analyses:
        put(analysis, piece.layout, **marks)
    return score_file(piece.layout.music, suffix)
