from dataclasses import replace

import pytest

from music21_rnbert import load_model
from music21_rnbert.core.analysis import Annotator
from music21_rnbert.numerics.decoding import decode
from music21_rnbert.numerics.suitability import out_of_depth
from music21_rnbert.pipeline.scores import load_score
from tests.scores import notes_from, part_of


def analysis_of(notes):
    return decode(next(load_model().predict([notes])), Annotator())


def verdict(notes):
    return out_of_depth(analysis_of(notes), notes)


@pytest.mark.parametrize(
    "name", ["webern", "schoenberg/opus19/movement2", "schoenberg/opus19/movement6"]
)
def test_webern_and_schoenberg_are_hardly_tonal(name):
    assert "hardly tonal" in verdict(load_score(f"corpus:{name}"))


def test_block_chords_of_fourths_and_tritones_are_hardly_tonal():
    chords = ["C3 F#3 B3 F4", "C#3 G3 C4 F#4", "E-3 A3 D4 G#4", "B2 F3 B-3 E4", "G2 C#3 F#3 C4"]
    chords += ["A2 E-3 A-3 D4", "F3 B3 E4 B-4", "D3 G#3 C#4 G4"]
    assert "hardly tonal" in verdict(load_score(part_of(*chords)))


def test_a_hymn_is_fine_but_its_tune_alone_is_too_thin():
    hymn = load_score("corpus:bach/bwv66.6")
    assert verdict(hymn) is None
    assert "too thin" in verdict(hymn.where(hymn.part == 0))


def test_a_tune_in_octaves_is_still_a_tune():
    tune = [64, 64, 65, 67, 67, 65, 64, 62, 60, 60, 62, 64, 64, 62, 62]
    rows = [(beat, 1, pitch - down) for beat, pitch in enumerate(tune) for down in (0, 12, 24)]
    assert "too thin" in verdict(notes_from(*rows, bars=4))


def test_an_exercise_is_fine():
    assert verdict(load_score(part_of())) is None


def test_a_persons_labels_are_not_doubted():
    notes = load_score("corpus:schoenberg/opus19/movement6")
    draft = analysis_of(notes)
    own = replace(draft, labels=[replace(label, confidence=None) for label in draft])
    assert out_of_depth(own, notes) is None
