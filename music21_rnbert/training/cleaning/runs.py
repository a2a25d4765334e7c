"""Runs of neighbouring labels."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TypeVar

import numpy as np

from music21_rnbert.core.notes import Floats
from music21_rnbert.numerics.viterbi import sticky_viterbi

T = TypeVar("T")


def best_runs(gains: Floats, edge_cost: float) -> Iterator[tuple[int, range]]:
    """The runs of rows that gain by leaving column 0, which is all zero, and their columns."""
    sums = np.vstack([np.zeros(gains.shape[1]), gains]).cumsum(axis=0)
    if (sums - np.minimum.accumulate(sums)).max() <= edge_cost:
        return  # no run can pay for even one of its ends
    outside = np.where(np.arange(gains.shape[1]) == 0, 0, -np.inf)
    path = sticky_viterbi(np.vstack([outside, gains, outside]), np.full(len(gains) + 2, edge_cost))
    yield from ((choice, rows) for choice, rows in runs(path[1:-1].tolist()) if choice)


def runs(values: Iterable[T]) -> Iterator[tuple[T, range]]:
    """Each value with the range of neighbours that share it."""
    start = 0
    for value, run in groupby(values):
        stop = start + len(list(run))
        yield value, range(start, stop)
        start = stop
