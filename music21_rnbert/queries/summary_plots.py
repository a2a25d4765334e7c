"""A plot for each table of a summary."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from music21_rnbert.evaluation.subjectivity.plots.canvas import literal, new_figure, short
from music21_rnbert.queries.events import ARROW, Topic

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_WIDTH, _MOST_BARS, _MOST_COLUMNS, _MOST_GROUPS = 9, 15, 12, 40
_COLOURS = ("#0b5394", "#8fb8de")


def plot_of(table: pd.DataFrame, topic: Topic) -> "Figure":
    """Bars with their intervals, or a grid where there are two things to cross."""
    is_grouped = table.index.nlevels > 1
    if topic.rate:
        names = _group_names(table) if is_grouped else table.index
        rates = table.set_axis(names).head(_MOST_GROUPS)
        return _bars(rates, {"": (topic.rate, "low", "high")}, topic.rate.replace("_", " "))
    if is_grouped:
        counts = table["count"].set_axis([_group_names(table), table.index.get_level_values(-1)])
        return _grid(counts, "", "% of the row")
    if topic.item == "transition":
        counts = table["count"].set_axis(table.index.str.split(ARROW, expand=True))
        return _grid(counts, "from", "to, as % of the changes from each chord", _MOST_COLUMNS)
    series = {"by count": ("share", "low", "high")}
    if topic.is_timed:
        series["by time"] = ("time_share", "time_low", "time_high")
    shown = table.head(_MOST_BARS)
    return _bars(shown[[each for names in series.values() for each in names]] * 100, series, "%")


def _group_names(table: pd.DataFrame) -> list[str]:
    return [", ".join(each[:-1]) for each in table.index]


def _bars(table: pd.DataFrame, series: dict[str, tuple[str, str, str]], unit: str) -> "Figure":
    figure = new_figure(_WIDTH, 0.8 + (0.16 + 0.1 * len(series)) * len(table))
    axes, height = figure.subplots(), 0.8 / len(series)
    for number, (name, columns) in enumerate(series.items()):
        value, low, high = (table[each].to_numpy(float) for each in columns)
        places = np.arange(len(table)) + (number + 0.5) * height - 0.4
        axes.barh(places, value, height, color=_COLOURS[number], label=name)
        axes.hlines(places, low, high, color="#c24e00", linewidth=1.5)
    axes.set_yticks(range(len(table)), map(short, table.index))
    axes.set(xlabel=unit, ylim=(len(table) - 0.4, -0.6))
    axes.spines[["top", "right"]].set_visible(False)
    if len(series) > 1:
        axes.legend(frameon=False, loc="lower right")
    return literal(figure)


def _grid(counts: pd.Series, rows: str, columns: str, most: int = _MOST_GROUPS) -> "Figure":
    """The largest rows, and the commonest columns as shares of their whole row."""
    totals = counts.groupby(level=0).sum().nlargest(most)
    common = counts.groupby(level=1).sum().nlargest(_MOST_COLUMNS).index
    kept = counts[counts.index.get_level_values(1).isin(common)].groupby(level=[0, 1]).sum()
    cells = kept.unstack().reindex(index=totals.index, columns=common).fillna(0)
    shares = 100 * cells.div(totals, axis=0).to_numpy(float)

    figure = new_figure(_WIDTH, 1.4 + 0.27 * len(totals))
    axes, darkest = figure.subplots(), shares.max()
    axes.pcolormesh(np.sqrt(shares), cmap="Blues", vmin=0, edgecolors="white", linewidth=0.5)
    for (row, column), share in np.ndenumerate(shares):
        text = f"{share:.{int(share < 9.95)}f}" if share else ""
        colour = "white" if share > 0.4 * darkest else "black"
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour, size=9)
    is_long = max(map(len, common)) * len(common) > 72
    axes.set_xticks(np.arange(len(common)) + 0.5, map(short, common), rotation=90 * is_long)
    names = (f"{short(name)} ({total})" for name, total in totals.items())
    axes.set_yticks(np.arange(len(totals)) + 0.5, names)
    axes.set(xlabel=columns, ylabel=rows, ylim=(len(totals), 0))
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    return literal(figure)
