"""Find passages whose figures belong to another key than the one that they stand in.

The test is whether the same figures, read in another key, fit the notes. An analyst who writes
V/V where the model would modulate has chords that fit as they are, and is left in peace.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.harmony import KEY_COUNT, Harmony, Key
from music21_rnbert.core.notation.figures import write_figure
from music21_rnbert.core.notation.roman_figures import parse_figure
from music21_rnbert.core.notes import Floats, Ints
from music21_rnbert.numerics.viterbi import sticky_viterbi
from music21_rnbert.proofreading.chords import (
    WRITING_ODDS,
    chord_number,
    relations,
    transposed,
)
from music21_rnbert.proofreading.evidence import Evidence

# All in log-odds, and chosen on the validation set.
CHANGE_COST = 4.0  # for each key indication that must be supplied
LABEL_COST = 0.1  # for each label that is read in another key, so that ties go to the analyst
KEY_WEIGHT = 0.2  # times the model's log-probability of the key
CASE_DISCOUNT = 0.5  # so that a key is respelled, and not changed a label or two later
MODE_WEIGHT = 1.5  # for a figure of the other mode; one of the written mode counts twice against
_MAJOR_SCALE = range(-1, 6)  # in fifths from the tonic
_MINOR_SCALE = (*range(-4, 3), 5)
_LEAST_CHORD = 1e-3  # no one label counts for much
_LEAST_KEY = 1e-3
_KEYS_ON_C = (Key(0), Key(0, minor=True))


class KeyPassage(NamedTuple):
    """Rows of `Evidence.labels` that read better in `key`."""

    rows: range
    key: Key
    probability: float


def find_passages(evidence: Evidence) -> list[KeyPassage]:
    """Each passage has two labels or more; one alone is a wrong chord."""
    written = [label.key.index if label.key else None for label in evidence.labels]
    by_chords = _figure_scores(evidence)
    by_model = KEY_WEIGHT * np.log(evidence.key_shares + _LEAST_KEY)
    found = []
    for key, rows in _runs(written):
        if key is None:
            continue
        # Minor chords in a major key may be mixture: only the chords can tell the mode.
        votes, parallel = by_model[rows], [key % 12, key % 12 + 12]
        votes[:, parallel] = votes[:, parallel].max(axis=1, keepdims=True)
        scores, is_other = by_chords[rows] + votes, np.arange(KEY_COUNT) != key
        gains = scores - scores[:, [key]] - LABEL_COST * is_other
        other_mode = (key + 12) % KEY_COUNT
        gains[:, other_mode] += _other_mode_gains(evidence, rows, [key, other_mode])
        opening = -CHANGE_COST * is_other
        opening[other_mode] += CASE_DISCOUNT
        path = sticky_viterbi(np.vstack([opening, gains]), np.full(len(rows) + 1, CHANGE_COST))[1:]
        for other, run in _runs(path.tolist()):
            if other != key and len(run) > 1:
                cost = CHANGE_COST * (1 + (run.stop < len(rows) and path[run.stop] == key))
                odds = gains[run, other].sum() - cost
                found.append((rows[run.start : run.stop], other, float(expit(odds))))
    keys = evidence.key_shares.argmax(axis=1)
    for rows, other, _ in found:
        keys[rows] = other
    spelled = evidence.spell(keys.tolist())
    return [KeyPassage(rows, spelled[rows.start], probability) for rows, _, probability in found]


def read_in(harmony: Harmony, key: Key) -> Harmony:
    """What a harmony's figure would mean in another key."""
    assert harmony.key
    if key.minor != harmony.key.minor:
        with suppress(FormatError):  # altered tones may make no chord in the other mode
            return parse_figure(write_figure(harmony), key)
    return harmony.transposed(key.tonic - harmony.key.tonic)


def _other_mode_gains(evidence: Evidence, rows: range, keys: list[int]) -> Floats:
    """What each figure says for the second of two parallel keys, as I, IV and ii do under `e:`.

    Such figures name the same chords in both modes, so the notes cannot tell. They count only where
    the model hears that mode too, and only as far as they prevail from the start: a later
    turn to the other mode is mixture.
    """
    written, parallel = evidence.key_shares[rows][:, keys].T
    leanings = np.array([_leaning(evidence.labels[row].harmony) for row in rows])
    gains = MODE_WEIGHT * (((leanings < 0) & (parallel > written)) - 2.0 * (leanings > 0))
    later = slice(np.cumsum(np.r_[0, gains]).argmax(), None)
    gains[later] = np.minimum(gains[later], 0)
    return gains


@lru_cache(maxsize=1 << 12)
def _leaning(harmony: Harmony) -> int:
    """1 if a figure is at home only in its key's mode, -1 if only in the other, and otherwise 0."""
    assert harmony.key
    if harmony.applied_to:
        return 0
    other = read_in(harmony, Key(harmony.key.tonic, not harmony.key.minor))
    return _is_diatonic(harmony) - _is_diatonic(other)


def _is_diatonic(harmony: Harmony) -> bool:
    assert harmony.key
    assert harmony.chord
    scale = _MINOR_SCALE if harmony.key.minor else _MAJOR_SCALE
    return all(tone - harmony.key.tonic in scale for tone in harmony.chord.plain().tones)


def _figure_scores(evidence: Evidence) -> Floats:
    """(labels, 24): the log-likelihood of each label's figure in each key."""
    meant = softmax(evidence.hear(evidence.key_shares.argmax(axis=1).tolist()).scores, axis=1)
    chords = np.array([_in_every_key(label.harmony) for label in evidence.labels])
    odds = np.exp(WRITING_ODDS)
    likelihood = np.stack([(meant * odds[relations()[each]]).sum(axis=1) for each in chords.T], 1)
    return np.log(likelihood + _LEAST_CHORD)


@lru_cache(maxsize=1 << 12)
def _in_every_key(harmony: Harmony) -> Ints:
    """The figure's place in `CHORDS`, by `Key.index`. A chord symbol is the same in all."""
    readings = [read_in(harmony, key) if harmony.key else harmony for key in _KEYS_ON_C]
    in_c = np.repeat([chord_number(each.chord) for each in readings if each.chord], 12)
    return transposed(in_c, np.arange(KEY_COUNT) if harmony.key else 0)


def _runs(keys: Sequence[int | None]) -> Iterator[tuple[int | None, range]]:
    start = 0
    for key, run in groupby(keys):
        stop = start + len(list(run))
        yield key, range(start, stop)
        start = stop
