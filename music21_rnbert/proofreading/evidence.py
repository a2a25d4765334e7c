"""What the notes and the model say of every chord that a label might have meant."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from music21_rnbert.core.chord import Chord
from music21_rnbert.core.harmony import Key, Numeral
from music21_rnbert.core.label import Label
from music21_rnbert.core.notes import Floats, Ints, to_ticks
from music21_rnbert.core.pitch import pitch_class
from music21_rnbert.numerics.note_time import SoundingTime
from music21_rnbert.numerics.prediction import Prediction
from music21_rnbert.numerics.slicing import Slices, to_steps
from music21_rnbert.numerics.spelling import spell_keys
from music21_rnbert.proofreading.chords import (
    CHORDS,
    chord_number,
    pitch_classes,
    transposed,
)

# A chord's score is the sum of these, which were fitted to the validation set with slips put in.
MODEL_WEIGHT = 0.6  # times the model's log-probability of the chord
FIT_WEIGHT = 4.0  # times the share of the note time that lies in the chord
OPENING_BASS = 0.75  # if its bass is the lowest note when the label starts
DEEPEST_BASS = 0.9  # if its bass is the lowest of all the notes under the label
# Taken off a label that lacks its bass and another tone, times the share of note time outside it.
ABSENCE_WEIGHT = 3.0
_LEAST_PROBABILITY = 1e-6


class Hearing(NamedTuple):
    """The model's view in given keys: probabilities by label and numeral, scores by chord."""

    numerals: Floats
    scores: Floats


class Evidence:
    """What sounds under each of `labels`: those that have a chord and do not lie in silence.

    `shares` is the note time by pitch class, and `key_shares` the model's belief by `Key.index`.
    """

    def __init__(self, labels: Sequence[Label], prediction: Prediction) -> None:
        self.prediction, slices = prediction, prediction.slices
        chords = [label for label in labels if label.chord]
        ticks = [(to_ticks(label.start), to_ticks(label.end)) for label in chords]
        spans = to_steps(np.array(ticks, dtype=np.int64).reshape(-1, 2))
        overlap = _overlap(spans, slices)
        sounding = np.flatnonzero(overlap.sum(axis=1))
        self.labels, overlap = [chords[row] for row in sounding], overlap[sounding]
        self._mean = overlap.multiply(1 / overlap.sum(axis=1)[:, None]).tocsr()
        self._first = overlap.indices[overlap.indptr[:-1]]
        self._stop = overlap.indices[overlap.indptr[1:] - 1] + 1

        pitch = slices.notes.pitch[slices.note]
        sound = SoundingTime(slices.start[slices.slice], slices.end[slices.slice], pitch % 12)
        heard = sound.between(spans[sounding])[:, 0]
        self.shares: Floats = heard / heard.sum(axis=1, keepdims=True)
        self.key_shares: Floats = self._mean @ np.exp(prediction.keys)

        lowest = pitch[np.flatnonzero(np.diff(slices.slice, prepend=-1))]
        self.opening_bass: Ints = lowest[self._first] % 12
        deepest = [lowest[a:b].min() for a, b in zip(self._first, self._stop, strict=True)]
        self.deepest_bass: Ints = np.array(deepest, dtype=np.int64) % 12

    def hear(self, keys: Sequence[int]) -> Hearing:
        """Score every chord under each label, given a `Key.index` for each label."""
        path = self.prediction.keys.argmax(axis=1)
        for key, first, stop in zip(keys, self._first, self._stop, strict=True):
            path[first:stop] = key
        numerals = np.exp(self.prediction.numerals(path))
        in_c = chords_in_c(tuple(self.prediction.vocabulary))
        entries = np.ones(len(in_c), np.float32), (np.arange(len(in_c)), in_c)
        chords = numerals @ sparse.csr_array(entries, (len(in_c), len(CHORDS)))
        for key in np.unique(path):
            chords[path == key] = chords[path == key][:, transposed(np.arange(len(CHORDS)), -key)]
        by_model = MODEL_WEIGHT * np.log(self._mean @ chords + _LEAST_PROBABILITY)
        return Hearing(self._mean @ numerals, by_model + self._by_notes(slice(None), *_templates()))

    def absence(self, row: int, chord: Chord) -> float:
        """What a label loses if its chord plainly is not there."""
        shares = self.shares[row, [pitch_class(tone) for tone in chord.tones]]
        lacks_bass = self.shares[row, pitch_class(chord.bass)] == 0
        is_absent = lacks_bass and np.count_nonzero(shares == 0) > 1
        return ABSENCE_WEIGHT * float(1 - shares.sum()) if is_absent else 0.0

    def allowance(self, row: int, chord: Chord) -> float:
        """What a chord gains over its plain form from its added tones and its label's pedal."""
        plain, pedal = chord.plain(), self.labels[row].pedal
        if chord == plain and pedal is None:
            return 0.0
        held = () if pedal is None else (pedal,)
        tones = [pitch_classes(plain.tones), pitch_classes((*chord.tones, *plain.tones, *held))]
        bass = [pitch_classes((plain.bass,)), pitch_classes((chord.bass, plain.bass, *held))]
        [[bare, full]] = self._by_notes(slice(row, row + 1), np.array(tones), np.array(bass))
        return float(full - bare)

    def spell(self, keys: Sequence[int]) -> list[Key]:
        """A `Key.index` for each label, spelled as the notes suggest."""
        return spell_keys(self.prediction.slices, np.array(keys), self._first)

    def _by_notes(self, rows: slice, tones: Floats, bass: Floats) -> Floats:
        return (
            FIT_WEIGHT * self.shares[rows] @ tones.T
            + OPENING_BASS * bass.T[self.opening_bass[rows]]
            + DEEPEST_BASS * bass.T[self.deepest_bass[rows]]
        )


@lru_cache(maxsize=4)
def chords_in_c(vocabulary: tuple[Numeral, ...]) -> Ints:
    """The place in `CHORDS` of each numeral, when the tonic is C."""
    chords = (
        Chord(each.tonicized + each.root, each.quality, each.inversion) for each in vocabulary
    )
    return np.array([chord_number(chord) for chord in chords])


def _overlap(spans: Ints, slices: Slices) -> sparse.csr_array:
    """(spans, slices): the steps that each span shares with each slice."""
    start, end = spans.T
    first = np.searchsorted(slices.end, start, side="right")
    counts = np.searchsorted(slices.start, end) - first
    row = np.repeat(np.arange(len(spans)), counts)
    column = first[row] + np.arange(len(row)) - (np.cumsum(counts) - counts)[row]
    steps = np.minimum(slices.end[column], end[row]) - np.maximum(slices.start[column], start[row])
    return sparse.csr_array((steps.astype(float), (row, column)), (len(spans), len(slices)))


@cache
def _templates() -> tuple[Floats, Floats]:
    """The tones and the bass of each chord, by pitch class."""
    tones = np.array([pitch_classes(chord.tones) for chord in CHORDS])
    return tones, np.eye(12)[[pitch_class(chord.bass) for chord in CHORDS]]
