"""What a model says about a piece, before any decision is taken."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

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
    cadence or phrase end is marked where its probability reaches the threshold; one without a
    threshold never is.
    """

    slope: float = 1.0
    bias: float = 0.0
    cadences: Mapping[str, float] = field(default_factory=dict)
    phrase_end: float | None = None


@dataclass(frozen=True, eq=False)
class Prediction:
    """Log-probabilities for each of n slices.

    `keys` is (n, 24), by `Key.index`. `numerals` takes a key index for each slice and returns
    (n, len(vocabulary)), without running the encoder again. Models that have such heads give
    plain probabilities in `cadences` (n, len(CADENCES)) and `phrase_ends` (n,). With `joint`, keys
    and numerals are chosen together; without it, keys first, as in the RNBert paper.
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
