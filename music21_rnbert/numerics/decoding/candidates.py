"""The few likely numerals of each slice in each key, worked out when first asked for."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from music21_rnbert.core.harmony import KEY_COUNT, Numeral
from music21_rnbert.core.notes import Floats, Ints
from music21_rnbert.core.pitch import pitch_class
from music21_rnbert.numerics.prediction import Prediction, likeliest

KEYS_PER_ROW, NUMERALS_PER_KEY = 3, 8
LEAST_KEY_PROBABILITY = 0.02  # for a key after the first two


class _Known(NamedTuple):
    """Answers in order of `pairs`, each a slice and a key. Threads replace it whole."""

    pairs: Ints
    numerals: Ints
    probabilities: Floats


class Candidates:
    """Keeps what it has asked the model, so that decoding again costs almost nothing."""

    def __init__(self, prediction: Prediction) -> None:
        self._prediction = prediction
        self._count = min(NUMERALS_PER_KEY, len(prediction.vocabulary))
        self._known = _Known(
            np.empty(0, dtype=np.int64),
            np.empty((0, self._count), dtype=np.int64),
            np.empty((0, self._count), dtype=np.float32),
        )

    def given(self, slices: Ints, keys: Ints) -> tuple[Ints, Floats]:
        """The best numerals for each slice and key, and their probabilities, along a new axis."""
        asked, known = slices * KEY_COUNT + keys, self._known
        new = np.flatnonzero(np.bincount(asked[~np.isin(asked, known.pairs)]))
        if len(new):
            shortlist = self._prediction.shortlist or self._from_whole_paths
            learnt = _Known(new, *shortlist(new // KEY_COUNT, new % KEY_COUNT, self._count))
            places = np.searchsorted(known.pairs, new)
            known = self._known = _Known(
                *(np.insert(old, places, more, 0) for old, more in zip(known, learnt, strict=True))
            )
        places = np.searchsorted(known.pairs, asked)
        return known.numerals[places], known.probabilities[places]

    def _from_whole_paths(self, slices: Ints, keys: Ints, count: int) -> tuple[Ints, Floats]:
        """For a model that answers only for one key in every slice."""
        numerals = np.empty((len(slices), count), dtype=np.int64)
        probabilities = np.empty((len(slices), count), dtype=np.float32)
        turn = np.arange(len(slices)) - np.searchsorted(slices, slices)
        for asked in (turn == each for each in range(turn.max() + 1)):
            path = self._prediction.keys.argmax(1)
            path[slices[asked]] = keys[asked]
            scores = self._prediction.numerals(path)[slices[asked]]
            numerals[asked], probabilities[asked] = likeliest(np.exp(scores), count)
        return numerals, probabilities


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
        kinds = [(each.quality, each.inversion) for each in numerals]
        self._kind = np.unique(kinds, axis=0, return_inverse=True)[1].ravel()
        self._root = np.array([pitch_class(each.tonicized + each.root) for each in numerals])

    def chords(self, keys: Ints, numerals: Ints) -> Ints:
        """One number for each chord that sounds the same, whatever its key."""
        return self._kind.take(numerals, mode="clip") * 12 + self.roots(keys, numerals)

    def roots(self, keys: Ints, numerals: Ints) -> Ints:
        """As pitch classes."""
        return (keys + self._root.take(numerals, mode="clip")) % 12


@lru_cache(maxsize=8)
def vocabulary_of(numerals: tuple[Numeral, ...]) -> Vocabulary:
    return Vocabulary(numerals)
