"""How sure each label is, and what else it might be."""

from typing import NamedTuple

import numpy as np

from music21_rnbert.core.harmony import KEY_COUNT
from music21_rnbert.core.notes import Bools, Floats, Ints
from music21_rnbert.numerics.decoding.candidates import Vocabulary
from music21_rnbert.numerics.decoding.search import Choices
from music21_rnbert.numerics.prediction import Prediction

MOST_RIVALS = 4
_LEAST_DOUBT = 1e-4


class Rivals(NamedTuple):
    """Other readings, one an entry, in order of their labels and then likeliest first."""

    label: Ints
    key: Ints
    numeral: Ints
    probability: Floats


def weigh_labels(
    prediction: Prediction, vocabulary: Vocabulary, choices: Choices
) -> tuple[Floats, Rivals]:
    """Each label's confidence, and its few likeliest rivals.

    A probability is the share of the label's time in which an analyst is expected to have it.
    """
    rows, firsts, size = choices.rows, choices.firsts, len(vocabulary.numerals)
    label = np.searchsorted(firsts, np.arange(len(rows)), "right") - 1
    length = np.where(rows.is_slice, prediction.slices.length[rows.slice], 1e-3)
    mass = choices.probabilities * (length / np.bincount(label, length)[label])[:, None]

    def code(labels: Ints, keys: Ints, numerals: Ints) -> Ints:
        return (labels * KEY_COUNT + keys) * size + np.minimum(numerals, size - 1)

    def as_reading(codes: Ints) -> Ints:
        return codes - codes % size + vocabulary.reading[codes % size]

    # Sum by numeral, then by reading, for which its likeliest numeral speaks.
    likely = mass > 0
    every_code = code(label[:, None], choices.keys, choices.numerals)[likely]
    codes, inverse = np.unique(every_code, return_inverse=True)
    totals = np.bincount(inverse, mass[likely])
    by_reading = np.lexsort((-totals, as_reading(codes)))
    readings, leads = np.unique(as_reading(codes[by_reading]), return_index=True)
    speakers, shares = codes[by_reading[leads]], np.add.reduceat(totals[by_reading], leads)
    owner = readings // (KEY_COUNT * size)

    chosen = as_reading(code(np.arange(len(firsts)), choices.key[firsts], choices.numeral[firsts]))
    is_chosen = readings == chosen[owner]
    raw = np.bincount(owner, shares * is_chosen, len(firsts)).clip(_LEAST_DOUBT, 1 - _LEAST_DOUBT)
    confidence = prediction.calibration.apply(raw)
    room = ((1 - confidence) / (1 - raw))[owner]
    shares = np.minimum(
        prediction.calibration.apply(shares.clip(1e-9, 1 - _LEAST_DOUBT)), shares * room
    )

    order = np.lexsort((-shares, owner))
    order = order[~is_chosen[order]]
    keys, numerals = np.divmod(speakers[order] % (KEY_COUNT * size), size)
    rivals = Rivals(owner[order], keys, numerals, shares[order])
    kept = _worth_showing(rivals, vocabulary, choices)
    return confidence, Rivals._make(column[kept] for column in rivals)


def _worth_showing(rivals: Rivals, vocabulary: Vocabulary, choices: Choices) -> Bools:
    """The likeliest rivals; the last gives way if none hears the same chord in another key."""
    row = choices.firsts[rivals.label]
    own_chord = vocabulary.chords(choices.key[row], choices.numeral[row])
    same_chord = vocabulary.chords(rivals.key, rivals.numeral) == own_chord
    elsewhere = np.flatnonzero(same_chord & (rivals.key != choices.key[row]))
    elsewhere = elsewhere[np.unique(rivals.label[elsewhere], return_index=True)[1]]

    rank = np.arange(len(row)) - np.searchsorted(rivals.label, rivals.label)
    kept = rank < MOST_RIVALS
    promoted = elsewhere[~kept[elsewhere]]
    kept[promoted - rank[promoted] + MOST_RIVALS - 1], kept[promoted] = False, True
    return kept
