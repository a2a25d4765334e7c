"""Phrase ends and other events, from a model's probabilities for each slice."""

from collections.abc import Iterator

import numpy as np

from music21_rnbert.core.label import Mark
from music21_rnbert.core.notes import Floats, to_quarters
from music21_rnbert.numerics.prediction import Prediction
from music21_rnbert.numerics.slicing import STEPS_PER_QUARTER, Slices

# Within this many quarter notes, probabilities speak of one event.
_REACH = 2
_LEAST_PEAK = 0.02


def find_marks(prediction: Prediction) -> list[Mark]:
    """The phrase ends, in order of time."""
    slices, least = prediction.slices, prediction.calibration.phrase_end
    if prediction.phrase_ends is None or least is None:
        return []
    found = peaks(slices, prediction.phrase_ends[:, None])
    ends = sorted(index for index, total in found if total[0] >= least)
    return [Mark(to_quarters(slices.exact_start[index]), phrase="}") for index in ends]


def peaks(slices: Slices, probabilities: Floats) -> Iterator[tuple[int, Floats]]:
    """The likeliest slices, each with the probabilities (slices, kinds) summed around it."""
    left, any_kind = probabilities.copy(), probabilities.sum(1)
    reach = _REACH * STEPS_PER_QUARTER
    taken = np.zeros(len(left), dtype=bool)
    likely = np.flatnonzero(any_kind > _LEAST_PEAK)
    likely = likely[np.argsort(-any_kind[likely], kind="stable")]
    bounds = np.searchsorted(slices.start, slices.start[likely, None] + [1 - reach, reach])
    for index, (first, stop) in zip(likely.tolist(), bounds.tolist(), strict=True):
        if not taken[index]:
            yield index, left[first:stop].sum(0)
            left[first:stop], taken[first:stop] = 0, True
