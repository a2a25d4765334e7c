from dataclasses import replace

import numpy as np
import pytest

from music21_rnbert import load_model
from music21_rnbert.core.analysis import Annotator
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.notes import UNSPELLED
from music21_rnbert.numerics.decoding import decode
from music21_rnbert.numerics.decoding.outer_keys import outer_key_odds
from music21_rnbert.numerics.slicing import slice_notes
from tests.test_exercises import read_exercise

C, F, G = "C3 G3 C4 E4", "F3 A3 C4 F4", "G2 B3 D4 G4"
A_MINOR, D_MINOR, E = "A2 A3 C4 E4", "D3 A3 D4 F4", "E3 G#3 B3 E4"


def notes_of(*chords, signature=0, stated=None):
    notes = read_exercise(f"Title\n{signature} 4/4 2 0\n{', '.join(chords)}\nC:I").notes
    return replace(notes, stated_key=stated and Key.parse(stated))


def odds(notes):
    return outer_key_odds(slice_notes(notes), np.full(len(np.unique(notes.onset)), 2.0))


def keys_of(notes):
    analysis = decode(next(load_model().predict([notes])), Annotator())
    return [str(label.key) for label in analysis.key_changes]


def test_the_first_and_last_chords_speak_only_near_their_own_ends():
    first, *_, middle, _, _, _, _, last = odds(notes_of(C, *[F] * 9, G))
    assert (first.argmax(), last.argmax()) == (Key(0).index, Key(1).index)
    assert middle.max() < 1.1


def test_a_signature_speaks_for_its_two_keys_but_not_in_midi():
    notes = notes_of("C#3 E3 G3", "C#3 E3 G3", signature=2)
    assert set(np.flatnonzero(odds(notes)[0] > 1)) == {Key(2).index, Key(5, minor=True).index}
    assert (odds(replace(notes, tpc=np.full(len(notes), UNSPELLED))) == 1).all()


@pytest.mark.parametrize("stated", ["C", "a"])
def test_a_stated_key_opens_chords_that_suit_two(stated):
    assert keys_of(notes_of(A_MINOR, F, C, G, stated=stated))[0] == stated


@pytest.mark.parametrize("chords", [(A_MINOR, D_MINOR, E), (F, D_MINOR, G, A_MINOR)])
def test_major_is_not_believed_of_a_piece_in_the_relative_minor(chords):
    assert (odds(notes_of(*chords, stated="C")) == odds(notes_of(*chords))).all()


def test_a_stated_key_gives_way_to_plain_notes():
    in_e = (E, "A2 A3 C#4 E4", "B2 A3 B3 D#4", E)
    assert keys_of(notes_of(*in_e, stated="C")) == ["E"]
