"""The key of numerals that name none."""

from collections.abc import Callable, Sequence

import numpy as np

from music21_rnbert.core.harmony import Key
from music21_rnbert.core.label import Label
from music21_rnbert.core.notes import Notes
from music21_rnbert.numerics.note_time import share_in_chord

_KEYS = [Key(sharps + 3 * minor, minor) for minor in (False, True) for sharps in range(-7, 8)]
# As shares of the notes that a key's chords must explain.
_FOR_THE_SIGNATURE, _PER_FIFTH_AWAY, _FOR_THE_SCALE = 0.1, 0.002, 0.2


def likeliest_key(labels_in: Callable[[Key], Sequence[Label]], notes: Notes) -> Key:
    """The one in which the opening labels best fit the notes; the signature's keys start ahead."""
    signature = notes.timeline.measures[0].key_signature or 0

    def merit(key: Key) -> float:
        fit = np.nan_to_num(share_in_chord(labels_in(key), notes))
        scale = [7 * (key.signature + step) % 12 for step in range(-1, 6)]
        tonic_triad = [7 * (key.tonic + step) % 12 for step in (0, 1, -3 if key.minor else 4)]
        at_home = np.mean([np.isin(notes.pitch % 12, each).mean() for each in (scale, tonic_triad)])
        distance = abs(key.signature - signature)
        prior = _FOR_THE_SIGNATURE * (not distance) - _PER_FIFTH_AWAY * distance
        return float(fit.mean() if len(fit) else 0) + _FOR_THE_SCALE * float(at_home) + prior

    return max(_KEYS, key=merit)
