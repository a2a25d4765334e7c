"""Refuse music that would be too much to analyse, whatever it was read from."""

import numpy as np

from music21_rnbert.core.limits import MAX_NOTES, MAX_SLICED_NOTES
from music21_rnbert.core.notes import Notes, to_ticks


def within_limits(notes: Notes) -> Notes:
    """Long notes that overlap cut each other up, so their pieces grow with the square."""
    MAX_NOTES.check(len(notes))
    bar_lines = [to_ticks(measure.start) for measure in notes.timeline.measures]
    cuts = np.unique(np.concatenate([notes.onset, notes.release, bar_lines]))
    pieces = np.searchsorted(cuts, notes.release) - np.searchsorted(cuts, notes.onset)
    MAX_SLICED_NOTES.check(int(pieces.sum()))
    return notes
