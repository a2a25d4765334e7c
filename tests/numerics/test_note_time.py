from fractions import Fraction

import numpy as np

from music21_rnbert import Chord, Harmony, Label, Quality, Span
from music21_rnbert.core.notes import TICKS_PER_QUARTER, Notes
from music21_rnbert.core.timeline import Measure, Timeline
from music21_rnbert.numerics.note_time import share_in_chord


def test_share_in_chord_counts_only_the_time_under_the_label():
    # C4 for three quarters, with D4 over the second of them, and then a rest.
    notes = Notes(
        onset=np.array([0, 1]) * TICKS_PER_QUARTER,
        duration=np.array([3, 1]) * TICKS_PER_QUARTER,
        pitch=np.array([60, 62]),
        tpc=np.array([0, 2]),
        tied=np.zeros(2, dtype=bool),
        part=np.zeros(2, dtype=int),
        timeline=Timeline((Measure(Fraction(0), Fraction(4), 1),)),
    )
    c_major = Harmony(None, Chord(0, Quality.MAJOR))
    spans = [(0, 2), (2, 3), (3, 4)]
    labels = [Label(Span(Fraction(start), Fraction(end)), c_major) for start, end in spans]
    np.testing.assert_array_equal(share_in_chord(labels, notes), [2 / 3, 1, np.nan])
