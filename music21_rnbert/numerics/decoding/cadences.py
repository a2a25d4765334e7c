"""Cadences and phrase ends, from a model's probabilities for each slice."""

from collections.abc import Iterator

import numpy as np

from music21_rnbert.core.label import Mark
from music21_rnbert.core.notes import Floats, to_quarters
from music21_rnbert.numerics.prediction import CADENCES, Prediction
from music21_rnbert.numerics.slicing import STEPS_PER_QUARTER, Slices

# Within this many quarter notes, probabilities speak of one event.
_REACH = 2
_LEAST_PEAK = 0.02


def find_marks(prediction: Prediction) -> list[Mark]:
    """In order of time; a cadence and a phrase end at one moment are one mark."""
    slices, calibration = prediction.slices, prediction.calibration
    cadences: dict[int, str] = {}
    if prediction.cadences is not None and calibration.cadences:
        for index, totals in peaks(slices, prediction.cadences[:, 1:]):
            name = CADENCES[1 + totals.argmax()]
            if totals.max() >= calibration.cadences.get(name, np.inf):
                cadences[index] = name
    ends: set[int] = set()
    if prediction.phrase_ends is not None and calibration.phrase_end is not None:
        found = peaks(slices, prediction.phrase_ends[:, None])
        ends = {index for index, total in found if total[0] >= calibration.phrase_end}
    return [
        Mark(to_quarters(slices.exact_start[index]), cadences.get(index, ""), "}" * (index in ends))
        for index in sorted(cadences.keys() | ends)
    ]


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
