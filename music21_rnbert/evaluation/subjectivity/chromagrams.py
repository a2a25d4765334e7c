"""The pitch classes that each person hears on each beat."""

from itertools import permutations

import numpy as np
import pandas as pd

from music21_rnbert.core.errors import AnalysisError
from music21_rnbert.evaluation.pieces import Pieces, as_pieces
from music21_rnbert.evaluation.rules import MIREX_RULES, sound
from music21_rnbert.evaluation.scoring import Scorer

PITCH_CLASSES = ["C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B"]
# It matches as `majmin` does, but two people who write the same diminished chord agree too.
_TRIADS = [rule for rule in MIREX_RULES if rule.name == "triads"]


def chroma(pieces: Pieces) -> pd.DataFrame:
    """A row for each beat that a person annotated, with true or false for each pitch class.

    The bass is included, and no chord is empty. A beat's `weight` is the share of ordered pairs
    of people who have the same triad there, among those who annotated it; it is NaN with no pair.

    Parameters
    ----------
    pieces
        The analyses of one piece, a dict of such lists by each piece's name, or `Piece` values.

    Examples
    --------
    >>> analyses = music21_rnbert.read_all("measuring/songs/song-1.jams")
    >>> chroma(analyses).loc[0, ["C", "D", "E", "G"]].astype(bool).tolist()
    [True, False, True, True]
    """
    tables = []
    for piece in as_pieces(pieces):
        segments = piece.segments
        codes = np.repeat(segments.codes[piece.people], segments.beats.astype(int), axis=1)
        tones = np.zeros((len(segments.harmonies) + 1, 12), dtype=bool)  # a gap takes the last row
        for row, harmony in zip(tones, segments.harmonies, strict=False):
            row[list(sound(harmony).pitch_classes) if harmony.chord else []] = True

        scorer, matches = Scorer(segments, _TRIADS), np.zeros(codes.shape[1])
        for one, other in permutations(codes, 2):
            matches += scorer.verdicts(one, other, partial=True)[0][0]
        present = segments.known[codes].sum(axis=0)
        weight = matches / np.where(present > 1, present * (present - 1), np.nan)
        for person, row in zip(piece.people, codes, strict=True):
            where = {"piece": piece.name, "annotator": piece.annotators[person]}
            beats = {"beat": np.arange(len(row)) + 1, "weight": weight}
            columns = dict(zip(PITCH_CLASSES, tones[row].T, strict=True))
            tables.append(pd.DataFrame(where | beats | columns)[segments.known[row]])
    if not tables:
        raise AnalysisError("there are no analyses by people here, so there is no chroma")
    return pd.concat(tables, ignore_index=True)
