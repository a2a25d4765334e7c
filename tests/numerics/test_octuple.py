from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from music21_rnbert.core.timeline import Measure, Metre, Timeline
from music21_rnbert.numerics import octuple
from music21_rnbert.numerics.octuple import Field
from tests.scores import notes_from, plain_timeline


def values_of(*rows, timeline=None, stretch=1):
    notes = replace(notes_from(*rows), timeline=timeline or plain_timeline(4))
    return octuple.encode(octuple.salami_slice(notes, join_tremolos=False), Fraction(stretch))


def test_the_vocabulary_is_musicberts():
    assert octuple.OFFSETS.tolist() == [4, 260, 388, 517, 773, 901, 933, 1187]
    assert (octuple.MASK, octuple.ID_COUNT) == (1236, 1237)


def test_a_window_is_its_notes_between_boundary_rows():
    window = octuple.to_ids(values_of((5, 1, 64), (5, 1, 60)))
    middle_c = [4, 260 + 16, 388, 517 + 60, 773 + 16, 901 + 24, 933 + 9, 1187 + 35]
    full, short = octuple.frame([window, window[:1]]).tolist()
    assert full == [[0] * 8, middle_c, [*middle_c[:3], 517 + 64, *middle_c[4:]], [2] * 8]
    assert short == [[0] * 8, middle_c, [2] * 8, [1] * 8]


@pytest.mark.parametrize(
    ("quarters", "value"), [("1/16", 1), ("1/4", 4), (1, 16), (2, 24), (3, 32), (4, 36), (999, 127)]
)
def test_durations(quarters, value):
    assert values_of((0, quarters, 60))[0, Field.DURATION] == value


def test_notes_are_sliced_and_dedoubled_but_not_at_barlines():
    values = values_of((3, 3, 48), (3, 2, 60), (3, 2, 60))
    columns = [Field.BAR, Field.POSITION, Field.PITCH, Field.DURATION]
    assert values[:, columns].tolist() == [[0, 48, 48, 24], [0, 48, 60, 24], [1, 16, 48, 16]]


@pytest.mark.parametrize(
    ("written", "encoded"),
    [
        ((4, 4), (4, 4)),
        ((6, 8), (6, 8)),
        ((5, 16), (5, 16)),
        ((12, 4), (6, 4)),
        ((9, 4), (3, 4)),
        ((13, 4), (1, 4)),
        ((6, 128), (3, 64)),
        ((3, 12), (2, 8)),
        ((4, 3), (85, 64)),
    ],
)
def test_metres(written, encoded):
    values = values_of((0, "1/16", 60), timeline=plain_timeline(1, Metre(*written)))
    numerator, denominator = encoded
    assert values[0, Field.METRE] == 2 * (denominator - 1) + numerator - 1


@given(st.integers(1, 300), st.integers(1, 300), st.sampled_from([1, 2, 0.5]))
def test_any_metre_gives_ids_of_the_right_fields(numerator, denominator, stretch):
    timeline = plain_timeline(3, Metre(numerator, denominator))
    rows = [(timeline.end * n / 7, timeline.end / 7, 60 + n) for n in range(7)]
    values = values_of(*rows, timeline=timeline, stretch=stretch)
    assert (values >= 0).all()
    assert (values[:, 1:] < octuple.SIZES[1:]).all()
    assert (np.diff(values[:, Field.BAR]) >= 0).all()


def test_a_pickup_counts_from_its_own_start_and_a_long_bar_is_split():
    starts_and_lengths = [(0, 1, 3), (1, 10, 0), (11, 4, 0)]
    timeline = Timeline(
        tuple(
            Measure(Fraction(start), Fraction(length), number, lead=Fraction(lead))
            for number, (start, length, lead) in enumerate(starts_and_lengths)
        )
    )
    values = values_of(*[(onset, 1, 60) for onset in (0, 1, 6, 10, 11)], timeline=timeline)
    assert values[:, :2].tolist() == [[0, 0], [1, 0], [2, 16], [3, 16], [4, 0]]


@pytest.mark.parametrize(("stretch", "unit"), [(2, 2), (0.5, 8)])
def test_stretching_is_rewriting_in_other_note_values(stretch, unit):
    rows = [(0, 1, 60), (1, 2, 62), (7, 0.5, 64)]
    rewritten = [(onset * stretch, length * stretch, pitch) for onset, length, pitch in rows]
    expected = values_of(*rewritten, timeline=plain_timeline(4, Metre(4, unit)))
    assert values_of(*rows, stretch=stretch).tolist() == expected.tolist()


def test_tremolos_are_merged_but_repeated_eighths_are_not():
    tremolo = [(Fraction(n, 8), "1/8", 60 + 4 * (n % 2)) for n in range(8)]
    eighths = [(0, 0.5, 48), (0.5, 0.5, 48)]
    after_a_rest = [(1.25, 0.25, 60)]
    merged = octuple.merge_tremolos(notes_from(*tremolo, *eighths, *after_a_rest))
    expected = notes_from((0, "7/8", 60), ("1/8", "7/8", 64), *eighths, *after_a_rest)
    assert set(zip(merged.onset, merged.duration, merged.pitch, strict=True)) == set(
        zip(expected.onset, expected.duration, expected.pitch, strict=True)
    )


def test_a_pitch_passed_between_parts_is_no_tremolo():
    notes = notes_from((0, 0.25, 60, 0, False, 0), (0.25, 0.25, 60, 0, False, 1))
    assert len(octuple.merge_tremolos(notes)) == 2


def test_windows_start_every_hop_until_one_reaches_the_end():
    spans = octuple.windows(np.zeros((1600, 8), dtype=int), 1000, 250)
    assert spans == [slice(0, 1000), slice(250, 1250), slice(500, 1500), slice(750, 1600)]


@given(st.lists(st.sampled_from([0, 0, 1, 40, 300]), min_size=1, max_size=120), st.integers(1, 20))
def test_windows_lose_no_note_of_a_piece_with_many_bars(gaps, hop):
    values = np.zeros((len(gaps), 8), dtype=int)
    values[:, Field.BAR] = np.cumsum(gaps)
    spans = octuple.windows(values, 20, hop)
    total = np.zeros(len(values))
    for span, weights in zip(spans, octuple.fade_weights(spans), strict=True):
        assert octuple.to_ids(values[span])[:, Field.BAR].max() < 260
        total[span] += weights
    assert total == pytest.approx(1)


def test_each_window_fades_in_over_the_result_so_far():
    first, second, third = octuple.fade_weights([slice(0, 4), slice(1, 5), slice(2, 6)])
    assert third.tolist() == [0, 0.5, 1, 1]
    assert second.tolist() == [0, 0.5, 0.5, 0]
    assert first.tolist() == [1, 1, 0.5, 0]
