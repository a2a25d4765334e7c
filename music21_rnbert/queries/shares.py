"""Add up occurrences piece by piece, into shares with intervals."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from music21_rnbert.evaluation.averaging import ratio_bounds
from music21_rnbert.queries.events import Occurrence, Topic

GroupName = tuple[str, ...]
_ITEMS_AT_ONCE = 1000  # bounds the memory that resampling takes


class Shares:
    """One table in the making. A rate has a row for its `item` in every group, even at zero."""

    def __init__(self, topic: Topic, item: str) -> None:
        self._topic, self._item = topic, item
        self._sums: dict[GroupName, dict[tuple[str, str | None], list[float]]] = defaultdict(dict)

    def add(self, group: GroupName, piece: str, occurrence: Occurrence) -> None:
        sums = self._sums[group].setdefault((piece, occurrence.item), [0.0, 0.0])
        sums[0] += occurrence.number
        sums[1] += occurrence.time

    def table(self, by: Sequence[str]) -> pd.DataFrame:
        """The commonest first in each group. Groups with a rate go by it, and others by name."""
        topic = self._topic
        item = f"{topic.item}_counted" if topic.item in by else topic.item
        timed = ["time_share", "time_low", "time_high"] * topic.is_timed
        columns = [*by, item, "count", "pieces", topic.rate or "share", "low", "high", *timed]
        rows = [(*group, *row) for group in sorted(self._sums) for row in self._rows(group)]
        table = pd.DataFrame(rows, columns=columns)
        if topic.rate:
            table = table.sort_values(topic.rate, ascending=False, kind="stable")
        return table.set_index([*by, item])

    def _rows(self, group: GroupName) -> list[tuple[object, ...]]:
        sums, is_rate = self._sums[group], bool(self._topic.rate)
        pieces = {name: row for row, name in enumerate(dict.fromkeys(name for name, _ in sums))}
        wholes = np.zeros((len(pieces), 2))
        cells: dict[str, dict[int, list[float]]] = {self._item: {}} if is_rate else {}
        for (piece, item), values in sums.items():
            if item is not None:
                cells.setdefault(item, {})[pieces[piece]] = values
            if (item is None) == is_rate:
                wholes[pieces[piece]] += values

        rows: list[tuple[object, ...]] = []
        totals = {name: sum(values[0] for values in own.values()) for name, own in cells.items()}
        items = sorted(cells, key=lambda name: (-totals[name], len(name), name))
        for first in range(0, len(items), _ITEMS_AT_ONCE):
            some = items[first : first + _ITEMS_AT_ONCE]
            parts = np.zeros((len(pieces), len(some), 2))
            for column, name in enumerate(some):
                for row, values in cells[name].items():
                    parts[row, column] = values
            counts = parts[..., 0].sum(axis=0).astype(int), (parts[..., 0] > 0).sum(axis=0)
            kinds = range(1 + self._topic.is_timed)
            shares = [each for k in kinds for each in _shares(parts[..., k], wholes[:, k])]
            rows += zip(some, *counts, *shares, strict=True)
        return rows


def _shares(parts: np.ndarray, wholes: np.ndarray) -> list[np.ndarray]:
    """Drawing again says nothing about an item that never occurs, so that has no interval."""
    share = parts.sum(axis=0) / (wholes.sum() or np.nan)
    return [share, *np.where(share > 0, ratio_bounds(parts, wholes), np.nan)]
