"""What chords alone say of the key, beside what the network hears."""

from dataclasses import replace

import numpy as np

from music21_rnbert.core.chord import Chord
from music21_rnbert.core.harmony import KEY_COUNT, Key
from music21_rnbert.core.notes import Floats, to_ticks
from music21_rnbert.lead_sheets.sheet import LeadSheet
from music21_rnbert.numerics.prediction import Prediction

# Chosen on the `valid` split of popular songs. A key's log-probability gains this much times its
# tonic chord's share of the time, over so many chords on each side.
_TONIC_WEIGHT, _REACH = 8.0, 16
# A change of key costs at least this much for each chord of the song, up to a most.
_COST_PER_CHORD, _MOST_COST = 0.1, 8.0


def with_key_odds(prediction: Prediction, sheet: LeadSheet) -> Prediction:
    """Without a tune, the network often takes a minor key for its relative major."""
    lengths = np.zeros((len(sheet.chords) + 1, KEY_COUNT))
    for row, (span, chord) in enumerate(sheet.chords, 1):
        if chord and (key := _key_on(chord)):
            lengths[row, key.index] = span.length
    starts = [to_ticks(each.span.start) for each in sheet.chords]
    at = np.searchsorted(starts, prediction.slices.exact_start, "right")
    sums = lengths.cumsum(0)
    near = sums[np.minimum(at + _REACH, len(starts))] - sums[np.maximum(at - _REACH - 1, 0)]
    shares: Floats = near / np.maximum(near.sum(1, keepdims=True), 1e-9)
    keys = prediction.keys + _TONIC_WEIGHT * shares
    keys -= np.logaddexp.reduce(keys, 1, keepdims=True)
    least = min(_COST_PER_CHORD * len(starts), _MOST_COST)
    cost = np.maximum(prediction.key_smoothing.switch_cost, least)
    smoothing = replace(prediction.key_smoothing, switch_cost=cost)
    return replace(prediction, keys=keys, key_smoothing=smoothing)


def _key_on(chord: Chord) -> Key | None:
    """The key whose tonic chord this may be. A dominant seventh or a suspension is none."""
    _, third, fifth, *seventh = chord.quality.members
    is_dominant = not third.alteration and any(each.alteration for each in seventh)
    if fifth.alteration or is_dominant or 3 in chord.omitted:
        return None
    return Key(chord.root, minor=bool(third.alteration))
