"""Small fitted classifiers: sums of decision trees, stored as arrays and applied with numpy."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from music21_rnbert.core.notes import Floats, Ints

WEIGHTS = Path(__file__).parent.parent / "model" / "weights" / "voice_leading.safetensors"
Clues = dict[str, NDArray[Any]]
"""Named columns, with one entry for each case to be judged."""
UNKNOWN = -1
"""The value of a clue that a piece or a model does not give."""
_CELLS = 1 << 14  # cases times trees at once, which keeps the work in the processor's cache


class Trees(NamedTuple):
    """Full binary trees, whose node n has the children 2n and 2n + 1 and whose root is node 1.

    `column` and `threshold` are (trees, nodes). `leaves` is (classes, trees of a class, leaves).
    A single class is judged against its absence.
    """

    column: Ints
    threshold: Floats
    leaves: Floats

    def probabilities(self, table: Floats) -> Floats:
        """(cases, classes), for clues that `as_table` has arranged."""
        size = max(_CELLS // len(self.column), 1)
        scores = np.concatenate(
            [self._scores(table[first : first + size]) for first in range(0, len(table) or 1, size)]
        )
        odds = np.exp(scores)
        return odds / (1 + odds if len(self.leaves) == 1 else odds.sum(1, keepdims=True))

    def _scores(self, table: Floats) -> Floats:
        trees, nodes = self.column.shape
        tree, row = np.arange(trees) * nodes, np.arange(len(table))[:, None] * table.shape[1]
        # All cases start at the root, so its column needs no search.
        node = 2 + (table.take(self.column[:, 1], 1) > self.threshold[:, 1])
        for _ in range(nodes.bit_length() - 2):
            at = tree + node
            place = self.column.take(at)
            place += row
            node += node
            node += table.take(place) > self.threshold.take(at)
        values = self.leaves.take(tree + node - nodes)
        return values.reshape(len(table), *self.leaves.shape[:2]).sum(2, dtype=np.float64)


def as_table(clues: Clues) -> Floats:
    """(cases, clues), in the order that the trees were fitted on."""
    return np.ascontiguousarray(np.array(list(clues.values()), dtype=np.float32).T)


@cache
def fitted(name: str) -> Trees:
    """The shipped trees for `cadences`, `pedals` or `changes`."""
    arrays = load_file(WEIGHTS)
    column, threshold, leaves = (arrays[f"{name}.{field}"] for field in Trees._fields)
    return Trees(column.astype(np.int64), threshold, leaves.astype(np.float32))
