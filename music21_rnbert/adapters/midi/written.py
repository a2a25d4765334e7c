"""Recover written note values from MIDI that a notation program or sequencer has put on a grid."""

import numpy as np

from music21_rnbert.core.notes import TICKS_PER_QUARTER, Bools, Floats, Ints

# Parts of a quarter note, simplest first.
_DIVISIONS = (1, 2, 4, 3, 8, 6, 12, 16, 5, 24, 7, 10, 32, 48)
_SLACK = 0.005  # quarter notes: two ticks at the usual resolutions
_SHARE_ON_GRID = 0.7
# Programs play a note for 85% to 105% of its value.
_SHORTER, _LONGER = 0.18, 0.06
_SHORTEST = TICKS_PER_QUARTER // 16


def is_on_grid(quarters: Floats) -> bool:
    """Whether most times lie on exact divisions of the quarter note, as no player's do."""
    return bool(_on_grid(quarters).mean() >= _SHARE_ON_GRID)


def _on_grid(quarters: Floats) -> Bools:
    near = [np.abs(quarters - np.round(quarters * parts) / parts) <= _SLACK for parts in (8, 12)]
    return np.logical_or(*near)


def note_values(onset: Floats, release: Floats) -> tuple[Ints, Ints]:
    """Onsets and releases in ticks, from quarter notes."""
    starts = _simplest(onset, onset - _SLACK, onset + _SLACK)
    # Where notes are shortened as a rule, a release is on the grid only by chance.
    loose = (release - onset) * ~(_on_grid(release) & is_on_grid(release))
    ends = _simplest(
        release, release - _SLACK - _LONGER * loose, release + _SLACK + _SHORTER * loose
    )
    return starts, np.where(ends > starts, ends, starts + _SHORTEST)


def _simplest(quarters: Floats, earliest: Floats, latest: Floats) -> Ints:
    """The simplest fraction of a quarter note in each range, in ticks."""
    ticks = np.round(quarters * _DIVISIONS[-1]) * (TICKS_PER_QUARTER // _DIVISIONS[-1])
    for parts in reversed(_DIVISIONS):
        first, last = np.ceil(earliest * parts), np.floor(latest * parts)
        point = np.clip(np.ceil(quarters * parts - _SLACK), first, last)
        ticks = np.where(first <= last, point * (TICKS_PER_QUARTER // parts), ticks)
    return ticks.astype(np.int64)
