"""What a model says about a piece, before any decision is taken."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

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


@dataclass(frozen=True, eq=False)
class Prediction:
    """Log-probabilities for each of n slices.

    `keys` is (n, 24), by `Key.index`. `numerals` takes a key index for each slice and returns
    (n, len(vocabulary)), without running the encoder again. Models that have such heads give
    plain probabilities in `cadences` (n, len(CADENCES)) and `phrase_ends` (n,).
    """

    slices: Slices
    vocabulary: Sequence[Numeral]
    keys: Floats
    numerals: Callable[[Ints], Floats]
    key_smoothing: Smoothing
    numeral_smoothing: Smoothing
    cadences: Floats | None = None
    phrase_ends: Floats | None = None
