"""Means, cut points and covariances of a table with one ordinal column.

The ordinal column is taken as a standard normal variable, cut into levels. Every estimate takes
rows of 0/1 weights, one row a subsample, so that a whole jackknife is one computation.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from music21_rnbert.core.errors import AnalysisError

_JACKKNIFE_BLOCKS = 100  # beyond so many rows, several are left out at a time
_LARGEST_CORRELATION = 0.999
_FAR = 40.0  # a cut point that stands for infinity


@dataclass(frozen=True)
class Moments:
    """Statistics of one sample, or with a leading axis of several. `ordinal` is a column index."""

    means: np.ndarray
    cuts: np.ndarray
    covariances: np.ndarray
    ordinal: int

    def flat(self) -> np.ndarray:
        """One vector of all but the ordinal's mean and variance, which are 0 and 1."""
        rows, columns = np.triu_indices(self.means.shape[-1])
        kept = (rows != self.ordinal) | (columns != self.ordinal)
        means = np.delete(self.means, self.ordinal, axis=-1)
        covariances = self.covariances[..., rows[kept], columns[kept]]
        return np.concatenate([means, self.cuts, covariances], axis=-1)


def polyserial(continuous: ArrayLike, ordinal: ArrayLike) -> float:
    """Correlate a variable with the normal one that is taken to lie behind ordered levels.

    Cut points come from the levels' cumulative shares, then r alone by maximum likelihood.

    Parameters
    ----------
    continuous
        A measured value for each case, such as the minutes spent on each piece.
    ordinal
        A rating for each case, such as difficulty from 1 to 5.

    Examples
    --------
    >>> minutes, difficulty = [4, 9, 7, 12, 10, 20], [1, 1, 2, 2, 3, 3]
    >>> polyserial(minutes, difficulty) > 0.5
    True
    """
    table = pd.DataFrame({"continuous": np.asarray(continuous), "ordinal": np.asarray(ordinal)})
    return float(correlations(table, "ordinal").iloc[0, 1])


def correlations(table: pd.DataFrame, ordinal: str) -> pd.DataFrame:
    """Pearson's r between the columns, but polyserial r with the ordinal one."""
    matrix = as_correlations(sample_moments(table, ordinal).covariances)
    return pd.DataFrame(matrix, index=table.columns, columns=table.columns)


def as_correlations(covariances: np.ndarray) -> np.ndarray:
    spreads = np.sqrt(np.diag(covariances))
    return covariances / np.outer(spreads, spreads)


def sample_moments(table: pd.DataFrame, ordinal: str) -> Moments:
    for name, column in table.items():
        if not np.isfinite(column).all():
            raise AnalysisError(f"{name} has missing values; a factor model needs whole rows")
        if column.nunique() < 2:
            raise AnalysisError(f"{name} is the same in every row, so it correlates with nothing")
    whole = _weighted_moments(table, ordinal, np.ones((1, len(table))))
    return Moments(whole.means[0], whole.cuts[0], whole.covariances[0], whole.ordinal)


def jackknife_covariance(table: pd.DataFrame, ordinal: str) -> np.ndarray:
    """The sampling covariance of `sample_moments(...).flat()`."""
    count = min(len(table), _JACKKNIFE_BLOCKS)
    weights = np.arange(len(table)) % count != np.arange(count)[:, None]
    replicates = _weighted_moments(table, ordinal, weights.astype(float)).flat()
    return np.cov(replicates, rowvar=False) * (count - 1) ** 2 / count


def _weighted_moments(table: pd.DataFrame, ordinal: str, weights: np.ndarray) -> Moments:
    values = table.to_numpy(float)
    place = list(table.columns).index(ordinal)
    levels = np.unique(values[:, place], return_inverse=True)[1]
    sizes = weights.sum(axis=1, keepdims=True)
    shares = weights @ (levels[:, None] <= np.arange(levels.max())) / sizes
    cuts = ndtri(np.clip(shares, 0.5 / sizes, 1 - 0.5 / sizes))

    means = weights @ values / sizes
    centred = values - means[:, None, :]
    covariances = (centred * weights[..., None]).transpose(0, 2, 1) @ centred / sizes[..., None]
    spreads = np.sqrt(np.diagonal(covariances, axis1=1, axis2=2))
    edges = np.pad(cuts, ((0, 0), (1, 1)), constant_values=((0, 0), (-_FAR, _FAR)))
    for column in np.delete(np.arange(values.shape[1]), place):
        scores = centred[..., column] / np.maximum(spreads[:, [column]], 1e-12)
        r = _likeliest_correlation(scores, edges[:, levels], edges[:, levels + 1], weights)
        covariances[:, column, place] = covariances[:, place, column] = r * spreads[:, column]
    means[:, place], covariances[:, place, place] = 0, 1
    return Moments(means, cuts, covariances, place)


def _likeliest_correlation(
    scores: np.ndarray, lower: np.ndarray, upper: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Newton's method on each subsample's likelihood, kept inside a shrinking bracket."""
    high = np.full(len(scores), _LARGEST_CORRELATION)
    low = -high
    level_means = (_density(lower) - _density(upper)) / np.maximum(ndtr(upper) - ndtr(lower), 1e-12)
    start = (weights * scores * level_means).sum(axis=1) / (weights * level_means**2).sum(axis=1)
    r = np.clip(start, -0.95, 0.95)
    for _ in range(60):
        slopes, bends = _likelihood_derivatives(r[:, None], scores, lower, upper)
        slope, bend = (weights * slopes).sum(axis=1), (weights * bends).sum(axis=1)
        low, high = np.where(slope > 0, r, low), np.where(slope > 0, high, r)
        newton = r - slope / np.minimum(bend, -1e-12)
        r, before = np.where((low <= newton) & (newton <= high), newton, (low + high) / 2), r
        if np.abs(r - before).max() < 1e-6:
            break
    return r


def _likelihood_derivatives(
    r: np.ndarray, scores: np.ndarray, lower: np.ndarray, upper: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """First and second derivative, by r, of the log chance of each row's level given its score."""
    rest = np.sqrt(1 - r**2)
    cuts = np.stack([lower, upper])
    z = (cuts - r * scores) / rest
    dz = (r * cuts - scores) / rest**3
    ddz = cuts / rest**3 + 3 * r * dz / rest**2
    tails = ndtr(np.where(z[0] > 0, -z, z))  # the nearer tail keeps its precision
    chance = np.maximum(np.abs(tails[1] - tails[0]), 1e-300)
    density = _density(z) / chance
    first = np.diff(density * dz, axis=0)[0]
    second = np.diff(density * (ddz - z * dz**2), axis=0)[0]
    return first, second - first**2


def _density(z: np.ndarray) -> np.ndarray:
    return np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
