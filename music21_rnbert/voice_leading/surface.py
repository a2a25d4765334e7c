"""What sounds under each label, as arrays."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import starmap
from operator import truediv
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.chord import Quality
from music21_rnbert.core.harmony import Harmony
from music21_rnbert.core.label import Author, Label
from music21_rnbert.core.notes import TICKS_PER_QUARTER, Bools, Floats, Ints, to_quarters
from music21_rnbert.core.pitch import pitch_class, pitch_class_bits
from music21_rnbert.numerics.groups import firsts
from music21_rnbert.numerics.slicing import STEPS_PER_QUARTER, Slices, measures_at
from music21_rnbert.voice_leading.trees import UNKNOWN

_QUALITIES = list(Quality)
_ROUNDING = 1e-4  # quarter notes; times in seconds are rounded to a millionth
_LONGEST_EXERCISE = 32  # labels
_EVERY_TONE = (1 << 12) - 1


class ChordColumns(NamedTuple):
    """One entry a label. Pitches are pitch classes, and `tones` has a bit for each.

    `degree` counts semitones from the tonic to the root, and is `UNKNOWN` without a numeral.
    """

    tonic: Ints
    minor: Ints
    degree: Ints
    root: Ints
    bass: Ints
    third: Ints
    quality: Ints
    inversion: Ints
    applied: Ints
    cadential: Ints
    tones: Ints


class Surface:
    """An analysis laid over the slices of its score. Times are in quarter notes.

    `labels` are those in which a slice starts, and `index` gives their places in the analysis.
    Each has the slices from its `first` up to its `stop`; `label` is each slice's own.
    """

    def __init__(self, analysis: Analysis, slices: Slices) -> None:
        self.analysis, self.slices = analysis, slices
        self.start, self.length = (
            slices.start / STEPS_PER_QUARTER,
            slices.length / STEPS_PER_QUARTER,
        )
        starts = _as_floats(label.span.start for label in analysis)
        if analysis.timeline is None:
            starts = np.array([*map(slices.notes.timeline.tempo.to_offset, starts.tolist())])
        exact = slices.exact_start / TICKS_PER_QUARTER + _ROUNDING
        owner = np.maximum(np.searchsorted(starts, exact, "right") - 1, 0)
        self.index, self.first, self.label = np.unique(
            owner, return_index=True, return_inverse=True
        )
        self.stop = np.append(self.first[1:], len(slices))
        self.labels: Sequence[Label] = [analysis.labels[each] for each in self.index.tolist()]
        self.chords = ChordColumns(*np.array([_row(each.harmony) for each in self.labels]).T)
        self.span = np.diff(self.start[self.first], append=self.start[-1] + self.length[-1])

        self.pitch = slices.notes.pitch[slices.note]
        self.lowest_row = np.flatnonzero(firsts(slices.slice))
        self.highest_row = np.append(self.lowest_row[1:], len(self.pitch)) - 1
        self.bass, self.top = self.pitch[self.lowest_row], self.pitch[self.highest_row]

    @cached_property
    def is_ours(self) -> Bools:
        """Which labels are numerals that the model wrote, and so may be changed."""
        ours = np.array([each.author is not Author.PERSON for each in self.labels])
        return ours & (self.chords.degree != UNKNOWN)

    @cached_property
    def usual_span(self) -> float:
        return float(np.median(self.span))

    @cached_property
    def voices(self) -> Ints:
        """How many pitches each slice has."""
        return self.highest_row - self.lowest_row + 1

    @cached_property
    def is_exercise(self) -> bool:
        """Whether this is a few block chords, such as a textbook sets."""
        count = len(self.labels)
        return (
            count <= _LONGEST_EXERCISE
            and len(self.slices) <= 2 * count
            and self.voices.mean() > 2.5
        )

    @cached_property
    def confidence(self) -> Floats:
        return np.array([1.0 if e.confidence is None else e.confidence for e in self.labels])

    @cached_property
    def sounding(self) -> Bools:
        """(slices, pitch classes)."""
        sounding = np.zeros((len(self.slices), 12), dtype=bool)
        sounding[self.slices.slice, self.pitch % 12] = True
        return sounding

    @cached_property
    def strength(self) -> Ints:
        """Of each slice: 4 on a downbeat, 3 at half a bar, 2 on a beat, 1 at half a beat, or 0."""
        if not self.slices.notes.metred:
            return np.full(len(self.slices), UNKNOWN)
        place, bar, beat = self._metre
        on_beat = place % beat == 0
        levels = [place == 0, on_beat & (2 * place == bar), on_beat, 2 * place % 1 == 0]
        return np.select(levels, [4, 3, 2, 1], 0)

    @cached_property
    def bar_length(self) -> Floats:
        """At each label."""
        return self._metre[1][self.first]

    @cached_property
    def _metre(self) -> tuple[Floats, Floats, Floats]:
        """At each slice: the time since the downbeat, and the lengths of a bar and of a beat."""
        measure, steps = measures_at(self.slices)
        measures = self.slices.notes.timeline.measures
        lengths = (x for m in measures for x in (m.lead, m.metre.bar_length, m.metre.beat_length))
        lead, bar, beat = _as_floats(lengths).reshape(-1, 3)[measure].T
        return steps / STEPS_PER_QUARTER + lead, bar, beat

    def share(self, values: NDArray[Any]) -> Floats:
        """For each label, the mean over its time of values (slices, ...), with silence as 0."""
        return (np.add.reduceat(values.T * self.length, self.first, axis=-1) / self.span).T

    def pitches(self, label: int) -> Ints:
        """Those of all a label's slices, as MIDI numbers."""
        rows = self.lowest_row[self.first[label]], self.highest_row[self.stop[label] - 1] + 1
        return self.pitch[slice(*rows)]

    def near(self, labels: Ints, step: int) -> Ints:
        """The labels so many further on, stopping at the first and the last."""
        return np.minimum(np.maximum(labels + step, 0), len(self.labels) - 1)

    def time_of(self, slice_: int) -> Fraction:
        """Where a slice starts, in the analysis's own unit."""
        offset = to_quarters(self.slices.exact_start[slice_])
        if self.analysis.timeline:
            return offset
        return Fraction(round(self.slices.notes.timeline.tempo.to_seconds(offset) * 10**6), 10**6)


def _as_floats(times: Iterable[Fraction]) -> Floats:
    """Several times as quick as `float`."""
    return np.array([*starmap(truediv, (each.as_integer_ratio() for each in times))])


@lru_cache(maxsize=1 << 14)
def _row(harmony: Harmony) -> tuple[int, ...]:
    key, chord = harmony.key, harmony.chord
    if key is None or chord is None:
        return (*[UNKNOWN] * (len(ChordColumns._fields) - 1), _EVERY_TONE)
    return (
        pitch_class(key.tonic),
        key.minor,
        pitch_class(chord.root - key.tonic),
        pitch_class(chord.root),
        pitch_class(chord.bass),
        chord.quality.members[1].semitones,
        _QUALITIES.index(chord.quality),
        chord.inversion,
        bool(harmony.applied_to),
        harmony.cadential,
        pitch_class_bits(chord.plain().tones),
    )
