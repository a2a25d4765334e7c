from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from music21_rnbert.core.notes import UNSPELLED
from music21_rnbert.core.timeline import Measure, Metre, Timeline
from music21_rnbert.model.compact.features import VOICES, Context, Voice, describe
from tests.scores import notes_from, plain_timeline


def signed(notes, signature):
    measures = tuple(replace(each, key_signature=signature) for each in notes.timeline.measures)
    return replace(notes, timeline=Timeline(measures))


def test_a_thick_chord_keeps_its_lowest_notes_and_its_top():
    (voices,) = describe(notes_from(*[(0, 1, pitch) for pitch in range(40, 60)])).voices
    assert voices[:, Voice.PITCH].tolist() == [*range(40, 40 + VOICES - 1), 59]
    assert voices[:, Voice.TOP].tolist() == [0] * (VOICES - 1) + [1]


def test_pitches_beyond_midi_keep_their_pitch_class():
    (voices,) = describe(notes_from((0, 1, -2), (0, 1, 0), (0, 1, 140))).voices
    assert voices[:3, Voice.PITCH].tolist() == [10, 12, 116]


def test_a_pickup_is_counted_from_the_missing_downbeat():
    waltz = Metre(3, 4)
    pickup = Measure(Fraction(0), Fraction(1), 0, waltz, lead=Fraction(2))
    timeline = Timeline((pickup, Measure(Fraction(1), Fraction(3), 1, waltz)))
    notes = replace(notes_from((0, 1, 67), (1, 1.5, 60), (2.5, 1, 62)), timeline=timeline)
    context = describe(notes).context
    assert (context[:, Context.BEAT] % 8).tolist() == [2, 0, 1]
    assert context[:, Context.PLACE_IN_BEAT].tolist() == [0, 0, 6]


def test_six_eight_has_two_beats_of_three_parts():
    eighths = notes_from(*[(n / 2, 0.5, 60) for n in range(6)])
    context = describe(replace(eighths, timeline=plain_timeline(1, Metre(6, 8)))).context
    assert context[:, Context.BEAT].tolist() == [16, 16, 16, 17, 17, 17]
    assert (context[:, Context.PLACE_IN_BEAT] - 12).tolist() == [0, 4, 8] * 2


def test_c_sharp_major_is_read_as_d_flat():
    sharp = describe(signed(notes_from((0, 1, 61, 7), (0, 1, 65, 11)), 7))
    flat = describe(signed(notes_from((0, 1, 61, -5), (0, 1, 65, -1)), -5))
    np.testing.assert_array_equal(sharp.voices, flat.voices)
    np.testing.assert_array_equal(sharp.context, flat.context)


@pytest.mark.parametrize(
    ("spelling", "signature", "expected"),
    [(4, 0, (True, True)), (4, None, (True, False)), (UNSPELLED, 0, (False, False))],
)
def test_what_a_source_partly_lacks_is_hidden_wholly(spelling, signature, expected):
    features = describe(signed(notes_from((0, 1, 60, 0), (0, 1, 64, spelling)), signature))
    assert (features.spelled, features.signed) == expected
