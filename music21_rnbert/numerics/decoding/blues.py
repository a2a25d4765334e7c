"""Recognise a blues, whose tonic and subdominant a model takes for dominant sevenths."""

import numpy as np

from music21_rnbert.core.notes import Bools, Ints
from music21_rnbert.numerics.decoding.candidates import Vocabulary
from music21_rnbert.numerics.slicing import Slices, measures_at

# The least shares of the piece: on I, IV and V together, and on IV alone.
_PRIMARY, _PRIMARY_IN_MINOR, _SUBDOMINANT = 0.7, 0.85, 0.12
_MINOR_THIRD, _MAJOR_THIRD, _MINOR_SEVENTH, _MAJOR_SEVENTH = 3, 4, 10, 11


def blues_key(slices: Slices, roots: Ints) -> int | None:
    """The `Key.index` of a blues, or None. `roots` has a pitch class for each slice.

    Blue notes and riffs can hide the roots from a model, so each bar's first bass is tried too.
    """
    found = _key_over(slices, roots)
    if found is None and slices.notes.metred:
        measure = measures_at(slices)[0]
        bass = slices.note[np.searchsorted(slices.slice, np.searchsorted(measure, measure))]
        found = _key_over(slices, slices.notes.pitch[bass] % 12)
    return found


def _key_over(slices: Slices, roots: Ints) -> int | None:
    """The commonest root begins or ends a blues, has a minor seventh, and is returned to from IV.

    Either IV has a minor seventh too, or V falls to it. In minor, V must be major.
    """
    starts = np.flatnonzero(np.diff(roots, prepend=-1))
    root, length = roots[starts], np.add.reduceat(slices.length, starts)
    share = np.bincount(root, length, 12) / length.sum()
    tonic = int(share.argmax())
    fourth, fifth = (tonic + 5) % 12, (tonic + 7) % 12
    primary = share[[tonic, fourth, fifth]].sum()
    returns = (root[:-1] == fourth) & (root[1:] == tonic)
    is_framed = tonic in (root[0], root[-1])
    if not (is_framed and returns.any() and primary >= _PRIMARY and share[fourth] >= _SUBDOMINANT):
        return None

    chord = np.searchsorted(starts, slices.slice, "right") - 1
    heard = np.zeros((len(root), 12), dtype=bool)
    heard[chord, (slices.notes.pitch[slices.note] - root[chord]) % 12] = True
    has_seventh = heard[:, _MINOR_SEVENTH] & ~heard[:, _MAJOR_SEVENTH]
    is_major = heard[:, _MAJOR_THIRD] | ~heard[:, _MINOR_THIRD]

    def mostly(own: int, quality: Bools) -> bool:
        return bool(2 * length[(root == own) & quality].sum() > length[root == own].sum())

    falls = (returns[1:] & (root[:-2] == fifth) & is_major[:-2]).any()
    if mostly(tonic, has_seventh & is_major):
        return tonic if falls or mostly(fourth, has_seventh & is_major) else None
    if primary >= _PRIMARY_IN_MINOR and mostly(fifth, heard[:, _MAJOR_THIRD]):
        minor_sevenths = (mostly(each, has_seventh & ~is_major) for each in (tonic, fourth))
        return tonic + 12 if all(minor_sevenths) else None
    return None


def blues_numerals(vocabulary: Vocabulary) -> Ints:
    """For each numeral, its name in a blues: I7 and IV7 for V7/IV and V7/bVII."""
    names = np.arange(len(vocabulary.numerals))
    for index, each in enumerate(vocabulary.numerals):
        if each.tonicized and (root := each.tonicized + each.root) in (0, -1):
            plain = each._replace(tonicized=0, tonicized_minor=False, root=root, cadential=False)
            names[index] = vocabulary.index.get(plain, index)
    return names
