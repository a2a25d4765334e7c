"""Choose a key and a numeral for every row."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from music21_rnbert.core.errors import OptionError
from music21_rnbert.core.harmony import KEY_COUNT, Numeral
from music21_rnbert.core.notes import Floats, Ints
from music21_rnbert.numerics.decoding.blues import blues_key, blues_numerals
from music21_rnbert.numerics.decoding.candidates import (
    KEYS_PER_ROW,
    LEAST_KEY_PROBABILITY,
    Candidates,
    vocabulary_of,
)
from music21_rnbert.numerics.decoding.constraints import FREE, DecodingRows
from music21_rnbert.numerics.decoding.modulations import begin_keys_early
from music21_rnbert.numerics.decoding.outer_keys import outer_key_odds
from music21_rnbert.numerics.decoding.pin_propagation import Repeats, transposed
from music21_rnbert.numerics.prediction import Prediction, Smoothing
from music21_rnbert.numerics.viterbi import lattice_viterbi, sticky_viterbi


class Grain(NamedTuple):
    """A scale on the model's costs, then extra costs: per chord, per key and per applied slice."""

    scale: float = 1.0
    chord: float = 0.0
    key: float = 0.0
    applied: float = 0.0


GRAINS = {
    "coarsest": Grain(chord=6.0, key=40.0),
    "coarse": Grain(chord=2.0, key=10.0),
    "normal": Grain(),
    "fine": Grain(scale=0.15, applied=0.7),
    "finest": Grain(scale=0.0, applied=2.0),
}
_LEAST_PROBABILITY = 1e-5
_FORBIDDEN = -1e6
# The probability that a piece which looks like a blues is in the key of one.
_BLUES_TRUST = 0.95
# Enough to settle ties in favour of no change.
_LEAST_COST = 1e-3


def check_grain(name: str) -> str:
    if name not in GRAINS:
        raise OptionError(f"there is no grain {name!r}; expected {', '.join(GRAINS)}")
    return name


@dataclass(frozen=True, eq=False)
class Choices:
    """The chosen `key` and `numeral` of each row, and its candidates, each (rows, candidates).

    A numeral past the end of the vocabulary is a constraint's, and the remainder is its index.
    """

    rows: DecodingRows
    key: Ints
    numeral: Ints
    keys: Ints
    numerals: Ints
    probabilities: Floats

    @cached_property
    def firsts(self) -> Ints:
        """The rows at which a new label starts. A pin may run on, but an edit keeps its length."""
        pinned = self.rows.chord_constraint
        changes = (np.diff(each, prepend=-2) != 0 for each in (self.key, self.numeral, pinned))
        new_key, new_numeral, new_pin = changes
        is_edit = np.array([*(each.yields for each in self.rows.constraints), False])[pinned]
        is_edge = new_pin & ((pinned != FREE) | np.roll(is_edit, 1))
        return np.flatnonzero(new_key | new_numeral | is_edge)


class Search:
    def __init__(self, prediction: Prediction) -> None:
        self.prediction = prediction
        self.vocabulary = vocabulary_of(tuple(prediction.vocabulary))
        self._candidates = Candidates(prediction)
        self._repeats = Repeats(prediction.slices)

    def run(self, rows: DecodingRows, grain: Grain, key_path: Ints | None = None) -> Choices:
        choices = self._choose(rows, grain, key_path)
        if not self.prediction.joint:
            return choices
        roots = self.vocabulary.roots(choices.key, choices.numeral)[rows.is_slice]
        blues = blues_key(self.prediction.slices, roots)
        return choices if blues is None else self._choose(rows, grain, key_path, blues)

    def _choose(
        self, rows: DecodingRows, grain: Grain, key_path: Ints | None, blues: int | None = None
    ) -> Choices:
        pinned_key, pinned_numeral = self._pinned(rows)
        if key_path is not None:
            pinned_key = key_path[rows.slice]
        key_chances = self._key_probabilities(rows, pinned_key, blues)
        key_weight, key_cost = _costs(
            self.prediction.key_smoothing, rows, grain.scale, grain.key + grain.chord
        )
        main = sticky_viterbi(_log(key_chances) * key_weight[:, None], key_cost)

        keys, numerals, chances = self._gather(rows, main, key_chances)
        if blues is not None:
            numerals = np.where(keys == blues, blues_numerals(self.vocabulary)[numerals], numerals)
        keys, numerals, chances = self._with_pins(
            rows, pinned_key, pinned_numeral, keys, numerals, chances
        )
        weight, cost = _costs(self.prediction.numeral_smoothing, rows, grain.scale, grain.chord)
        if self.prediction.joint:
            applied = np.take(self.vocabulary.applied, numerals, mode="clip")
            scores = (_log(chances) - grain.applied * applied) * weight[:, None]
            column = lattice_viterbi(scores, keys, numerals, cost, key_cost)
            key, numeral = (each[np.arange(len(rows)), column] for each in (keys, numerals))
            free = (pinned_key == FREE) & (pinned_numeral == FREE)
            key, numeral = begin_keys_early(self.vocabulary, key, numeral, free)
        else:
            key, numeral = main, self._numerals_in_keys(rows, main, weight, cost)
            numeral = np.where(pinned_numeral == FREE, numeral, pinned_numeral)
        return Choices(rows, key, numeral, keys, numerals, chances)

    def _pinned(self, rows: DecodingRows) -> tuple[Ints, Ints]:
        keys, numerals = [], []
        for index, constraint in enumerate(rows.constraints):
            numeral = (
                constraint.key and constraint.chord and Numeral.of(constraint.chord(constraint.key))
            )
            keys.append(constraint.key.index if constraint.key else FREE)
            foreign = len(self.vocabulary.numerals) + index
            numerals.append(self.vocabulary.index.get(numeral, foreign) if numeral else foreign)
        return np.array([*keys, FREE])[rows.key_constraint], np.array([*numerals, FREE])[
            rows.chord_constraint
        ]

    @cached_property
    def _unpinned_key_chances(self) -> Floats:
        """The model's; where keys are not chosen as in the paper, the score has a say too."""
        prediction = self.prediction
        chances = np.exp(prediction.keys, dtype=np.float64) + 1e-12
        if prediction.joint:
            chances *= outer_key_odds(prediction.slices, prediction.key_smoothing.weight)
            chances /= chances.sum(1, keepdims=True)
        return chances

    @cached_property
    def _unaided(self) -> Choices:
        return self.run(DecodingRows(self.prediction.slices, ()), Grain())

    def _correcting(self, rows: DecodingRows, key: Ints, numeral: Ints | None = None) -> Ints:
        """The key or chord constraints that may spread: one that only agrees teaches nothing."""
        constraints = rows.key_constraint if numeral is None else rows.chord_constraint
        if not rows.constraints:
            return constraints
        agrees = key == self._unaided.key[rows.slice]
        if numeral is not None:
            agrees = (agrees & (numeral == self._unaided.numeral[rows.slice])) | (numeral == FREE)
        return np.where(agrees, FREE, constraints)

    def _key_probabilities(self, rows: DecodingRows, pinned: Ints, blues: int | None) -> Floats:
        chances = self._unpinned_key_chances[rows.slice]
        if blues is not None:
            chances *= 1 - _BLUES_TRUST
            chances[:, blues] += _BLUES_TRUST
        propagated = self._repeats.propagated(rows, self._correcting(rows, pinned))
        chances *= 1 - propagated.trust[:, None]
        chances[np.arange(len(rows)), transposed(pinned[propagated.source], propagated.shift)] += (
            propagated.trust
        )
        held = pinned != FREE
        chances[held] = np.eye(KEY_COUNT)[pinned[held]]
        return chances

    def _gather(
        self, rows: DecodingRows, main: Ints, key_chances: Floats
    ) -> tuple[Ints, Ints, Floats]:
        """Each row's candidates: the likely numerals in the main key and in its nearest rivals."""
        every, left = np.arange(len(rows)), key_chances.copy()
        ranked = [main]
        for _ in range(KEYS_PER_ROW - 1):
            left[every, ranked[-1]] = -1
            ranked.append(left.argmax(1))
        keys = np.column_stack(ranked)
        chances = np.take_along_axis(key_chances, keys, 1)
        chances[:, 2:] *= chances[:, 2:] > LEAST_KEY_PROBABILITY
        asked = np.where(chances > 0, keys, main[:, None])
        numerals, given = self._candidates.given(rows.slice[:, None], asked)
        return (
            keys.repeat(numerals.shape[-1], 1),
            numerals.reshape(len(rows), -1),
            (given * chances[..., None]).reshape(len(rows), -1),
        )

    def _with_pins(
        self,
        rows: DecodingRows,
        key: Ints,
        numeral: Ints,
        keys: Ints,
        numerals: Ints,
        chances: Floats,
    ) -> tuple[Ints, Ints, Floats]:
        """Add one candidate: the row's pinned chord, or that of the passage which it repeats."""
        held = numeral != FREE
        if not held.any():
            return keys, numerals, chances
        known = np.where(numeral < len(self.vocabulary.numerals), numeral, FREE)
        propagated = self._repeats.propagated(rows, self._correcting(rows, key, known))
        extra_key = np.where(held, key, transposed(key[propagated.source], propagated.shift))
        extra_numeral = np.where(held, numeral, numeral[propagated.source])
        trust = np.where(held, 1, propagated.trust * ((key == FREE) | (key == extra_key)))
        chances = chances * (1 - trust[:, None])
        same = (keys == extra_key[:, None]) & (numerals == extra_numeral[:, None])
        extra_chance = trust + (chances * same).sum(1)
        return (
            np.column_stack([keys, extra_key]),
            np.column_stack([numerals, np.maximum(extra_numeral, 0)]),
            np.column_stack([chances * ~same, extra_chance]),
        )

    def _numerals_in_keys(
        self, rows: DecodingRows, key: Ints, weight: Floats, cost: Floats
    ) -> Ints:
        """The paper's second stage. A new key may bring a new numeral for free."""
        path = self.prediction.keys.argmax(1)
        path[rows.slice[rows.is_slice]] = key[rows.is_slice]
        scores = self.prediction.numerals(path)[rows.slice] * weight[:, None]
        return sticky_viterbi(scores, np.where(np.diff(key, prepend=-1) != 0, 0, cost))


def _log(probabilities: Floats) -> Floats:
    return np.where(probabilities > 0, np.log(probabilities + _LEAST_PROBABILITY), _FORBIDDEN)


def _costs(
    smoothing: Smoothing, rows: DecodingRows, scale: float, extra: float
) -> tuple[Floats, Floats]:
    """Each row's weight, and the cost of a change before it. A pin's edges are natural changes."""
    weight = np.where(rows.is_slice, smoothing.weight[rows.slice], _LEAST_COST)
    own = smoothing.switch_cost[rows.slice]
    own = np.where(rows.at_edge | ~rows.is_slice, smoothing.switch_cost.min(), own)
    return weight, (own * scale if scale else np.zeros(len(rows))) + extra + _LEAST_COST
