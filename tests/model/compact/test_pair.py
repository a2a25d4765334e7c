"""Which of the default model's two networks hears a piece."""

import numpy as np
import pytest
from music21 import corpus

from music21_rnbert.model.compact import CHORDAL_WEIGHTS, WEIGHTS
from music21_rnbert.model.compact.features import is_chordal
from music21_rnbert.numerics.slicing import slice_notes
from music21_rnbert.pipeline.models import load_model
from music21_rnbert.pipeline.scores import load_score
from tests.scores import notes_from

TRIAD = (48, 64, 67)


def block_chords(count, pitches=TRIAD):
    return notes_from(*((n, 1, pitch) for n in range(count) for pitch in pitches), bars=count // 4)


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
        (notes_from((0, 4, 48), (0, 4, 55), *((n, 1, 72 + n) for n in range(4))), False),
    ],
    ids=["triads", "two parts", "six parts", "long", "a tune over a drone"],
)
def test_what_counts_as_chordal(notes, expected):
    assert is_chordal(slice_notes(notes)) == expected


@pytest.mark.parametrize("shared_rows", [0, 10_000], ids=["apart", "together, as on a GPU"])
def test_each_piece_gets_its_own_networks_answers(chorale, sonata, shared_rows, monkeypatch):
    model, pieces = load_model("compact", "cpu"), [chorale, sonata, chorale]
    monkeypatch.setattr(model, "shared_rows", shared_rows)
    files = [CHORDAL_WEIGHTS, WEIGHTS, CHORDAL_WEIGHTS]
    for found, piece, file in zip(model.predict(pieces, style="dcml"), pieces, files, strict=True):
        (alone,) = load_model(file, "cpu").predict([piece], style="dcml")
        np.testing.assert_allclose(found.keys, alone.keys, atol=1e-3)
        in_c = np.zeros(len(found.keys), dtype=int)
        np.testing.assert_allclose(found.numerals(in_c), alone.numerals(in_c), atol=1e-3)


def test_both_networks_have_the_same_styles():
    assert load_model(CHORDAL_WEIGHTS).styles == load_model(WEIGHTS).styles
