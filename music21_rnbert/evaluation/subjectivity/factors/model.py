"""Structural equation models for several groups, and the moments that they imply.

All variables, seen or latent, obey v = means + paths @ v + noise, and `covariance` terms describe
the noise. The ordinal variable's residual variance is no term: a `scale` term, the inverse of
its total spread, stands for it (the delta parameterisation).
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Literal, NamedTuple, Self

import numpy as np

from music21_rnbert.evaluation.subjectivity.factors.moments import Moments


class Term(NamedTuple):
    """One number of a model. A path runs from `source` to `target`; a cut's source is its rank."""

    kind: Literal["path", "covariance", "mean", "cut", "scale"]
    target: str
    source: str = ""


class Status(Enum):
    FIXED = auto()
    FREE = auto()
    EQUAL = auto()  # one free value for all groups
    ANCHORED = auto()  # fixed in the first group and free in the others


class TermSetting(NamedTuple):
    """How a term is treated, and its value where it is fixed."""

    status: Status
    value: float = 0.0


@dataclass(frozen=True)
class FactorModel:
    """Terms that are not listed are 0."""

    observed: tuple[str, ...]
    latent: tuple[str, ...]
    ordinal: str
    terms: Mapping[Term, TermSetting]

    def setting(self, terms: Iterable[Term], status: Status, value: float = 0.0) -> Self:
        """A copy in which these terms are treated otherwise."""
        return replace(
            self, terms={**self.terms, **dict.fromkeys(terms, TermSetting(status, value))}
        )

    def slots(self, groups: int) -> np.ndarray:
        """For each group and term, the index of its free parameter, or -1 where it is fixed."""
        slots = np.full((groups, len(self.terms)), -1)
        for column, (status, _) in enumerate(self.terms.values()):
            following = slots.max() + 1
            if status is Status.EQUAL:
                slots[:, column] = following
            elif status is not Status.FIXED:
                first = int(status is Status.ANCHORED)
                slots[first:, column] = following + np.arange(groups - first)
        return slots


class Structure:
    """Turns one group's values for `terms` into moments and their derivatives."""

    def __init__(self, model: FactorModel, terms: Sequence[Term]) -> None:
        places = {name: place for place, name in enumerate(model.observed + model.latent)}
        self._size, self._seen = len(places), len(model.observed)
        self._ordinal = places[model.ordinal]
        self._targets = np.array([places[term.target] for term in terms])
        self._sources = np.array([places.get(term.source, 0) for term in terms])
        kinds = np.array([term.kind for term in terms])
        self._paths, self._noise, self._means, self._cuts, self._scale = (
            np.flatnonzero(kinds == kind) for kind in ("path", "covariance", "mean", "cut", "scale")
        )

    def solve(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The total effects, means and covariances of all variables, before any scaling."""
        paths, noise = np.zeros((2, self._size, self._size))
        paths[self._targets[self._paths], self._sources[self._paths]] = values[self._paths]
        rows, columns = self._targets[self._noise], self._sources[self._noise]
        noise[rows, columns] = noise[columns, rows] = values[self._noise]
        effects = np.linalg.inv(np.eye(self._size) - paths)
        means = effects[:, self._targets[self._means]] @ values[self._means]
        return effects, means, effects @ noise @ effects.T

    def implied(self, values: np.ndarray) -> Moments:
        _, means, covariances = self.solve(values)
        seen, scales = slice(self._seen), self._scales(values)
        covariances = covariances[seen, seen] * np.outer(scales, scales)
        covariances[self._ordinal, self._ordinal] = 1
        cuts = (values[self._cuts] - means[self._ordinal]) * scales[self._ordinal]
        return Moments(means[seen], cuts, covariances, self._ordinal)

    def jacobian(self, values: np.ndarray) -> np.ndarray:
        """The derivative of `implied(values).flat()`: a row a moment, a column a term."""
        effects, means, covariances = self.solve(values)
        seen, scales, ordinal = slice(self._seen), self._scales(values), self._ordinal
        reach = effects[seen, self._targets].T

        d_means = np.zeros_like(reach)
        d_means[self._means] = reach[self._means]
        d_means[self._paths] = reach[self._paths] * means[self._sources[self._paths], None]

        d_cuts = np.repeat(-d_means[:, [ordinal]] * scales[ordinal], len(self._cuts), axis=1)
        d_cuts[self._cuts, np.arange(len(self._cuts))] = scales[ordinal]
        d_cuts[self._scale] = values[self._cuts] - means[ordinal]

        # Every term changes the covariances by left * right', plus its transpose.
        left, right = reach * scales, np.zeros_like(reach)
        right[self._paths] = covariances[self._sources[self._paths], seen]
        right[self._noise] = effects[seen, self._sources[self._noise]].T
        right[self._noise[self._targets[self._noise] == self._sources[self._noise]]] /= 2
        left[self._scale] = np.eye(self._seen)[ordinal]
        right[self._scale] = covariances[ordinal, seen]
        half = left[:, :, None] * (right * scales)[:, None, :]
        return Moments(d_means, d_cuts, half + half.transpose(0, 2, 1), ordinal).flat().T

    def _scales(self, values: np.ndarray) -> np.ndarray:
        scales = np.ones(self._seen)
        scales[self._ordinal] = values[self._scale].item()
        return scales
