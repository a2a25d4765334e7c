import pytest
from hypothesis import given
from hypothesis import strategies as st

from music21_rnbert.converters.dcml.expansion import expand
from music21_rnbert.converters.dcml.figures import closest_figure
from music21_rnbert.converters.dcml.grammar import parse_label
from music21_rnbert.core.chord import Chord, Quality
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.pitch import Interval, note_name
from tests.converters.generated import harmonies, keys


def harmony(key, text):
    return expand(parse_label(text).figure, Key.parse(key)).harmony


def written(key, chord, **more):
    figure, loss = closest_figure(Harmony(Key.parse(key), chord, **more), Key.parse(key))
    return str(figure), loss


@pytest.mark.parametrize(
    ("key", "text", "bass_first"),
    [
        ("c", "vi", "Ab Cb Eb"),
        ("c", "#vi", "A C E"),
        ("c", "viio7", "Bb Db Fb Abb"),
        ("c", "#viio7/iv", "E G Bb Db"),
        ("c", "viio7/V", "F# A C Eb"),
        ("C", "IV7", "F A C Eb"),
        ("C", "IVM65", "A F C E"),
        ("C", "ii%43", "Ab D F C"),
        ("C", "V42", "F G B D"),
        ("c", "III+M7", "Eb G B D"),
        ("C", "V/V/V", "A C# E"),
        ("C", "V(4)", "G C D"),
        ("C", "V(+4)", "G B C D"),
        ("C", "V6(4)", "C G D"),
        ("C", "I(2)", "D E G"),
        ("C", "I(^2)", "C D G"),
        ("C", "I(#2)", "C D# G"),
        ("C", "I(v#2)", "D# E G"),
        ("c", "V7(9)", "G B D F Ab"),
        ("C", "V7(-5)", "G B F"),
        ("C", "V7(b5)", "G B Db F"),
        ("C", "I(974)", "C D F G B"),
        ("C", "ii6(#7)", "F A C#"),
        ("C", "V(112)", "A B C D"),
        ("C", "Ger", "Ab F# C Eb"),
        ("C", "It6", "Ab F# C"),
        ("C", "Fr6/vi", "F B D# A"),
        ("C", "It6(#2)", "G# F# C"),
        ("C", "Ger7", "F# Ab C Eb"),
    ],
)
def test_tones(key, text, bass_first):
    bass, *others = map(note_name, harmony(key, text).chord.tones)
    expected_bass, *expected = bass_first.split()
    assert (bass, set(others)) == (expected_bass, set(expected))


@pytest.mark.parametrize(
    ("key", "text", "root", "quality"),
    [
        ("C", "V(64)", 0, Quality.MAJOR),
        ("c", "V(64)", 0, Quality.MINOR),
        ("C", "V(b64)", 0, Quality.MINOR),
        ("C", "V(64)/ii", 2, Quality.MINOR),
    ],
)
def test_the_cadential_six_four_is_the_tonic_in_second_inversion(key, text, root, quality):
    read = harmony(key, text)
    assert (read.chord, read.cadential) == (Chord(root, quality, 2), True)
    assert str(closest_figure(read, read.key)[0]) == text


@pytest.mark.parametrize("text", ["V64", "V7(64)", "I64", "V(4)", "IV(64)"])
def test_other_six_fours_are_not_cadential(text):
    assert not harmony("C", text).cadential


@pytest.mark.parametrize(
    ("long", "short"), [("viio6(b3)/V", "It6"), ("#ivo65(b3)", "Ger"), ("V43(b5)/V", "Fr")]
)
def test_an_augmented_sixth_is_one_chord_however_written(long, short):
    assert harmony("c", long) == harmony("c", short)


@pytest.mark.parametrize(
    "text",
    [
        "V9",
        "Vfoo",
        "Vi",
        "V/Vi",
        "N6",
        "V7b9",
        "V(",
        "V()",
        "V(4",
        "iiø7",
        "ii%",
        "IM6",
        "b#V",
        "V/",
        "V/Ger",
        "bGer",
        "Ger+",
        "@none7",
        "I|XC",
        "I}|PAC",
        "V(-1-3-5)",
        "H.I",
        "V76",
    ],
)
def test_a_mistyped_label_is_refused(text):
    with pytest.raises(FormatError):
        harmony("C", text)


def test_every_part_of_a_label():
    text = "f#.III.V[#viio65(4)/ii]|HC.SIM}{"
    parts = parse_label(text)
    assert parts.figure == ("#vii", "o", "65", "4", "ii")
    assert parts[1:] == ("f#", "III", "V", True, "HC.SIM", "}{")
    assert str(parts) == text


@pytest.mark.parametrize(
    ("key", "chord", "text"),
    [
        ("c", Chord(5, Quality.DIMINISHED_SEVENTH, 3), "#viio2"),
        ("c", Chord(-5, Quality.MAJOR, 1), "bII6"),
        ("C", Chord(-1, Quality.MAJOR_SEVENTH), "IVM7"),
        ("C", Chord(6, Quality.GERMAN, 1), "Ger6"),
        ("C", Chord(2, Quality.FRENCH, 2, frozenset({Interval(5)})), "Fr6(+5)"),
        ("C", Chord(6, Quality.ITALIAN), "#ivo(b3)"),
        ("C", Chord(1, Quality.MAJOR, 0, frozenset({Interval(4)}), frozenset({3})), "V(4)"),
        ("c", Chord(1, Quality.DOMINANT_SEVENTH, 0, frozenset({Interval(9)})), "V7(#9)"),
        ("C", Chord(12, Quality.DIMINISHED), "##viio/i"),
    ],
)
def test_writing(key, chord, text):
    assert written(key, chord) == (text, "")


def test_a_bass_that_dcml_cannot_name_is_reported():
    assert written("C", Chord(0, Quality.MAJOR, other_bass=Interval(4))) == (
        "I(+4)",
        "bass notes outside the chord changed",
    )


@given(st.lists(keys.flatmap(harmonies), min_size=8, max_size=8))
def test_what_is_written_has_the_same_tones(sample):
    for wanted in (each for each in sample if each.chord):
        figure, loss = closest_figure(wanted, wanted.key)
        read = expand(parse_label(str(figure)).figure, wanted.key).harmony
        assert (read.chord.plain(), loss) == (wanted.chord.plain(), "")
        assert set(read.chord.tones) == set(wanted.chord.tones)
