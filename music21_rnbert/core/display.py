"""Labels as text for the terminal and as HTML for notebooks."""

from collections.abc import Sequence
from html import escape
from itertools import groupby

from music21_rnbert.core.label import Label, key_changes


def as_text(labels: Sequence[Label], caption: str) -> str:
    lines = [
        f"{bar:<6} " + "  ".join(" ".join(filter(None, cell)) for cell in cells)
        for bar, cells in _bars(labels)
    ]
    return "\n".join([caption, *lines])


def as_html(labels: Sequence[Label], caption: str) -> str:
    rows = []
    for bar, cells in _bars(labels):
        line = "&emsp;".join(
            f"<small>{beat}</small> <b>{key}</b> {escape(figure)}" for beat, key, figure in cells
        )
        rows.append(f'<tr><th>{escape(bar)}</th><td style="text-align:left">{line}</td></tr>')
    # The classes stop a notebook from typesetting a title's dollar signs as mathematics.
    return (
        '<table class="tex2jax_ignore mathjax_ignore">'
        f"<caption>{escape(caption)}</caption>{''.join(rows)}</table>"
    )


def _bars(labels: Sequence[Label]) -> list[tuple[str, list[tuple[str, str, str]]]]:
    """Each bar that has labels, with their beat, any new key, and figure."""
    changes = {label.start for label in key_changes(labels)}
    cells = []
    for label in labels:
        bar, _, beat = str(label.position or f"{float(label.start):.2f}s").partition(" ")
        key = f"{label.key}:" if label.start in changes else ""
        cells.append((bar, ("" if beat == "b1" else beat, key, label.figure)))
    return [(bar, [cell for _, cell in row]) for bar, row in groupby(cells, lambda c: c[0])]
