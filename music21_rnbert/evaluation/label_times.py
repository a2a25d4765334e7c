"""Find the label that stands at each of many moments."""

import numpy as np

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.notes import Floats, Ints

GAP = -1


def label_spans(analysis: Analysis) -> Floats:
    """A row of starts and a row of ends."""
    times = [time for label in analysis for time in (label.span.start, label.span.end)]
    return np.array([time.numerator / time.denominator for time in times]).reshape(-1, 2).T


def labels_at(spans: Floats, moments: Floats) -> Ints:
    """For each moment, the index of the label that it falls in, or `GAP`."""
    starts, ends = spans
    latest = np.searchsorted(starts, moments, side="right") - 1
    return np.where(moments < np.r_[ends, -np.inf][latest], latest, GAP)
