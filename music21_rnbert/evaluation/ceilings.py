"""The subjectivity ceiling: how well one person can be expected to agree with another."""

from collections.abc import Sequence

import pandas as pd

from music21_rnbert.evaluation.averaging import average, interval, pools_by_default
from music21_rnbert.evaluation.comparison import PAIR, pairwise
from music21_rnbert.evaluation.pieces import Pieces, as_pieces
from music21_rnbert.evaluation.rules import RULES, STRICTEST_RULES, Rule
from music21_rnbert.evaluation.scoring import measure_names

NEAR_COPY = 0.97


def near_copies(pieces: Pieces) -> pd.DataFrame:
    """The pairs of people who agree too well, above .97, to be two opinions.

    Numerals are judged piece by piece. People do agree on the chord symbols of an easy song, so
    there the `tetrads_inv` score over everything that the two both annotated decides.

    Parameters
    ----------
    pieces
        The analyses of one piece, a dict of such lists by each piece's name, or `Piece` values.

    Examples
    --------
    >>> a, b, c = music21_rnbert.read_all("measuring/songs/song-1.jams")
    >>> near_copies([a, a, b])[["reference", "estimate"]].to_numpy().tolist()
    [['a', 'a (2)']]
    """
    table = pairwise(pieces, rules=STRICTEST_RULES)
    numerals, chords = (
        table[table.measure == rule.name].reset_index(drop=True) for rule in STRICTEST_RULES
    )
    couple = chords[["reference", "estimate"]].apply(frozenset, axis=1, result_type="reduce")
    overall = chords[["matched", "counted"]].groupby(couple, sort=False).transform("sum")
    chord_score = (overall.matched / overall.counted).where(chords.score.notna())
    scored = numerals[PAIR].assign(score=numerals.score.fillna(chord_score))
    return scored[scored.score > NEAR_COPY].reset_index(drop=True)


def mark_near_copies(pairs: pd.DataFrame, copies: pd.DataFrame) -> pd.DataFrame:
    """Add the column `near_copy` to a table of pairs."""
    flagged = {
        (piece, *order)
        for piece, one, other in copies[PAIR].itertuples(index=False)
        for order in ((one, other), (other, one))
    }
    marks = [pair in flagged for pair in zip(*(pairs[name].tolist() for name in PAIR), strict=True)]
    return pairs.assign(near_copy=pd.Series(marks, index=pairs.index, dtype=bool))


def ceiling(
    pieces: Pieces, *, rules: Sequence[Rule] = RULES, pooled: bool | None = None
) -> pd.DataFrame:
    """A row for each measure: the mean agreement of two people, and its 95% interval.

    Near-copies are left out. The interval needs five pieces.

    Parameters
    ----------
    pieces
        The analyses of one piece, a dict of such lists by each piece's name, or `Piece` values.
    rules
        What counts as the same chord. By default, all the numeral and chord-symbol measures.
    pooled
        Whether long pieces weigh more. By default they do for scores, and not for recordings.

    Examples
    --------
    >>> analyses = music21_rnbert.read_all("measuring/songs/song-1.jams")
    >>> print(f"{ceiling(analyses).ceiling['root']:.2f}")
    0.83
    """
    pieces = as_pieces(pieces)
    pairs = mark_near_copies(pairwise(pieces, rules=rules), near_copies(pieces))
    return ceiling_of_pairs(pairs, rules, pools_by_default(pieces) if pooled is None else pooled)


def ceiling_of_pairs(pairs: pd.DataFrame, rules: Sequence[Rule], pooled: bool) -> pd.DataFrame:
    independent = pairs[~pairs.near_copy]
    table = interval(independent, pooled=pooled)
    table.insert(0, "ceiling", average(independent, pooled=pooled))
    table = table.reindex(pd.Index(measure_names(rules), name="measure"))
    counts = independent.groupby("measure").score.count()
    return table.assign(pairs=counts.reindex(table.index, fill_value=0))
