from itertools import product

import numpy as np
import pytest
import torch
from music21 import roman

from music21_rnbert.core.chord import Quality
from music21_rnbert.core.harmony import Key, Numeral
from music21_rnbert.core.notation.roman_figures import parse_figure
from music21_rnbert.core.pitch import note_name, parse_note
from music21_rnbert.model.musicbert.labels import (
    find_degree,
    numeral_names,
    read_chords,
    stored_labels,
)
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


def root_of(degree, quality, key):
    key = Key.parse(key)
    (chord,) = read_chords(degree, quality, key.minor)
    return note_name(chord.in_key(key).chord.root)


@pytest.mark.parametrize(
    ("key", "degree", "quality", "root"),
    [
        # As in the author's example tables.
        ("a", "_VI_I", "o", "F#"),
        ("a", "_VI_I", "M", "F"),
        ("a", "_VII_I", "o", "G#"),
        ("a", "_VII_I", "M", "G"),
        ("a", "_VII_VII", "o", "F#"),
        ("a", "_IV_IV", "m", "G"),
        ("c", "#VII_I", "m", "B"),
        ("Eb", "#VII_VI", "o7", "B"),
        ("F", "#VII_V", "o", "B"),
        # By his table of tonicized keys, the dominant of a minor key is minor.
        ("a", "_III_V", "M", "G"),
        ("C", "_III_V", "m", "B"),
        ("C", "_VI_II", "M", "Bb"),
        ("C", "_VI_II", "ø7", "B"),
        ("C", "_III#IV", "m", "A#"),
        ("c", "_III#III", "m", "G#"),
        ("c", "_III#VI", "M", "C"),
        ("c", "_VbVI", "Mm7", "Eb"),
        # His later tables state the mode.
        ("C", "_III_Vm", "M", "Bb"),
        ("C", "_III_VIM", "m", "C#"),
    ],
)
def test_the_authors_spellings(key, degree, quality, root):
    assert root_of(degree, quality, key) == root


@pytest.mark.parametrize("key", ["C", "c"])
def test_every_primary_degree_has_the_root_that_the_author_gets_from_music21(key):
    cautionary = dict.fromkeys(["sixthMinor", "seventhMinor"], roman.Minor67Default.CAUTIONARY)
    figures = {
        "M": "{}",
        "+": "{}+",
        "m": "{}",
        "m7": "{}7",
        "o": "{}o",
        "o7": "{}o7",
        "ø7": "{}ø7",
    }
    steps = ["I", "II", "III", "IV", "V", "VI", "VII"]
    for sign, step, quality in product("_#b", steps, figures):
        figure = figures[quality].format(step if quality in "M+" else step.lower())
        expected = roman.RomanNumeral(sign.strip("_") + figure, key, **cautionary).root().name
        assert parse_note(root_of(f"{sign}{step}_I", quality, key)) == parse_note(expected), figure


def test_every_root_survives_being_a_training_target():
    kinds = Quality.MAJOR, Quality.MINOR, Quality.DIMINISHED_SEVENTH
    for minor, target, root, kind in product((False, True), range(-11, 13), range(-11, 13), kinds):
        degree, _, quality = numeral_names(Numeral(target, minor, root, kind, 0), minor)
        (chord,) = read_chords(degree, quality, minor)
        assert (chord.tonicized, chord.root, chord.quality) == (target, root, kind)


@pytest.mark.parametrize(
    ("figure", "names"),
    [
        ("Ger65", ("_x_I", "1", "aug6")),
        ("It6", ("_x_I", "1", "aug6")),
        ("Fr43", ("_x_I", "2", "aug6")),
        ("Ger65/V", ("_x_V", "1", "aug6")),
    ],
)
def test_the_classes_of_augmented_sixths(figure, names):
    assert numeral_names(numeral(figure, "C"), False) == names


def test_the_authors_later_classes_name_the_augmented_sixth():
    assert read_chords("_A6_I", "Ger", False) == [numeral("Ger65", "C")._replace(inversion=0)]


def test_the_notes_name_an_applied_augmented_sixth_in_its_own_key():
    reader = NumeralReader({"degree": ["_x_V"], "quality": ["aug6"], "inversion": ["1.0"]})
    slices = slice_notes(notes_from(*((0, 1, pitch) for pitch in (51, 67, 70, 73))))
    logits = dict.fromkeys(["degree", "quality", "inversion"], torch.zeros(1, 1))
    scores = reader.read(logits, slices, np.array([0]), np.array([True]))
    assert reader.vocabulary[scores.argmax()] == numeral("Ger65/V", "C")


def test_the_classes_of_a_model_trained_with_release_0_2_keep_their_meaning():
    stored = ["#VII_I", "_III_V", "_VI_I", "x"]
    degrees = stored_labels({"labels": {"degree": stored}})["degree"]
    assert root_of(degrees[0], "o", "a") == "G#"
    assert root_of(degrees[1], "m", "a") == "G#"
    assert root_of(degrees[2], "m", "a") == "F"
    assert find_degree(degrees, numeral("viio7", "a"), True) == 0
    assert find_degree(degrees, numeral("Fr43", "a"), True) == 3
    assert stored_labels({"labels": {"degree": stored}, "labels_version": 2})["degree"] == stored


def test_quality_tells_that_a_plain_seventh_degree_is_the_leading_tone():
    assert read_chords("_VII_I", "o7", minor=True) == [numeral("viio7", "a")]


def test_a_raised_seventh_degree_tells_that_the_tonicized_key_is_minor():
    assert read_chords("#VII_V", "o7", minor=False) == [numeral("viio7/v", "C")]


def test_a_cadential_six_four_is_a_tonic_chord():
    assert numeral_names(numeral("Cad64", "C"), False) == ("_I_I", "2", "M")


@pytest.mark.parametrize(
    ("degree", "quality"),
    [("na", "M"), ("_V_I", "x"), ("_x_I", "M"), ("_x_I", "x"), ("<unk>", "M"), ("_V_I", "aug6")],
)
def test_some_classes_name_no_chord(degree, quality):
    assert read_chords(degree, quality, minor=False) == []


@pytest.mark.parametrize(("tone", "figure"), [(63, "Ger65"), (62, "Fr43"), (72, "It6")])
def test_the_notes_of_the_whole_chord_name_an_augmented_sixth(tone, figure):
    labels = {"degree": ["_I_I", "_x_I"], "quality": ["m", "aug6"], "inversion": ["0", "1", "2"]}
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
