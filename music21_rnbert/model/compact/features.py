"""Describe each slice of a piece in small integers."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from music21_rnbert.core.notes import Floats, Ints, Notes, to_ticks
from music21_rnbert.numerics.groups import ranks
from music21_rnbert.numerics.slicing import (
    STEPS_PER_QUARTER,
    Slices,
    measures_at,
    slice_notes,
    to_steps,
)
from music21_rnbert.numerics.spelling import SCALE_CENTRE

VOICES = 10
LENGTH_CLASSES = 18
MOST_BEATS = 7
BEAT_PARTS = 12
MOST_BARS_LEFT = 3
# Halving or doubling every length moves its class by this much, down or up.
STRETCH = 2
# How many values a column can take.
LENGTHS, RESTS, BEATS = LENGTH_CLASSES + 2 * STRETCH, 11, (MOST_BEATS + 1) ** 2
# The semitones to a note's neighbours in a line.
STEPS = (-2, -1, 0, 1, 2)
# Of the training pieces, these admit 98% of the chorales and textbook examples, and 1% of the rest.
_MOST_CHORDAL_SLICES, _LEAST_IN_CHORDS, _LEAST_STRUCK_TOGETHER = 400, 0.95, 0.4


class Voice(IntEnum):
    """The columns for one note of a slice. A pitch of 0 is an empty voice.

    `APPROACH` has a bit for each of `STEPS` at which a note ends as this one begins, and
    `DEPARTURE` for each at which one begins as this one ends. They tell passing notes.
    """

    PITCH = 0
    SPELLING = 1
    HELD = 2
    LENGTH = 3
    TOP = 4
    APPROACH = 5
    DEPARTURE = 6


class Context(IntEnum):
    """The columns for a slice as a whole.

    `BEGINS` is 2 for a bar's first slice, and 1 for another beat's. `CENTRE` is the mean spelling.
    """

    LENGTH = 0
    REST_BEFORE = 1
    BEAT = 2
    PLACE_IN_BEAT = 3
    BEAT_LENGTH = 4
    SIGNATURE = 5
    BARS_LEFT = 6
    BEGINS = 7
    CENTRE = 8


class Inputs(NamedTuple):
    """What the network reads of a piece's `Features`, and what decides which network that is."""

    voices: NDArray[np.int16]
    context: NDArray[np.int16]
    flags: tuple[bool, bool, bool]
    chordal: bool


@dataclass(frozen=True, eq=False)
class Features:
    """`voices` is (slices, VOICES, Voice), from the bass up, and `context` is (slices, Context).

    The flags say what the source has. As in training, each is all or nothing for a piece, and a
    signature counts only beside spelled notes. `home` is the piece's usual signature, written or
    guessed.
    """

    slices: Slices
    voices: NDArray[np.int16]
    context: NDArray[np.int16]
    spelled: bool
    signed: bool
    metred: bool
    home: int

    def __len__(self) -> int:
        return len(self.slices)

    @property
    def inputs(self) -> Inputs:
        flags = self.spelled, self.signed, self.metred
        return Inputs(self.voices, self.context, flags, is_chordal(self.slices))


def describe(notes: Notes) -> Features:
    slices = slice_notes(notes, at_barlines=notes.metred)
    notes, measures = slices.notes, notes.timeline.measures
    measure, into_measure = measures_at(slices)
    signature = np.array([each.key_signature or 0 for each in measures])[measure]

    spelled = bool(notes.spelled.all())
    signed = spelled and all(each.key_signature is not None for each in measures)
    home = int(np.median(signature)) if signed else int(notes.tpc.mean() - SCALE_CENTRE) * spelled
    # Training saw pieces of up to six sharps or flats, so C-sharp major is read as D-flat.
    respelling = -12 * round(home / 12)

    rest = slices.start - np.append(slices.start[0], slices.end[:-1])
    context = _metre_columns(slices, measure, into_measure) | {
        Context.LENGTH: length_class(slices.length),
        Context.REST_BEFORE: np.where(rest > 0, 1 + length_class(rest) // 2, 0),
        Context.SIGNATURE: signature + respelling,
        Context.CENTRE: np.full(len(slices), round(notes.tpc.mean()) * spelled + respelling),
    }
    columns = np.stack([context[column] for column in Context], axis=1).astype(np.int16)
    voices = _voices(slices, respelling)
    return Features(slices, voices, columns, spelled, signed, notes.metred, home + respelling)


def is_chordal(slices: Slices) -> bool:
    """Whether this is a short piece in three to five parts that often move together.

    MIDI and lists of chords are not, being unspelled: the general network has met more of them.
    """
    if len(slices) > _MOST_CHORDAL_SLICES or not slices.notes.spelled.all():
        return False
    pitches, struck = np.bincount(slices.slice), np.bincount(slices.slice, ~slices.held)
    in_chords = np.average((pitches >= 3) & (pitches <= 5), weights=slices.length)
    return bool(in_chords >= _LEAST_IN_CHORDS and np.mean(struck >= 3) >= _LEAST_STRUCK_TOGETHER)


def length_class(steps: Ints | Floats) -> Ints:
    """Half-octave classes of a length in 64th notes: doubling the length adds 2."""
    return np.minimum(np.round(2 * np.log2(np.maximum(steps, 1))), LENGTH_CLASSES - 1).astype(int)


def slice_weights(slices: Slices) -> Floats:
    """How much each slice counts: 1 for an eighth note, growing with the root of its length."""
    return np.sqrt(np.minimum(slices.length, 4 * STEPS_PER_QUARTER) / (STEPS_PER_QUARTER / 2))


def _voices(slices: Slices, respelling: int) -> NDArray[np.int16]:
    """The lowest notes of each slice, and always its top note."""
    count = np.bincount(slices.slice)
    rank = ranks(slices.slice)
    top = rank == count[slices.slice] - 1
    pitch = slices.notes.pitch[slices.note]
    columns = {
        # Octaves beyond MIDI's range are folded into it.
        Voice.PITCH: np.clip(pitch, 1 + (pitch - 1) % 12, 127 - (127 - pitch) % 12),
        Voice.SPELLING: slices.notes.tpc[slices.note] + respelling,
        Voice.HELD: slices.held,
        Voice.LENGTH: length_class(slices.note_length),
        Voice.TOP: top,
        **_neighbours(slices),
    }
    rows = np.stack([columns[column] for column in Voice], axis=1, dtype=np.int16)
    kept = (rank < VOICES - 1) | top
    voices = np.zeros((len(slices), VOICES, len(Voice)), dtype=np.int16)
    voices[slices.slice[kept], np.minimum(rank[kept], VOICES - 1)] = rows[kept]
    return voices


def _neighbours(slices: Slices) -> dict[Voice, Ints]:
    notes = slices.notes
    onset = to_steps(notes.onset)
    first = np.searchsorted(slices.start, onset)
    after = np.searchsorted(slices.start, np.maximum(to_steps(notes.release), onset + 1))
    # One number holds a slice and a pitch.
    begins, ends = (each * 1024 + notes.pitch for each in (first, after))

    def bits(own: Ints, others: Ints) -> Ints:
        ordered, near = np.sort(others), own + np.array(STEPS)[:, None]
        found = ordered.take(ordered.searchsorted(near), mode="clip") == near
        return (2 ** np.arange(len(STEPS)) @ found)[slices.note]

    return {Voice.APPROACH: bits(begins, ends), Voice.DEPARTURE: bits(ends, begins)}


def _metre_columns(slices: Slices, measure: Ints, into_measure: Ints) -> dict[Context, Ints]:
    """Unlike `Metre`, the network counts three beats in 3/8."""
    rows = [
        (each.metre.numerator, each.metre.denominator, to_ticks(each.lead))
        for each in slices.notes.timeline.measures
    ]
    numerator, denominator, lead = np.array(rows)[measure].T
    unit = 4 * STEPS_PER_QUARTER / denominator
    compound = (numerator % 3 == 0) & (numerator > 3)
    units_per_beat = np.where(compound, 3, 1)
    beat_length = unit * units_per_beat
    since_downbeat = into_measure + to_steps(lead)
    beat, part = np.divmod(np.round(since_downbeat / beat_length * BEAT_PARTS), BEAT_PARTS)
    beats = np.minimum(numerator // units_per_beat, MOST_BEATS)
    bars_left = np.ceil((slices.end[-1] - slices.start) / (unit * numerator))
    new_bar, new_beat = (np.diff(each, prepend=-1) != 0 for each in (measure, beat))
    return {
        Context.BEGINS: np.where(new_bar, 2, new_beat),
        Context.BEAT: beats * (MOST_BEATS + 1) + np.clip(beat, 0, MOST_BEATS),
        Context.PLACE_IN_BEAT: compound * BEAT_PARTS + part,
        Context.BEAT_LENGTH: length_class(beat_length),
        Context.BARS_LEFT: np.minimum(bars_left, MOST_BARS_LEFT),
    }
