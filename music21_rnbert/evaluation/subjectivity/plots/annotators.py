"""Figures of each annotator's effort, vocabulary and pitch classes."""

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


def plot_effort(effort: pd.DataFrame, correlations: pd.DataFrame, x: str, y: str) -> "Figure":
    """Draw one quantity against another, a panel a person: the paper's Figures 1, 3 and 4.

    Parameters
    ----------
    effort
        The table from `effort`.
    correlations
        The table from `effort_correlations`, for the lines.
    x
        "difficulty" or "minutes".
    y
        "minutes" or "labels".

    Examples
    --------
    >>> from music21_rnbert.evaluation.subjectivity import effort, effort_correlations
    >>> songs = music21_rnbert.agreement("measuring/songs").pieces
    >>> work = effort(songs)
    >>> plot_effort(work, effort_correlations(work), "difficulty", "minutes")
    <Figure size ... with 3 Axes>
    """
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
    """Draw how many labels each two people share: the paper's Figure 2.

    Parameters
    ----------
    overlap
        The table from `vocabulary_overlap`.

    Examples
    --------
    >>> from music21_rnbert.evaluation.subjectivity import label_use, vocabulary_overlap
    >>> analyses = music21_rnbert.read_all("measuring/songs/song-1.jams")
    >>> plot_overlap(vocabulary_overlap(label_use(analyses)))
    <Figure size ... with 1 Axes>
    """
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
    """Draw the pitch classes that each person hears on each beat: the paper's Figure 6.

    Parameters
    ----------
    chroma
        The table from `chroma`, for one piece. A beat without a weight is grey.

    Examples
    --------
    >>> from music21_rnbert.evaluation.subjectivity import chroma
    >>> analyses = music21_rnbert.read_all("measuring/songs/song-1.jams")
    >>> plot_chroma(chroma(analyses))
    <Figure size ... with 4 Axes>
    """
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
