"""The paper's analyses on its own data, against an independent recomputation of them."""

import tarfile
from importlib import import_module
from itertools import pairwise

import numpy as np
import pytest

from music21_rnbert.evaluation import subjectivity as sj
from music21_rnbert.evaluation.subjectivity.chromagrams import PITCH_CLASSES

PEOPLE = ["A1", "A2", "A3", "A4"]


@pytest.fixture(scope="module")
def study_koops(pytestconfig):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(pytestconfig.rootpath / "evaluation" / "studies")
        return import_module("study_koops")


@pytest.fixture(scope="module")
def casd(shared, study_koops, tmp_path_factory):
    folder = tmp_path_factory.mktemp("casd")
    with tarfile.open(shared / "casd.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return study_koops.Casd(folder / "casd")


def near(found, expected, tolerance=0.001):
    np.testing.assert_allclose(np.asarray(found, dtype=float), expected, rtol=0, atol=tolerance)


def test_effort(casd):
    summary = sj.effort_summary(casd.effort).set_index("quantity")
    near(summary["mean"]["minutes"], [23.10, 15.66, 22.00, 26.10, 21.71], 0.01)
    near(summary["mean"]["difficulty"], [2.40, 1.60, 2.42, 1.96, 2.10], 0.01)
    near(summary["mean"]["labels"], [9.46, 9.42, 12.44, 9.86, 10.29], 0.01)
    near(summary["sd"]["minutes"][:4], [14.91, 9.91, 7.42, 12.18], 0.01)
    near(summary["sd"]["difficulty"][:4], [1.16, 1.18, 0.73, 1.07], 0.01)
    over_n = summary["sd"] * np.sqrt(1 - 1 / summary["count"])
    everyone = summary["annotator"] == "all"
    near(over_n["labels"][:4], [5.13, 4.20, 5.83, 4.71], 0.01)
    near(over_n[everyone], [11.95, 1.09, 5.16], 0.01)
    near(summary[everyone][["min", "max"]], [[5, 60], [1, 5], [3, 27]], 0)
    near(sj.effort({k: [v] for k, v in casd.billboard.items()})["labels"].mean(), 11.90, 0.01)
    r = sj.effort_correlations(casd.effort)["r"]
    near(r[:5], [0.933, 0.923, 0.840, 0.613, 0.757])
    near(r[5:10], [0.802, 0.786, 0.668, 0.648, 0.754])
    near(r[10:], [0.851, 0.855, 0.725, 0.744, 0.690])


def test_vocabulary(casd):
    table = sj.vocabularies(casd.use)
    assert list(table["labels"]) == [148, 127, 201, 120, 290, 56]
    assert list(table["without_bass"][4:]) == [173, 49]
    assert table["inverted_labels"]["shared"] == 9
    near(table["inverted_beat_share"][:5], [0.076, 0.038, 0.145, 0.172, 0.108])
    near(table["inverted_label_share"][:4], [0.257, 0.268, 0.433, 0.392])
    overlap = sj.vocabulary_overlap(casd.use).to_numpy()
    assert list(overlap[np.triu_indices(4, 1)]) == [85, 104, 82, 86, 72, 90]
    commonest = casd.use.groupby("label")["beats"].sum().nlargest(4)
    assert list(commonest.index) == ["G:maj", "C:maj", "D:maj", "A:maj"]


def test_chroma(casd):
    table = sj.chroma(casd.pieces)
    table["size"] = table[PITCH_CLASSES].sum(axis=1)
    assert len(table) == 4 * 24_008
    near(table.query("size > 0").groupby("annotator")["size"].mean(), [3.306, 3.155, 3.371, 3.175])
    song = table.query("piece == '92'")
    assert list(song.groupby("annotator")["size"].sum()) == [1800, 1752, 1838, 1824]
    weights = song.query("annotator == 'A1'")["weight"]
    assert (len(weights), (weights < 1).sum()) == (605, 204)
    near(weights.mean(), 0.787)
    (piece,) = (each for each in casd.pieces if each.name == "92")
    changes = [sum(a.text != b.text for a, b in pairwise(each)) for each in piece.analyses]
    assert changes == [30, 142, 170, 106]


def test_songs_and_inversions_among_the_pairs(casd):
    order = list(sj.by_piece(casd.pairs).columns)
    assert (order[:4], order[-1]) == (["99", "736", "78", "709"], "503")
    near(sj.difficulty_correlation(casd.pairs, casd.effort), -0.619)
    tests = sj.inversion_tests(casd.pairs)
    assert list(tests["p"] < 1e-20) == [True] * 5
    near(tests["mean_drop"].mean(), 0.060)
    near(tests[["largest_piece_drop", "largest_drop"]].max(), [0.420, 0.810])


def test_billboard_scores_and_clocks(casd):
    scores = casd.against_billboard.groupby("measure", sort=False)["score"]
    means = [0.791, 0.772, 0.727, 0.789, 0.767, 0.715, 0.726, 0.684, 0.571, 0.540, 0.626, 0.594]
    sds = [0.149, 0.167, 0.197, 0.140, 0.158, 0.196, 0.182, 0.204, 0.218, 0.228, 0.211, 0.227]
    near(scores.mean(), means, 0.005)
    near(scores.std(ddof=0), sds, 0.005)
    near(scores.min()["root"], 0.200)
    clocks = casd.against_billboard.query("measure == 'root'").set_index(["piece", "estimate"])
    found = clocks.xs("A1", level="estimate").loc[["12", "25", "517"], ["stretch", "offset"]]
    near(found, [[1.004, -0.2], [1, 10.5], [0.988, 0.1]], 1e-9)
    moved = [("99", "A1"), *(("74", name) for name in PEOPLE)]
    assert clocks.query("shift != 0")["shift"].to_dict() == dict.fromkeys(moved, -1)


@pytest.mark.parametrize(
    ("fixed", "root"),
    [({"stretches": [1], "offsets": [0]}, 0.549), ({"stretches": [1]}, 0.745), ({}, 0.774)],
)
def test_each_part_of_the_clock_adds_agreement(casd, fixed, root):
    scores = casd.score_billboard(sj.ClockSearch(shifts=[0], **fixed))
    near(scores.query("measure == 'root'")["score"].mean(), root, 0.005)


def test_billboard_tests(casd):
    drops = sj.inversion_tests(casd.against_billboard)
    assert list(drops["p"] < 1e-12) == [True] * 5
    near([drops["mean_drop"].mean(), drops["largest_drop"].max()], [0.041, 0.634])
    tests = sj.reference_tests(casd.against_billboard, casd.pairs).set_index("measure")
    sizes, passing = tests["effect_size"], ["sevenths_inv", "majmin_inv", "mirex"]
    assert (sizes.idxmin(), sizes.idxmax()) == ("tetrads", "majmin_inv")
    near([sizes.min(), sizes.max()], [0.491, 0.561], 0.01)
    near(tests["p"][passing], [0.027, 0.020, 0.022])
    assert tests["p"].drop(passing).min() > 0.07
    assert tests["p_holm"].min() > 0.05


def test_mirex_and_personalisation(casd):
    gaps = sj.mirex_2017(casd.ceiling).set_index(["data_set", "measure"])["gap"]
    near(gaps["Billboard2012"].mean(), 0.10, 0.01)
    assert list(gaps[gaps < 0].index) == [("Billboard2013", "sevenths")]
    found = casd.personalised.loc[["own", "others"], ["root", "majmin", "tetrads_inv"]]
    near(found, [[0.810, 0.794, 0.581], [0.813, 0.795, 0.587]], 0.005)


def test_exploratory_factors(casd):
    matrix = sj.indicator_correlations(casd.indicators)
    near(matrix["difficulty"][["minutes", "labels", "root"]], [0.829, 0.701, 0.360], 0.005)
    assert casd.factor_counts() == (5, 5)
    assert casd.factor_counts(without=("170", "709")) == (4, 4)
    assert sj.parallel_analysis(matrix, 200, reduced=False) == 3
    second = sj.indicator_correlations(casd.indicators.query("annotator == 'A2'"))
    near(np.linalg.eigvalsh(second)[0], -0.056)
    solution = sj.principal_factors(matrix, 4)
    triad, sevenths, annotation, inversions = (each for _, each in solution.loadings.items())
    reports, inverted = (
        ["difficulty", "minutes", "labels"],
        ["majmin_inv", "thirds_inv", "triads_inv"],
    )
    near(triad[["root", "thirds", "triads"]], [0.94, 1.00, 0.91], 0.03)
    near(sevenths[["sevenths", "tetrads_inv"]], [0.98, 0.95], 0.03)
    near(annotation[reports], [0.95, 0.86, 0.76], 0.03)
    near(inversions[inverted], [0.19, 0.31, 0.38], 0.03)
    near(solution.communalities[reports], [0.85, 0.85, 0.59], 0.03)
    near(solution.variance_shares, [0.45, 0.25, 0.16, 0.03], 0.03)
    between = solution.factor_correlations.to_numpy()[np.triu_indices(4, 1)]
    near(between, [0.54, 0.43, 0.19, 0.25, 0.10, 0.07], 0.03)


@pytest.mark.parametrize(
    ("model", "chi2", "df", "srmr"),
    [
        ("first order, A1", 88.6, 77, None),
        ("first order, A2", 88.8, 77, None),
        ("first order, A3", 84.4, 77, None),
        ("first order, A4", 77.1, 77, None),
        ("first order", 339.3, 308, 0.044),
        ("second order", 338.3, 312, 0.049),
        ("equal form", 404.7, 368, 0.055),
        ("no length slope", 555.4, 372, 0.129),
        ("equal loadings", 512.9, 470, 0.098),
        ("equal slope", 502.9, 473, 0.102),
        ("equal variances", 497.5, 488, 0.138),
        ("equal first-order means", 556.9, 482, 0.112),
        ("equal means but minutes", 670.4, 482, None),
        ("equal means", 686.4, 485, None),
    ],
)
def test_confirmatory_fits(casd, model, chi2, df, srmr):
    row = casd.fit_table.loc[model]
    assert row["converged"]
    assert (row["df"], row["chi2"]) == (df, pytest.approx(chi2, rel=0.05))
    assert srmr is None or row["srmr"] == pytest.approx(srmr, abs=0.01)


def test_invariance(casd):
    table = casd.fit_table
    assert list(table.loc["second order, Sevenths on General", ["df", "converged"]]) == [308, False]
    near(
        table["p_gap"][["equal loadings", "equal slope", "equal variances"]],
        [0.1, 0.71, 0.48],
        0.01,
    )
    assert (
        table["p_gap"][["no length slope", "equal first-order means", "equal means"]].max() < 0.001
    )
    paths = casd.models.fits["equal slope"].parameters().query("kind == 'path'")
    near(paths.query("source == 'length'")["estimate"], [0.61] * 4, 0.01)


def test_schmid_leiman(casd):
    table = sj.schmid_leiman(casd.models.fits["equal slope"]).set_index("indicator")
    near(table["General"]["length"], [0.45, 0.59, 0.72, 0.53], 0.05)
    near(table["General"]["triads"], [0.74, 0.51, 0.51, 0.60], 0.05)
    near(table["Triad"]["triads"], [0.51, 0.73, 0.83, 0.70], 0.05)
    near(table["Sevenths"]["sevenths"], [0.78, 0.85, 0.79, 0.72], 0.05)
    near(table["Inversions"]["triads_inv"], [0.19, 0, 0.38, 0.45], 0.05)
    near(table["Annotation"]["minutes"], [0.52, 0.53, 0.50, 0.31], 0.05)


def test_the_study_writes_ten_figures_and_marks_what_differs(study_koops, casd, tmp_path):
    study_koops.write_study(casd, tmp_path, overwrite=False)
    assert len(list(tmp_path.glob("figure-*.png"))) == 10
    report = (tmp_path / "README.md").read_text(encoding="utf-8")
    assert "| labels: mean | 9.46, 9.42, 12.44, 8.86 | 9.46, 9.42, 12.44, **9.86** |" in report
    (verdict,) = (line for line in report.splitlines() if line.startswith("| Confirmatory"))
    assert "does not reproduce" in verdict
