"""The few likely numerals of each slice in each key, worked out when first asked for."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from music21_rnbert.core.harmony import KEY_COUNT, Numeral
from music21_rnbert.core.notes import Floats, Ints
from music21_rnbert.numerics.prediction import Prediction

NUMERALS_PER_KEY = 8


class Candidates:
    """Keeps what it has asked the model, so that decoding again costs almost nothing."""

    def __init__(self, prediction: Prediction) -> None:
        self._ask = prediction.numerals
        self._count = min(NUMERALS_PER_KEY, len(prediction.vocabulary))
        shape = KEY_COUNT, len(prediction.slices)
        self._known = np.zeros(shape, dtype=bool)
        self._numerals = np.zeros((*shape, self._count), dtype=np.int32)
        self._probabilities = np.zeros((*shape, self._count), dtype=np.float32)

    def given(self, keys: Ints, slices: Ints) -> tuple[Ints, Floats]:
        """The best numerals for each (key, slice), and their probabilities in that key."""
        while (missing := ~self._known[keys, slices]).any():
            path = np.zeros(self._known.shape[1], dtype=np.int64)
            path[slices] = keys
            path[slices[missing]] = keys[missing]
            self._learn(path)
        return self._numerals[keys, slices].astype(np.int64), self._probabilities[keys, slices]

    def _learn(self, path: Ints) -> None:
        scores = self._ask(path)
        new = np.flatnonzero(~self._known[path, np.arange(len(path))])
        scores = scores[new]
        rows = np.arange(len(new))
        # For so few, repeated argmax is several times quicker than a partial sort.
        for rank in range(self._count):
            best = scores.argmax(1)
            self._numerals[path[new], new, rank] = best
            self._probabilities[path[new], new, rank] = np.exp(scores[rows, best])
            scores[rows, best] = -np.inf
        self._known[path[new], new] = True


class Vocabulary:
    """A model's numerals, with the look-ups that decoding needs."""

    def __init__(self, numerals: Sequence[Numeral]) -> None:
        self.numerals = numerals
        self.index = {numeral: index for index, numeral in enumerate(numerals)}
        readings: dict[Numeral, int] = {}
        # Cad64 and I64, or V/V and V/v, are one opinion in two spellings.
        self.reading = np.array(
            [
                readings.setdefault(each._replace(tonicized_minor=False, cadential=False), index)
                for index, each in enumerate(numerals)
            ]
        )
        self.applied = np.array([each.tonicized != 0 for each in numerals])


@lru_cache(maxsize=8)
def vocabulary_of(numerals: tuple[Numeral, ...]) -> Vocabulary:
    return Vocabulary(numerals)
