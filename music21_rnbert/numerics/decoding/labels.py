"""From the chosen rows to labels."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby, pairwise, repeat

import numpy as np

from music21_rnbert.core.harmony import KEY_COUNT, Harmony, Key
from music21_rnbert.core.label import Alternative, Author, Label, Mark
from music21_rnbert.core.notation.figures import write_figure
from music21_rnbert.core.notes import Ints, to_quarters, to_ticks
from music21_rnbert.core.timeline import Span
from music21_rnbert.numerics.decoding.candidates import Vocabulary
from music21_rnbert.numerics.decoding.constraints import FREE
from music21_rnbert.numerics.decoding.doubt import Rivals, weigh_labels
from music21_rnbert.numerics.decoding.search import Choices, Search
from music21_rnbert.numerics.spelling import MOST_WRITTEN_ACCIDENTALS, nearest_key, spell_keys

_DECIMALS = 4


def spelled_keys(search: Search, choices: Choices) -> list[Key]:
    """The key of each row. A pin's spelling goes for the whole stretch in its key."""
    rows = choices.rows
    keys = spell_keys(search.prediction.slices, choices.key, rows.slice)
    if not rows.constraints:
        return keys
    starts = np.flatnonzero(np.diff(choices.key, prepend=-1))
    for start, stop in zip(starts, [*starts[1:], len(rows)], strict=True):
        held = start + np.flatnonzero(rows.key_constraint[start:stop] != FREE)
        for row in range(start, stop) if len(held) else ():
            latest = held[max(bisect_right(held, row) - 1, 0)]
            keys[row] = rows.constraints[rows.key_constraint[latest]].key or keys[row]
    return keys


def make_labels(search: Search, choices: Choices, marks: Sequence[Mark]) -> list[Label]:
    """One label for each run of rows. It lasts through any rest that follows."""
    prediction, vocabulary, rows = search.prediction, search.vocabulary, choices.rows
    timeline, firsts = prediction.slices.notes.timeline, choices.firsts
    row_keys = spelled_keys(search, choices)
    keys = [row_keys[first] for first in firsts.tolist()]
    ticks = rows.start[firsts].tolist()
    marked = {to_ticks(time): (cadence, phrase) for time, cadence, phrase in marks}
    confidences, rivals = weigh_labels(prediction, vocabulary, choices)
    labels = []
    for tick, span, key, numeral, pin, key_pin, confidence, alternatives in zip(
        ticks,
        pairwise([*map(to_quarters, ticks), timeline.end]),
        keys,
        choices.numeral[firsts].tolist(),
        np.maximum.reduceat(rows.chord_constraint, firsts).tolist(),
        np.maximum.reduceat(rows.key_constraint, firsts).tolist(),
        confidences.round(_DECIMALS).tolist(),
        _alternatives(rivals, keys, vocabulary),
        strict=True,
    ):
        if pin != FREE and (chord := rows.constraints[pin].chord):
            labels.append(Label(Span(*span), chord(key), write_figure(chord(key))))
            continue
        harmony, figure = _written(vocabulary, numeral, key.tonic, key.minor)
        cadence, phrase = marked.get(tick, ("", ""))
        labels.append(
            Label(
                Span(*span),
                harmony,
                figure,
                cadence=cadence,
                phrase=phrase,
                confidence=confidence,
                alternatives=alternatives,
                author=Author.MODEL if key_pin == FREE else Author.MODEL_IN_PERSONS_KEY,
                timeline=timeline,
            )
        )
    return labels


def _alternatives(
    rivals: Rivals, keys: list[Key], vocabulary: Vocabulary
) -> list[tuple[Alternative, ...]]:
    """Those of each label, spelled as near to its key as they can be."""
    near, counts = zip(*((_tonics_near(k), len([*run])) for k, run in groupby(keys)), strict=True)
    tonics = np.repeat(near, counts, axis=0)[rivals.label, rivals.key]
    columns = (each.tolist() for each in (rivals.numeral, tonics, rivals.key >= 12))
    harmonies = map(_harmony, repeat(vocabulary), *columns)
    alternatives = [*map(Alternative, harmonies, rivals.probability.round(_DECIMALS).tolist())]
    bounds = np.searchsorted(rivals.label, np.arange(len(keys) + 1)).tolist()
    return [tuple(alternatives[start:stop]) for start, stop in pairwise(bounds)]


@lru_cache(maxsize=256)
def _tonics_near(key: Key) -> Ints:
    """The tonic of each `Key.index`, as it is spelled beside this key."""
    tonics = [
        nearest_key(index, key.signature, most=MOST_WRITTEN_ACCIDENTALS).tonic
        for index in range(KEY_COUNT)
    ]
    tonics[key.index] = key.tonic
    return np.array(tonics)


@lru_cache(maxsize=1 << 15)
def _harmony(vocabulary: Vocabulary, numeral: int, tonic: int, minor: bool) -> Harmony:
    """It takes plain numbers, which are much quicker to look up than a Numeral and a Key."""
    return vocabulary.numerals[numeral].in_key(Key(tonic, minor))


@lru_cache(maxsize=1 << 14)
def _written(vocabulary: Vocabulary, numeral: int, tonic: int, minor: bool) -> tuple[Harmony, str]:
    harmony = _harmony(vocabulary, numeral, tonic, minor)
    return harmony, write_figure(harmony)
