"""The fifteen signs that a piece was hard for an annotator, as input to the factor models."""

import warnings

import numpy as np
import pandas as pd
from scipy.special import ndtri

from music21_rnbert.core.errors import AnalysisError, RnbertWarning
from music21_rnbert.evaluation.rules import MIREX_RULES
from music21_rnbert.evaluation.subjectivity.factors.moments import correlations
from music21_rnbert.evaluation.subjectivity.workload import require_reports

MEASURES = tuple(rule.name for rule in MIREX_RULES)
ORDINAL = "difficulty"
INDICATORS = (*MEASURES, "minutes", "labels", ORDINAL)


def difficulty_indicators(effort: pd.DataFrame, reference_scores: pd.DataFrame) -> pd.DataFrame:
    """A row for each piece and annotator, in which higher always means harder.

    The twelve scores against the reference become minus their probit. Minutes, distinct labels
    and `length` (centred) are in log2. Levels of difficulty that someone used less than twice are
    merged with a neighbour. Rows that lack any of these are left out, with a warning.

    Parameters
    ----------
    effort
        The table from `effort`.
    reference_scores
        The table from `reference_agreement`.

    Examples
    --------
    >>> from music21_rnbert.evaluation.subjectivity import effort, reference_agreement
    >>> songs = music21_rnbert.agreement("measuring/songs").pieces
    >>> references = {song.name: song.analyses[0] for song in songs}
    >>> scores = reference_agreement(songs, references)
    >>> len(difficulty_indicators(effort(songs), scores))  # six songs by three people
    18
    """
    require_reports(effort, "minutes")
    require_reports(effort, ORDINAL)
    scores = reference_scores.rename(columns={"estimate": "annotator"}).pivot(
        index=["piece", "annotator"], columns="measure", values="score"
    )
    table = effort.set_index(["piece", "annotator"])
    table = table.join(-ndtri(scores.reindex(columns=list(MEASURES)).clip(0.005, 0.995)))
    logged = ["minutes", "labels", "length"]
    table[logged] = np.log2(table[logged].where(table[logged] > 0))
    if table["batch"].isna().all():
        table = table.drop(columns="batch")

    whole = table.dropna().reset_index()
    lacking = ", ".join(table.columns[table.isna().any()])
    if len(whole) <= len(INDICATORS):
        cause = f"; {len(table) - len(whole)} more lack one of {lacking}" if lacking else ""
        raise AnalysisError(
            f"too few pieces for a factor model: {len(INDICATORS)} indicators need more than "
            f"{len(whole)} analyses{cause}"
        )
    if lacking:
        warnings.warn(
            f"left out {len(table) - len(whole)} of {len(table)} analyses that lack {lacking}",
            RnbertWarning,
            stacklevel=2,
        )
    whole["length"] -= whole["length"].mean()
    whole[ORDINAL] = _merge_rare_levels(whole[ORDINAL], whole["annotator"])
    return whole


def indicator_correlations(indicators: pd.DataFrame) -> pd.DataFrame:
    """Pearson's r between the indicators, but polyserial r with difficulty.

    Parameters
    ----------
    indicators
        The table from `difficulty_indicators`.

    Examples
    --------
    >>> import pandas as pd
    >>> indicators = pd.read_csv("measuring/indicators.csv")
    >>> indicator_correlations(indicators).shape
    (15, 15)
    """
    return correlations(indicators[list(INDICATORS)], ORDINAL)


def _merge_rare_levels(levels: pd.Series, annotators: pd.Series) -> pd.Series:
    """Each annotator needs every cut point, even after the jackknife drops a piece."""
    while True:
        support = pd.crosstab(levels, annotators).min(axis=1)
        if support.min() >= 2 or len(support) <= 2:
            return levels
        rarest = int(support.argmin())
        beside = support.iloc[[i for i in (rarest - 1, rarest + 1) if 0 <= i < len(support)]]
        lower, higher = sorted([support.index[rarest], beside.idxmin()])
        levels = levels.replace(higher, lower)
