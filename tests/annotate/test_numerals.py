"""A copied numeral must be indistinguishable from one that music21 has just parsed."""

import copy
import pickle

import pytest
from music21 import base, freezeThaw, key, roman, stream

from music21_rnbert import Key
from music21_rnbert.adapters.streams.values import to_music21_key
from music21_rnbert.annotate.elements import InsertedNumeral
from music21_rnbert.annotate.numerals import ROMANTEXT_MINOR, NumeralMaker
from music21_rnbert.core.notation.roman_figures import parse_figure

FIGURES = "I V65/V viio7/V/V Cad64 Ger65 It6/V N6 #ivo7 V9[b9] V7[no3][add4]".split()  # noqa: SIM905


def made(figure, tonic="Eb"):
    return NumeralMaker().numeral(parse_figure(figure, Key.parse(tonic)))


def parsed(figure, tonic="Eb"):
    numeral = InsertedNumeral(figure, to_music21_key(Key.parse(tonic)), **ROMANTEXT_MINOR)
    numeral.writeAsChord, numeral.quarterLength = False, 0
    return numeral


def seen(numeral):
    """What a user can find out about it."""
    applied = numeral.secondaryRomanNumeral
    return (
        {name: repr(value) for name, value in vars(numeral).items() if name in FIELDS},
        [each.nameWithOctave for each in (*numeral.pitches, numeral.root(), numeral.bass())],
        (numeral.inversion(), numeral.commonName, numeral.romanNumeral, numeral.quarterLength),
        applied and seen(applied),
    )


FIELDS = vars(roman.RomanNumeral("I")).keys() - vars(base.Music21Object()).keys()


def edited(numeral):
    numeral.figure = "ii65"
    return numeral


def in_another_key(numeral):
    numeral.key = key.Key("f#")
    return numeral


def frozen_and_thawed(numeral):
    thawer = freezeThaw.StreamThawer()
    thawer.openStr(freezeThaw.StreamFreezer(stream.Stream([numeral])).writeStr())
    return thawer.stream[roman.RomanNumeral].first()


USES = [
    lambda numeral: numeral,
    edited,
    in_another_key,
    lambda numeral: numeral.transpose("A4"),
    copy.deepcopy,
    lambda numeral: pickle.loads(pickle.dumps(numeral)),
    frozen_and_thawed,
]


@pytest.mark.parametrize("tonic", ["Eb", "c#"])
@pytest.mark.parametrize("figure", FIGURES)
def test_a_copy_behaves_as_a_parsed_numeral(figure, tonic):
    figure = made(figure, tonic).figure
    assert vars(made(figure, tonic)).keys() == vars(parsed(figure, tonic)).keys()
    for use in USES:
        assert seen(use(made(figure, tonic))) == seen(use(parsed(figure, tonic)))


@pytest.mark.parametrize("figure", FIGURES)
def test_spoiling_one_copy_leaves_the_next_alone(figure):
    spoilt = made(figure)
    for numeral in filter(None, (spoilt, spoilt.secondaryRomanNumeral)):
        for pitch in (*numeral.pitches, numeral.root()):
            pitch.transpose(1, inPlace=True)
        numeral.key.transpose(2, inPlace=True)
        numeral.omittedSteps.append(5)
        numeral.figuresNotationObj.notationColumn = "9"
        numeral.addLyric("mine")
    assert seen(made(figure)) == seen(parsed(spoilt.figure))


def test_the_root_is_one_of_its_own_pitches():
    numeral = made("bVI")
    numeral.pitches[0].octave = 1
    assert numeral.root().nameWithOctave == "C-1"
