"""The estimator, on a one-factor model that is small enough to fit many times."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime

from music21_rnbert.core.errors import AnalysisError
from music21_rnbert.evaluation.subjectivity.factors import estimation
from music21_rnbert.evaluation.subjectivity.factors.confirmatory import fit
from music21_rnbert.evaluation.subjectivity.factors.estimation import Group
from music21_rnbert.evaluation.subjectivity.factors.model import (
    FactorModel,
    Status,
    Structure,
    Term,
)
from music21_rnbert.evaluation.subjectivity.factors.moments import jackknife_covariance

NAMES = ("a", "b", "c", "d", "level")
LOADINGS = np.array([1, 0.8, 1.2, 0.6, 0.7])
ON_B = Term("path", "b", "F")
MODEL = (
    FactorModel(NAMES, ("F",), "level", {})
    .setting([Term("path", name, "F") for name in NAMES], Status.FREE)
    .setting([Term("covariance", name, name) for name in "abcdF"], Status.FREE)
    .setting([Term("mean", name) for name in "abcd"], Status.FREE)
    .setting([Term("cut", "level", rank) for rank in "12"], Status.FREE)
    .setting([Term("path", "a", "F"), Term("scale", "level")], Status.FIXED, 1)
)


def simulate(size, seed=0, shared_noise=0.0):
    random = np.random.default_rng(seed)
    rows = random.normal(size=(size, 1)) * LOADINGS + random.normal(0, 0.51**0.5, (size, 5))
    rows[:, [1, 3]] += random.normal(0, shared_noise, (size, 1))
    return pd.DataFrame(rows, columns=NAMES).assign(level=np.digitize(rows[:, 4], [-0.5, 0.5]))


def groups(table):
    return [Group.of("all", table, "level")]


def test_the_jacobian_equals_finite_differences():
    more = [Term("mean", "F"), Term("path", "F", "d"), Term("covariance", "a", "level")]
    model = MODEL.setting(more, Status.FREE)
    structure = Structure(model, list(model.terms))
    values = np.random.default_rng(0).uniform(0.3, 0.7, len(model.terms))
    expected = approx_fprime(values, lambda at: structure.implied(at).flat())
    np.testing.assert_allclose(structure.jacobian(values), expected, atol=1e-5)


def test_the_jackknife_of_means_is_the_textbook_covariance():
    table = simulate(40)
    expected = table[list("abcd")].cov() / 40
    np.testing.assert_allclose(jackknife_covariance(table, "level")[:4, :4], expected)


def test_statistics_and_errors_are_calibrated_when_the_model_is_true():
    right = MODEL.setting([ON_B], Status.FIXED, 0.8)
    chi2, gaps, misses = [], [], []
    for seed in range(60):
        sample = groups(simulate(100, seed))
        wide = fit(MODEL, sample, starts=1)
        chi2.append(wide.test.chi2)
        gaps.append(fit(right, sample, starts=1).test_against(wide))
        row = wide.parameters().set_index(["kind", "target"]).loc["path"].loc["b"]
        misses.append((row["estimate"] - 0.8) / row["error"])
    assert wide.test.df == 5
    # Within three standard errors of the moments of chi-squared and normal variables.
    assert np.mean(chi2) == pytest.approx(5, abs=3 * (10 / 60) ** 0.5)
    assert np.mean(gaps, axis=0) == pytest.approx([1, 1], abs=3 * (2 / 60) ** 0.5)
    assert np.std(misses) == pytest.approx(1, abs=3 / 120**0.5)


def test_indices_tell_a_true_model_from_a_false_one():
    good = fit(MODEL, groups(simulate(500))).indices()
    assert good["rmsea"] < 0.05 < good["p_close"]
    assert good["srmr"] < 0.02
    assert min(good["cfi"], good["tli"]) > 0.99
    bad = fit(MODEL, groups(simulate(500, shared_noise=1.2))).indices()
    assert bad["rmsea"] == pytest.approx(((bad["chi2"] - 5) / (5 * 500)) ** 0.5)
    assert bad["p_close"] < 0.001
    assert bad["srmr"] > 0.05
    assert bad["tli"] < bad["cfi"] < 0.95


def test_the_largest_modification_index_is_the_planted_covariance():
    sample = groups(simulate(500, shared_noise=0.6))
    narrow = fit(MODEL, sample)
    top = narrow.modification_indices().iloc[0]
    assert list(top[["kind", "target", "source"]]) == ["covariance", "b", "d"]
    assert top["change"] == pytest.approx(0.6**2, abs=0.1)
    freed = fit(MODEL.setting([Term("covariance", "b", "d")], Status.FREE), sample)
    assert top["gain"] == pytest.approx(narrow.misfit - freed.misfit, rel=0.1)


def test_a_negative_variance_is_flagged():
    table = simulate(300)
    assert fit(MODEL, groups(table)).negative_variances() == []
    # A sum shares its parts' noise, so it is "more than perfectly" explained.
    summed = table.assign(c=table["a"] + table["b"] + table["d"])
    assert fit(MODEL, groups(summed)).negative_variances() == [("all", "c")]


def test_running_out_of_steps_is_flagged(monkeypatch):
    sample = groups(simulate(100))
    assert fit(MODEL, sample).converged
    monkeypatch.setattr(estimation, "_MOST_STEPS", 1)
    assert not fit(MODEL, sample).converged


def test_models_that_are_not_nested_are_refused():
    once = fit(MODEL, groups(simulate(100)))
    with pytest.raises(AnalysisError, match="more constraints"):
        once.test_against(once)
