"""The numbers that are drawn, and the exhibits of a report."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from music21_rnbert.core.errors import AnalysisError, OptionError, OutputError, RnbertError
from music21_rnbert.evaluation import alpha, pairwise
from music21_rnbert.evaluation import subjectivity as sj

OVERLAP = pd.DataFrame([[5, 2], [2, 4]], index=["a", "b"], columns=["a", "b"])


def texts(artists):
    return [each.get_text() for each in artists]


def test_a_scatter_has_jittered_points_and_the_fitted_line():
    rows = {"piece": list("wxyz"), "annotator": "a", "labels": 1}
    effort = pd.DataFrame(rows | {"difficulty": [1, 1, 3, 3], "minutes": [8, 12, 28, 32]})
    lines = sj.effort_correlations(effort)
    (axes,), (again,) = (sj.plot_effort(effort, lines, "difficulty", "minutes").axes for _ in "12")
    points = axes.collections[0].get_offsets()
    moved = np.abs(points - effort[["difficulty", "minutes"]].to_numpy())
    assert ((moved > 0) & (moved <= [0.03 * 2, 0.03 * 24])).all()
    np.testing.assert_array_equal(points, again.collections[0].get_offsets())
    np.testing.assert_allclose(axes.lines[0].get_xydata(), [[1, 10], [3, 30]])
    assert axes.get_title() == f"a, r = {(400 / 416) ** 0.5:.2f}"


def test_the_overlap_matrix_prints_its_counts():
    (axes,) = sj.plot_overlap(OVERLAP).axes
    assert axes.images[0].get_array().tolist() == [[5, 2], [2, 4]]
    assert texts(axes.texts) == ["5", "2", "2", "4"]


def test_a_chromagram_shades_each_sounding_pitch_class_by_weight(chords):
    table = sj.chroma([chords("a", "C:maj D:min N"), chords("b", "C:maj F:maj N")])
    expected = np.full((12, 3), np.nan)
    expected[[0, 4, 7], 0], expected[[5, 9, 0], 1] = 1, 0
    drawn = sj.plot_chroma(table).axes[1].images[0].get_array()
    np.testing.assert_array_equal(drawn.filled(np.nan), expected)
    with pytest.raises(AnalysisError, match="one piece, and this table has 2"):
        sj.plot_chroma(pd.concat([table, table.assign(piece="other")]))


def test_a_heat_map_has_ids_below_difficulty_above_and_means_at_the_right():
    table = pd.DataFrame({"hard": [0.2, -0.1], "easy": [0.8, 0.7]}, index=["root", "triads"])
    means, difficulty = pd.Series({"triads": 0.3, "root": 0.5}), pd.Series({"easy": 1, "hard": 4.5})
    axes = sj.plot_heat_map(table, means, "alpha", difficulty).axes[0]
    right, top = axes.child_axes
    np.testing.assert_array_equal(axes.images[0].get_array(), table)
    assert axes.images[0].get_clim() == (-0.1, 1)
    assert texts(axes.get_xticklabels()) == ["hard", "easy"]
    assert texts(top.get_xticklabels()) == ["4.50", "1.00"]
    assert texts(right.get_yticklabels()) == ["0.50", "0.30"]


def test_a_box_spans_the_quartiles_and_is_notched_at_the_median():
    scores = pd.DataFrame({"measure": ["root"] * 101 + ["key"], "score": [*np.arange(101), np.nan]})
    (axes,) = sj.plot_boxes(scores.assign(score=scores["score"] / 100), "agreement").axes
    assert texts(axes.get_xticklabels()) == ["root"]
    notch = 1.57 * 0.5 / 101**0.5
    heights = np.unique(axes.patches[0].get_path().vertices[:, 1])
    np.testing.assert_allclose(heights, [0.25, 0.5 - notch, 0.5, 0.5 + notch, 0.75])


def test_a_figure_is_saved_but_never_over_another(tmp_path):
    figure, path = sj.plot_overlap(OVERLAP), tmp_path / "overlap.PNG"
    sj.save_figure(figure, path)
    assert path.read_bytes().startswith(b"\x89PNG")
    with pytest.raises(OutputError, match="already exists"):
        sj.save_figure(figure, path)
    with pytest.raises(OptionError, match=r"expected \.png"):
        sj.save_figure(figure, tmp_path / "overlap")


def test_names_are_never_read_as_formulas(chords):
    broken = r"$\notacommand{$"
    pieces = {
        f"{broken}{level}": [
            chords(broken, "C:maj G:maj", reported_time=level, reported_difficulty=level),
            chords("b", "C:maj G:7", reported_time=level, reported_difficulty=level),
        ]
        for level in "123"
    }
    shown = sj.exhibits(pieces, pairwise(pieces), alpha(pieces))
    figures = [each.figure for each in shown if each.figure]
    assert len(figures) == 8
    for figure in figures:
        figure.set_layout_engine("none")
        figure.draw_without_rendering()  # raises if the name is parsed


def test_exhibits_of_numerals_say_what_they_lack(numerals):
    piece = [numerals("a", "C:I C:V"), numerals("b", "C:I G:I")]
    shown = {each.name: each for each in sj.exhibits(piece, pairwise(piece), alpha(piece))}
    lacking = {name for name, each in shown.items() if each.table is None and not each.figure}
    assert lacking == {"personalisation", "effort"}
    assert "reported_time" in shown["effort"].caption
    assert "numeral" in texts(shown["agreement-by-piece"].figure.axes[0].get_yticklabels())


def test_without_matplotlib_the_message_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    with pytest.raises(RnbertError, match=r"needs matplotlib.*\[stats\]"):
        sj.plot_overlap(OVERLAP)


def test_the_extra_is_imported_late_and_pyplot_never():
    script = (
        "import sys, pandas, music21_rnbert.evaluation.subjectivity as sj\n"
        "assert not {'matplotlib', 'statsmodels'} & set(sys.modules)\n"
        "sj.plot_overlap(pandas.DataFrame([[1]]))\n"
        "assert 'matplotlib.pyplot' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
