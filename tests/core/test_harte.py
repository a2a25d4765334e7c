import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mir_eval import chord as oracle

from music21_rnbert.core.chord import Chord, Quality
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.harmony import Harmony
from music21_rnbert.core.notation.harte import parse_harte, write_harte
from music21_rnbert.core.pitch import note_name, pitch_class

degrees = st.builds("{}{}".format, st.sampled_from(["", "", "b", "#", "bb"]), st.integers(2, 13))


@st.composite
def symbols(draw):
    shorthand = draw(st.sampled_from(sorted(oracle.QUALITIES)))
    change = st.builds("{}{}".format, st.sampled_from(["", "*"]), degrees | st.just("1"))
    changes = ",".join(draw(st.lists(change, min_size=not shorthand, max_size=3)))
    bass = draw(st.none() | degrees)
    root = note_name(draw(st.integers(-10, 14)))
    return f"{root}:{shorthand}" + f"({changes})" * bool(changes) + f"/{bass}" * bool(bass)


def encoded(text):
    root, bitmap, bass = oracle.encode(text)
    return root, set(bitmap.nonzero()[0]), bass


@settings(max_examples=400)
@given(symbols())
def test_tones_give_mir_evals_encoding(text):
    chord = parse_harte(text).chord
    bass = chord.bass_interval.semitones % 12
    within_octave = {tone.semitones for tone in chord.intervals if tone.semitones < 12}
    assert (pitch_class(chord.root), within_octave | {bass}, bass) == encoded(text)


@settings(max_examples=200)
@given(symbols())
def test_a_rewritten_symbol_sounds_the_same_to_mir_eval(text):
    assert encoded(write_harte(parse_harte(text))) == encoded(text)


@pytest.mark.parametrize(
    ("text", "tones", "quality", "inversion"),
    [
        ("C", "C E G", Quality.MAJOR, 0),
        ("G:7/3", "B G D F", Quality.DOMINANT_SEVENTH, 1),
        ("B:dim7/bb7", "Ab B D F", Quality.DIMINISHED_SEVENTH, 3),
        ("Ab:(3,5,#6)", "Ab C Eb F#", Quality.MAJOR, 0),
        ("D:sus4(b7)", "D G A C", Quality.DOMINANT_SEVENTH, 0),
        ("E:min(*b3)", "E B", Quality.MINOR, 0),
        ("F:maj/2", "G F A C", Quality.MAJOR, 0),
        ("C:aug7", "C E G# Bb", Quality.AUGMENTED_SEVENTH, 0),
        ("A:Min9", "A C E G B", Quality.MINOR_SEVENTH, 0),
    ],
)
def test_symbols_are_spelled(text, tones, quality, inversion):
    chord = parse_harte(text).chord
    assert " ".join(map(note_name, chord.tones)) == tones
    assert (chord.quality, chord.inversion) == (quality, inversion)


@pytest.mark.parametrize("text", ["N", "X", "C:5", "E:min(*b3)", "Bb:maj6/5", "G:13", "D:sus4(b7)"])
def test_usual_symbols_are_written_as_they_were(text):
    assert write_harte(parse_harte(text)) == text


def test_no_chord_differs_from_unknown():
    assert parse_harte("N") == Harmony(None, None)
    assert parse_harte("X") == Harmony(None, None, unknown=True)


@pytest.mark.parametrize("quality", Quality)
def test_every_quality_and_inversion_comes_back(quality):
    for inversion in range(len(quality.members)):
        harmony = Harmony(None, Chord(6, quality, inversion))
        oracle.encode(write_harte(harmony))
        assert parse_harte(write_harte(harmony)) == harmony


@pytest.mark.parametrize("text", ["", "Cm7", "H:maj", "a", "C:", "C:mja", "C:maj/E", "C:(14)"])
def test_other_text_is_refused(text):
    with pytest.raises(FormatError, match="Harte"):
        parse_harte(text)
