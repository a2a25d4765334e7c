from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from music21 import interval, meter, pitch

from music21_rnbert import Chord, Key, Quality, RnbertError
from music21_rnbert.core.pitch import Interval, note_name, parse_note, pitch_class
from music21_rnbert.core.tempo import TempoMap
from music21_rnbert.core.timeline import Measure, Metre, Timeline


@given(st.integers(-15, 19))
def test_note_names_agree_with_music21(tpc):
    theirs = pitch.Pitch(note_name(tpc).replace("b", "-"))
    assert theirs.pitchClass == pitch_class(tpc)
    assert parse_note(theirs.name) == tpc


@pytest.mark.parametrize(
    ("ours", "name"),
    [((3, -1), "m3"), ((5, -1), "d5"), ((7, -2), "d7"), ((9, 0), "M9"), ((11, 1), "A11")],
)
def test_intervals_agree_with_music21(ours, name):
    theirs = interval.Interval(name)
    assert Interval(*ours).semitones == theirs.semitones
    assert Interval(*ours).fifths == parse_note(theirs.transposePitch(pitch.Pitch("C")).name)


@pytest.mark.parametrize(("name", "sharps"), [("C#", 7), ("bb", -5), ("Bb", -2), ("b", 2)])
def test_key_signatures(name, sharps):
    assert Key.parse(name).signature == sharps
    assert str(Key.parse(name)) == name


def test_german_sixth_has_the_flat_sixth_degree_in_the_bass():
    chord = Chord(parse_note("F#"), Quality.GERMAN, inversion=1)
    assert [note_name(each) for each in chord.tones] == ["Ab", "F#", "C", "Eb"]


@pytest.mark.parametrize("quality", Quality)
def test_every_quality_is_named_from_its_own_tones(quality):
    assert Chord.from_intervals(0, quality.members, quality.members[1]) == Chord(0, quality, 1)


def test_a_triad_has_no_third_inversion():
    with pytest.raises(RnbertError, match="no inversion 3"):
        Chord(0, Quality.MAJOR, 3)


@pytest.mark.parametrize("text", ["2/2", "3/2", "3/4", "6/4", "3/8", "5/8", "6/8", "12/8", "3/16"])
def test_beats_are_music21s(text):
    ours = Metre(*map(int, text.split("/")))
    assert ours.beat_length == meter.TimeSignature(text).beatDuration.quarterLength


def test_pickups_and_split_bars_are_counted_from_the_downbeat():
    waltz, one, two = Metre(3, 4), Fraction(1), Fraction(2)
    timeline = Timeline(
        (
            Measure(Fraction(0), one, 0, waltz, lead=two),
            Measure(one, two, 1, waltz),
            Measure(Fraction(3), one, 1, waltz, lead=two),
        )
    )
    assert [str(timeline.locate(Fraction(t))) for t in range(4)] == [
        "m0 b3",
        "m1 b1",
        "m1 b2",
        "m1 b3",
    ]
    assert timeline.offset(1, 3) == 3
    assert timeline.offset(1, 1.33) == Fraction(4, 3)
    with pytest.raises(RnbertError, match="has no beat 1"):
        timeline.offset(0, 1)
    with pytest.raises(RnbertError, match="no bar 7; the bars run from 0 to 1"):
        timeline.offset(7)


def test_tempo_changes():
    tempo = TempoMap.from_tempos([(Fraction(0), 60), (Fraction(4), 120)])
    assert [tempo.to_seconds(Fraction(t)) for t in (2, 4, 10)] == [2, 4, 7]
    assert tempo.to_offset(7) == 10
