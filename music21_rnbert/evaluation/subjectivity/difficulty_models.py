"""The paper's factor models of what makes a piece hard, and whether that differs between people."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from music21_rnbert.core.errors import AnalysisError
from music21_rnbert.evaluation.subjectivity.factors.confirmatory import Fit, fit
from music21_rnbert.evaluation.subjectivity.factors.estimation import Group
from music21_rnbert.evaluation.subjectivity.factors.model import FactorModel, Status, Term
from music21_rnbert.evaluation.subjectivity.indicators import INDICATORS, MEASURES, ORDINAL

GENERAL = "General"
# The first indicator of each factor sets its scale, with a loading of 1.
FACTORS = {
    "Triad": ("triads", *(name for name in MEASURES if name != "triads")),
    "Sevenths": ("sevenths", "sevenths_inv", "tetrads", "tetrads_inv"),
    "Inversions": ("triads_inv", "majmin_inv", "thirds_inv", "tetrads_inv", "sevenths_inv"),
    "Annotation": ("minutes", "labels", ORDINAL),
}
_ON_GENERAL = ("Annotation", "Triad", "Inversions")
_FACTOR_MEANS = [Term("mean", factor) for factor in FACTORS]
_LENGTH_SLOPE, _BATCH_SLOPE = Term("path", GENERAL, "length"), Term("path", GENERAL, "batch")


@dataclass(frozen=True)
class DifficultyModels:
    """Fits by name, and for each nested one the name of the model that it constrains."""

    fits: Mapping[str, Fit]
    bases: Mapping[str, str]

    def table(self) -> pd.DataFrame:
        """A row a model: its fit, any test against its base, and signs of trouble."""
        rows = []
        for name, each in self.fits.items():
            negative = ", ".join(f"{what} ({who})" for who, what in each.negative_variances())
            row = {"model": name, **each.indices()}
            row |= {"converged": each.converged, "identified": each.identified}
            row["negative_variances"] = negative
            if base := self.bases.get(name):
                test = each.test_against(self.fits[base])
                row |= {"base": base, "chi2_gap": test.chi2, "df_gap": test.df, "p_gap": test.p}
            rows.append(row)
        return pd.DataFrame(rows).set_index("model")


def first_order_models(indicators: pd.DataFrame, *, starts: int = 3) -> DifficultyModels:
    """Four correlated factors, for each annotator alone and for all; then General above them.

    Parameters
    ----------
    indicators
        The table from `difficulty_indicators`.
    starts
        How many starting points to fit from. More are slower, and likelier to find the best fit.

    Examples
    --------
    >>> import pandas as pd
    >>> indicators = pd.read_csv("measuring/indicators.csv")
    >>> list(first_order_models(indicators, starts=1).fits)
    ['first order, a', 'first order', 'second order, Sevenths on General', 'second order']
    """
    groups, measurement = _groups(indicators, ()), _measurement(indicators, ())
    apart = {("Sevenths", "Triad"), ("Inversions", "Triad")}
    pairs = [(a, b) for a in FACTORS for b in FACTORS if a < b and (a, b) not in apart]
    model = measurement.setting([Term("covariance", *pair) for pair in pairs], Status.FREE)
    together = fit(model, groups, starts=starts)
    fits = {f"first order, {group.name}": fit(model, [group], starts=starts) for group in groups}
    fits["first order"] = together
    second = _second_order(indicators, ())
    with_sevenths = second.setting([Term("path", "Sevenths", GENERAL)], Status.FREE)
    fits["second order, Sevenths on General"] = fit(with_sevenths, groups, starts=starts)
    fits["second order"] = fit(second, groups, starts=starts)
    return DifficultyModels(fits, {})


def invariance_models(indicators: pd.DataFrame, *, starts: int = 3) -> DifficultyModels:
    """Regress General on length, then make ever more of the model equal between annotators.

    With a `batch` column, a learning effect is tested first, and left out of the later models.

    Parameters
    ----------
    indicators
        The table from `difficulty_indicators`.
    starts
        How many starting points to fit from. More are slower, and likelier to find the best fit.

    Examples
    --------
    >>> import pandas as pd
    >>> indicators = pd.read_csv("measuring/indicators.csv")
    >>> list(invariance_models(indicators, starts=1).fits)
    ['equal form', 'no length slope']
    """
    fits: dict[str, Fit] = {}
    bases = {}
    if "batch" in indicators:
        groups = _groups(indicators, ("length", "batch"))
        learning = _second_order(indicators, ("length", "batch"))
        wide = fits["learning effect"] = fit(learning, groups, starts=starts)
        without = learning.setting([_BATCH_SLOPE], Status.FIXED)
        fits["no learning effect"] = fit(without, groups, starts=starts, near=wide)
        bases["no learning effect"] = "learning effect"

    groups, form = _groups(indicators, ("length",)), _second_order(indicators, ("length",))
    fits["equal form"] = fit(form, groups, starts=starts)
    for name, base, model in _constrained(form, len(groups)):
        fits[name], bases[name] = fit(model, groups, starts=starts, near=fits[base]), base
    return DifficultyModels(fits, bases)


def schmid_leiman(second_order: Fit) -> pd.DataFrame:
    """Standardised loadings on General, and on what is left of each factor without it.

    A row for each annotator and indicator; `residual` is the variance that neither explains. The
    rows of predictors, such as `length`, hold their standardised slope under General.

    Parameters
    ----------
    second_order
        One of the `fits` that have a General factor, such as those of `invariance_models`.

    Examples
    --------
    >>> from music21_rnbert.evaluation.subjectivity import invariance_models
    >>> import pandas as pd
    >>> indicators = pd.read_csv("measuring/indicators.csv")
    >>> fit = invariance_models(indicators, starts=1).fits["equal form"]
    >>> list(schmid_leiman(fit).columns[2:])
    ['General', 'Triad', 'Sevenths', 'Inversions', 'Annotation', 'residual']
    """
    rows = []
    for values, (annotator, variances) in zip(
        second_order.by_term, second_order.variances.iterrows(), strict=True
    ):
        spread = np.sqrt(variances.clip(lower=0))
        on_general = np.array([values.get(Term("path", name, GENERAL), 0) for name in FACTORS])
        own = np.sqrt([max(values[_variance(name)], 0) for name in FACTORS])
        for name in INDICATORS:
            loadings = np.array([values.get(Term("path", name, each), 0) for each in FACTORS])
            parts = np.r_[loadings @ on_general * spread[GENERAL], loadings * own] / spread[name]
            rows.append((annotator, name, *parts, 1 - parts @ parts))
        for term in (_LENGTH_SLOPE, _BATCH_SLOPE):
            if term in values:
                slope = values[term] * spread[term.source] / spread[GENERAL]
                rows.append((annotator, term.source, slope, *[np.nan] * (len(FACTORS) + 1)))
    return pd.DataFrame(rows, columns=["annotator", "indicator", GENERAL, *FACTORS, "residual"])


def _constrained(form: FactorModel, groups: int) -> Iterator[tuple[str, str, FactorModel]]:
    """The name, the base's name and the model of each step after equal form."""
    yield "no length slope", "equal form", form.setting([_LENGTH_SLOPE], Status.FIXED)
    if groups < 2:
        return
    measuring = [
        term
        for term, (status, _) in form.terms.items()
        if status is Status.FREE
        and term.kind != "covariance"
        and term.target not in (GENERAL, "length")
    ]
    loadings = (
        form.setting(measuring, Status.EQUAL)
        .setting(_FACTOR_MEANS, Status.ANCHORED)
        .setting([Term("scale", ORDINAL)], Status.ANCHORED, 1)
    )
    yield "equal loadings", "equal form", loadings
    slope = loadings.setting([_LENGTH_SLOPE], Status.EQUAL)
    yield "equal slope", "equal loadings", slope
    yield "equal variances", "equal slope", slope.setting(map(_variance, form.latent), Status.EQUAL)
    means = slope.setting(_FACTOR_MEANS, Status.FIXED)
    general_mean = means.setting([Term("mean", GENERAL)], Status.ANCHORED)
    yield "equal first-order means", "equal slope", general_mean
    minutes_apart = means.setting([Term("mean", "minutes")], Status.FREE)
    yield "equal means but minutes", "equal slope", minutes_apart
    yield "equal means", "equal means but minutes", means


def _measurement(indicators: pd.DataFrame, predictors: Sequence[str]) -> FactorModel:
    observed = (*INDICATORS, *predictors)
    continuous = [name for name in observed if name != ORDINAL]
    free = [Term("path", name, factor) for factor, names in FACTORS.items() for name in names]
    free += [*map(_variance, [*continuous, *FACTORS]), *(Term("mean", each) for each in continuous)]
    free += [Term("cut", ORDINAL, str(rank)) for rank in range(1, indicators[ORDINAL].nunique())]
    ones = [Term("path", names[0], factor) for factor, names in FACTORS.items()]
    model = FactorModel(observed, tuple(FACTORS), ORDINAL, {}).setting(free, Status.FREE)
    return model.setting([*ones, Term("scale", ORDINAL)], Status.FIXED, 1)


def _second_order(indicators: pd.DataFrame, predictors: Sequence[str]) -> FactorModel:
    first = _measurement(indicators, predictors)
    marker, *others = (Term("path", factor, GENERAL) for factor in _ON_GENERAL)
    free = [*others, _variance(GENERAL), *(Term("path", GENERAL, name) for name in predictors)]
    free += [Term("covariance", predictors[0], name) for name in predictors[1:]]
    return (
        FactorModel(first.observed, (*FACTORS, GENERAL), ORDINAL, first.terms)
        .setting(free, Status.FREE)
        .setting([marker], Status.FIXED, 1)
        .setting([*_FACTOR_MEANS, Term("mean", GENERAL)], Status.FIXED)
    )


def _variance(name: str) -> Term:
    return Term("covariance", name, name)


def _groups(indicators: pd.DataFrame, predictors: Sequence[str]) -> list[Group]:
    columns = [*INDICATORS, *predictors]
    if missing := [name for name in ("annotator", *columns) if name not in indicators]:
        raise AnalysisError(f"the table of indicators lacks {', '.join(missing)}")
    groups, fewest = [], 2 * len(INDICATORS)
    for name, table in indicators.groupby("annotator", sort=False):
        if len(table) < fewest:
            raise AnalysisError(
                f"too few pieces for a factor model: {name} has {len(table)}, and each annotator "
                f"needs at least {fewest}"
            )
        if table[ORDINAL].nunique() < indicators[ORDINAL].nunique():
            raise AnalysisError(f"{name} never used some level of {ORDINAL}; merge the rare levels")
        groups.append(Group.of(str(name), table[columns], ORDINAL, predictors))
    return groups
