"""Krippendorff's alpha: agreement beyond what the piece's own labels would give by chance."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from music21_rnbert.core.notes import Floats, Ints
from music21_rnbert.evaluation.pieces import Pieces, as_pieces
from music21_rnbert.evaluation.rules import RULES, Rule
from music21_rnbert.evaluation.scoring import UNSAID, class_numbers


def alpha(pieces: Pieces, *, rules: Sequence[Rule] = RULES) -> pd.DataFrame:
    """Krippendorff's nominal alpha among the people, a row for each piece and rule.

    It is 1 for full agreement and 0 for no more than chance. The units are beats.

    Parameters
    ----------
    pieces
        The analyses of one piece, a dict of such lists by each piece's name, or `Piece` values.
    rules
        What counts as the same chord. By default, all the numeral and chord-symbol measures.

    Examples
    --------
    >>> a, b, c = music21_rnbert.read_all("measuring/songs/song-1.jams")
    >>> alpha([a, b]).query("measure == 'root'").alpha.tolist()
    [1.0]
    """
    rows = []
    for piece in as_pieces(pieces):
        segments = piece.segments
        codes = segments.codes[piece.people]
        for rule in rules:
            category = rule.category or rule.feature
            classes = class_numbers(None if h.unknown else category(h) for h in segments.harmonies)
            ratings = np.array([*classes, UNSAID])[codes]
            rows.append((piece.name, rule.name, nominal_alpha(ratings, segments.beats)))
    return pd.DataFrame(rows, columns=["piece", "measure", "alpha"])


def nominal_alpha(ratings: Ints, units: Floats) -> float:
    """`ratings` has a row a rater, with `UNSAID` for none; each column stands for so many `units`.

    NaN if fewer than two classes occur where two or more raters meet.
    """
    rated = ratings != UNSAID
    raters = rated.sum(axis=0)
    units = units * (raters > 1)
    totals = np.bincount(ratings[rated], np.broadcast_to(units, ratings.shape)[rated])
    if np.count_nonzero(totals) < 2:
        return np.nan
    differing = sum(
        2 * ((ratings[i] != ratings[j]) & rated[i] & rated[j])
        for i, j in combinations(range(len(ratings)), 2)
    )
    observed = np.sum(units * differing / np.maximum(raters - 1, 1))
    expected = (totals.sum() ** 2 - np.sum(totals**2)) / (totals.sum() - 1)
    return float(1 - observed / expected)
