"""Scatter plots, matrices, chromagrams and box plots: all the figures but the path diagram."""

import math
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from music21_rnbert.core.errors import AnalysisError
from music21_rnbert.evaluation.subjectivity.chromagrams import PITCH_CLASSES
from music21_rnbert.evaluation.subjectivity.extra import import_extra
from music21_rnbert.evaluation.subjectivity.plots.canvas import literal, new_figure, short

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_AXIS_NAMES = {
    "difficulty": "reported difficulty",
    "minutes": "reported minutes",
    "labels": "distinct labels",
}
_JITTER = 0.03  # of each axis's range
_MOST_NAMED_PIECES = 80
_FEWEST_NOTCHED = 20  # with fewer scores a notch outgrows its box


def plot_effort(effort: pd.DataFrame, correlations: pd.DataFrame, x: str, y: str) -> "Figure":
    """Figures 1, 3 and 4: a panel a person, from `effort` and `effort_correlations`."""
    lines = correlations[(correlations["x"] == x) & (correlations["y"] == y)].set_index("annotator")
    people = list(effort.dropna(subset=[x, y]).groupby("annotator", sort=False))
    if lines.empty or not people:
        raise AnalysisError(f"there is nothing to draw for {y} against {x}")
    columns, rows = min(len(people), 4), math.ceil(len(people) / 4)
    figure = new_figure(0.8 + 2.3 * columns, 0.5 + 2.4 * rows)
    panels = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    random = np.random.default_rng(0)
    jitter = _JITTER * (effort[[x, y]].max() - effort[[x, y]].min()).to_numpy(float)
    for axes, (name, part) in zip(panels, people, strict=False):
        points = part[[x, y]].to_numpy(float) + random.uniform(-jitter, jitter, (len(part), 2))
        axes.scatter(*points.T, s=14, alpha=0.6, linewidths=0)
        line, ends = lines.loc[name], np.array([part[x].min(), part[x].max()])
        axes.plot(ends, line["intercept"] + line["slope"] * ends, color="C3")
        r = "" if np.isnan(line["r"]) else f", r = {line['r']:.2f}"
        axes.set_title(f"{short(name)}{r}", fontsize=10)
        axes.locator_params(integer=True, nbins=6)
    for axes in panels[len(people) :]:
        axes.set_axis_off()
    figure.supxlabel(f"{_AXIS_NAMES[x]} (points jittered)", fontsize=10)
    figure.supylabel(_AXIS_NAMES[y], fontsize=10)
    return literal(figure)


def plot_overlap(overlap: pd.DataFrame) -> "Figure":
    """Figure 2, from `vocabulary_overlap`."""
    names = [short(name) for name in overlap.index]
    margin = 0.08 * max(map(len, names))
    side = 2 + 0.42 * len(names) + margin
    figure = new_figure(side + 0.4, side)
    axes, counts = figure.subplots(), overlap.to_numpy()
    axes.imshow(counts, cmap="Blues", vmin=0)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if count > 0.6 * counts.max() else "black"
        axes.text(column, row, str(count), ha="center", va="center", color=colour)
    axes.set_xticks(range(len(names)), names, rotation=90 if margin > 0.35 else 0)
    axes.set_yticks(range(len(names)), names)
    axes.set_title("Labels that both use\n(diagonal: all that one uses)", fontsize=10)
    return literal(figure)


def plot_chroma(chroma: pd.DataFrame) -> "Figure":
    """Figure 6, from `chroma` of one piece. A beat without a weight is grey."""
    if (count := chroma["piece"].nunique()) != 1:
        raise AnalysisError(f"a chromagram shows one piece, and this table has {count}")
    people = list(chroma.groupby("annotator", sort=False))
    beats = np.arange(chroma["beat"].min(), chroma["beat"].max() + 1)
    figure = new_figure(10, 0.8 + 1.6 * len(people))
    panels = figure.subplots(len(people), sharex=True, squeeze=False)[:, 0]
    ramp = import_extra("matplotlib.colors").LinearSegmentedColormap.from_list
    colours = ramp("agreement", ["orange", "crimson", "navy"]).with_extremes(under="grey")
    extent = (beats[0] - 0.5, beats[-1] + 0.5, -0.5, 11.5)
    for axes, (name, part) in zip(panels, people, strict=True):
        shades = part[PITCH_CLASSES].where(part[PITCH_CLASSES]).astype(float)
        shades = shades.mul(part["weight"].fillna(-1), axis=0).set_index(part["beat"])
        image = axes.imshow(
            shades.reindex(beats).T,
            cmap=colours,
            vmin=0,
            vmax=1,
            origin="lower",
            aspect="auto",
            interpolation="nearest",
            extent=extent,
        )
        axes.set_yticks(range(12), PITCH_CLASSES, fontsize=7)
        axes.set_ylabel(short(name), fontsize=9)
    panels[0].set_title(f"Pitch classes on each beat of {chroma['piece'].iloc[0]}", fontsize=10)
    panels[-1].set_xlabel("beat")
    panels[-1].locator_params("x", integer=True)
    figure.colorbar(
        image, ax=panels, aspect=35, pad=0.02, label="share of pairs with the same triad"
    )
    return literal(figure)


def plot_heat_map(
    table: pd.DataFrame, means: pd.Series, label: str, difficulty: pd.Series | None = None
) -> "Figure":
    """Figures 7 and 10: a `by_piece` table, each measure's mean, and each piece's difficulty."""
    rows, columns = table.shape
    names = [short(name) for name in table.columns] if columns <= _MOST_NAMED_PIECES else []
    width = 4.5 + 0.15 * min(columns, _MOST_NAMED_PIECES)
    figure = new_figure(width, 1.6 + 0.24 * rows + 0.07 * max(map(len, names), default=0))
    axes = figure.subplots(subplot_kw={"facecolor": "lightgrey"})
    lowest = min(0, np.nanmin(table.to_numpy()))
    image = axes.imshow(table, vmin=lowest, vmax=1, aspect="auto", interpolation="nearest")
    axes.set_yticks(range(rows), list(table.index))
    axes.set_xticks(range(len(names)), names, rotation=90, fontsize=8)
    axes.set_xlabel("pieces, from least agreement to most")
    right = axes.secondary_yaxis("right")
    right.set_ticks(range(rows), [f"{mean:.2f}" for mean in means[table.index]])
    right.set_ylabel("mean")
    if difficulty is not None and names:
        top = axes.secondary_xaxis("top")
        marks = difficulty.reindex(table.columns).map("{:.2f}".format, na_action="ignore")
        top.set_ticks(range(columns), list(marks.fillna("")), rotation=90, fontsize=8)
        top.set_xlabel("mean reported difficulty")
    figure.colorbar(image, label=label, pad=0.02)
    return literal(figure)


def plot_boxes(scores: pd.DataFrame, label: str) -> "Figure":
    """Figures 8 and 9: a box a measure, notched at the median's 95% interval."""
    boxes = dict(list(scores.dropna(subset="score").groupby("measure", sort=False)["score"]))
    if not boxes:
        raise AnalysisError("there are no scores to draw")
    figure = new_figure(1.5 + 0.55 * len(boxes), 4)
    axes = figure.subplots()
    axes.boxplot(
        list(boxes.values()),
        notch=min(map(len, boxes.values())) >= _FEWEST_NOTCHED,
        patch_artist=True,
        boxprops={"facecolor": "lightsteelblue"},
        medianprops={"color": "black"},
        flierprops={"markersize": 3},
    )
    axes.set_xticks(
        range(1, len(boxes) + 1), list(boxes), rotation=40, ha="right", rotation_mode="anchor"
    )
    axes.set(ylabel=label, ylim=(-0.03, 1.03))
    axes.grid(axis="y", alpha=0.3)
    return literal(figure)
