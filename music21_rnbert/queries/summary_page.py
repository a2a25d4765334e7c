"""A summary as one page, with its plots inside it."""

import io
import warnings
from base64 import b64encode
from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from music21_rnbert.evaluation.results import as_html
from music21_rnbert.page.markup import Html, tag
from music21_rnbert.queries.document import failures_html, standalone
from music21_rnbert.queries.events import TOPICS, Topic
from music21_rnbert.queries.summary_plots import plot_of

if TYPE_CHECKING:
    from music21_rnbert.queries.summaries import CorpusSummary

_INTERVALS = (
    "An orange line, like the columns low and high, is the 95% interval from drawing the pieces "
    "again. It needs five pieces. A grid shows its largest rows, each with its count."
)


def summary_page(summary: "CorpusSummary") -> str:
    title = "Summary" + "".join(f" by {each}" for each in summary.by)
    links = (tag("a", summary.title(name), href=f"#{name}") for name in summary.tables)
    return standalone(
        title,
        tag("p", summary.heading),
        failures_html(summary.failed),
        tag("p", _INTERVALS, class_="hint"),
        tag("nav", links),
        (tag("section", _section(summary, name), id=name) for name in summary.tables),
    )


def _section(summary: "CorpusSummary", name: str) -> Iterator[Html]:
    table, shown = summary.tables[name], summary.commonest(name)
    yield tag("h2", summary.title(name))
    if table.empty:
        yield tag("p", "None.")
        return
    source = f"data:image/svg+xml;base64,{b64encode(_svg(table, TOPICS[name])).decode()}"
    image = tag("img", src=source, alt=f"A plot of the table below: {summary.title(name)}")
    yield tag("div", Html(image.removesuffix("</img>")), class_="wide")
    caption = f"Table: {len(shown)} of {len(table)} rows" if len(shown) < len(table) else "Table"
    numbers = tag("div", Html(as_html([shown])), class_="wide")
    yield tag("details", tag("summary", caption), numbers, open=None if summary.by else "open")


def _svg(table: pd.DataFrame, topic: Topic) -> bytes:
    figure = plot_of(table, topic)
    from matplotlib import rc_context

    # Words stay words, so the browser finds a font for any script that matplotlib's lacks.
    settings = rc_context({"svg.fonttype": "none", "svg.hashsalt": "rnbert"})
    with settings, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(picture := io.BytesIO(), format="svg", metadata={"Date": None})
    return picture.getvalue()
