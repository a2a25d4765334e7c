import random
from fractions import Fraction

import pytest

from music21_rnbert.core.notes import TICKS_PER_QUARTER, Note, Notes
from music21_rnbert.core.timeline import Measure, Timeline
from music21_rnbert.numerics.shared_music import KnownMusic, apart_from


def music(seed, length):
    """Chords as (tune, bass)."""
    chance = random.Random(seed)
    return [(chance.randrange(60, 84), chance.randrange(36, 60)) for _ in range(length)]


def score(chords, semitones=0):
    rows = [
        Note(beat * TICKS_PER_QUARTER, TICKS_PER_QUARTER, pitch + semitones, part=part)
        for beat, chord in enumerate(chords)
        for part, pitch in enumerate(chord)
    ]
    return Notes.from_rows(rows, Timeline((Measure(Fraction(0), Fraction(len(chords) + 1), 1),)))


WORK = music(1, 2000)
VARIATION = WORK[700:750]
KNOWN = KnownMusic([score(music(2, 300)), score(WORK)])


@pytest.mark.parametrize(
    "chords",
    [
        pytest.param(WORK, id="a copy"),
        pytest.param(WORK[:900] + WORK, id="a repeat written out"),
        pytest.param(music(3, 5000) + WORK + music(4, 5000), id="one movement of several"),
        pytest.param(VARIATION, id="one variation"),
        pytest.param(music(3, 3000) + VARIATION + music(4, 3000), id="a quotation"),
        pytest.param([(bass + 24, tune - 24) for tune, bass in VARIATION], id="parts exchanged"),
        pytest.param([(tune, 40, 47) for tune, _ in VARIATION], id="another accompaniment"),
    ],
)
def test_shared_music_is_found_in_any_key(chords):
    assert KNOWN.shared_with(score(chords, semitones=3)) == [1]


def test_other_music_is_not():
    assert KNOWN.shared_with(score(music(5, 5000))) == []


def test_a_common_scale_is_not_shared_music():
    scale = [(pitch,) for pitch in (60, 62, 64, 65, 67, 69, 71)] * 20
    known = KnownMusic([score(music(1, 200) + scale)])
    assert known.shared_with(score(scale + music(2, 200))) == []


def test_apart_from():
    scores = {"new": score(music(5, 100)), "old": score(VARIATION), "empty": score([])}
    assert list(apart_from(scores, [score(WORK), score([])])) == ["new", "empty"]
    assert list(apart_from(scores, [])) == list(scores)
