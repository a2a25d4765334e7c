"""Turn a player's timing into something like notation. Times come in seconds and leave in ticks.

The constants were chosen on ASAP's performances of works outside the test split.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from music21_rnbert.core.notes import TICKS_PER_QUARTER, Floats, Ints, to_ticks
from music21_rnbert.core.tempo import TempoMap

# Notes are one chord while each follows the last within the gap, up to the spread (seconds).
_CHORD_GAP, _CHORD_SPREAD = 0.045, 0.1

_DIVISIONS = np.array([1, 2, 3, 4, 6, 8, 12, 16])
_TIMING_ERROR = 0.025  # seconds
_RUBATO = 0.03  # of a beat
_DIVISION_COST, _MERGE_COST = 3.0, 1.0

# A key still down for less than this share of the way to the next chord is only legato.
_LEGATO = 0.65

_PEDAL_SECONDS = 0.3
_LONGEST_GAP = 1.0  # seconds; only a longer one can hold a rest
_CHORDS_PER_QUARTER = 5
_QUARTER_SECONDS = (0.5, 1.6)

_LEAST_PULL = 0.4
_CHORDS_TO_TRUST_A_DEFAULT = 100


class Performance(NamedTuple):
    """Columns in seconds, in order of onset."""

    onset: Floats
    release: Floats
    damped: Floats
    pitch: Ints


def follows_click(played: Performance, quarters: Floats, *, default_click: bool) -> bool:
    """Whether loosely timed notes, at these `quarters`, were played to the file's own beat.

    Recorders write 4/4 at 120 whatever is played, so that click needs a long run of evidence.
    """
    _, first = np.unique(_chords(played.onset), return_index=True)
    if default_click and len(first) < _CHORDS_TO_TRUST_A_DEFAULT:
        return False
    pull = max(np.cos(2 * np.pi * parts * quarters[first]).mean() for parts in (1, 2, 3, 4))
    by_chance = 2.5 / np.sqrt(len(first))
    return bool(pull > max(_LEAST_PULL, by_chance))


def on_beats(played: Performance, beats: Sequence[Fraction], tempo: TempoMap) -> tuple[Ints, Ints]:
    """Onsets and releases on subdivisions of the beats, of which the last is the end of the piece.

    The pedal holds a note to the end of its beat; any longer blurs harmonies together.
    """
    beat_ticks = np.array([to_ticks(beat) for beat in beats])
    beat_seconds = np.array([tempo.to_seconds(beat) for beat in beats])
    chord, struck = _gather(played.onset)
    ticks = _snap(struck, beat_seconds, beat_ticks)

    stops, first = np.unique(np.concatenate([ticks, beat_ticks]), return_index=True)
    seconds = np.maximum.accumulate(np.concatenate([struck, beat_seconds])[first])
    start = np.searchsorted(stops, ticks[chord])
    next_beat = beat_seconds[np.searchsorted(beat_ticks, ticks[chord], "right")]
    return stops[start], stops[_ends(played, next_beat, start, seconds)]


def likely_quarter(played: Performance) -> float:
    """Seconds to a quarter note such that the notes have the values that a model is used to."""
    gaps = np.diff(_gather(played.onset)[1])
    usual = float(np.median(gaps)) if len(gaps) else 1.0
    return float(np.clip(_CHORDS_PER_QUARTER * usual, *_QUARTER_SECONDS))


def on_clock(played: Performance, quarter: float) -> tuple[Ints, Ints]:
    """Onsets and releases where no beat is known, at `quarter` seconds to a quarter note."""
    chord, struck = _gather(played.onset)
    silence = struck + _LONGEST_GAP / 2
    np.maximum.at(silence, chord, played.damped)
    rests = silence[silence + _LONGEST_GAP / 2 < np.append(struck[1:], np.inf)]
    seconds = np.sort(np.concatenate([struck, rests]))
    stops = np.round(seconds / quarter * TICKS_PER_QUARTER).astype(np.int64)
    start = np.searchsorted(seconds, struck[chord])
    return stops[start], stops[_ends(played, played.onset + _PEDAL_SECONDS, start, seconds)]


def _chords(onset: Floats) -> Ints:
    """Number the groups of notes that were meant to sound together."""
    is_new = np.diff(onset, prepend=-np.inf) > _CHORD_GAP
    first = 0.0
    for i, time in enumerate(onset.tolist()):
        if is_new[i] or time - first > _CHORD_SPREAD:
            is_new[i], first = True, time
    return np.cumsum(is_new) - 1


def _gather(onset: Floats) -> tuple[Ints, Floats]:
    """Each note's chord, and each chord's time."""
    chord = _chords(onset)
    return chord, np.bincount(chord, onset) / np.bincount(chord)


def _snap(struck: Floats, beat_seconds: Floats, beat_ticks: Ints) -> Ints:
    """Give each beat the simplest subdivision that its chords fit, and move them onto it."""
    last_beat = len(beat_seconds) - 2
    place = np.interp(struck, beat_seconds, np.arange(len(beat_seconds)))
    beat = np.minimum(place.astype(int), last_beat)
    exact = (place - beat)[:, None] * _DIVISIONS
    # A chord may move on to the next beat, but not to the end of the piece.
    step = np.minimum(np.round(exact), _DIVISIONS - (beat == last_beat)[:, None])

    length = np.diff(beat_seconds)[beat, None]
    variance = _TIMING_ERROR**2 + (_RUBATO * length) ** 2
    misfit = ((exact - step) / _DIVISIONS * length) ** 2 / (2 * variance)
    merged = np.diff(beat[:, None] * _DIVISIONS + step, axis=0, prepend=-1) == 0
    cost = np.tile(_DIVISION_COST * np.log(_DIVISIONS), (last_beat + 1, 1))
    np.add.at(cost, beat, misfit + _MERGE_COST * merged)

    chosen = cost.argmin(axis=1)[beat]
    steps = step[np.arange(len(struck)), chosen].astype(np.int64)
    return beat_ticks[beat] + np.diff(beat_ticks)[beat] * steps // _DIVISIONS[chosen]


def _ends(played: Performance, pedal_limit: Floats, start: Ints, stops: Floats) -> Ints:
    """The stop at which each note ends: legato overlaps are cut, and detached notes filled out."""
    sounding = np.maximum(played.release, np.minimum(played.damped, pedal_limit))
    place = np.interp(sounding, stops, np.arange(len(stops)))
    return np.maximum(np.ceil(place - _LEGATO).astype(np.int64), start + 1)
