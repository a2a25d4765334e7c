"""Recognise a piece by its notes, in any edition, key or tempo, from a few hashes."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from music21_rnbert.core.notes import Floats, Ints, Notes

Hashes = NDArray[np.uint32]

SIZE = 48
_ONSETS_PER_HASH = 6
_INTERVALS_PER_HASH = 12
_FEWEST_KINDS = 5
_FEWEST_HASHES = 12
_UNUSED = np.iinfo(np.uint32).max
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def fingerprint(notes: Notes) -> Hashes:
    """The `SIZE` smallest hashes of the piece, which are a fair sample of them all."""
    smallest = _hashes(notes)[:SIZE]
    return np.pad(smallest, (0, SIZE - len(smallest)), constant_values=_UNUSED)


def resemblance(notes: Notes, fingerprints: Hashes) -> Floats:
    """For each row of `fingerprints`, about what share of the shorter piece the other holds too."""
    hashes, used = _hashes(notes), fingerprints != _UNUSED
    shared = (np.isin(fingerprints, hashes) & used).sum(axis=1)
    as_small = np.searchsorted(hashes, fingerprints[:, -1], side="right")
    return shared / np.maximum(np.minimum(used.sum(axis=1), as_small), _FEWEST_HASHES)


def chord_runs(notes: Notes, onsets: int = _ONSETS_PER_HASH) -> Hashes:
    """A hash for each run of onsets, in time: their pitch classes, above the run's first bass."""
    struck = _struck(notes)
    _, firsts = np.unique(struck.onset, return_index=True)
    if not len(firsts):
        return np.zeros(0, dtype=np.uint32)
    chords = np.bitwise_or.reduceat(1 << struck.pitch % 12, firsts)
    fresh = np.r_[True, np.diff(chords) != 0]
    chords, basses = chords[fresh], np.minimum.reduceat(struck.pitch, firsts)[fresh] % 12
    runs = _runs(chords, onsets)
    return _mixed(((runs | runs << 12) >> basses[: len(runs), None]) & 0xFFF)


def melody_runs(notes: Notes) -> Hashes:
    """A hash for each run of intervals along the top of a staff, staff after staff.

    These survive an arrangement. Scales and figures that circle a few notes are passed over.
    """
    struck = _struck(notes)
    order = np.lexsort((-struck.pitch, struck.onset, struck.part))
    is_top = np.diff(struck.onset[order], prepend=-1) != 0
    steps = np.diff(struck.pitch[order][is_top]) % 12
    runs = _runs(steps[steps != 0], _INTERVALS_PER_HASH)
    kinds = np.bitwise_count(np.bitwise_or.reduce(1 << runs, axis=1))
    tones = np.bitwise_count(np.bitwise_or.reduce(1 << runs.cumsum(axis=1) % 12, axis=1))
    return _mixed(runs[(kinds >= _FEWEST_KINDS) & (tones >= _FEWEST_KINDS)])


def _hashes(notes: Notes) -> Hashes:
    return np.unique(chord_runs(notes))


def _struck(notes: Notes) -> Notes:
    return notes.where((notes.duration > 0) & ~notes.tied)


def _runs(values: Ints, length: int) -> Ints:
    if len(values) < length:
        return np.zeros((0, length), dtype=np.int64)
    return sliding_window_view(values, length)


def _mixed(runs: Ints) -> Hashes:
    mixed = np.zeros(len(runs), dtype=np.uint64)
    for column in runs.T.astype(np.uint64):
        mixed = (mixed ^ (mixed >> np.uint64(29)) ^ column) * _MIXER
    return (mixed >> np.uint64(32)).astype(np.uint32)
