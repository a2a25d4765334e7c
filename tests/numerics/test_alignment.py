"""Scores here are block chords, so the right place of every label is known by construction."""

import math
import random
import warnings
from dataclasses import replace
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.chord import Chord, Quality
from music21_rnbert.core.errors import AlignmentError, RnbertWarning
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Label, Mark
from music21_rnbert.core.notes import Note, Notes, to_ticks
from music21_rnbert.core.pitch import pitch_class
from music21_rnbert.core.tempo import TempoMap
from music21_rnbert.core.timeline import Measure, Metre, Span, Timeline
from music21_rnbert.numerics.alignment import align, align_to, fit, survey
from music21_rnbert.pipeline.convert import read
from music21_rnbert.pipeline.scores import load_score

TRIADS = [
    Harmony(Key(0), Chord(root, Quality.MAJOR if root < 2 else Quality.MINOR))
    for root in range(-1, 5)
]


def music(count, seed=0):
    """Bars of two different triads each."""
    choose = random.Random(seed)
    return [choose.sample(TRIADS, 2) for _ in range(count)]


def analysis_of(bars, numbers=None, metre=(4, 4)):
    length = Metre(*metre).bar_length
    numbers = numbers or range(1, len(bars) + 1)
    measures = [Measure(i * length, length, n, Metre(*metre)) for i, n in enumerate(numbers)]
    labels = [
        Label(
            Span(length * (i + Fraction(j, len(bar))), length * (i + Fraction(j + 1, len(bar)))), h
        )
        for i, bar in enumerate(bars)
        for j, h in enumerate(bar)
    ]
    return Analysis(labels, Timeline(tuple(measures)))


def played(analysis, timeline=None):
    rows = [
        Note(to_ticks(label.start), to_ticks(label.span.length), 60 + pitch_class(tpc), tpc)
        for label in analysis
        for tpc in label.chord.tones
    ]
    return Notes.from_rows(rows, timeline or analysis.timeline)


def in_seconds(analysis, late=0):
    def clock(time):
        return Fraction(round(analysis.seconds(time) + late, 3))

    labels = [replace(x, span=Span(clock(x.start), clock(x.end))) for x in analysis]
    return Analysis(labels, None)


def transposed(bars, fifths):
    return [[harmony.transposed(fifths) for harmony in bar] for bar in bars]


def corrected(analysis, target, saying, by=align):
    with pytest.warns(RnbertWarning, match=saying) as caught:
        aligned = by(analysis, target)
    assert len(caught) == 1
    return aligned


BARS = music(32)
TRUTH = analysis_of(BARS)
SCORE = played(TRUTH)


def test_an_analysis_on_the_scores_timeline_is_returned_as_it_is():
    assert align(TRUTH, SCORE) is TRUTH


def test_fit_is_the_share_of_note_time_in_the_chord():
    f_major, c_major, *_, a_minor, _ = TRIADS
    score = played(analysis_of([[c_major], [c_major], [c_major]]))
    assert fit(analysis_of([[c_major], [a_minor], [f_major]]), score) == pytest.approx(6 / 9)
    assert fit(analysis_of([[a_minor]], [2]), score) == pytest.approx(2 / 3)


@pytest.mark.parametrize(("first", "last"), [(0, 1), (0, 20), (10, 13), (29, 32)])
def test_a_partial_analysis_passes_and_is_not_stretched(first, last):
    aligned = align(analysis_of(BARS[first:last], range(first + 1, last + 1)), SCORE)
    assert aligned.labels == TRUTH[2 * first : 2 * last]
    assert aligned.timeline is SCORE.timeline


def test_a_few_wrong_chords_stay_where_they_are():
    wrong = analysis_of(BARS[:5] + transposed(BARS[5:7], 2) + BARS[7:31] + BARS[:1])
    assert align(wrong, SCORE).labels == wrong.labels


@pytest.mark.parametrize(
    ("numbers", "saying"),
    [
        (range(32), "moved bars 0-31 to bars 1-32$"),
        (range(2, 34), "moved bars 2-33 to bars 1-32$"),
        (range(101, 133), "moved bars 101-132 to bars 1-32$"),
        ([*range(1, 17), *range(18, 34)], "moved bars 18-33 to bars 17-32$"),
        ([*range(1, 17), *range(1, 17)], "moved bars 1-16 to bars 17-32$"),
    ],
)
def test_other_bar_numbers_are_corrected(numbers, saying):
    assert corrected(analysis_of(BARS, numbers), SCORE, saying).labels == TRUTH.labels


def test_bar_numbers_may_restart_in_the_score():
    score = played(analysis_of(BARS, [*range(1, 17), *range(1, 17)]))
    assert corrected(TRUTH, score, "bars 17-32 to bars 1-16").labels == TRUTH.labels


def test_a_bar_too_many_and_a_bar_too_few():
    analysis = analysis_of(BARS[:8] + transposed(BARS[:1], 6) + BARS[8:20] + BARS[21:])
    saying = "bars 10-21 to bars 9-20; left bar 21 of the score without labels; left out bar 9"
    assert corrected(analysis, SCORE, saying).labels == TRUTH[:40] + TRUTH[42:]


@pytest.mark.parametrize("bars", [BARS[:8] + BARS, BARS + BARS[:16]])
def test_a_repeat_or_da_capo_that_the_analysis_writes_out(bars):
    aligned = corrected(analysis_of(bars), SCORE, "a repeat that the score does not write out")
    assert aligned.labels == TRUTH.labels


def test_repeats_that_the_score_writes_out_get_the_same_labels():
    unfolded = analysis_of(2 * BARS[:12] + 2 * BARS[12:])
    aligned = corrected(TRUTH, played(unfolded), "a repeat that the score writes out")
    assert aligned.labels == unfolded.labels


def test_a_partial_analysis_is_not_copied_to_music_that_returns():
    assert align(TRUTH, played(analysis_of(2 * BARS))).labels == TRUTH.labels


@pytest.mark.parametrize(("repeated", "harmless"), [(8, True), (1, False)])
def test_a_repeat_is_harmless_and_a_bar_too_many_is_not(repeated, harmless):
    moves = survey(analysis_of(BARS[:12] + BARS[12 - repeated :]), SCORE).moves
    assert [move.harmless for move in moves] == [harmless] * 2


def test_a_score_that_stops_early():
    score = played(analysis_of(BARS[:8]))
    assert corrected(TRUTH, score, "left out bars 9-32").labels == TRUTH[:16]


@pytest.mark.parametrize("marked", [True, False])
def test_a_split_bar_that_the_score_counts_twice(marked):
    measures = list(TRUTH.timeline.measures)
    half = replace(measures[7], length=Fraction(2))
    other_half = replace(half, start=half.end, lead=Fraction(2 * marked))
    measures[7:] = [half, *(replace(m, number=m.number + 1) for m in [other_half, *measures[8:]])]
    score = played(TRUTH, Timeline(tuple(measures)))
    assert corrected(TRUTH, score, "bars 9-32 to bars 10-33$").labels == TRUTH.labels


def test_a_split_bar_that_the_analysis_counts_twice():
    measures = list(TRUTH.timeline.measures)
    half = replace(measures[7], length=Fraction(2))
    measures[7:8] = [half, replace(half, start=half.end, lead=Fraction(2))]
    first, second = BARS[7]
    analysis = analysis_of([*BARS[:7], [first], [second], *BARS[8:]])
    aligned = corrected(
        analysis, played(TRUTH, Timeline(tuple(measures))), "bars 9-33 to bars 8-32"
    )
    assert aligned.labels == TRUTH.labels


def test_a_cadenza_that_the_analysis_divides_into_bars():
    measures = list(TRUTH.timeline.measures)
    rest = [replace(measure, number=measure.number - 2) for measure in measures[10:]]
    timeline = Timeline((*measures[:7], replace(measures[7], length=Fraction(12)), *rest))
    assert (
        corrected(TRUTH, played(TRUTH, timeline), "bars 10-32 to bars 8-30").labels == TRUTH.labels
    )


@pytest.mark.parametrize("metre", [(2, 4), (4, 2), (6, 8)])
def test_a_metre_in_other_note_values(metre):
    saying = f"read its {Metre(*metre)} as 4/4$"
    assert corrected(analysis_of(BARS, metre=metre), SCORE, saying).labels == TRUTH.labels


def test_labels_keep_their_fields_and_marks_move_too():
    fields = {
        "text": "x",
        "pedal": 0,
        "cadence": "PAC",
        "phrase": "}",
        "confidence": 0.5,
        "line": 7,
    }
    short = analysis_of(BARS, range(32), metre=(2, 4))
    labels = [replace(label, **fields) for label in short]
    analysis = replace(short, labels=labels, marks=(Mark(Fraction(5, 2), "HC"),), title="T")
    aligned = corrected(analysis, SCORE, "moved bars 0-31")
    assert list(aligned) == [replace(label, **fields) for label in TRUTH]
    assert (aligned.marks, aligned.title, aligned[3].line) == ((Mark(5, "HC"),), "T", 7)


REFUSED = [
    (music(32, seed=1), "in its bars 1-32 .* different pieces"),
    (transposed(BARS, 1), "5 semitones higher; the two seem to be in different keys"),
    (transposed(BARS[:3], 2), "2 semitones lower"),
    (BARS[:10] + transposed(BARS[10:20], 5) + BARS[20:], "in bars 11-20 only"),
]


@pytest.mark.parametrize(("bars", "saying"), REFUSED)
def test_what_fits_nowhere_is_refused(bars, saying):
    with pytest.raises(AlignmentError, match=saying):
        align(analysis_of(bars), SCORE)


def test_bars_of_another_piece_in_the_middle_are_named():
    with pytest.raises(AlignmentError, match=r"bars 17-2[2-4]"):
        align(analysis_of(BARS[:16] + transposed(music(8, seed=2), 6) + BARS[16:]), SCORE)


def test_seconds_go_through_the_tempo_map():
    tempo = TempoMap.from_tempos([(Fraction(0), 71), (Fraction(30), 113)])
    truth = analysis_of([[*bar, bar[0]] for bar in BARS])
    truth = replace(truth, timeline=replace(truth.timeline, tempo=tempo))
    assert align(in_seconds(truth), played(truth)).labels == truth.labels


def test_seconds_are_checked_too():
    assert corrected(in_seconds(TRUTH, late=2), SCORE, "moved bars 2-33").labels == TRUTH.labels
    with pytest.raises(AlignmentError, match="timed in seconds"):
        align(in_seconds(analysis_of(music(32, seed=1))), SCORE)


def test_a_performance_without_beats_takes_seconds_only():
    performance, timed = replace(SCORE, metred=False), in_seconds(TRUTH)
    assert align(timed, performance) is timed
    with pytest.raises(AlignmentError, match="beat file"):
        align(analysis_of(BARS, range(32)), performance)


def test_a_piece_longer_than_the_search_window():
    bars = music(1000)
    truth = analysis_of(bars)
    aligned = corrected(analysis_of(bars[:900] + bars[892:]), played(truth), "a repeat")
    assert aligned.labels == truth.labels


@settings(max_examples=25)
@given(st.integers(0, 99), st.integers(-2, 2), st.integers(8, 24), st.integers(0, 4))
def test_any_shift_and_repeat_is_undone(seed, shift, place, repeated):
    bars = music(32, seed)
    truth = analysis_of(bars)
    written = bars[:place] + bars[place - repeated :]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        analysis = analysis_of(written, range(1 + shift, 1 + shift + len(written)))
        assert align(analysis, played(truth)).labels == truth.labels
    assert len(caught) == bool(shift or repeated)


def test_without_a_score_shifts_are_found_by_the_chords():
    aligned = corrected(analysis_of(BARS, range(32)), TRUTH, "bars 0-31 to bars 1-32", by=align_to)
    assert aligned == TRUTH


def test_without_a_score_either_analysis_may_be_partial():
    part = analysis_of(BARS[8:16], range(9, 17))
    assert align_to(part, TRUTH).labels == TRUTH[16:32]
    assert align_to(TRUTH, part).labels == part.labels


@pytest.mark.parametrize(("bars", "saying"), REFUSED)
def test_without_a_score_other_music_is_refused_unless_unchecked(bars, saying):
    other = analysis_of(bars)
    with pytest.raises(AlignmentError, match=saying):
        align_to(other, TRUTH)
    assert align_to(other, TRUTH, check=False).labels == other.labels


def test_a_reference_in_seconds_gives_seconds():
    timed = in_seconds(TRUTH)
    assert align_to(TRUTH, timed) == timed
    with pytest.raises(AlignmentError, match="different pieces"):
        align_to(in_seconds(analysis_of(music(32, seed=1))), timed)


def awkward_pair(folder, name, suffix=".rntxt"):
    with warnings.catch_warnings(action="ignore"):
        return read(folder / f"{name}{suffix}"), load_score(folder / f"{name}.musicxml")


def test_an_upbeat_that_the_score_calls_bar_1(awkward):
    aligned = corrected(*awkward_pair(awkward, "pickup-numbered-1"), "bars 0-3 to bars 1-4")
    assert [label.start for label in aligned] == [0, 1, 4, 6, 7]
    assert [label.figure for label in aligned] == ["V", "i", "iv", "V", "i"]


def test_endings_that_the_score_numbers_onward(awkward):
    aligned = corrected(*awkward_pair(awkward, "voltas", ".harmonies.tsv"), "bars 3b-4 to bars 4-5")
    assert [label.start for label in aligned] == [0, 2, 4, 6, 8]
    assert [label.figure for label in aligned] == ["I", "IV", "V", "V7", "I"]


@pytest.mark.parametrize(
    ("name", "offsets"),
    [("long-bar", [0, 1, 2, 6, 8]), ("triplet-voices", [0, Fraction(4, 3), Fraction(8, 3), 6, 8])],
)
def test_awkward_positions_are_exact(awkward, name, offsets):
    assert [label.start for label in align(*awkward_pair(awkward, name))] == offsets


def test_a_few_bars_of_another_piece_are_refused(awkward):
    analysis, _ = awkward_pair(awkward, "pickup-numbered-1")
    with pytest.raises(AlignmentError, match=r"pickup-numbered-1\.rntxt does not fit the score"):
        align(analysis, load_score(awkward / "voltas.musicxml"))


def test_a_real_da_capo(shared):
    folder = shared / "samples" / "three-ways" / "K282-2"
    notes = load_score(folder / "score.mxl")
    aligned = corrected(read(folder / "analysis_DT.txt"), notes, "left out bars 73-104, a repeat")
    assert fit(aligned, notes) > 0.8


def test_scales_and_chromatic_runs_are_no_misfit():
    run = [
        Note(to_ticks(40 + Fraction(step, 6)), to_ticks(Fraction(1, 6)), 60 + step % 12)
        for step in range(6 * 48)
    ]
    chords = SCORE.where((SCORE.onset < to_ticks(40)) | (SCORE.onset >= to_ticks(88)))
    rows = [*map(Note, chords.onset, chords.duration, chords.pitch), *run]
    assert align(TRUTH, Notes.from_rows(rows, TRUTH.timeline)).labels == TRUTH.labels


def test_a_survey_gives_moves_and_doubts_as_values():
    found = survey(analysis_of(BARS, [*range(1, 17), *range(18, 34)]), SCORE)
    assert (found.moves, found.other_piece) == (
        [("moved bars 18-33 to bars 17-32", 64, False)],
        None,
    )
    assert "different pieces" in survey(analysis_of(music(32, seed=1)), SCORE).other_piece


@pytest.mark.parametrize("harmony", [None, Harmony(Key(0), None)])
def test_an_analysis_without_chords_has_no_fit(harmony):
    analysis = analysis_of([[harmony] if harmony else []] * 4)
    assert align(analysis, SCORE).labels == analysis.labels
    assert math.isnan(fit(analysis, SCORE))


def test_a_slip_of_key_in_a_long_piece_is_named_and_kept():
    bars = music(200)
    slip = analysis_of(bars[:100] + transposed(bars[100:108], 5) + bars[108:])
    assert corrected(slip, played(analysis_of(bars)), "in bars 101-108 only").labels == slip.labels
