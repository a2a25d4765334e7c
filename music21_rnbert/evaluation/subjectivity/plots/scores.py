"""Heat maps and box plots of agreement scores."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from music21_rnbert.core.errors import AnalysisError
from music21_rnbert.evaluation.subjectivity.plots.canvas import literal, new_figure, short

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_NAMED_PIECES = 80
_FEWEST_NOTCHED = 20  # with fewer scores a notch outgrows its box


def plot_heat_map(
    table: pd.DataFrame, means: pd.Series, label: str, difficulty: pd.Series | None = None
) -> "Figure":
    """Draw every measure for every piece: the paper's Figures 7 and 10.

    Parameters
    ----------
    table
        The table from `by_piece`.
    means
        Each measure's mean, to print at the right.
    label
        What the values are, in words for the axis.
    difficulty
        Each piece's difficulty by its name, to print along the top.

    Examples
    --------
    >>> from music21_rnbert.evaluation.subjectivity import by_piece
    >>> result = music21_rnbert.agreement("measuring/songs")
    >>> table = by_piece(result.pairs)
    >>> plot_heat_map(table, table.mean(axis=1), "agreement")
    <Figure size ... with 2 Axes>
    """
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
    """Draw a box a measure, notched at the median's 95% interval: the paper's Figures 8 and 9.

    Parameters
    ----------
    scores
        The table from `pairwise` or `reference_agreement`.
    label
        What the values are, in words for the axis.

    Examples
    --------
    >>> result = music21_rnbert.agreement("measuring/songs")
    >>> plot_boxes(result.pairs, "agreement")
    <Figure size ... with 1 Axes>
    """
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
