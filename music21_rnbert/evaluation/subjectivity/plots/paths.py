"""Figure 5: the second-order model as a path diagram."""

from typing import TYPE_CHECKING

import pandas as pd

from music21_rnbert.core.errors import OptionError
from music21_rnbert.evaluation.subjectivity.plots.canvas import literal, new_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.text import Text

# From the top down, in the order in which the fewest arrows cross.
_ROWS = [
    *("majmin_inv", "thirds_inv", "triads_inv", "tetrads_inv", "sevenths_inv", "sevenths"),
    *("tetrads", "root", "majmin", "mirex", "thirds", "triads", "minutes", "labels", "difficulty"),
]
_PLACES = {
    **{name: (6.0, float(row)) for row, name in enumerate(_ROWS)},
    "General": (0.7, 9.0),
    "Triad": (2.6, 5.5),
    "Annotation": (2.6, 13.0),
    "Inversions": (9.4, 0.4),
    "Sevenths": (9.4, 6.6),
    "length": (0.7, 12.5),
    "batch": (3.0, 10.8),
}
_COLOURS = {"Triad": "C0", "Sevenths": "C1", "Inversions": "C2", "Annotation": "C3"}
_HALF_WIDTH, _ABOVE_ROWS = 0.68, -1.2


def plot_paths(parameters: pd.DataFrame, group: str | None = None) -> "Figure":
    """Draw a model's unstandardised paths, with the fixed ones dashed: the paper's Figure 5.

    Parameters
    ----------
    parameters
        The table from a fit's `parameters()`.
    group
        The annotator. It may be left out where all have the same paths.

    Examples
    --------
    >>> from music21_rnbert.evaluation.subjectivity import invariance_models
    >>> import pandas as pd
    >>> indicators = pd.read_csv("measuring/indicators.csv")
    >>> fit = invariance_models(indicators, starts=1).fits["equal form"]
    >>> plot_paths(fit.parameters())
    <Figure size ... with 1 Axes>
    """
    paths = parameters[parameters["kind"] == "path"]
    if group is not None:
        paths = paths[paths["group"] == group]
    paths = paths.drop_duplicates(["target", "source", "estimate"])
    if paths.empty or paths.duplicated(["target", "source"]).any():
        known = ", ".join(parameters["group"].unique())
        raise OptionError(f"name the annotator whose paths to draw; expected one of {known}")
    figure = new_figure(9, 7)
    axes = figure.subplots()
    axes.set(xlim=(-0.2, 10.3), ylim=(len(_ROWS) - 0.4, _ABOVE_ROWS - 0.5))
    axes.set_axis_off()
    nodes = {}
    for name in dict.fromkeys([*paths["target"], *paths["source"]]):
        shape = "ellipse,pad=0.5" if name[0].isupper() else "square,pad=0.35"
        box = {"boxstyle": shape, "facecolor": "white", "edgecolor": _COLOURS.get(name, "black")}
        nodes[name] = axes.text(*_PLACES[name], name, ha="center", va="center", bbox=box)
    for path in paths.itertuples():
        _draw_path(axes, nodes[path.source], nodes[path.target], path.estimate, pd.isna(path.error))
    axes.set_title(
        f"Unstandardised loadings of {group or 'every annotator'} (dashed: fixed)", fontsize=10
    )
    return literal(figure)


def _draw_path(axes: "Axes", tail: "Text", head: "Text", value: float, fixed: bool) -> None:
    source, target = tail.get_text(), head.get_text()
    (x0, y0), (x1, y1) = _PLACES[source], _PLACES[target]
    colour, style = _COLOURS.get(source, "black"), "--" if fixed else "-"
    along = 0.5
    if target in _ROWS:
        x1 += _HALF_WIDTH if x0 > x1 else -_HALF_WIDTH
        along = 0.75
    at = x0 + along * (x1 - x0), y0 + along * (y1 - y0)
    if (source, target) == ("General", "Inversions"):  # round the top of the indicators
        axes.plot([x0, x0, x1], [y0, _ABOVE_ROWS, _ABOVE_ROWS], style, color=colour, linewidth=1)
        at, (x0, y0) = ((x0 + x1) / 2, _ABOVE_ROWS), (x1, _ABOVE_ROWS)
    arrow = {"arrowstyle": "-|>", "color": colour, "linestyle": style}
    ends = {"shrinkA": 0, "patchA": tail.get_bbox_patch(), "patchB": head.get_bbox_patch()}
    axes.annotate("", (x1, y1), (x0, y0), arrowprops=arrow | ends)
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
    axes.text(
        *at, f"{value:.2f}", color=colour, fontsize=9, ha="center", va="center", bbox=backing
    ).set(gid=f"{source}>{target}", zorder=4)
