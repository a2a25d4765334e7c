"""MEI 3, 4 and 5 in common notation, translated into MusicXML.

`document` and `readings` make one plain text of the file, `bars` and `layers` place its notes in
time, `pitches` works out what they sound, and `writing` and `markings` put that into MusicXML.
"""

import warnings
from pathlib import Path
from xml.etree.ElementTree import Element

from music21 import stream

from music21_rnbert.adapters.score_files import musicxml
from music21_rnbert.adapters.score_files.mei.bars import read_piece
from music21_rnbert.adapters.score_files.mei.document import movements_of, read_document
from music21_rnbert.adapters.score_files.mei.markings import add_markings
from music21_rnbert.adapters.score_files.mei.values import MeiPiece, Remarks, Tally
from music21_rnbert.adapters.score_files.mei.writing import tree_of
from music21_rnbert.core.errors import RnbertWarning, ScoreError


def parse(path: Path, notes_only: bool = False) -> stream.Stream:
    """A Score, or an Opus if the file holds several pieces."""
    scores = [musicxml.stream_of(tree) for tree in trees_of(path, notes_only)]
    return stream.Opus(scores) if len(scores) > 1 else scores[0]


def trees_of(path: Path, notes_only: bool = False) -> list[Element]:
    """A <score-partwise> element for each piece. One warning names whatever is not honoured.

    With `notes_only` the trees lack the markings that do not change which pitches sound when.
    """
    remarks = Remarks()
    pieces = pieces_in(path, remarks)
    for piece in pieces:
        remarks.piece = piece.place
        add_markings(piece, remarks, notes_only)
    if remarks:
        warnings.warn(f"{path}: {remarks}", RnbertWarning, stacklevel=2)
    return [tree_of(piece) for piece in pieces]


def pieces_in(path: Path, remarks: Remarks) -> list[MeiPiece]:
    """The movements that have pitched notes or, if none has, the first that has bars."""
    movements = movements_of(read_document(path))
    pieces, tally = [], Tally()
    for number, movement in enumerate(movements, 1):
        remarks.piece = f"movement {number}" if len(movements) > 1 else ""
        if movement.other_notation:
            remarks.add(f"{movement.other_notation} notation is left out")
            continue
        pieces.append(read_piece(movement, remarks, tally))
        if not pieces[-1].has_pitches:
            remarks.add("a movement without pitched notes is left out")
    kept = [each for each in pieces if each.has_pitches] or [e for e in pieces if e.bars][:1]
    if kept:
        return kept
    if other := next((each.other_notation for each in movements if each.other_notation), ""):
        raise ScoreError(f"the music is in {other} notation; expected common notation")
    raise ScoreError("the file has no music outside its header; expected a <score> with measures")
