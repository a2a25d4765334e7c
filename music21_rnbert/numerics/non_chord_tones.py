"""Name a note that lies outside its chord, by how it is approached and left."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from music21_rnbert.core.notes import Ints, Notes
from music21_rnbert.numerics.melody import NO_NOTE, follow_lines

_STEP = 2  # semitones at most


class Clash(NamedTuple):
    """A note, by its index, against a chord that lasts from `start` to `end`, in ticks."""

    note: int
    start: int
    end: int
    fits_next_chord: bool
    is_pedal: bool


def name_tones(notes: Notes, clashes: Sequence[Clash]) -> list[str]:
    """The textbook's name for each, or `other`. A note that is tied or repeated counts as one."""
    note, start, end, fits_next, is_pedal = np.array(clashes, dtype=np.int64).reshape(-1, 5).T
    before, after = follow_lines(notes)
    first, last = _past_repeats(notes, before)[note], _past_repeats(notes, after)[note]
    pitch = np.append(notes.pitch.astype(float), np.nan)  # for NO_NOTE, which fits no definition
    approach, departure = pitch[note] - pitch[before[first]], pitch[after[last]] - pitch[note]
    steps_in, steps_out = abs(approach) <= _STEP, abs(departure) <= _STEP
    held, stays = notes.onset[first] < start, (notes.release[last] > end) & (fits_next == 1)
    definitions = {
        "pedal": (is_pedal == 1) | (held & stays),
        "suspension": held,
        "anticipation": stays,
        "passing": steps_in & steps_out & (approach * departure > 0),
        "neighbour": steps_in & steps_out,
        "appoggiatura": steps_out,
        "escape": steps_in & (abs(departure) > _STEP),
    }
    return np.select(list(definitions.values()), list(definitions), "other").tolist()


def _past_repeats(notes: Notes, onward: Ints) -> Ints:
    """For each note, the furthest one of its pitch that its line reaches without moving."""
    repeats = (onward != NO_NOTE) & (notes.pitch[onward] == notes.pitch)
    furthest = np.where(repeats, onward, np.arange(len(notes)))
    for _ in range(len(notes).bit_length()):
        furthest = furthest[furthest]
    return furthest
