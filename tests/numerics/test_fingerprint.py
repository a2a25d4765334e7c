from dataclasses import replace

import numpy as np
import pytest
from music21 import corpus

from music21_rnbert.model.training_scores import was_trained_on
from music21_rnbert.numerics.fingerprint import fingerprint, resemblance
from music21_rnbert.pipeline.scores import load_score


@pytest.fixture(scope="module")
def chorales():
    return [load_score(corpus.parse(name)) for name in ("bach/bwv269", "bach/bwv66.6")]


def test_a_piece_is_known_in_another_key_and_note_value(chorales):
    one = chorales[0]
    edition = replace(one, pitch=one.pitch + 3, onset=one.onset * 2, duration=one.duration * 2)
    table = np.array([*map(fingerprint, chorales)])
    assert resemblance(edition, table) == pytest.approx([1, 0], abs=0.1)


def test_half_a_piece_is_known(chorales):
    one = chorales[0]
    half = one.where(one.onset < one.onset.max() // 2)
    assert resemblance(half, fingerprint(one)[None]) == pytest.approx([1])


def test_a_few_chords_are_no_known_piece(awkward):
    notes = load_score(awkward / "chord-symbols.musicxml")
    assert not was_trained_on(notes)
    assert not was_trained_on(notes.where(notes.onset < 0))


def test_the_shipped_table_tells_training_scores_from_test_scores(shared):
    assert was_trained_on(load_score(shared / "samples/three-ways/K282-2/score.mxl"))
    assert not was_trained_on(load_score(shared / "samples/scores/bach-chorale-004/score.krn"))
