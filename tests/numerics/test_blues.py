"""A blues is in the key of its first chord, though that is a dominant seventh."""

from fractions import Fraction

import pytest

from music21_rnbert import analyze, load_model
from music21_rnbert.core.analysis import Annotator
from music21_rnbert.core.harmony import Key
from music21_rnbert.numerics.decoding import Constraint, Decoder
from tests.scores import notes_from

# A root in fifths above the tonic, then the third, the fifth and any seventh above that root.
CHORDS = {
    "I7": (0, 4, 1, -2),
    "IV7": (-1, 4, 1, -2),
    "V7": (1, 4, 1, -2),
    "VI7": (3, 4, 1, -2),
    "ii7": (2, -3, 1, -2),
    "I": (0, 4, 1, 0),
    "IV": (-1, 4, 1, 0),
    "i7": (0, -3, 1, -2),
    "iv7": (-1, -3, 1, -2),
}
FORMS = {
    "twelve bars": "I7 I7 I7 I7 IV7 IV7 I7 I7 V7 IV7 I7 I7",
    "quick change and turnaround": "I7 IV7 I7 I7 IV7 IV7 I7 I7 V7 IV7 I7 V7",
    "jazz": "I7 IV7 I7 I7 IV7 IV7 I7 VI7 ii7 V7 I7 V7",
    "eight bars": "I7 V7 IV7 IV7 I7 V7 I7 I7",
    "plain subdominant": "I7 I7 I7 I7 IV IV I7 I7 V7 IV I7 I7",
    "plain tonic": "I I I I7 IV7 IV7 I I V7 IV7 I I",
    "minor": "i7 i7 i7 i7 iv7 iv7 i7 i7 V7 iv7 i7 i7",
}


def above(tpc, lowest):
    return lowest + (7 * tpc - lowest) % 12, tpc


def blocks(root, third, fifth, seventh, tonic):
    for beat in (0, 2):
        yield beat, 2, *above(root, 36)
        yield from ((beat, 2, *above(root + each, 55)) for each in (third, fifth, seventh))


def boogie(root, third, fifth, seventh, tonic):
    low = above(root, 36)[0]
    for eighth, step in enumerate((0, third, fifth, 3, seventh, 3, fifth, third)):
        yield eighth / 2, 0.5, *above(root + step, low)
    for beat in (0, 1.5):
        yield from ((beat, 1, *above(root + each, 60)) for each in (third, fifth, seventh))


def shuffle(root, third, fifth, seventh, tonic):
    """Fifths and sixths in the left hand, under the tonic's blue notes."""
    low = above(root, 36)[0]
    for beat, (step, blue) in enumerate(zip((1, 3, seventh, 3), (-3, 0, -2, 1), strict=True)):
        for start, length in ((beat, Fraction(2, 3)), (beat + Fraction(2, 3), Fraction(1, 3))):
            yield start, length, low, root
            yield start, length, *above(root + step, low + 1)
        yield beat, 1, *above(tonic + blue, 67)
    yield 0, 4, *above(root + third, 55)


def played(form, style, tonic, spelled=True):
    rows, bars = [], form.split()
    for bar, name in enumerate(bars):
        root, *others = CHORDS[name]
        for start, *rest in style(tonic + root, *others, tonic):
            rows.append((4 * bar + start, *(rest if spelled else rest[:2])))
    return Decoder(next(load_model().predict([notes_from(*rows, bars=len(bars))])))


@pytest.mark.parametrize("style", [blocks, boogie, shuffle])
@pytest.mark.parametrize("name", FORMS)
def test_a_blues_is_on_its_tonic(name, style):
    for tonic, spelled in ((-2, True), (4, False)):
        analysis = played(FORMS[name], style, tonic, spelled).decode(Annotator())
        assert {label.key for label in analysis} == {Key(tonic, minor=name == "minor")}


def test_its_sevenths_are_not_applied_dominants():
    analysis = played(FORMS["twelve bars"], blocks, 3).decode(Annotator())
    assert [label.figure for label in analysis] == ["Id7", "IVd7", "Id7", "V7", "IVd7", "Id7"]


def test_a_pin_overrules_it():
    constraint = Constraint(Fraction(0), Fraction(48), Key(-1))
    analysis = played(FORMS["twelve bars"], blocks, 0).decode(Annotator(), [constraint])
    assert (analysis[0].key, analysis[0].figure) == (Key(-1), "V7")


def test_a_piece_that_dwells_on_its_dominant_is_no_blues():
    analysis = played("V7 V7 I V7 V7 V7 I IV V7 V7 I", blocks, 0).decode(Annotator())
    assert {label.key for label in analysis} == {Key(0)}


def test_a_blues_from_a_midi_file(awkward):
    assert {label.key for label in analyze(awkward / "faults" / "blues.mid")} == {Key(0)}
