"""What a model says about a piece, before any decision is taken."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from music21_rnbert.core.harmony import Numeral
from music21_rnbert.core.notes import Floats, Ints
from music21_rnbert.numerics.slicing import Slices

CADENCES = ("", "PAC", "IAC", "HC", "DC", "EC", "PC")


@dataclass(frozen=True, eq=False)
class Smoothing:
    """How to choose a path through the slices; both arrays have one entry a slice.

    A slice's log-probabilities count `weight` times, and changing class just before it costs
    `switch_cost`, which may be infinite.
    """

    weight: Floats
    switch_cost: Floats


@dataclass(frozen=True, slots=True)
class Calibration:
    """What was learnt on held-out music about how far to trust a model.

    A label's log-odds are multiplied by `slope` and raised by `bias` to give its confidence. A
    phrase end is marked where its probability reaches `phrase_end`, and never without that.
    """

    slope: float = 1.0
    bias: float = 0.0
    phrase_end: float | None = None

    def apply(self, probabilities: Floats) -> Floats:
        odds = probabilities / (1 - probabilities)
        return 1 / (1 + np.exp(-self.slope * np.log(odds) - self.bias))


@dataclass(frozen=True, eq=False)
class Prediction:
    """Log-probabilities for each of n slices.

    `keys` is (n, 24), by `Key.index`. `numerals` takes a key index for each slice and returns
    (n, len(vocabulary)), without running the encoder again. Models that have such heads give
    plain probabilities in `cadences` (n, len(CADENCES)) and `phrase_ends` (n,). With `joint`, keys
    and numerals are chosen together; without it, keys first, as in the RNBert paper.

    `shortlist` is an optional quick way to the likeliest numerals. Given slices in rising order, a
    key for each and a count, it returns numerals and plain probabilities, each (slices, count).
    """

    slices: Slices
    vocabulary: Sequence[Numeral]
    keys: Floats
    numerals: Callable[[Ints], Floats]
    key_smoothing: Smoothing
    numeral_smoothing: Smoothing
    cadences: Floats | None = None
    phrase_ends: Floats | None = None
    joint: bool = False
    calibration: Calibration = field(default_factory=Calibration)
    shortlist: Callable[[Ints, Ints, int], tuple[Ints, Floats]] | None = None


def likeliest(probabilities: Floats, count: int) -> tuple[Ints, Floats]:
    """The classes with the highest values in each row, and those values. It spoils its input."""
    rows = np.arange(len(probabilities))
    classes = np.empty((len(rows), count), dtype=np.int64)
    values = np.empty((len(rows), count), dtype=probabilities.dtype)
    # For so few, repeated argmax is several times quicker than a partial sort.
    for rank in range(count):
        classes[:, rank] = best = probabilities.argmax(1)
        values[:, rank], probabilities[rows, best] = probabilities[rows, best], -1
    return classes, values
