"""How long each pitch class sounds in a stretch of music, in or out of its chord."""

from collections.abc import Sequence
from functools import cache
from typing import Self

import numpy as np

from music21_rnbert.core.chord import Chord
from music21_rnbert.core.label import Label
from music21_rnbert.core.notes import TICKS_PER_QUARTER, Floats, Ints, Notes, to_ticks
from music21_rnbert.core.pitch import pitch_class

SILENCE = 1e-6


class SoundingTime:
    """The note time of each pitch class, summed from the start of the piece.

    Times may be in any unit. In whole numbers, such as ticks, the sums are exact.
    """

    def __init__(self, onsets: Floats | Ints, releases: Floats | Ints, pitch_classes: Ints) -> None:
        self._times, places = np.unique(np.r_[onsets, releases, 0.0], return_inverse=True)
        changes = np.zeros((len(self._times), 12))
        np.add.at(changes, (places[: len(onsets)], pitch_classes), 1)
        np.add.at(changes, (places[len(onsets) : -1], pitch_classes), -1)
        self._voices = changes.cumsum(axis=0)
        steps = self._voices[:-1] * np.diff(self._times)[:, None]
        self._sums = np.vstack([np.zeros(12), steps.cumsum(axis=0)])
        self.profile = self._sums[-1] / max(self._sums[-1].sum(), SILENCE)

    @classmethod
    def of_notes(cls, notes: Notes) -> Self:
        onsets, releases = notes.onset / TICKS_PER_QUARTER, notes.release / TICKS_PER_QUARTER
        return cls(onsets, releases, notes.pitch % 12)

    @classmethod
    def of_labels(cls, labels: Sequence[Label]) -> Self:
        """The chords as if played, to stand in for a score."""
        edges, tones = chord_tones(labels)
        rows, pitch_classes = np.nonzero(tones)
        return cls(edges[rows], edges[rows + 1], pitch_classes)

    def between(self, edges: Floats | Ints) -> Floats:
        """Note time by pitch class between neighbouring edges: (..., n + 1) gives (..., n, 12)."""
        index = np.maximum(np.searchsorted(self._times, edges, side="right") - 1, 0)
        sums = self._sums[index] + self._voices[index] * (edges - self._times[index])[..., None]
        return sums[..., 1:, :] - sums[..., :-1, :]


def share_in_chord(labels: Sequence[Label], notes: Notes) -> Floats:
    """For each label, the share of the note time that lies in its chord, pedal apart.

    It is NaN for a label that has no chord, or under which nothing sounds.
    """
    sound = SoundingTime(notes.onset, notes.release, notes.pitch % 12)
    shares = np.full(len(labels), np.nan)
    for row, label in enumerate(labels):
        [heard] = sound.between(np.array([to_ticks(label.start), to_ticks(label.end)]))
        if label.chord and heard.any():
            shares[row] = heard @ _tones(label.chord, None) / heard.sum()
    return shares


def chord_tones(labels: Sequence[Label]) -> tuple[Floats, Floats]:
    """Each label's start and end, and the tones from each edge to the next (none in between)."""
    edges = np.array([(float(label.start), float(label.end)) for label in labels]).reshape(-1)
    tones = np.zeros((len(edges), 12))
    for row, label in enumerate(labels):
        if label.chord:
            tones[2 * row] = _tones(label.chord, label.pedal)
    return edges, tones


@cache
def _tones(chord: Chord, pedal: int | None) -> Floats:
    tones = np.zeros(12)
    tones[[pitch_class(tpc) for tpc in (*chord.tones, pedal) if tpc is not None]] = 1
    return tones
