"""Best paths through scores, where staying is free and changing has a cost."""

import numpy as np

from music21_rnbert.core.notes import Floats, Ints

# The steps whose costs are worked out together; more would outgrow the cache.
_CHUNK = 64


def sticky_viterbi(scores: Floats, switch_cost: Floats) -> Ints:
    """Maximise the sum of `scores` (steps, classes), less `switch_cost[t]` for a change at t."""
    best = scores.astype(np.float64)
    leaders, before = [], best[0]
    for row, cost in zip(best[1:], switch_cost[1:].tolist(), strict=False):
        leaders.append(leader := before.argmax())
        row += np.maximum(before, before.item(leader) - cost)
        before = row
    after_switch = best[:-1].max(1) - switch_cost[1 : len(best)]
    stayed = best[:-1] >= after_switch[:, None]

    path = [int(before.argmax())]
    for step in range(len(stayed) - 1, -1, -1):
        path.append(path[-1] if stayed.item(step, path[-1]) else int(leaders[step]))
    return np.array(path[::-1])


def lattice_viterbi(
    scores: Floats, keys: Ints, numerals: Ints, numeral_cost: Floats, key_cost: Floats
) -> Ints:
    """The best column at each step, where each step has its own few (key, numeral) candidates.

    The first three arrays are (steps, candidates). Before step t, a new key costs `key_cost[t]`
    and a new numeral in the same key `numeral_cost[t]`.
    """
    steps, width = scores.shape
    came_from = np.zeros((steps, width), dtype=np.int64)
    best, row_starts = scores[0].astype(np.float64), np.arange(width) * width
    for first in range(1, steps, _CHUNK):
        stop = min(first + _CHUNK, steps)
        now, before = slice(first, stop), slice(first - 1, stop - 1)
        new_numeral = numerals[now, :, None] != numerals[before, None, :]
        new_key = keys[now, :, None] != keys[before, None, :]
        costs = np.where(
            new_key, key_cost[now, None, None], new_numeral * numeral_cost[now, None, None]
        )
        for gains, origin in zip(scores[now, :, None] - costs, came_from[now], strict=True):
            gains += best
            best = gains.take(gains.argmax(1, origin) + row_starts)

    path = np.empty(steps, dtype=np.int64)
    column = best.argmax()
    for step in range(steps - 1, -1, -1):
        path[step] = column
        column = came_from[step, column]
    return path
