from itertools import pairwise, product

import numpy as np
import pytest

from music21_rnbert.numerics.viterbi import sticky_viterbi


@pytest.mark.parametrize("seed", range(8))
def test_finds_the_best_of_all_paths(seed):
    random = np.random.default_rng(seed)
    scores, costs = random.normal(size=(6, 3)), random.choice([0, 0.5, 2, np.inf], 6)

    def worth(path):
        switches = [costs[t] for t, (a, b) in enumerate(pairwise(path), 1) if a != b]
        return scores[range(6), path].sum() - sum(switches)

    best = max(map(worth, product(range(3), repeat=6)))
    assert worth(sticky_viterbi(scores, costs)) == pytest.approx(best)
