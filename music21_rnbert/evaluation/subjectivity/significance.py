"""Tests on tables of scores, such as those of `pairwise` and `reference_agreement`."""

import numpy as np
import pandas as pd
from scipy import stats

from music21_rnbert.core.errors import AnalysisError
from music21_rnbert.evaluation.comparison import PAIR
from music21_rnbert.evaluation.subjectivity.workload import require_reports


def inversion_tests(scores: pd.DataFrame) -> pd.DataFrame:
    """Two-sided Wilcoxon signed-rank tests of each measure against its `_inv` form.

    Asking for the bass never raises a score, so a small `p` is near certain: read the drops.

    Parameters
    ----------
    scores
        The table from `pairwise` or `reference_agreement`.

    Examples
    --------
    Two of these people differ only in the bass of one triad in four.

    >>> result = music21_rnbert.agreement("measuring/songs/song-1.jams")
    >>> float(inversion_tests(result.pairs).set_index("measure").largest_drop["triads"])
    0.25
    """
    wide = scores.pivot(index=PAIR, columns="measure", values="score")
    rows = []
    for measure in scores["measure"].unique():
        if f"{measure}_inv" in wide:
            # Rounded, or noise in the sums would count as differences and break ties.
            drops = (wide[measure] - wide[f"{measure}_inv"]).dropna().round(10)
            p = stats.wilcoxon(drops[drops != 0]).pvalue if drops.any() else np.nan
            by_piece = drops.groupby("piece").mean()
            rows.append((measure, len(drops), drops.mean(), drops.max(), by_piece.max(), p))
    columns = ["measure", "count", "mean_drop", "largest_drop", "largest_piece_drop", "p"]
    return pd.DataFrame(rows, columns=columns)


def reference_tests(reference_scores: pd.DataFrame, pairs: pd.DataFrame) -> pd.DataFrame:
    """Two-sided Mann-Whitney tests: do people agree more with the reference than with each other?

    `effect_size` is the chance that a score against the reference is the higher, ties counting
    half. `p_holm` is corrected for the number of measures.

    Parameters
    ----------
    reference_scores
        The table from `reference_agreement`.
    pairs
        The table from `pairwise`.

    Examples
    --------
    >>> from music21_rnbert.evaluation.subjectivity import reference_agreement
    >>> result = music21_rnbert.agreement("measuring/songs")
    >>> references = {song.name: result.consensus(song.name) for song in result.pieces}
    >>> scores = reference_agreement(result.pieces, references)
    >>> list(reference_tests(scores, result.pairs))
    ['measure', 'reference', 'pairs', 'u', 'effect_size', 'p', 'p_holm']
    """
    who = np.sort(pairs[["reference", "estimate"]].to_numpy(str), axis=1)
    once = pairs[
        ~pairs.assign(reference=who[:, 0], estimate=who[:, 1]).duplicated([*PAIR, "measure"])
    ]
    between = dict(list(once.dropna(subset="score").groupby("measure")["score"]))
    rows = []
    for measure, scores in reference_scores.dropna(subset="score").groupby("measure", sort=False):
        if measure in between:
            ours, theirs = scores["score"], between[measure]
            u, p = stats.mannwhitneyu(ours, theirs)
            rows.append((measure, ours.mean(), theirs.mean(), u, u / len(ours) / len(theirs), p))
    table = pd.DataFrame(rows, columns=["measure", "reference", "pairs", "u", "effect_size", "p"])
    rising = table["p"].sort_values()
    return table.assign(p_holm=(rising * np.arange(len(table), 0, -1)).cummax().clip(upper=1))


def by_piece(scores: pd.DataFrame, value: str = "score") -> pd.DataFrame:
    """Mean values with a row a measure and a column a piece, from the lowest piece up.

    Parameters
    ----------
    scores
        The table from `pairwise`, `reference_agreement` or `alpha`.
    value
        The column to average: "score", or "alpha" for the table from `alpha`.

    Examples
    --------
    >>> result = music21_rnbert.agreement("measuring/songs/song-1.jams")
    >>> by_piece(result.pairs).loc["root"].round(2).to_dict()
    {'song-1': 0.83}
    """
    table = scores.pivot_table(value, index="measure", columns="piece", sort=False)
    if table.empty:
        raise AnalysisError("nothing could be compared; each piece needs at least two people")
    return table[table.mean().sort_values(kind="stable").index]


def difficulty_correlation(scores: pd.DataFrame, effort: pd.DataFrame) -> float:
    """Pearson's r between each piece's mean score and its mean reported difficulty.

    Parameters
    ----------
    scores
        The table from `pairwise` or `reference_agreement`.
    effort
        The table from `effort`.

    Examples
    --------
    >>> from music21_rnbert.evaluation.subjectivity import effort
    >>> result = music21_rnbert.agreement("measuring/songs")
    >>> difficulty_correlation(result.pairs, effort(result.pieces)) < 0  # harder, less agreement
    True
    """
    require_reports(effort, "difficulty")
    return float(by_piece(scores).mean().corr(effort.groupby("piece")["difficulty"].mean()))
