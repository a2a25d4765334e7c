import random
from dataclasses import replace
from functools import cache

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from music21 import key as m21_key
from music21 import roman

from music21_rnbert.core.chord import Chord, Quality
from music21_rnbert.core.errors import AnalysisError
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.notation.figures import write_figure
from music21_rnbert.core.notation.roman_figures import parse_figure
from music21_rnbert.core.pitch import Interval, note_name, parse_note
from music21_rnbert.pipeline.models import load_model

KEYS = [Key(sharps + 3 * minor, minor) for sharps in range(-7, 8) for minor in (False, True)]


@cache
def music21_key(key):
    name = note_name(key.tonic)
    return m21_key.Key(name[0] + name[1:].replace("b", "-"), "minor" if key.minor else "major")


def assert_read_back(harmony):
    figure, cautionary = write_figure(harmony), roman.Minor67Default.CAUTIONARY
    numeral = roman.RomanNumeral(
        figure, music21_key(harmony.key), sixthMinor=cautionary, seventhMinor=cautionary
    )
    tones = {parse_note(pitch.name) for pitch in numeral.pitches}
    expected = set(harmony.chord.tones), harmony.chord.bass
    assert (tones, parse_note(numeral.bass().name)) == expected, (harmony.key, figure)
    assert parse_figure(figure, harmony.key) == harmony, (harmony.key, figure)


@pytest.mark.parametrize(
    ("key", "root", "quality", "inversion", "applied_to", "figure"),
    [
        ("C", "C", "Mm7", 0, "F", "V7/IV"),
        ("C", "F#", "o7", 1, "G", "viio65/V"),
        ("C", "A", "M", 0, "G D", "V/V/V"),
        ("C", "F", "MM7", 0, "", "IV7"),
        ("C", "F", "Mm7", 0, "", "IVd7"),
        ("C", "G", "MM7", 3, "", "V42[#7]"),
        ("C", "Db", "M", 1, "", "N6"),
        ("C", "Db", "M", 0, "", "bII"),
        ("C", "F#", "Ger", 1, "", "Ger65"),
        ("C", "F#", "It", 1, "", "It6"),
        ("C", "D", "Fr", 2, "", "Fr43"),
        ("C", "G", "Fr", 2, "", "V43[b5]"),
        ("c", "D", "%7", 1, "", "iiø65"),
        ("c", "Ab", "M", 0, "", "VI"),
        ("c", "Ab", "m", 0, "", "bvi"),
        ("c", "A", "o", 0, "", "vio"),
        ("c", "Bb", "Mm7", 0, "", "VII7"),
        ("c", "B", "o7", 0, "", "viio7"),
        ("c", "F", "M", 0, "bb", "V/bvii"),
    ],
)
def test_figures_are_those_of_the_textbooks(key, root, quality, inversion, applied_to, figure):
    chord = Chord(parse_note(root), Quality(quality), inversion)
    harmony = Harmony(Key.parse(key), chord, tuple(map(Key.parse, applied_to.split())))
    assert write_figure(harmony) == figure


def test_ninths_suspensions_and_the_cadential_six_four():
    def dominant(key, quality, added, omitted=()):
        chord = Chord(1, quality, added=frozenset({added}), omitted=frozenset(omitted))
        return write_figure(Harmony(Key.parse(key), chord))

    assert dominant("C", Quality.DOMINANT_SEVENTH, Interval(9)) == "V9"
    assert dominant("C", Quality.DOMINANT_SEVENTH, Interval(9, -1)) == "V9[b9]"
    assert dominant("c", Quality.DOMINANT_SEVENTH, Interval(9, -1)) == "V9"
    assert dominant("C", Quality.MAJOR, Interval(4), {3}) == "V[no3][add4]"
    six_four = Harmony(Key(0, True), Chord(0, Quality.MINOR, 2), cadential=True)
    assert write_figure(six_four) == "Cad64"


def test_no_chord_and_no_key():
    assert write_figure(Harmony(Key(0), None)) == "NC"
    with pytest.raises(AnalysisError, match="without a key"):
        write_figure(Harmony(None, Chord(0, Quality.MAJOR)))


def test_every_numeral_of_the_model_is_read_back():
    chance = random.Random(0)
    for numeral in load_model("compact").vocabulary:
        harmony = numeral.in_key(chance.choice(KEYS))
        # RomanText has no figure for a cadential six-four of the other mode, as in DCML's V(b64).
        cadential = harmony.cadential and numeral.tonicized_minor == (numeral.quality == "m")
        assert_read_back(replace(harmony, cadential=cadential))


@st.composite
def harmonies(draw):
    key = draw(st.sampled_from(KEYS))
    applied_to = []
    for _ in range(draw(st.integers(0, 3))):
        applied_to.append(Key(key.tonic + draw(st.integers(-5, 5)), draw(st.booleans())))
    quality = draw(st.sampled_from(Quality))
    inversion = draw(st.integers(0, len(quality.members) - 1))
    above_bass = [m.number for m in quality.members if m != quality.members[inversion]]
    additions = st.builds(Interval, st.sampled_from([2, 4, 6, 9, 11, 13]), st.integers(-1, 1))
    chord = Chord(
        [key, *applied_to][-1].tonic + draw(st.integers(-6, 7)),
        quality,
        inversion,
        added=draw(st.frozensets(additions, max_size=2)),
        omitted=draw(st.frozensets(st.sampled_from(above_bass), max_size=2)),
    )
    # music21 takes a tone that is spelled below the bass for the bass, even if it sounds higher.
    bass = chord.bass_interval
    assume(
        not any(
            t.number % 7 < bass.number and t.semitones % 12 > bass.semitones for t in chord.added
        )
    )
    return Harmony(key, chord, tuple(applied_to))


@settings(max_examples=200)
@given(harmonies())
def test_any_chord_with_added_and_omitted_tones_and_slashes_is_read_back(harmony):
    assert_read_back(harmony)
