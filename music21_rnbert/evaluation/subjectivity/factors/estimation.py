"""Fit a structural equation model by diagonally weighted least squares (DWLS)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from music21_rnbert.core.errors import AnalysisError
from music21_rnbert.evaluation.subjectivity.factors.model import (
    FactorModel,
    Status,
    Structure,
    Term,
)
from music21_rnbert.evaluation.subjectivity.factors.moments import (
    Moments,
    jackknife_covariance,
    sample_moments,
)

_MOST_STEPS = 400


@dataclass(frozen=True)
class Group:
    """One group's moments, with their standard errors and sampling correlations."""

    name: str
    size: int
    moments: Moments
    errors: np.ndarray
    correlations: np.ndarray

    @classmethod
    def of(cls, name: str, table: pd.DataFrame, ordinal: str, given: Sequence[str] = ()) -> Self:
        """The variances of `given` columns, the predictors, are taken as all but exact.

        Otherwise a model could ease a constraint on a slope by misstating its predictor's spread.
        """
        try:
            moments = sample_moments(table, ordinal)
        except AnalysisError as error:
            raise AnalysisError(f"{name}: {error}") from error
        covariance = jackknife_covariance(table, ordinal)
        errors = np.sqrt(np.maximum(np.diag(covariance), 1e-12))
        sampling = covariance / np.outer(errors, errors)
        exact = table.columns.isin(given)
        marked = Moments(exact, moments.cuts * 0, np.outer(exact, exact), moments.ordinal).flat()
        return cls(name, len(table), moments, np.where(marked, errors / 1000, errors), sampling)


class Estimate(NamedTuple):
    """`values` has a row a group and a column a term; `misfit` is the weighted sum of squares."""

    values: np.ndarray
    misfit: float
    converged: bool


class FittingProblem:
    """A model's weighted residuals on some groups, as a function of its free parameters."""

    def __init__(self, model: FactorModel, groups: Sequence[Group]) -> None:
        self.groups = groups
        self.structure = Structure(model, list(model.terms))
        self.slots = model.slots(len(groups))
        self.count = int(self.slots.max()) + 1
        self._fixed = np.array([setting.value for setting in model.terms.values()])
        self._targets = np.array([group.moments.flat() for group in groups])
        self._errors = np.array([group.errors for group in groups])

    def residuals(self, values: np.ndarray) -> np.ndarray:
        """A row a group."""
        implied = [self.structure.implied(row).flat() for row in values]
        return (self._targets - implied) / self._errors

    def term_jacobians(self, values: np.ndarray) -> np.ndarray:
        """Derivatives of the weighted moments, by group, moment and term."""
        return np.array([self.structure.jacobian(row) for row in values]) / self._errors[..., None]

    def jacobian(self, values: np.ndarray) -> np.ndarray:
        """Derivatives of all groups' weighted moments by the free parameters."""
        jacobian = np.zeros((*self._targets.shape, self.count))
        for rows, by_term, slots in zip(
            jacobian, self.term_jacobians(values), self.slots, strict=True
        ):
            rows[:, slots[slots >= 0]] = by_term[:, slots >= 0]
        return jacobian.reshape(-1, self.count)

    def minimise(self, start: np.ndarray) -> Estimate:
        """Levenberg-Marquardt on the normal equations, several times quicker here than scipy's."""
        free = self.slots >= 0
        parameters = np.bincount(self.slots[free], start[free]) / np.bincount(self.slots[free])
        values = self._values(parameters)
        residuals, damping = self.residuals(values).ravel(), 1e-2
        for _ in range(_MOST_STEPS):
            jacobian = self.jacobian(values)
            normal, gradient = jacobian.T @ jacobian, jacobian.T @ residuals
            ridge = np.diag(np.maximum(np.diag(normal), 1e-6))
            while True:
                step = np.linalg.solve(normal + damping * ridge, gradient)
                if np.abs(step).max() < 1e-5:
                    return Estimate(values, residuals @ residuals, converged=True)
                trial = self.residuals(self._values(parameters + step)).ravel()
                if trial @ trial < residuals @ residuals:
                    break
                damping *= 4
            parameters, residuals, damping = parameters + step, trial, max(damping / 3, 1e-10)
            values = self._values(parameters)
        return Estimate(values, residuals @ residuals, converged=False)

    def _values(self, parameters: np.ndarray) -> np.ndarray:
        return np.where(self.slots >= 0, parameters[self.slots], self._fixed)


def estimate(
    model: FactorModel,
    groups: Sequence[Group],
    *,
    starts: int,
    guess: Sequence[Mapping[Term, float]] | None = None,
) -> Estimate:
    """The best of several starts. `guess` holds values for each group from a similar model."""
    if len(groups) > 1 and all(status is not Status.EQUAL for status, _ in model.terms.values()):
        # Groups that share nothing each get their own best start.
        parts = [
            estimate(model, [group], starts=starts, guess=guess and [guess[index]])
            for index, group in enumerate(groups)
        ]
        values, misfits, converged = zip(*parts, strict=True)
        return Estimate(np.vstack(values), sum(misfits), all(converged))

    problem, random = FittingProblem(model, groups), np.random.default_rng(0)
    plain = np.array([_plain_start(model, group.moments) for group in groups])
    spread = np.array([0.5 * (term.kind in ("path", "covariance")) for term in model.terms])
    tries = [plain, *(plain * random.lognormal(0, spread) for _ in range(starts - 1))]
    if guess:
        tries.append(np.array([[row.get(term, 0.0) for term in model.terms] for row in guess]))
    return min(map(problem.minimise, tries), key=lambda each: (not each.converged, each.misfit))


def _plain_start(model: FactorModel, moments: Moments) -> list[float]:
    means = dict(zip(model.observed, moments.means, strict=True))
    variances = dict(zip(model.observed, np.diag(moments.covariances), strict=True))
    typical = float(np.median(list(variances.values())))

    def start(term: Term) -> float:
        match term.kind:
            case "mean":
                return means.get(term.target, 0.0)
            case "cut":
                return moments.cuts[int(term.source) - 1]
            case "covariance":
                return variances.get(term.target, typical) / 4 * (term.target == term.source)
            case _:
                return 1.0

    return [start(term) for term in model.terms]
