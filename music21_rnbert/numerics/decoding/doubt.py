"""How sure each label is, and what else it might be."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from music21_rnbert.core.harmony import KEY_COUNT
from music21_rnbert.core.notes import Floats, Ints
from music21_rnbert.numerics.decoding.candidates import Vocabulary
from music21_rnbert.numerics.decoding.search import Outcome
from music21_rnbert.numerics.prediction import Prediction

_LEAST_DOUBT = 1e-4


class Reading(NamedTuple):
    key: int
    numeral: int
    probability: float


def weigh_labels(
    prediction: Prediction, vocabulary: Vocabulary, outcome: Outcome
) -> Iterator[tuple[float, list[Reading]]]:
    """For each label, its confidence and its rivals, likeliest first.

    A probability is the share of the label's time in which an analyst is expected to have it.
    """
    rows, firsts, size = outcome.rows, outcome.firsts, len(vocabulary.numerals)
    label = np.searchsorted(firsts, np.arange(len(rows)), "right") - 1
    length = np.where(rows.is_slice, prediction.slices.length[rows.slice], 1e-3)
    mass = outcome.probabilities * (length / np.bincount(label, length)[label])[:, None]

    def code(labels: Ints, keys: Ints, numerals: Ints) -> Ints:
        return (labels * KEY_COUNT + keys) * size + np.minimum(numerals, size - 1)

    def as_reading(codes: Ints) -> Ints:
        return codes - codes % size + vocabulary.reading[codes % size]

    # Sum by numeral, then by reading, for which its likeliest numeral speaks.
    codes, totals = _sums(
        code(label[:, None], outcome.keys, outcome.numerals)[mass > 0], mass[mass > 0]
    )
    by_total = np.argsort(-totals, kind="stable")
    readings, shares = _sums(as_reading(codes), totals)
    speakers = codes[by_total][np.unique(as_reading(codes[by_total]), return_index=True)[1]]
    owner = readings // (KEY_COUNT * size)

    chosen = as_reading(code(np.arange(len(firsts)), outcome.key[firsts], outcome.numeral[firsts]))
    is_chosen = readings == chosen[owner]
    raw = np.bincount(owner, shares * is_chosen, len(firsts)).clip(_LEAST_DOUBT, 1 - _LEAST_DOUBT)
    calibration = prediction.calibration
    confidence = 1 / (1 + np.exp(-calibration.slope * np.log(raw / (1 - raw)) - calibration.bias))
    shares = shares * ((1 - confidence) / (1 - raw))[owner]

    order = np.lexsort((-shares, owner))
    order = order[~is_chosen[order]]
    columns = speakers[order] // size % KEY_COUNT, speakers[order] % size, shares[order]
    rivals = list(map(Reading, *(column.tolist() for column in columns)))
    bounds = np.searchsorted(owner[order], np.arange(len(firsts) + 1)).tolist()
    for sure, (start, stop) in zip(confidence.tolist(), pairwise(bounds), strict=True):
        yield sure, rivals[start:stop]


def _sums(codes: Ints, values: Floats) -> tuple[Ints, Floats]:
    unique, inverse = np.unique(codes, return_inverse=True)
    return unique, np.bincount(inverse, values)
