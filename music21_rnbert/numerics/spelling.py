"""Choose between enharmonic keys."""

import numpy as np

from music21_rnbert.core.harmony import Key
from music21_rnbert.core.notes import Ints
from music21_rnbert.numerics.slicing import Slices

# A scale's notes lie, on average, this many fifths above its key signature's count of sharps.
SCALE_CENTRE = 2
MOST_WRITTEN_ACCIDENTALS = 12
_MOST_GUESSED_ACCIDENTALS = 7


def nearest_key(index: int, signature: float, *, most: int = _MOST_GUESSED_ACCIDENTALS) -> Key:
    """The spelling of a `Key.index` nearest a signature, with at most `most` accidentals."""
    tonic, minor = index % 12 * 7 % 12, index >= 12
    spellings = (Key(tonic + 12 * turn, minor) for turn in range(-2, 2))
    return min(
        (key for key in spellings if abs(key.signature) <= most),
        key=lambda key: (abs(key.signature - signature), abs(key.signature)),
    )


def spell_keys(slices: Slices, key_path: Ints, at: Ints) -> list[Key]:
    """Spell a path of keys over the slices `at`, alike throughout each stretch in one key.

    Written notes decide. Without them, the main key follows the key signature, if any, and the
    other keys stay close to it.
    """
    stretch = np.cumsum(np.diff(key_path, prepend=key_path[0]) != 0)
    indices = key_path[np.unique(stretch, return_index=True)[1]]
    weight = slices.length[slices.slice] * slices.notes.spelled[slices.note]
    totals, sums = (
        np.bincount(stretch, np.bincount(slices.slice, values)[at])
        for values in (weight, weight * slices.notes.tpc[slices.note])
    )

    main_index = int(np.bincount(key_path, slices.length[at]).argmax())
    main = nearest_key(main_index, slices.notes.timeline.measures[0].key_signature or 0)
    keys = [
        nearest_key(index, tpcs / total - SCALE_CENTRE, most=MOST_WRITTEN_ACCIDENTALS)
        if total
        else nearest_key(index, main.signature)
        for index, tpcs, total in zip(indices.tolist(), sums, totals, strict=True)
    ]
    return [keys[i] for i in stretch.tolist()]
