"""Average scores over pieces, with bootstrap intervals."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from music21_rnbert.evaluation.pieces import Piece

RESAMPLES = 2000
LEVEL = 0.95
# Drawing from fewer pieces gives intervals that are far too narrow.
FEWEST_PIECES = 5


def pools_by_default(pieces: Sequence[Piece]) -> bool:
    """Each field's custom: scores are pooled by length, while every recording weighs the same."""
    return all(each.timeline for piece in pieces for each in piece.analyses)


def average(
    table: pd.DataFrame, *, pooled: bool, by: Sequence[str] = ("measure",), column: str = "score"
) -> pd.Series:
    """The mean of a column over rows, which weigh as much as their piece is long if `pooled`."""
    sums = _weighted(table, column, by, pooled).groupby(list(by), sort=False)[["sum", "weight"]]
    total = sums.sum()
    return (total["sum"] / total["weight"]).rename(column)


def interval(
    table: pd.DataFrame, *, pooled: bool, by: Sequence[str] = ("measure",), column: str = "score"
) -> pd.DataFrame:
    """The 95% interval of `average` when pieces are drawn again; NaN with too few pieces."""
    groups = _weighted(table, column, by, pooled).groupby([*by, "piece"], sort=False)
    by_piece = groups[["sum", "weight"]].sum().groupby(list(by), sort=False)
    bounds = [_bootstrap(group.to_numpy()) for _, group in by_piece]
    return pd.DataFrame(bounds, columns=["low", "high"], index=by_piece.size().index, dtype=float)


def _weighted(table: pd.DataFrame, column: str, by: Sequence[str], pooled: bool) -> pd.DataFrame:
    weight = table.groupby([*by, "piece"])["counted"].transform("max") if pooled else 1.0
    weight = weight * table[column].notna()
    return table.assign(weight=weight, sum=weight * table[column].fillna(0))


def _bootstrap(sums: np.ndarray) -> tuple[float, float]:
    """`sums` has a row for each piece: its weighted sum, and its weight."""
    [low], [high] = ratio_bounds(sums[:, :1], sums[:, 1])
    return low, high


def ratio_bounds(parts: np.ndarray, wholes: np.ndarray) -> np.ndarray:
    """The low and the high end of each column's sum over that of `wholes`. Rows are pieces."""
    parts, wholes = parts[wholes > 0], wholes[wholes > 0]
    if (pieces := len(wholes)) < FEWEST_PIECES:
        return np.full((2, parts.shape[1]), np.nan)
    drawn = np.random.default_rng(0).integers(pieces, size=(RESAMPLES, pieces))
    cells = drawn + pieces * np.arange(RESAMPLES)[:, None]
    times = np.bincount(cells.ravel(), minlength=cells.size).reshape(cells.shape).astype(float)
    ratios = times @ parts / (times @ wholes)[:, None]
    return np.quantile(ratios, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=0)
