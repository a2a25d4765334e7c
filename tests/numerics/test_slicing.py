from fractions import Fraction

from music21_rnbert.core.notes import to_quarters
from music21_rnbert.core.timeline import Span
from music21_rnbert.numerics.slicing import measures_at, slice_notes, spans_at
from tests.scores import notes_from


def pitches(slices):
    sounding = slices.notes.pitch[slices.note]
    return [sounding[slices.slice == i].tolist() for i in range(len(slices))]


def test_cuts_at_every_onset_and_release_and_skips_silence():
    slices = slice_notes(notes_from((0, 2, 48), (1, 2, 64), (5, 1, 67)))
    assert pitches(slices) == [[48], [48, 64], [64], [67]]
    assert slices.held.tolist() == [False, True, False, True, False]


def test_ties_join_and_doublings_count_once():
    notes = notes_from((2, 2, 60), (4, 2, 60, 0, True), (2, 4, 60, 0, False, 1))
    assert pitches(slice_notes(notes, at_barlines=False)) == [[60]]
    assert pitches(slice_notes(notes)) == [[60], [60]]


def test_triplets_keep_their_exact_offsets():
    third = Fraction(1, 3)
    slices = slice_notes(notes_from(*[(i * third, third, 60 + i) for i in range(3)]))
    assert [to_quarters(each) for each in slices.exact_start] == [0, third, 2 * third]


def test_slices_find_their_measures():
    measure, steps = measures_at(slice_notes(notes_from((1, 4, 60), (6, 1, 62))))
    assert (measure.tolist(), steps.tolist()) == ([0, 1, 1], [16, 0, 32])


def test_slices_find_their_spans_and_the_gaps():
    slices = slice_notes(notes_from(*[(beat, 1, 60) for beat in range(4)]))
    spans = [Span(Fraction(1), Fraction(2)), Span(Fraction(3), Fraction(4))]
    latest, lasting = spans_at(slices, spans)
    assert (latest.tolist(), lasting.tolist()) == ([-1, 0, 0, 1], [False, True, False, True])
    assert not spans_at(slices, [])[1].any()
