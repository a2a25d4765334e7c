"""What sounds under each label. Times here are floats, in quarter notes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from music21_rnbert.converters.dcml.expansion import expand
from music21_rnbert.converters.dcml.grammar import parse_label
from music21_rnbert.core.chord import Chord
from music21_rnbert.core.errors import RnbertError
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Label
from music21_rnbert.core.notation.roman_figures import parse_figure
from music21_rnbert.core.notes import TICKS_PER_QUARTER, Floats, Ints, Notes
from music21_rnbert.core.pitch import pitch_class_bits
from music21_rnbert.numerics.note_time import SILENCE, SoundingTime
from music21_rnbert.numerics.slicing import STEPS_PER_QUARTER, slice_notes

# The kind of fault, a row of `Heard.labels`, and the label to put there or None for a gap.
Edit = tuple[str, int, Label | None]
NO_BASS = -1


class HeardLabel(NamedTuple):
    """A label's harmony, and what its text adds to that.

    A corpus keeps only plain chords, so suspensions and added tones survive in the text alone.
    `written` is the text's own harmony, if it has the same root and quality. `tones` and `basses`
    are sets of pitch classes, one bit each, with all that the text allows.
    """

    harmony: Harmony
    key: Key
    chord: Chord
    written: Harmony | None
    tones: int
    basses: int


class Listener:
    """A piece's notes, ready to be heard under any spans."""

    def __init__(self, notes: Notes) -> None:
        self.notes, self.sound = notes, SoundingTime.of_notes(notes)
        slices = slice_notes(notes, at_barlines=False)
        lowest = slices.note[np.flatnonzero(np.diff(slices.slice, prepend=-1))]
        self._starts, self._ends = slices.start, slices.end
        self._basses = slices.notes.pitch[lowest] % 12
        starts, ends = slices.start / STEPS_PER_QUARTER, slices.end / STEPS_PER_QUARTER
        self.bass_line = SoundingTime(starts, ends, self._basses)

    @cached_property
    def letters(self) -> SoundingTime:
        """As `sound`, with a column for each letter name: the place on the line of fifths mod 7."""
        notes = self.notes.where(self.notes.spelled)
        onsets, releases = notes.onset / TICKS_PER_QUARTER, notes.release / TICKS_PER_QUARTER
        return SoundingTime(onsets, releases, notes.tpc % 7)

    def opening_bass(self, edges: Floats) -> Ints:
        """The pitch class of the first lowest note in each span (..., 2), or `NO_BASS`."""
        start, end = np.moveaxis(np.round(edges * STEPS_PER_QUARTER), -1, 0)
        first = np.minimum(np.searchsorted(self._ends, start, "right"), len(self._ends) - 1)
        sounds = (self._starts[first] < end) & (self._ends[first] > start)
        return np.where(sounds, self._basses[first], NO_BASS)

    def hear(self, labels: Sequence[Label]) -> "Heard":
        """The labels must have keys and chords."""
        readings = [_read(label.harmony, label.text, label.pedal) for label in labels]
        edges = np.array([(float(label.start), float(label.end)) for label in labels])
        bits = np.array([(reading.tones, reading.basses) for reading in readings])
        tones, basses = (bits.T[..., None] >> np.arange(12) & 1).astype(float)
        return Heard(self, labels, readings, edges, tones, basses)


@dataclass(frozen=True, eq=False)
class Heard:
    """Labels, with a row each: their start and end, and their tones and basses by pitch class."""

    listener: Listener
    labels: Sequence[Label]
    readings: Sequence[HeardLabel]
    edges: Floats
    tones: Floats
    basses: Floats

    @cached_property
    def opening_bass(self) -> Ints:
        return self.listener.opening_bass(self.edges)

    def with_harmony(self, row: int, harmony: Harmony) -> Label:
        return replace(self.labels[row], harmony=harmony)


def note_time(sound: SoundingTime, edges: Floats) -> Floats:
    """By pitch class in each span: (..., 2) gives (..., 12). Rounding errors count as silence."""
    time = sound.between(edges)[..., 0, :]
    return time * (time > SILENCE)


def shares(time: Floats) -> Floats:
    """Each pitch class's part of the note time; all zero in silence."""
    return time / np.maximum(time.sum(axis=-1, keepdims=True), SILENCE)


@lru_cache(maxsize=1 << 16)
def _read(harmony: Harmony, text: str, pedal: int | None) -> HeardLabel:
    key, chord = harmony.key, harmony.chord
    assert key
    assert chord
    written, held = None, () if pedal is None else (pedal,)
    tones, basses = {*chord.tones, *held}, {chord.bass, *held}
    for each in _meanings(text, key):
        if not (other := each.chord):
            continue
        if (other.root, other.quality) == (chord.root, chord.quality):
            written = written or each
        if other != other.plain() or "(" in text:
            tones.update(other.tones)
            basses.add(other.bass)
    return HeardLabel(
        harmony, key, chord, written, pitch_class_bits(tones), pitch_class_bits(basses)
    )


def _meanings(text: str, key: Key) -> list[Harmony]:
    """The text in DCML's dialect and in RomanText's, since a corpus does not say which it is in."""
    meanings = []
    with suppress(RnbertError):
        if figure := parse_label(text).figure:
            meanings.append(expand(figure, key).harmony)
    with suppress(RnbertError):
        meanings.append(parse_figure(text, key))
    return meanings
