"""Every chord as it sounds, without key or spelling, and the slips that turn one into another.

Labels are judged as such chords, so that V/V in C and V in G are one and the same opinion.
"""

from enum import IntEnum
from functools import cache

import numpy as np

from music21_rnbert.core.chord import Chord, Quality
from music21_rnbert.core.notes import Bools, Floats, Ints
from music21_rnbert.core.pitch import pitch_class, pitch_class_bits

_SHAPES = [(quality, place) for quality in Quality for place in range(len(quality.members))]
_SHAPE_NUMBERS = {shape: number for number, shape in enumerate(_SHAPES)}
# Seven fifths are a semitone, so the roots rise by semitones from C.
CHORDS = [Chord(7 * root % 12, *shape) for root in range(12) for shape in _SHAPES]


class Relation(IntEnum):
    """How a written chord differs from the one that is meant."""

    SAME = 0
    OPINION = 1
    INVERSION = 2
    QUALITY = 3
    DEGREE = 4
    UNRELATED = 5


# The log-odds of writing each wrong chord, against writing the one that is meant; by `Relation`.
WRITING_ODDS = np.array([0.0, 0.0, -4.5, -3.0, -6.4, -10.0])


def chord_number(chord: Chord) -> int:
    """The place in `CHORDS` of a chord, less its added and omitted tones."""
    return pitch_class(chord.root) * len(_SHAPES) + _SHAPE_NUMBERS[chord.quality, chord.inversion]


@cache
def pitch_classes(tones: tuple[int, ...]) -> Floats:
    """1 for each of the twelve pitch classes that is among these spelled tones."""
    return 1.0 * np.isin(np.arange(12), [pitch_class(tone) for tone in tones])


def transposed(numbers: Ints, semitones: Ints | int) -> Ints:
    return (numbers + semitones * len(_SHAPES)) % len(CHORDS)


@cache
def relations() -> Ints:
    """The `Relation` of each written chord (row) to each chord that may be meant (column)."""

    def same(values: list[int] | list[str]) -> Bools:
        return np.equal.outer(*[np.array(values)] * 2)

    root = same([chord.root for chord in CHORDS])
    quality = same([chord.quality.value for chord in CHORDS])
    figures = same([c.inversion for c in CHORDS]) & same([len(c.tones) for c in CHORDS])
    bass = same([pitch_class(chord.bass) for chord in CHORDS])
    tones = np.array([pitch_class_bits(chord.tones) for chord in CHORDS])
    within = (tones[:, None] & tones) == tones
    six_four = np.array([(c.quality.value, c.inversion) in (("M", 2), ("m", 2)) for c in CHORDS])
    dominant = np.array([(c.quality.value, c.inversion) in (("M", 0), ("Mm7", 0)) for c in CHORDS])
    resolves = np.outer(six_four, dominant)
    # Over one bass, analysts differ on a seventh or a root (IV or ii65), and on Cad64 or V.
    opinion = bass & (within | within.T | resolves | resolves.T)
    tests = [np.eye(len(CHORDS), dtype=bool), opinion, root & quality, root & figures, figures]
    return np.select(tests, list(Relation)[:-1], Relation.UNRELATED)
