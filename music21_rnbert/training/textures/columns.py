"""Array steps that the textures share."""

from dataclasses import replace
from typing import Any

import numpy as np

from music21_rnbert.core.notes import Bools, Ints, Note, Notes
from music21_rnbert.numerics.groups import firsts, spread

# Beyond any pitch, for a group without notes.
NO_PITCH = 1000


def cell_at(edges: Ints, ticks: Ints) -> Ints:
    """Which of the cells between `edges` each time lies in."""
    return np.clip(np.searchsorted(edges, ticks, "right") - 1, 0, len(edges) - 2)


def overlaps(notes: Notes, edges: Ints) -> tuple[Ints, Ints]:
    """Each note with each cell that it sounds in, ordered by note and then by time."""
    first = cell_at(edges, notes.onset)
    note, later = spread(cell_at(edges, notes.release - 1) - first + 1)
    return note, first[note] + later


def least(group: Ints, values: Ints, size: int, empty: int = NO_PITCH) -> Ints:
    result = np.full(size, empty)
    np.minimum.at(result, group, values)
    return result


def greatest(group: Ints, values: Ints, size: int, empty: int = -NO_PITCH) -> Ints:
    return -least(group, -values, size, -empty)


def class_sets(group: Ints, pitch: Ints, size: int) -> Ints:
    """The pitch classes of each group, as twelve bits."""
    result = np.zeros(size, dtype=np.int64)
    np.bitwise_or.at(result, group, 1 << pitch % 12)
    return result


def holds(sets: Ints, pitch: Ints) -> Bools:
    return (sets >> pitch % 12 & 1).astype(bool)


def retimed(notes: Notes, onset: Ints, release: Ints) -> Notes:
    return replace(notes, onset=onset, duration=release - onset)


def joined(notes: Notes, begins: Bools) -> Notes:
    """Make one note of each run of rows."""
    heads = notes.where(begins)
    return retimed(heads, heads.onset, np.maximum.reduceat(notes.release, np.flatnonzero(begins)))


def silenced(notes: Notes, edges: Ints, cells: Bools) -> Notes:
    """What is left of the notes outside some cells."""
    note, cell = overlaps(notes, edges)
    note, cell = note[~cells[cell]], cell[~cells[cell]]
    left = notes.where(note)
    onset, release = np.maximum(left.onset, edges[cell]), np.minimum(left.release, edges[cell + 1])
    return joined(retimed(left, onset, release), firsts(note, cell - np.arange(len(cell))))


def together(*layers: Notes) -> Notes:
    """All the notes, in order of onset and then of pitch."""
    columns: dict[str, Any] = {
        name: np.concatenate([getattr(each, name) for each in layers]) for name in Note._fields
    }
    return replace(layers[0], **columns).where(np.lexsort((columns["pitch"], columns["onset"])))
