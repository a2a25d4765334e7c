"""The paper's models recover the parameters that their data was simulated from."""

import numpy as np
import pandas as pd
import pytest

from music21_rnbert.core.errors import AnalysisError
from music21_rnbert.evaluation.subjectivity import (
    first_order_models,
    invariance_models,
    plot_paths,
    schmid_leiman,
)

FACTORS = ["Triad", "Sevenths", "Inversions", "Annotation"]
LOADINGS = pd.DataFrame.from_dict(
    {
        "root": [0.9, 0, 0, 0],
        "majmin": [1.1, 0, 0, 0],
        "majmin_inv": [0.7, 0, 0.9, 0],
        "mirex": [0.8, 0, 0, 0],
        "thirds": [1.0, 0, 0, 0],
        "thirds_inv": [0.8, 0, 1.1, 0],
        "triads": [1, 0, 0, 0],
        "triads_inv": [0.7, 0, 1, 0],
        "tetrads": [0.6, 1.1, 0, 0],
        "tetrads_inv": [0.5, 0.9, 0.6, 0],
        "sevenths": [0.6, 1, 0, 0],
        "sevenths_inv": [0.4, 0.8, 0.7, 0],
        "minutes": [0, 0, 0, 1],
        "labels": [0, 0, 0, 0.8],
        "difficulty": [0, 0, 0, 0.9],
    },
    orient="index",
    columns=FACTORS,
)
ON_GENERAL = np.array([0.8, 0, 0.5, 1])
OWN_SD = np.array([0.6, 0.7, 0.6, 0.5])
SLOPE, GENERAL_SD = 0.5, 0.5  # so General's variance is 0.5, and Annotation's 0.75
NOISE_SD = np.r_[[0.3] * 14, (1 - 0.9**2 * 0.75) ** 0.5]
CUTS = [-0.5, 0.2, 1.0]


def simulate(name, size, seed, *, sevenths_mean=0.0, learning=0.0):
    random = np.random.default_rng(seed)
    length, batch = random.normal(size=size), random.integers(1, 4, size)
    general = SLOPE * length + learning * (batch - 2) + random.normal(0, GENERAL_SD, size)
    factors = np.outer(general, ON_GENERAL) + random.normal(0, OWN_SD, (size, 4))
    factors[:, 1] += sevenths_mean
    rows = factors @ LOADINGS.to_numpy().T + random.normal(0, NOISE_SD, (size, 15))
    table = pd.DataFrame(rows, columns=LOADINGS.index)
    table["difficulty"] = np.digitize(table["difficulty"], CUTS)
    table["minutes"] += 4
    table = table.assign(annotator=name, length=length)
    return table.assign(batch=batch) if learning else table


@pytest.fixture(scope="module")
def two_people():
    """They are alike, except that B finds sevenths harder."""
    return pd.concat([simulate("A", 700, 0), simulate("B", 700, 1, sevenths_mean=0.5)])


@pytest.fixture(scope="module")
def models(two_people):
    return invariance_models(two_people, starts=1)


def test_every_parameter_is_recovered(models):
    truth = {("path", *where): value for where, value in LOADINGS.stack().items()}
    for factor, loading, sd in zip(FACTORS, ON_GENERAL, OWN_SD, strict=True):
        truth["path", factor, "General"], truth["covariance", factor, factor] = loading, sd**2
    truth |= {("covariance", name, name): 0.3**2 for name in LOADINGS.index}
    truth |= {("cut", "difficulty", str(rank + 1)): cut for rank, cut in enumerate(CUTS)}
    truth |= {("path", "General", "length"): SLOPE, ("covariance", "length", "length"): 1}
    truth |= {("covariance", "General", "General"): GENERAL_SD**2}
    truth |= {("mean", "minutes", ""): 4, ("scale", "difficulty", ""): 1}

    fit = models.fits["equal slope"]
    assert fit.converged
    assert not fit.negative_variances()
    for group, *term, estimate, _ in fit.parameters().itertuples(index=False):
        expected = (
            0.5 if (group, *term) == ("B", "mean", "Sevenths", "") else truth.get((*term,), 0)
        )
        assert estimate == pytest.approx(expected, abs=0.13), (group, term)


def test_only_the_false_constraints_are_rejected(models):
    p = models.table()["p_gap"].dropna()
    assert set(p[p < 0.001].index) == {
        "no length slope",
        "equal first-order means",
        "equal means but minutes",
    }
    assert (p[["equal loadings", "equal slope", "equal variances"]] > 0.01).all()


def test_modification_indices_point_to_the_unequal_mean(models):
    top = models.fits["equal first-order means"].modification_indices().iloc[0]
    assert (top["kind"], top["target"]) == ("mean", "Sevenths")


def test_schmid_leiman_splits_each_indicators_variance(models):
    general, own = LOADINGS @ ON_GENERAL * 0.5**0.5, LOADINGS * OWN_SD
    spread = np.sqrt(general**2 + (own**2).sum(axis=1) + NOISE_SD**2)
    table = schmid_leiman(models.fits["equal variances"]).query("annotator == 'A'")
    table = table.set_index("indicator")
    assert table.loc["length", "General"] == pytest.approx(SLOPE / 0.5**0.5, abs=0.05)
    table = table.drop("length")
    np.testing.assert_allclose(table["General"], general / spread, atol=0.06)
    np.testing.assert_allclose(table[FACTORS], own.div(spread, axis=0), atol=0.06)
    np.testing.assert_allclose(table["residual"], (NOISE_SD / spread) ** 2, atol=0.06)


def test_the_path_diagram_shows_each_estimate_on_its_own_arrow(models):
    fit = models.fits["equal form"]
    (axes,) = plot_paths(fit.parameters(), "B").axes
    drawn = {text.get_gid(): text.get_text() for text in axes.texts if text.get_gid()}
    paths = {term: value for term, value in fit.by_term[1].items() if term.kind == "path"}
    assert drawn == {f"{t.source}>{t.target}": f"{value:.2f}" for t, value in paths.items()}
    assert len(drawn) == 28


def test_a_learning_effect_is_found_and_its_size_recovered():
    models = invariance_models(simulate("A", 500, 2, learning=-0.4), starts=1)
    slopes = models.fits["learning effect"].parameters().query("kind == 'path'")
    assert slopes.set_index("source").loc["batch", "estimate"] == pytest.approx(-0.4, abs=0.1)
    assert models.table().loc["no learning effect", "p_gap"] < 0.001


def test_the_first_order_model_recovers_the_specific_factors():
    models = first_order_models(simulate("A", 500, 3), starts=1)
    table = models.table()
    assert list(table["df"]) == [77, 77, 77, 78]
    assert (table["p"] > 0.01).all()
    paths = models.fits["first order"].parameters().query("kind == 'path'")
    found = paths.pivot(index="target", columns="source", values="estimate").fillna(0)
    np.testing.assert_allclose(
        found.loc[LOADINGS.index, FACTORS[1:]], LOADINGS[FACTORS[1:]], atol=0.15
    )
    # Triad loads on all that Inversions does, so any share of it can be moved into Inversions.
    # Only a zero covariance, or a predictor of General, pins that share down.
    assert list(table["identified"][["first order", "second order"]]) == [True, False]


def test_what_stops_a_model_is_named(two_people):
    with pytest.raises(AnalysisError, match=r"too few pieces.*B has 12.*at least 30"):
        invariance_models(two_people.iloc[:712])
    with pytest.raises(AnalysisError, match="lacks length"):
        invariance_models(two_people.drop(columns="length"))
    with pytest.raises(AnalysisError, match="A: minutes is the same in every row"):
        first_order_models(two_people.assign(minutes=4))
    with pytest.raises(AnalysisError, match="A never used some level of difficulty"):
        first_order_models(two_people.query("annotator == 'B' or difficulty > 0"))
