"""Which of the default model's two networks hears a piece."""

from dataclasses import replace

import numpy as np
import pytest
from music21 import corpus

from music21_rnbert import analyze
from music21_rnbert.core.notes import UNSPELLED
from music21_rnbert.model.compact import CHORDAL_WEIGHTS, WEIGHTS
from music21_rnbert.model.compact.features import is_chordal
from music21_rnbert.numerics.slicing import slice_notes
from music21_rnbert.pipeline.models import load_model
from music21_rnbert.pipeline.scores import load_score
from tests.scores import notes_from, part_of

SPELLINGS = {0: 0, 2: 2, 4: 4, 5: -1, 7: 1}


def block_chords(count, pitches=(48, 64, 67)):
    rows = ((n, 1, pitch, SPELLINGS[pitch % 12]) for n in range(count) for pitch in pitches)
    return notes_from(*rows, bars=count // 4)


def tune_over_a_drone():
    tune = ((n, 1, pitch, SPELLINGS[pitch % 12]) for n, pitch in enumerate((72, 74, 76, 77)))
    return notes_from((0, 4, 48, 0), (0, 4, 55, 1), *tune)


@pytest.fixture(scope="module")
def chorale():
    return load_score(corpus.getWork("bach/bwv66.6"))


@pytest.fixture(scope="module")
def sonata():
    return load_score(corpus.getWork("mozart/k545/movement1_exposition"))


def test_a_chorale_is_chordal_and_a_sonata_is_not(chorale, sonata):
    assert [is_chordal(slice_notes(each)) for each in (chorale, sonata)] == [True, False]


@pytest.mark.parametrize(
    ("notes", "expected"),
    [
        (block_chords(4), True),
        (block_chords(4, (48, 64)), False),
        (block_chords(4, (36, 48, 55, 60, 64, 67)), False),
        (block_chords(404), False),
        (tune_over_a_drone(), False),
    ],
    ids=["triads", "two parts", "six parts", "long", "a tune over a drone"],
)
def test_what_counts_as_chordal(notes, expected):
    assert is_chordal(slice_notes(notes)) == expected


def test_unspelled_notes_are_not_chordal(chorale):
    assert not is_chordal(slice_notes(replace(chorale, tpc=np.full(len(chorale), UNSPELLED))))


@pytest.mark.parametrize("shared_rows", [0, 10_000], ids=["apart", "together, as on a GPU"])
def test_each_piece_gets_its_own_networks_answers(chorale, sonata, shared_rows, monkeypatch):
    model, pieces = load_model("compact", "cpu"), [chorale, sonata, chorale]
    monkeypatch.setattr(model, "shared_rows", shared_rows)
    files = [CHORDAL_WEIGHTS, WEIGHTS, CHORDAL_WEIGHTS]
    for found, piece, file in zip(model.predict(pieces, style="dcml"), pieces, files, strict=True):
        (alone,) = load_model(file, "cpu").predict([piece], style="dcml")
        np.testing.assert_allclose(found.keys, alone.keys, atol=1e-3)
        assert (found.calibration, found.vocabulary) == (alone.calibration, alone.vocabulary)
        in_c = np.zeros(len(found.keys), dtype=int)
        np.testing.assert_allclose(found.numerals(in_c), alone.numerals(in_c), atol=1e-3)


def test_both_networks_number_styles_and_numerals_alike():
    general, chordal = load_model(WEIGHTS), load_model(CHORDAL_WEIGHTS)
    assert chordal.styles == general.styles
    assert chordal.vocabulary[: len(general.vocabulary)] == general.vocabulary


def test_a_picardy_third_is_no_change_of_key():
    chords = "D3 A3 F4 D5, C#3 A3 E4 E5, D3 A3 F4 D5, G2 B-3 G4 D5, A2 A3 E4 C#5, D3 A3 F#4 D5"
    found = [f"{each.key}: {each.figure}" for each in analyze(part_of(*chords.split(", ")))]
    assert found == ["d: i", "d: V6", "d: i", "d: iv", "d: V", "d: I"]


def test_a_loop_of_four_chords_stays_in_one_key():
    loop = ["A2 E4 A4 C5", "F2 F4 A4 C5", "C3 E4 G4 C5", "G2 D4 G4 B4"]
    assert len({each.key for each in analyze(part_of(*loop * 2))}) == 1
