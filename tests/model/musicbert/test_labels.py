import numpy as np
import pytest
import torch

from music21_rnbert.adapters.roman_figures import parse_figure
from music21_rnbert.core.harmony import Key, Numeral
from music21_rnbert.model.musicbert.labels import numeral_names, read_chords
from music21_rnbert.model.musicbert.reading import NumeralReader, read_keys
from music21_rnbert.numerics.slicing import slice_notes
from tests.scores import notes_from


def numeral(figure, key):
    return Numeral.of(parse_figure(figure, Key.parse(key)))


@pytest.mark.parametrize(
    ("key", "figure", "degree", "quality"),
    [
        ("C", "V7", "_V_I", "Mm7"),
        ("C", "V/V", "_V_V", "M"),
        ("C", "viio7/ii", "#VII_II", "o7"),
        ("C", "viiø7/V", "_VII_V", "ø7"),
        ("C", "bVI", "bVI_I", "M"),
        ("C", "V7/bVI", "_VbVI", "Mm7"),
        ("C", "ii7", "_II_I", "m7"),
        ("a", "VI", "_VI_I", "M"),
        ("a", "VII", "_VII_I", "M"),
        ("a", "viio", "#VII_I", "o"),
        ("a", "bII", "bII_I", "M"),
        ("a", "V7/III", "_V_III", "Mm7"),
        ("a", "V7/iv", "_V_IV", "Mm7"),
    ],
)
def test_classes_to_and_from_numerals(key, figure, degree, quality):
    assert numeral_names(numeral(figure, key), key.islower()) == (degree, "0", quality)
    assert read_chords(degree, quality, key.islower()) == [numeral(figure, key)]


def test_quality_tells_that_a_plain_seventh_degree_is_the_leading_tone():
    assert read_chords("_VII_I", "o7", minor=True) == [numeral("viio7", "a")]


def test_a_raised_seventh_degree_tells_that_the_tonicized_key_is_minor():
    assert read_chords("#VII_V", "o7", minor=False) == [numeral("viio7/v", "C")]


def test_a_cadential_six_four_is_a_tonic_chord():
    assert numeral_names(numeral("Cad64", "C"), False) == ("_I_I", "2", "M")


@pytest.mark.parametrize(
    ("degree", "quality"), [("na", "M"), ("_V_I", "x"), ("x", "M"), ("_V_I", "aug6")]
)
def test_some_classes_name_no_chord(degree, quality):
    assert read_chords(degree, quality, minor=False) == []


@pytest.mark.parametrize(("tone", "figure"), [(63, "Ger65"), (62, "Fr43"), (72, "It6")])
def test_the_notes_of_the_whole_chord_name_an_augmented_sixth(tone, figure):
    labels = {"degree": ["_I_I", "x"], "quality": ["m", "aug6"], "inversion": ["0", "1", "2"]}
    slices = slice_notes(notes_from((0, 3, 44), (0, 3, 60), (0, 3, 66), (2, 1, tone)))
    expected = numeral(figure, "c")
    classes = {"degree": 1, "quality": 1, "inversion": expected.inversion}
    logits = {task: 9 * torch.eye(len(labels[task]))[[n, n]] for task, n in classes.items()}
    reader = NumeralReader(labels)
    scores = reader.read(logits, slices, np.array([12, 12]), np.array([True, False]))
    assert [reader.vocabulary[best] for best in scores.argmax(1)] == [expected, expected]


def test_heads_that_contradict_each_other_give_the_best_real_chord():
    labels = {"degree": ["_V_I"], "quality": ["M", "Mm7"], "inversion": ["0", "3"]}
    chances = {"degree": [1.0], "quality": [0.6, 0.4], "inversion": [0.1, 0.9]}
    logits = {task: torch.tensor([each]).log() for task, each in chances.items()}
    reader = NumeralReader(labels)
    scores = reader.read(
        logits, slice_notes(notes_from((0, 1, 60))), np.array([0]), np.array([True])
    )
    assert reader.vocabulary[scores.argmax()] == numeral("V42", "C")
    assert np.exp(scores.max()) == pytest.approx(0.36 / (0.36 + 0.04 + 0.06))


def test_the_unconditioned_model_gives_tonic_and_mode_apart():
    labels = {"key_pc": ["9.0", "0.0"], "mode": ["m", "M"]}
    logits = {
        "key_pc": torch.tensor([[0.75, 0.25]]).log(),
        "mode": torch.tensor([[0.8, 0.2]]).log(),
    }
    chances = np.exp(read_keys(logits, labels)[0])
    assert chances[[21, 9, 12, 0]] == pytest.approx([0.6, 0.15, 0.2, 0.05])
