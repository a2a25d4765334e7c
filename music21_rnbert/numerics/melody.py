"""Where each note comes from and goes to, in a score that need not say which voice is which."""

from typing import NamedTuple

import numpy as np

from music21_rnbert.core.notes import TICKS_PER_QUARTER, Ints, Notes
from music21_rnbert.numerics.groups import spread

NO_NOTE = -1
_LONGEST_REST = TICKS_PER_QUARTER
_OVERLAP = TICKS_PER_QUARTER // 8  # as played notes have
_OTHER_PART = 2.5  # semitones
_MOST_CHOICES = 16


class Lines(NamedTuple):
    """For each note, the index of the one before it and the one after it, or `NO_NOTE`."""

    before: Ints
    after: Ints


def follow_lines(notes: Notes) -> Lines:
    """Join each note to the nearest in pitch of those that end as it starts, and start as it ends.

    Its own part is preferred. Ties should be merged first.
    """
    onset, release = notes.onset, notes.release
    return Lines(_next_notes(notes, -release, -onset), _next_notes(notes, onset, release))


def _next_notes(notes: Notes, start: Ints, end: Ints) -> Ints:
    order = np.argsort(start, kind="stable")
    starts = np.append(start[order], np.iinfo(np.int64).max // 2)
    overlap = np.minimum(_OVERLAP, (end - start) // 4)
    first = starts.searchsorted(end - overlap)
    latest = np.minimum(np.maximum(starts[first], end) + overlap, end + _LONGEST_REST)
    note, rank = spread((starts.searchsorted(latest, "right") - first).clip(0, _MOST_CHOICES))
    other = order[first[note] + rank]
    distance = np.abs(notes.pitch[other] - notes.pitch[note]) + _OTHER_PART * (
        notes.part[other] != notes.part[note]
    )
    nearest_last = np.lexsort((-distance, note))
    following = np.full(len(notes), NO_NOTE)
    following[note[nearest_last]] = other[nearest_last]
    return following
