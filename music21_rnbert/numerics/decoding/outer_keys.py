"""What a score says of its opening and closing keys, apart from any model."""

import numpy as np

from music21_rnbert.core.harmony import KEY_COUNT, Key
from music21_rnbert.core.notes import Bools, Floats, Ints
from music21_rnbert.numerics.slicing import Slices

# Each is added to a key's log-probability at the edge of the piece. Chosen on the `valid` split.
_SIGNATURE, _FIRST_CHORD, _BOTH, _LAST_CHORD, _STATED = 0.5, 1.0, 1.0, 1.0, 2.5
# They fade over about this much weight of slices: two chords, or for a stated key a phrase.
_REACH, _STATED_REACH = 3.0, 8.0

_TONICS, _MINOR = np.arange(KEY_COUNT) % 12, np.arange(KEY_COUNT) >= 12
_TRIADS = (np.column_stack([_TONICS, _TONICS + 4 - _MINOR, _TONICS + 7])) % 12
_SIGNATURES = (7 * _TONICS - 3 * _MINOR) % 12


def outer_key_odds(slices: Slices, weight: Floats) -> Floats:
    """(slices, keys): by how much to multiply a model's probability of each key.

    They are odds and not rules, so they settle only what the model leaves open.
    """
    first, last = _pitch_classes(slices, 0), _pitch_classes(slices, len(slices) - 1)
    opens, closes = _is_tonic(first), _is_tonic(last) & (last[0] == _TONICS)
    signed, stated = _signed(slices), _stated(slices, opens, closes)
    opening = _SIGNATURE * signed + _FIRST_CHORD * opens + _BOTH * (signed & opens)
    # An exercise may end away from its stated key, so the last chord has to agree.
    closing = _LAST_CHORD * closes + _STATED * (stated & closes)
    elapsed = (np.cumsum(weight) - weight)[:, None]
    return np.exp(
        np.exp(-elapsed / _REACH) * opening
        + np.exp(-elapsed / _STATED_REACH) * _STATED * stated
        + np.exp((elapsed - elapsed[-1]) / _REACH) * closing
    )


def _pitch_classes(slices: Slices, index: int) -> Ints:
    """From the bass up."""
    return slices.notes.pitch[slices.note[slices.slice == index]] % 12


def _is_tonic(pitch_classes: Ints) -> Bools:
    """The keys whose tonic triad has all these notes, its root among them."""
    members = _TRIADS[:, :, None] == pitch_classes
    return members.any(1).all(1) & members[:, 0].any(1)


def _signed(slices: Slices) -> Bools:
    """Only beside spelled notes: a sequencer writes C major into a MIDI file of any key."""
    signature = slices.notes.timeline.measures[0].key_signature
    if signature is None or not slices.notes.spelled.any():
        return np.zeros(KEY_COUNT, dtype=bool)
    return np.equal(_SIGNATURES, signature % 12)


def _stated(slices: Slices, opens: Bools, closes: Bools) -> Bools:
    """Notation programs write `major` unasked, so the notes may speak for the relative minor."""
    stated, key = np.zeros(KEY_COUNT, dtype=bool), slices.notes.stated_key
    if key is None:
        return stated
    if not key.minor:
        relative = Key(key.tonic + 3, minor=True).index
        has_leading_tone = ((slices.notes.pitch + 1 - relative) % 12 == 0).any()
        begins_there = opens[relative] and has_leading_tone
        if begins_there or (closes[relative] and not opens[key.index]):
            return stated
    stated[key.index] = True
    return stated
