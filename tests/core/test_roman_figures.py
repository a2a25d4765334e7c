import pytest

from music21_rnbert.core.chord import Quality
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.notation.roman_figures import Dialect, MinorDegree, parse_figure
from music21_rnbert.core.pitch import note_name


def tones(figure, key="C", *dialect, **options):
    chord = parse_figure(figure, Key.parse(key), *dialect, **options).chord
    return " ".join(map(note_name, chord.tones))


@pytest.mark.parametrize(
    ("key", "figures", "expected"),
    [
        ("C", "I I53 I5", "C E G"),
        ("C", "V65 V6/5 V653 V⁶₅", "B G D F"),
        ("C", "V2 V42 V4/2 V642", "F G B D"),
        ("C", "viiø7 vii/o7 viiØ7", "B D F A"),
        ("C", "viio7 vii°7 vii07", "B D F Ab"),
        ("C", "IV7 IVM7 IVmaj7", "F A C E"),
        ("C", "IVd7 IVb7 IV7[b7]", "F A C Eb"),
        ("C", "V7 Vb7", "G B D F"),
        ("C", "VM7 V7[#7]", "G B D F#"),
        ("C", "V9 V7[add9] V7M9", "G B D F A"),
        ("C", "V9[b9] V7[b9] V7b9 Vb9 V7[addb9]", "G B D F Ab"),
        ("c", "V9 V9[b9] V7[b9] Vb9", "G B D F Ab"),
        ("C", "V54 V[no3][add4] V[add4][no3]", "G C D"),
        ("C", "I[no3no5] I[no3][no5]", "C"),
        ("C", "V6[no3][add4]", "C G D"),
        ("C", "V6[no3][add#2]", "A# G D"),
        ("C", "I[no1]", "E G"),
        ("C", "I+6 I6+", "E C G#"),
        ("C", "N N6 bII6 -II6 ♭II6", "F Db Ab"),
        ("C", "N53 bII", "Db F Ab"),
        ("C", "It It6 It+6", "Ab F# C"),
        ("C", "Ger Ger6 Ger65 Ger6/5", "Ab F# C Eb"),
        ("C", "Fr Fr6 Fr43 V43[b5]/V", "Ab D F# C"),
        ("C", "Sw43", "Ab D# F# C"),
        ("C", "Ger65/vi", "F D# A C"),
        ("C", "V/V/V", "A C# E"),
        ("C", "V7/N V7/bII V7/-II", "Ab C Eb Gb"),
        ("c", "Cad64 Cad6/4 i64", "G C Eb"),
        ("c", "vi #vi", "A C E"),
        ("c", "VII bVII", "Bb D F"),
        ("c", "viio7 #viio7", "B D F Ab"),
        ("c", "i7 im7", "C Eb G Bb"),
        ("c", "iM7 i7[#7]", "C Eb G B"),
    ],
)
def test_spelled_tones_bass_first(key, figures, expected):
    assert {figure: tones(figure, key) for figure in figures.split()} == dict.fromkeys(
        figures.split(), expected
    )


def test_what_a_figure_says_beyond_its_tones():
    c_major = Key.parse("C")
    assert parse_figure("viio7/V/ii", c_major).applied_to == (Key.parse("d"), Key.parse("A"))
    assert parse_figure("Cad64/V", c_major).cadential
    assert not parse_figure("I64", c_major).cadential
    assert parse_figure("N.C.", c_major) == Harmony(c_major, None)
    suspended = parse_figure("ii65[no3][add4]", c_major).chord
    assert (suspended.quality, suspended.inversion) == (Quality.MINOR_SEVENTH, 1)


@pytest.mark.parametrize(
    ("rule", "roots"),
    [
        (MinorDegree.CAUTIONARY, "A Ab A Ab"),
        (MinorDegree.QUALITY, "A Ab A# Abb"),
        (MinorDegree.FLAT, "Ab Ab A Abb"),
        (MinorDegree.SHARP, "A A A# Ab"),
    ],
)
def test_rules_for_the_sixth_degree_in_minor(rule, roots):
    found = [tones(figure, "c", Dialect(sixth=rule)) for figure in ("vi", "VI", "#vi", "bVI")]
    assert [each.split()[0] for each in found] == roots.split()


MISTYPED = (
    "Vfoo Vi IIII VIII VV V77 V8 V46 V56 V67 V1 V6/ /V V//V V/x viio7iv V6-5 V7[b9 V[foo] V[no] "
    "Vd VM Cad Cad6 ger65 Gero7 b#V Vo+ X 7 V62 I[no1no3no5]"
)


@pytest.mark.parametrize("figure", [*MISTYPED.split(), "", "V 7", "V" + "/V" * 100])
def test_a_mistyped_figure_is_refused(figure):
    with pytest.raises(FormatError, match="is not a Roman numeral; expected"):
        parse_figure(figure, Key.parse("C"))


def test_unusual_digits_on_request():
    assert tones("V732", any_digits=True) == "G A B F"
    with pytest.raises(FormatError):
        tones("V46", any_digits=True)
