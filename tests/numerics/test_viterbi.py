from itertools import pairwise, product

import numpy as np
import pytest

from music21_rnbert.numerics.viterbi import lattice_viterbi, sticky_viterbi


@pytest.mark.parametrize("seed", range(8))
def test_finds_the_best_of_all_paths(seed):
    random = np.random.default_rng(seed)
    scores, costs = random.normal(size=(6, 3)), random.choice([0, 0.5, 2, np.inf], 6)

    def worth(path):
        switches = [costs[t] for t, (a, b) in enumerate(pairwise(path), 1) if a != b]
        return scores[range(6), path].sum() - sum(switches)

    best = max(map(worth, product(range(3), repeat=6)))
    assert worth(sticky_viterbi(scores, costs)) == pytest.approx(best)


@pytest.mark.parametrize("steps", [1, 2, 64, 65, 200])
def test_a_lattice_of_every_numeral_in_one_key_is_the_sticky_search(steps):
    random = np.random.default_rng(steps)
    scores, costs = random.normal(size=(steps, 5)), 3 * random.random(steps)
    numerals = random.permuted(np.tile(np.arange(5), (steps, 1)), axis=1)
    shuffled = np.take_along_axis(scores, numerals, 1)
    columns = lattice_viterbi(shuffled, 0 * numerals, numerals, costs, costs + 9)
    assert numerals[range(steps), columns].tolist() == sticky_viterbi(scores, costs).tolist()
