"""From the chosen rows to labels."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from music21_rnbert.core.figures import write_figure
from music21_rnbert.core.harmony import Harmony, Key, Numeral
from music21_rnbert.core.label import Alternative, Label, Mark
from music21_rnbert.core.notes import to_quarters
from music21_rnbert.core.pitch import pitch_class
from music21_rnbert.core.timeline import Span
from music21_rnbert.numerics.decoding.doubt import Reading, weigh_labels
from music21_rnbert.numerics.decoding.holds import FREE
from music21_rnbert.numerics.decoding.search import Outcome, Search
from music21_rnbert.numerics.spelling import nearest_key, spell_keys

MOST_ALTERNATIVES = 4
_DECIMALS = 4

_in_key = lru_cache(maxsize=1 << 14)(Numeral.in_key)
_nearest_key = lru_cache(maxsize=1 << 10)(nearest_key)


def spelled_keys(search: Search, outcome: Outcome) -> list[Key]:
    """The key of each row. A pin's spelling goes for the whole stretch in its key."""
    rows = outcome.rows
    keys = spell_keys(search.prediction.slices, outcome.key, rows.slice)
    starts = np.flatnonzero(np.diff(outcome.key, prepend=-1))
    for start, stop in zip(starts, [*starts[1:], len(rows)], strict=True):
        held = start + np.flatnonzero(rows.key_hold[start:stop] != FREE)
        for row in range(start, stop) if len(held) else ():
            latest = held[max(np.searchsorted(held, row, "right") - 1, 0)]
            keys[row] = rows.holds[rows.key_hold[latest]].key or keys[row]
    return keys


def make_labels(search: Search, outcome: Outcome, marks: Sequence[Mark]) -> list[Label]:
    """One label for each run of rows. It lasts through any rest that follows."""
    prediction, rows = search.prediction, outcome.rows
    timeline, vocabulary = prediction.slices.notes.timeline, prediction.vocabulary
    keys, firsts = spelled_keys(search, outcome), outcome.firsts
    starts = [to_quarters(ticks) for ticks in rows.start[firsts]]
    pins = np.maximum.reduceat(rows.chord_hold, firsts)
    marked = {mark.time: mark for mark in marks}
    doubts = weigh_labels(prediction, search.vocabulary, outcome)
    labels = []
    for first, start, end, pin, (confidence, rivals) in zip(
        firsts, starts, [*starts[1:], timeline.end], pins, doubts, strict=True
    ):
        key = keys[first]
        if pin != FREE and (chord := rows.holds[pin].chord):
            harmony, confidence, rivals = chord(key), 1.0, []
        else:
            harmony = _in_key(vocabulary[outcome.numeral[first]], key)
        _, cadence, phrase = marked.get(start) or Mark(start)
        labels.append(
            Label(
                Span(start, end),
                harmony,
                write_figure(harmony),
                cadence=cadence,
                phrase=phrase,
                confidence=round(confidence, _DECIMALS),
                alternatives=_alternatives(harmony, key, rivals, vocabulary),
                timeline=timeline,
            )
        )
    return labels


def _alternatives(
    harmony: Harmony, key: Key, rivals: list[Reading], vocabulary: Sequence[Numeral]
) -> tuple[Alternative, ...]:
    """The likeliest rivals; the last gives way if none hears the same chord in another key."""

    def is_same_chord(rival: Reading) -> bool:
        numeral, chord = vocabulary[rival.numeral], harmony.chord
        root = (rival.key + pitch_class(numeral.tonicized + numeral.root)) % 12
        heard = root, numeral.quality, numeral.inversion
        return chord is not None and heard == (
            pitch_class(chord.root),
            chord.quality,
            chord.inversion,
        )

    def spelled(rival: Reading) -> Alternative:
        its_key = key if rival.key == key.index else _nearest_key(rival.key, key.signature, most=12)
        return Alternative(
            _in_key(vocabulary[rival.numeral], its_key), round(rival.probability, _DECIMALS)
        )

    chosen = rivals[:MOST_ALTERNATIVES]
    elsewhere = next((r for r in rivals if r.key != key.index and is_same_chord(r)), None)
    if elsewhere and elsewhere not in chosen:
        chosen[-1] = elsewhere
    return tuple(map(spelled, chosen))
