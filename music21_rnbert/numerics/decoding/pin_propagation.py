"""Carry a correction to the places where the same music comes again, in any transposition."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from music21_rnbert.core.notes import Floats, Ints
from music21_rnbert.numerics.decoding.constraints import FREE, DecodingRows
from music21_rnbert.numerics.slicing import Slices

# Slices alike on each side, and the share of a slice's probability that its twin's pin then takes.
TRUST = ((1, 0.6), (2, 0.9), (4, 0.98))


class Propagated(NamedTuple):
    """For each row: the pinned row that it repeats, the semitones above it, and how surely."""

    source: Ints
    shift: Ints
    trust: Floats


class Repeats:
    def __init__(self, slices: Slices) -> None:
        self._slices = slices

    @cached_property
    def _bass(self) -> Ints:
        return self._slices.notes.pitch[self._slices.note[self._firsts]]

    @cached_property
    def _firsts(self) -> Ints:
        return np.searchsorted(self._slices.slice, np.arange(len(self._slices)))

    @cached_property
    def _groups(self) -> list[Ints]:
        """At each reach, one number for all slices that lie in the same surroundings."""
        slices, bass = self._slices, self._bass
        above_bass = (slices.notes.pitch[slices.note] - bass[slices.slice]) % 12
        sonority = np.bitwise_or.reduceat(1 << above_bass, self._firsts)
        token = sonority * 12 + np.diff(bass, prepend=bass[0]) % 12
        windows = (
            sliding_window_view(np.pad(token, reach, constant_values=-1), 2 * reach + 1)
            for reach, _ in TRUST
        )
        return [np.unique(each, axis=0, return_inverse=True)[1].ravel() for each in windows]

    def propagated(self, rows: DecodingRows, constraints: Ints) -> Propagated:
        """`constraints` marks the rows that may spread. The most alike wins, then the latest."""
        source, trust = np.zeros(len(rows), dtype=np.int64), np.zeros(len(rows))
        pinned = np.flatnonzero((constraints != FREE) & rows.is_slice)
        if not len(pinned):
            return Propagated(source, source, trust)
        for groups, (_, share) in zip(self._groups, TRUST, strict=True):
            speaker = np.full(groups.max() + 1, FREE)
            speaker[groups[rows.slice[pinned]]] = pinned
            heard = speaker[groups[rows.slice]]
            source, trust = (
                np.where(heard == FREE, source, heard),
                np.where(heard == FREE, trust, share),
            )
        bass = self._bass[rows.slice]
        return Propagated(source, (bass - bass[source]) % 12, trust * (constraints == FREE))


def transposed(keys: Ints, semitones: Ints) -> Ints:
    return (keys + semitones) % 12 + keys // 12 * 12
