"""Exploratory factor analysis of a correlation matrix: how many factors, and which."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from music21_rnbert.core.errors import AnalysisError, OptionError
from music21_rnbert.evaluation.subjectivity.extra import import_extra
from music21_rnbert.evaluation.subjectivity.factors.moments import as_correlations


@dataclass(frozen=True)
class FactorSolution:
    """Oblique factors in falling order of variance, each with mostly positive loadings.

    A communality above 1 (a Heywood case) is a sign of too many factors.
    """

    loadings: pd.DataFrame
    factor_correlations: pd.DataFrame
    communalities: pd.Series
    variance_shares: pd.Series
    converged: bool


def parallel_analysis(
    correlations: pd.DataFrame, rows: int, *, reduced: bool = True, draws: int = 500, seed: int = 0
) -> int:
    """How many factors to keep: the leading eigenvalues above the 95th percentile of chance.

    Parameters
    ----------
    correlations
        A square table, such as that from `indicator_correlations`.
    rows
        How many analyses the correlations were taken over.
    reduced
        Put squared multiple correlations on the diagonal, in place of ones.
    draws
        How many tables of random normal data stand for chance.
    seed
        The same seed gives the same draws.

    Examples
    --------
    Six ratings that fall into two groups of three:

    >>> import numpy as np, pandas as pd
    >>> r = pd.DataFrame(np.kron(np.eye(2), np.full((3, 3), 0.64)) + 0.36 * np.eye(6))
    >>> parallel_analysis(r, rows=200)
    2
    """
    if rows <= len(correlations):
        raise AnalysisError(
            f"{rows} rows are too few for a factor analysis of {len(correlations)} indicators"
        )

    def eigenvalues(matrix: np.ndarray) -> np.ndarray:
        if reduced:
            matrix = _with_diagonal(matrix, _squared_multiple_correlations(matrix))
        return np.linalg.eigvalsh(matrix)[::-1]

    random = np.random.default_rng(seed)
    noise = (random.standard_normal((len(correlations), rows)) for _ in range(draws))
    limits = np.percentile(
        [eigenvalues(as_correlations(np.cov(each))) for each in noise], 95, axis=0
    )
    return int(np.cumprod(eigenvalues(correlations.to_numpy()) > limits).sum())


def minimum_average_partial(correlations: pd.DataFrame) -> int:
    """Velicer's MAP: how many components, partialled out, leave the least squared correlation.

    Parameters
    ----------
    correlations
        A square table, such as that from `indicator_correlations`.

    Examples
    --------
    Six ratings that fall into two groups of three:

    >>> import numpy as np, pandas as pd
    >>> r = pd.DataFrame(np.kron(np.eye(2), np.full((3, 3), 0.64)) + 0.36 * np.eye(6))
    >>> minimum_average_partial(r)
    2
    """
    matrix = correlations.to_numpy()
    apart = ~np.eye(len(matrix), dtype=bool)
    averages = []
    for count in range(len(matrix) - 1):
        components = _leading_loadings(matrix, count)
        partial = matrix - components @ components.T
        if np.diag(partial).min() < 1e-10:
            break
        averages.append(np.mean(as_correlations(partial)[apart] ** 2))
    return int(np.argmin(averages))


def principal_factors(correlations: pd.DataFrame, count: int) -> FactorSolution:
    """Extract iterated principal factors, and rotate them by oblimin without Kaiser's scaling.

    Parameters
    ----------
    correlations
        A square table, such as that from `indicator_correlations`.
    count
        How many factors to extract.

    Returns
    -------
    FactorSolution
        With `loadings`, `factor_correlations`, `communalities`, `variance_shares` and `converged`.

    Examples
    --------
    Six ratings that fall into two groups of three:

    >>> import numpy as np, pandas as pd
    >>> r = pd.DataFrame(np.kron(np.eye(2), np.full((3, 3), 0.64)) + 0.36 * np.eye(6))
    >>> principal_factors(r, 2).communalities.round(2).tolist()
    [0.64, 0.64, 0.64, 0.64, 0.64, 0.64]
    """
    if not 1 <= count < len(correlations):
        raise OptionError(f"cannot extract {count} factors; expected 1 to {len(correlations) - 1}")
    matrix = correlations.to_numpy()
    communalities = _squared_multiple_correlations(matrix)
    for _ in range(10_000):
        loadings = _leading_loadings(_with_diagonal(matrix, communalities), count)
        communalities, before = (loadings**2).sum(axis=1), communalities
        if converged := np.abs(communalities - before).max() < 1e-6:
            break

    rotation = import_extra("statsmodels.multivariate.factor_rotation")
    with np.errstate(divide="ignore"):  # it logs the gradient, which is 0 for a lone factor
        pattern, axes = rotation.rotate_factors(loadings, "oblimin", 0, "oblique", max_tries=10_000)
    signs = np.where(pattern.sum(axis=0) < 0, -1, 1)
    pattern, axes = pattern * signs, axes * signs
    between = axes.T @ axes
    shares = np.diag(between @ pattern.T @ pattern) / len(matrix)
    order = np.argsort(-shares)
    names = [f"factor {number + 1}" for number in range(count)]
    return FactorSolution(
        loadings=pd.DataFrame(pattern[:, order], index=correlations.index, columns=names),
        factor_correlations=pd.DataFrame(between[np.ix_(order, order)], index=names, columns=names),
        communalities=pd.Series(communalities, index=correlations.index, name="communality"),
        variance_shares=pd.Series(shares[order], index=names, name="variance_share"),
        converged=bool(converged),
    )


def _leading_loadings(matrix: np.ndarray, count: int) -> np.ndarray:
    values, vectors = np.linalg.eigh(matrix)
    return vectors[:, ::-1][:, :count] * np.sqrt(np.maximum(values[::-1][:count], 0))


def _squared_multiple_correlations(matrix: np.ndarray) -> np.ndarray:
    """The ridge lets two indicators be equal, as `triads` and `majmin` are in simple music."""
    inverse = np.linalg.inv(matrix + 1e-10 * np.eye(len(matrix)))
    return np.clip(1 - 1 / np.diag(inverse), 0, 1)


def _with_diagonal(matrix: np.ndarray, diagonal: np.ndarray) -> np.ndarray:
    return matrix + np.diag(diagonal - np.diag(matrix))
