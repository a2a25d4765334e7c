"""The best path through scores when staying is free and every change costs the same."""

import numpy as np

from music21_rnbert.core.notes import Floats, Ints


def sticky_viterbi(scores: Floats, switch_cost: Floats) -> Ints:
    """Maximise the sum of `scores` (steps, classes), less `switch_cost[t]` for a change at t."""
    steps = len(scores)
    best = scores[0].astype(np.float64)
    stayed = np.ones(scores.shape, dtype=bool)
    leader = np.zeros(steps, dtype=np.int64)
    for step in range(1, steps):
        leader[step] = top = best.argmax()
        after_switch = best[top] - switch_cost[step]
        np.greater_equal(best, after_switch, out=stayed[step])
        np.maximum(best, after_switch, out=best)
        best += scores[step]

    path = np.empty(steps, dtype=np.int64)
    state = int(best.argmax())
    for step in range(steps - 1, -1, -1):
        path[step] = state
        if not stayed[step, state]:
            state = leader[step]
    return path
