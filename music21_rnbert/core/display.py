"""An analysis as text for the terminal and as HTML for notebooks."""

from html import escape
from itertools import groupby
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from music21_rnbert.core.analysis import Analysis


def caption(analysis: "Analysis") -> str:
    piece = ", ".join(filter(None, (analysis.composer, analysis.title)))
    count = f"{len(analysis)} label{'' if len(analysis) == 1 else 's'}"
    author = f" by {analysis.annotator}" if analysis.annotator.name else ""
    return f"{piece}: {count}{author}" if piece else count + author


def as_text(analysis: "Analysis") -> str:
    lines = [
        f"{bar:<6} " + "  ".join(" ".join(filter(None, cell)) for cell in cells)
        for bar, cells in _bars(analysis)
    ]
    return "\n".join([caption(analysis), *lines])


def as_html(analysis: "Analysis") -> str:
    rows = []
    for bar, cells in _bars(analysis):
        labels = "&emsp;".join(
            f"<small>{beat}</small> <b>{key}</b> {escape(figure)}" for beat, key, figure in cells
        )
        rows.append(f'<tr><th>{escape(bar)}</th><td style="text-align:left">{labels}</td></tr>')
    # The classes stop a notebook from typesetting a title's dollar signs as mathematics.
    return (
        '<table class="tex2jax_ignore mathjax_ignore">'
        f"<caption>{escape(caption(analysis))}</caption>{''.join(rows)}</table>"
    )


def _bars(analysis: "Analysis") -> list[tuple[str, list[tuple[str, str, str]]]]:
    """Each bar that has labels, with their beat, any new key, and figure."""
    changes = {label.start for label in analysis.key_changes}
    cells = []
    for label in analysis:
        bar, _, beat = str(label.position or f"{float(label.start):.2f}s").partition(" ")
        key = f"{label.key}:" if label.start in changes else ""
        cells.append((bar, ("" if beat == "b1" else beat, key, label.figure)))
    return [(bar, [cell for _, cell in row]) for bar, row in groupby(cells, lambda c: c[0])]
