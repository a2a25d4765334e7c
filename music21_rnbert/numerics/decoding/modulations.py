"""Begin a new key with the chords that are applied to it."""

from itertools import pairwise

import numpy as np

from music21_rnbert.core.notes import Bools, Ints
from music21_rnbert.core.pitch import pitch_class
from music21_rnbert.numerics.decoding.candidates import Vocabulary

# With fewer chords of its own, the old key needs the applied ones to be heard at all.
_LEAST_CHORDS = 3


def begin_keys_early(
    vocabulary: Vocabulary, key: Ints, numeral: Ints, free: Bools
) -> tuple[Ints, Ints]:
    """`C: Cad64/V G: V7 I` becomes `G: Cad64 V7 I`, in the rows that are `free` of pins."""
    starts = np.flatnonzero(np.diff(key, prepend=-1)).tolist()
    moved_key, moved_numeral = key.copy(), numeral.copy()
    for start, change in pairwise(starts):
        first, renamed = change, []
        while first > start and free[first - 1]:
            old = vocabulary.numerals[numeral[first - 1]]
            target = (key[start] + pitch_class(old.tonicized)) % 12 + 12 * old.tonicized_minor
            plain = vocabulary.index.get(old._replace(tonicized=0))
            if not old.tonicized or target != key[change] or plain is None:
                break
            first -= 1
            renamed.append(plain)
        if renamed and np.count_nonzero(np.diff(numeral[start:first])) + 1 >= _LEAST_CHORDS:
            moved_key[first:change], moved_numeral[first:change] = key[change], renamed[::-1]
    return moved_key, moved_numeral
