"""How much of what sounds lies in the labelled chords. Times here are floats."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from music21_rnbert.core.label import Label
from music21_rnbert.core.notes import Floats
from music21_rnbert.core.timeline import Timeline
from music21_rnbert.numerics.note_time import SILENCE, SoundingTime, chord_tones


@dataclass(frozen=True)
class CutLabels:
    """Labels cut at the barlines; a gap is a segment without tones.

    Segment i runs from `edges[i]` to `edges[i + 1]` and has the pitch classes `tones[i]`.
    `opens[i]` says that a chord starts with it.
    """

    edges: Floats
    tones: Floats
    opens: Floats

    @classmethod
    def cut(cls, labels: Sequence[Label], barlines: Floats) -> Self:
        label_edges, tones = chord_tones(labels)
        edges = np.union1d(label_edges, barlines)
        rows = np.searchsorted(label_edges, edges[:-1], side="right") - 1
        tones = np.vstack([tones, np.zeros(12)])[rows]
        return cls(edges, tones, 1.0 * (np.isin(edges[:-1], label_edges) & tones.any(axis=1)))

    def within(self, start: float, end: float) -> Self:
        """The segments between two barlines."""
        first, last = np.searchsorted(self.edges, (start, end))
        edges = self.edges[first : last + 1]
        return type(self)(edges, self.tones[first:last], self.opens[first:last])


@dataclass(frozen=True)
class Match:
    """How labels fit the sound, by written measure.

    `share` is the part of the note time that lies in the chord, and `chance` what the same chords
    would get from the piece's notes in random order. `ceiling` is the most that any chords with
    as many tones could get, which in scales and chromatic music is far below 1. `weight` is the
    labelled part of a bar, and `chords` counts those that start in it. `transposed[n]` is the
    share over the whole piece if every chord were n semitones higher.
    """

    share: Floats
    chance: Floats
    ceiling: Floats
    weight: Floats
    chords: Floats
    transposed: Floats

    @classmethod
    def of(cls, labels: Sequence[Label], timeline: Timeline, sound: SoundingTime) -> Self:
        starts = np.array([float(measure.start) for measure in timeline.measures])
        lengths = np.array([float(measure.metre.bar_length) for measure in timeline.measures])
        segments = CutLabels.cut(labels, starts)
        measures = np.maximum(np.searchsorted(starts, segments.edges[:-1], side="right") - 1, 0)
        heard = sound.between(segments.edges) * segments.tones.max(axis=1, keepdims=True)
        amount = heard.sum(axis=1)

        def by_measure(values: Floats) -> Floats:
            return np.bincount(measures, values, len(starts)).astype(float)

        total = np.maximum(by_measure(amount), SILENCE)
        hits = np.array([(heard * np.roll(segments.tones, n, axis=1)).sum() for n in range(12)])
        return cls(
            share=by_measure((heard * segments.tones).sum(axis=1)) / total,
            chance=by_measure(amount * (segments.tones @ sound.profile)) / total,
            ceiling=by_measure((np.sort(heard) * np.sort(segments.tones)).sum(axis=1)) / total,
            weight=np.minimum(
                by_measure(np.diff(segments.edges) * (amount > SILENCE)) / lengths, 1
            ),
            chords=by_measure(segments.opens),
            transposed=hits / amount.sum() if amount.sum() > SILENCE else np.full(12, np.nan),
        )

    @property
    def fit(self) -> float:
        return float(self.transposed[0])
