"""A fitted model: its estimates, its test statistic, its fit indices, and tests between models."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg, stats

from music21_rnbert.core.errors import AnalysisError
from music21_rnbert.evaluation.subjectivity.factors.estimation import (
    FittingProblem,
    Group,
    estimate,
)
from music21_rnbert.evaluation.subjectivity.factors.model import FactorModel, Status, Term


class ChiSquared(NamedTuple):
    chi2: float
    df: float

    @property
    def p(self) -> float:
        return float(stats.chi2.sf(self.chi2, self.df))


@dataclass(frozen=True, repr=False)
class Fit:
    """`values` has a row a group and a column for each of the model's terms."""

    model: FactorModel
    groups: Sequence[Group]
    values: np.ndarray
    misfit: float
    converged: bool

    @cached_property
    def by_term(self) -> list[dict[Term, float]]:
        """The values of each group."""
        return [dict(zip(self.model.terms, row, strict=True)) for row in self.values]

    @cached_property
    def variances(self) -> pd.DataFrame:
        """The total variance of every variable (columns) in every group (rows)."""
        return pd.DataFrame(
            [np.diag(self._problem.structure.solve(row)[2]) for row in self.values],
            index=[group.name for group in self.groups],
            columns=self.model.observed + self.model.latent,
        ).assign(**{self.model.ordinal: self._ordinal_variances})

    @cached_property
    def test(self) -> ChiSquared:
        """The misfit, scaled and shifted to have the mean and variance of a chi-squared."""
        df = len(self._projection) - self._problem.count
        first, second = self._traces(self._projection)
        scale = np.sqrt(df / second)
        return ChiSquared(float(scale * (self.misfit - first) + df), df)

    @property
    def identified(self) -> bool:
        """False if other values would fit just as well, so that some of these mean nothing."""
        return round(np.trace(self._projection)) == self.test.df

    def parameters(self) -> pd.DataFrame:
        """A row for each group and term, with a sandwich standard error where it is free."""
        influence = np.linalg.pinv(self._jacobian)
        errors = np.sqrt(((influence @ self._sampling) * influence).sum(axis=1))
        slots = self._problem.slots
        return _term_table(self.groups, list(self.model.terms)).assign(
            estimate=self.values.ravel(), error=np.where(slots >= 0, errors[slots], np.nan).ravel()
        )

    def negative_variances(self) -> list[tuple[str, str]]:
        """The (group, variable) pairs whose residual variance is below zero."""
        ordinal, found = self.model.observed.index(self.model.ordinal), []
        for index, (group, values) in enumerate(zip(self.groups, self.by_term, strict=True)):
            explained = self._problem.structure.solve(self.values[index])[2][ordinal, ordinal]
            residuals = {
                name: values.get(Term("covariance", name, name), 0.0) for name in self.variances
            } | {self.model.ordinal: self._ordinal_variances[index] - explained}
            found += [(group.name, name) for name, variance in residuals.items() if variance < 0]
        return found

    def indices(self) -> dict[str, float]:
        """Scaled chi-squared, RMSEA, the p of RMSEA being at most .05, SRMR, CFI and TLI."""
        chi2, df = self.test
        base = fit(_without_covariances(self.model), self.groups, starts=1).test
        size = np.mean([group.size for group in self.groups])
        excess = max(chi2 - df, 0)
        return {
            "chi2": chi2,
            "df": df,
            "p": self.test.p,
            "rmsea": float(np.sqrt(excess / (df * size))),
            "p_close": float(stats.ncx2.sf(chi2, df, 0.05**2 * df * size)),
            "srmr": self._srmr(),
            "cfi": 1 - excess / max(base.chi2 - base.df, excess, 1e-12),
            "tli": (base.chi2 / base.df - chi2 / df) / (base.chi2 / base.df - 1),
        }

    def modification_indices(self) -> pd.DataFrame:
        """The drop in misfit (`gain`) expected from freeing one term in one group, largest first.

        Fixed and equal terms are tried, and so are absent loadings and residual covariances.
        """
        model = self.model
        absent = [Term("path", *pair) for pair in product(model.observed, model.latent)]
        absent += [Term("covariance", *pair) for pair in combinations(model.observed, 2)]
        wide = model.setting([term for term in absent if term not in model.terms], Status.FIXED)
        columns = linalg.block_diag(
            *FittingProblem(wide, self.groups).term_jacobians(self._as(wide))
        )
        novel = self._projection @ columns
        pull = novel.T @ self._problem.residuals(self.values).ravel()
        room = (novel**2).sum(axis=0)
        testable = room > 1e-9 * (columns**2).sum(axis=0)
        change = pull[testable] / room[testable]
        table = _term_table(self.groups, list(wide.terms))[testable]
        table = table.assign(gain=change * pull[testable], change=change)
        return table.sort_values("gain", ascending=False, ignore_index=True)

    def test_against(self, wider: "Fit") -> ChiSquared:
        """Test this model's further constraints, adjusting the mean and the degrees of freedom."""
        if self.test.df <= wider.test.df or self.model.terms.keys() != wider.model.terms.keys():
            raise AnalysisError("a nested test needs the same terms, under more constraints")
        wider_projection = _projection_off(wider._problem.jacobian(self._as(wider.model)))
        first, second = self._traces(self._projection - wider_projection)
        return ChiSquared(max(self.misfit - wider.misfit, 0) * first / second, first**2 / second)

    def _srmr(self) -> float:
        """The root mean square of the residual covariances, in the sample's standard deviations."""
        roots = []
        for group, row in zip(self.groups, self.values, strict=True):
            seen, implied = group.moments.covariances, self._problem.structure.implied(row)
            squares = (seen - implied.covariances) ** 2 / np.outer(np.diag(seen), np.diag(seen))
            roots.append(np.sqrt(squares[np.triu_indices_from(squares)].mean()))
        return float(np.average(roots, weights=[group.size for group in self.groups]))

    def _as(self, model: FactorModel) -> np.ndarray:
        return np.array([[row.get(term, 0.0) for term in model.terms] for row in self.by_term])

    def _traces(self, projection: np.ndarray) -> tuple[float, float]:
        product = projection @ self._sampling
        return float(np.trace(product)), float((product * product.T).sum())

    @property
    def _ordinal_variances(self) -> list[float]:
        return [row[Term("scale", self.model.ordinal)] ** -2 for row in self.by_term]

    @cached_property
    def _problem(self) -> FittingProblem:
        return FittingProblem(self.model, self.groups)

    @cached_property
    def _jacobian(self) -> np.ndarray:
        return self._problem.jacobian(self.values)

    @cached_property
    def _projection(self) -> np.ndarray:
        return _projection_off(self._jacobian)

    @cached_property
    def _sampling(self) -> np.ndarray:
        return linalg.block_diag(*(group.correlations for group in self.groups))


def fit(
    model: FactorModel, groups: Sequence[Group], *, starts: int = 3, near: Fit | None = None
) -> Fit:
    """Fit a model from several starts, and from the estimates of a similar one, `near`."""
    guess = near.by_term if near else None
    return Fit(model, groups, *estimate(model, groups, starts=starts, guess=guess))


def _projection_off(jacobian: np.ndarray) -> np.ndarray:
    basis = linalg.orth(jacobian / np.maximum(linalg.norm(jacobian, axis=0), 1e-12), rcond=1e-10)
    return np.eye(len(basis)) - basis @ basis.T


def _without_covariances(model: FactorModel) -> FactorModel:
    """The baseline of CFI and TLI, in which nothing correlates."""
    continuous = [name for name in model.observed if name != model.ordinal]
    free = [Term("mean", name) for name in continuous]
    free += [Term("covariance", name, name) for name in continuous]
    free += [term for term in model.terms if term.kind == "cut"]
    empty = FactorModel(model.observed, (), model.ordinal, {})
    return empty.setting(free, Status.FREE).setting([Term("scale", model.ordinal)], Status.FIXED, 1)


def _term_table(groups: Sequence[Group], terms: Sequence[Term]) -> pd.DataFrame:
    rows = [(group.name, *term) for group in groups for term in terms]
    return pd.DataFrame(rows, columns=["group", *Term._fields])
