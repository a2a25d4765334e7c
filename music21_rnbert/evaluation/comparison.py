"""Score an estimate against a reference, and people against each other."""

from collections.abc import Iterable, Sequence
from itertools import combinations, permutations
from typing import Any

import numpy as np
import pandas as pd

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.notes import Floats, Notes
from music21_rnbert.evaluation.pieces import Piece, Pieces, as_pieces
from music21_rnbert.evaluation.rules import RULES, Rule
from music21_rnbert.evaluation.scoring import Scorer, measure_names, share
from music21_rnbert.evaluation.segments import cut_into_segments

PAIR = ["piece", "reference", "estimate"]


def compare(
    reference: Analysis,
    estimate: Analysis,
    notes: Notes | None = None,
    *,
    rules: Sequence[Rule] = RULES,
    partial: bool = False,
) -> pd.DataFrame:
    """A row for each measure: its `score`, and the time or slices `matched` and `counted`.

    The reference comes first, as in mir_eval. Nothing comparable gives NaN.

    Parameters
    ----------
    reference
        The analysis that is taken to be right. Only what it annotates counts.
    estimate
        The analysis that is judged.
    notes
        The score's notes. With them, rests are left out and the per-slice measures are added.
    rules
        What counts as the same chord. By default, all the numeral and chord-symbol measures.
    partial
        Score only the part that the estimate labels. Otherwise the rest counts as wrong.

    Examples
    --------
    >>> a, b, c = music21_rnbert.read_all("measuring/songs/song-1.jams")
    >>> compare(a, c).loc["root"].to_dict()
    {'score': 0.75, 'matched': 6.0, 'counted': 8.0}
    """
    segments = cut_into_segments([reference, estimate], notes)
    return _by_measure(measure_names(rules), *Scorer(segments, rules).totals(0, 1, partial=partial))


def accuracy(
    cases: Iterable[tuple[Analysis, Analysis, Notes | None]],
    *,
    rules: Sequence[Rule] = RULES,
    partial: bool = False,
) -> pd.DataFrame:
    """`compare`, pooled over many pieces, so that long ones weigh more.

    Parameters
    ----------
    cases
        For each piece: the reference, the estimate, and the score's notes or None.
    rules
        What counts as the same chord. By default, all the numeral and chord-symbol measures.
    partial
        Score only the part that the estimate labels. Otherwise the rest counts as wrong.

    Examples
    --------
    >>> a, b, c = music21_rnbert.read_all("measuring/songs/song-1.jams")
    >>> float(accuracy([(a, b, None), (a, c, None)]).score["root"])
    0.875
    """
    names = measure_names(rules)
    nothing = _by_measure(names, *np.zeros((2, len(names))))
    return pool([nothing, *(compare(*case, rules=rules, partial=partial) for case in cases)])


def pool(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Add up one or more tables of `compare`."""
    total = pd.concat(tables).groupby("measure", sort=False).sum()
    return _by_measure(total.index, total.matched.to_numpy(), total.counted.to_numpy())


def pairwise(
    pieces: Pieces, *, rules: Sequence[Rule] = RULES, both_ways: bool = False
) -> pd.DataFrame:
    """A row for each piece, pair of people and measure, over the time that both annotated.

    Parameters
    ----------
    pieces
        The analyses of one piece, a dict of such lists by each piece's name, or `Piece` values.
    rules
        What counts as the same chord. By default, all the numeral and chord-symbol measures.
    both_ways
        Also take the later analysis as the reference, and not only the earlier, since `majmin`,
        `sevenths` and `mirex` are not symmetric.

    Examples
    --------
    >>> analyses = music21_rnbert.read_all("measuring/songs/song-1.jams")
    >>> pairwise(analyses).query("measure == 'root'").score.tolist()
    [1.0, 0.75, 0.75]
    """
    choose = permutations if both_ways else combinations
    chosen = [(piece, list(choose(piece.people, 2))) for piece in as_pieces(pieces)]
    return score_pairs(chosen, rules, partial=True)


def score_pairs(
    chosen: Iterable[tuple[Piece, Sequence[tuple[int, ...]]]],
    rules: Sequence[Rule],
    *,
    partial: bool,
) -> pd.DataFrame:
    """The table of `pairwise` for any (reference, estimate) indices of each piece."""
    rows = []
    for piece, pairs in chosen:
        scorer, names = Scorer(piece.segments, rules), piece.annotators
        rows += [
            ((piece.name, names[one], names[other]), scorer.totals(one, other, partial=partial))
            for one, other in pairs
        ]
    return totals_table(PAIR, rows, rules)


def totals_table(
    columns: Sequence[str], rows: Sequence[tuple[tuple[str, ...], Floats]], rules: Sequence[Rule]
) -> pd.DataFrame:
    """Spread totals into a row a measure, each after the cells that say whose they are."""
    names = measure_names(rules)
    table = pd.DataFrame([cells for cells, _ in rows], columns=columns, dtype=str)
    table = table.take(np.repeat(np.arange(len(rows)), len(names))).reset_index(drop=True)
    matched, counted = np.hstack([np.zeros((2, 0)), *(totals for _, totals in rows)])
    return table.assign(measure=np.tile(names, len(rows)), **_columns(matched, counted))


def _columns(matched: Floats, counted: Floats) -> dict[str, Any]:
    return {"score": share(matched, counted), "matched": matched, "counted": counted}


def _by_measure(names: Sequence[str], matched: Floats, counted: Floats) -> pd.DataFrame:
    return pd.DataFrame(_columns(matched, counted), index=pd.Index(names, name="measure"))
