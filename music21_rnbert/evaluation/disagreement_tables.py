"""List where people disagree, and how."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, groupby
from typing import Any

import numpy as np
import pandas as pd

from music21_rnbert.core.label import Label
from music21_rnbert.evaluation.differences import difference
from music21_rnbert.evaluation.label_times import GAP
from music21_rnbert.evaluation.pieces import Piece, Pieces, as_pieces
from music21_rnbert.evaluation.segments import Segments

_COLUMNS = "piece bar beat start length kind annotator label other other_label".split()  # noqa: SIM905


def disagreements(pieces: Pieces) -> pd.DataFrame:
    """A row for each stretch of a bar where two people differ, with its `kind`.

    `timing`: both make the same change of chord, at different moments. `tonicization`: one chord,
    heard in a new key by one and as applied by the other. Otherwise the first to differ of `key`,
    `root`, `quality` and `inversion`. Recordings have no bars, and their times are seconds.

    Parameters
    ----------
    pieces
        The analyses of one piece, a dict of such lists by each piece's name, or `Piece` values.

    Examples
    --------
    >>> a, b, c = music21_rnbert.read_all("measuring/songs/song-1.jams")
    >>> disagreements([a, b])[["start", "kind", "label", "other_label"]]
       start       kind label other_label
    0    2.0  inversion     F         F/3
    1    4.0    quality     G         G:7
    """
    return list_disagreements(
        (piece, list(combinations(piece.people, 2))) for piece in as_pieces(pieces)
    )


def list_disagreements(chosen: Iterable[tuple[Piece, Sequence[tuple[int, int]]]]) -> pd.DataFrame:
    rows = []
    for piece, pairs in chosen:
        found = [row for one, other in pairs for row in _rows(piece, one, other)]
        rows += sorted(found, key=lambda row: row["start"])
    return pd.DataFrame(rows, columns=_COLUMNS)


def as_lines(table: pd.DataFrame) -> Iterator[str]:
    """A table of disagreements for reading, under a heading for each piece and pair."""
    if table.empty:
        yield "No disagreements."
    for (piece, one, other), rows in table.groupby(["piece", "annotator", "other"], sort=False):
        yield f"{piece}: {one} | {other}"
        for row in rows.itertuples():
            place = (
                f"{row.start:.2f}s" if pd.isna(row.bar) else f"m{row.bar} b{round(row.beat, 2):g}"
            )
            yield f"  {place:<12} {row.kind:<13} {row.label:<16} | {row.other_label}"


def _rows(piece: Piece, one: int, other: int) -> Iterator[dict[str, Any]]:
    segments = piece.segments
    for kind, indices in _stretches(segments, one, other):
        for first, last in _by_bar(segments, indices):
            start = segments.exact_edges[first]
            position = segments.timeline.locate(start) if segments.timeline else None
            yield {
                "piece": piece.name,
                "bar": position.measure.name if position else None,
                "beat": float(position.beat) if position else None,
                "start": float(start),
                "length": float(segments.exact_edges[last + 1] - start),
                "kind": kind,
                "annotator": piece.annotators[one],
                "label": _text(segments.label(one, first)),
                "other": piece.annotators[other],
                "other_label": _text(segments.label(other, first)),
            }


def _stretches(segments: Segments, one: int, other: int) -> Iterator[tuple[str, list[int]]]:
    """The runs of segments in which two analyses hold the same two differing harmonies."""
    codes = [*zip(*segments.codes[[one, other]].tolist(), strict=True)]
    runs = [(pair, list(run)) for pair, run in groupby(range(len(codes)), key=codes.__getitem__)]
    known = {code: each for code, each in enumerate(segments.harmonies) if not each.unknown}
    kinds = {
        (a, b): difference(known[a], known[b]) if a in known and b in known else None
        for a, b in set(codes)
    }
    nothing = (GAP, GAP)
    pairs = [nothing, *(pair for pair, _ in runs), nothing]
    for before, (pair, indices), after in zip(pairs, runs, pairs[2:], strict=False):
        if (kind := kinds[pair]) and np.any(segments.time[indices] > 0):
            between_agreements = kinds.get(before) == kinds.get(after) == ""
            late = between_agreements and pair in ((before[0], after[1]), (after[0], before[1]))
            yield "timing" if late else kind, indices


def _by_bar(segments: Segments, indices: list[int]) -> Iterator[tuple[int, int]]:
    def bar(segment: int) -> str:
        timeline = segments.timeline
        return timeline.locate(segments.exact_edges[segment]).measure.name if timeline else ""

    for _, run in groupby(indices, key=bar):
        within = list(run)
        yield within[0], within[-1]


def _text(label: Label) -> str:
    return f"{label.key}: {label.figure}" if label.key else label.figure
