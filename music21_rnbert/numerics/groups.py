"""Rows of an array that belong together."""

import numpy as np

from music21_rnbert.core.notes import Bools, Ints


def spread(counts: Ints) -> tuple[Ints, Ints]:
    """Repeat each index `counts` times, and number its copies from 0."""
    index = np.repeat(np.arange(len(counts)), counts)
    return index, np.arange(len(index)) - (np.cumsum(counts) - counts)[index]


def ranks(group: Ints) -> Ints:
    """Each row's place in its group, for sorted groups."""
    return spread(np.bincount(group))[1]


def firsts(*keys: Ints) -> Bools:
    """Where a run of rows that are alike in all `keys` begins."""
    begins = np.ones(len(keys[0]), dtype=bool)
    begins[1:] = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return begins
