"""Recognise a piece by its notes, in any edition, key or tempo, from a few hashes."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from music21_rnbert.core.notes import Floats, Notes

Hashes = NDArray[np.uint32]

SIZE = 48
_ONSETS_PER_HASH = 6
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


def _hashes(notes: Notes) -> Hashes:
    """In order, a hash for each run of onsets: their pitch classes, above the run's first bass."""
    struck = notes.where((notes.duration > 0) & ~notes.tied)
    _, firsts = np.unique(struck.onset, return_index=True)
    if not len(firsts):
        return np.zeros(0, dtype=np.uint32)
    chords = np.bitwise_or.reduceat(1 << struck.pitch % 12, firsts)
    fresh = np.r_[True, np.diff(chords) != 0]
    chords, basses = chords[fresh], np.minimum.reduceat(struck.pitch, firsts)[fresh] % 12
    if len(chords) < _ONSETS_PER_HASH:
        return np.zeros(0, dtype=np.uint32)
    runs = sliding_window_view(chords, _ONSETS_PER_HASH)
    turned = ((runs | runs << 12) >> basses[: len(runs), None]) & 0xFFF
    mixed = np.zeros(len(runs), dtype=np.uint64)
    for column in turned.T.astype(np.uint64):
        mixed = (mixed ^ (mixed >> np.uint64(29)) ^ column) * _MIXER
    return np.unique((mixed >> np.uint64(32)).astype(np.uint32))
