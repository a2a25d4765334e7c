"""Turn a player's timing into something like notation. Times come in seconds and leave in ticks."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from music21_rnbert.core.notes import TICKS_PER_QUARTER, Floats, Ints, to_ticks
from music21_rnbert.core.timeline import Timeline

# Notes are one chord while each follows the last by less than the gap, up to the spread.
_CHORD_GAP, _CHORD_SPREAD = 0.035, 0.08
_DIVISIONS = np.array([1, 2, 3, 4, 6, 8, 12, 16])
_TIMING_ERROR = 0.025
_RUBATO = 0.03
_DIVISION_COST = 3.0
_MERGE_COST = 1.0
_OVERLAP = 0.65
_PEDAL_BEATS = 1.0
_PEDAL_SECONDS = 0.5
_LONGEST_STRETCH = 1.0
_BASS = 128


class Performance(NamedTuple):
    """Columns in seconds, in order of onset."""

    onset: Floats
    release: Floats
    damped: Floats
    pitch: Ints


def follows_beat(onset: Floats, quarters: Floats) -> bool:
    """Whether loosely timed notes were played to the file's own click."""
    _, first = np.unique(_chords(onset), return_index=True)
    pull = max(np.cos(2 * np.pi * parts * quarters[first]).mean() for parts in (1, 2, 3, 4))
    return bool(pull > max(0.4, 2.5 / np.sqrt(len(first))))


def on_beats(played: Performance, timeline: Timeline) -> tuple[Ints, Ints]:
    """Onsets and releases on the subdivisions of the timeline's beats."""
    offsets = _beats(timeline)
    beat_ticks = np.array([to_ticks(offset) for offset in offsets])
    beat_seconds = np.array([timeline.tempo.to_seconds(offset) for offset in offsets])
    chord, struck = _gather(played.onset)
    ticks = _snap(struck, beat_seconds, beat_ticks)

    stops, first = np.unique(np.concatenate([ticks, beat_ticks]), return_index=True)
    seconds = np.maximum.accumulate(np.concatenate([struck, beat_seconds])[first])
    start = np.searchsorted(stops, ticks[chord])
    beat = np.interp(ticks[chord], beat_ticks, np.arange(len(offsets)))
    limit = (
        np.interp(np.floor(beat) + _PEDAL_BEATS, np.arange(len(offsets)), beat_seconds)
        if _PEDAL_BEATS
        else played.release
    )
    return stops[start], stops[_ends(played, limit, start, seconds)]


def on_clock(played: Performance, quarter: float) -> tuple[Ints, Ints]:
    """Onsets and releases where no beat is known, on a timeline with one tempo."""
    chord, struck = _gather(played.onset)
    silent = np.append(np.diff(struck), np.inf) > _LONGEST_STRETCH
    last_sound = np.zeros_like(struck)
    np.maximum.at(last_sound, chord, played.damped)
    rests = np.maximum(last_sound, struck + _LONGEST_STRETCH / 2)
    rests = rests[silent & (rests < np.append(struck[1:], np.inf) - _LONGEST_STRETCH / 2)]
    seconds = np.sort(np.concatenate([struck, rests]))
    stops = np.round(seconds / quarter * TICKS_PER_QUARTER)
    stops = stops.astype(np.int64)
    start = np.searchsorted(seconds, struck[chord])
    return stops[start], stops[_ends(played, played.onset + _PEDAL_SECONDS, start, seconds)]


def _beats(timeline: Timeline) -> list[Fraction]:
    offsets = {timeline.end}
    for measure in timeline.measures:
        beat = measure.metre.beat_length
        count = int((measure.lead + measure.length) / beat)
        within = (measure.start - measure.lead + i * beat for i in range(count + 1))
        offsets.update(max(offset, measure.start) for offset in within)
    return sorted(offsets)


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
    place = np.interp(struck, beat_seconds, np.arange(len(beat_seconds)))
    beat = np.minimum(place.astype(int), len(beat_seconds) - 2)
    length = np.diff(beat_seconds)[beat, None]
    exact = (place - beat)[:, None] * _DIVISIONS
    step = np.round(exact)
    if True:
        last = beat == len(beat_seconds) - 2
        step[last] = np.minimum(step[last], _DIVISIONS - 1)
    misfit = ((exact - step) / _DIVISIONS * length) ** 2
    misfit /= 2 * (_TIMING_ERROR**2 + (_RUBATO * length) ** 2)
    merged = np.diff(beat[:, None] * _DIVISIONS + step, axis=0, prepend=-1) == 0
    cost = np.tile(_DIVISION_COST * np.log(_DIVISIONS), (len(beat_seconds), 1))
    np.add.at(cost, beat, misfit + _MERGE_COST * merged)
    chosen = cost.argmin(axis=1)[beat]
    steps = step[np.arange(len(struck)), chosen].astype(np.int64)
    return beat_ticks[beat] + np.diff(beat_ticks)[beat] * steps // _DIVISIONS[chosen]


def _ends(played: Performance, pedal_limit: Floats, start: Ints, stops: Floats) -> Ints:
    """The stop at which each note ends: legato overlaps are cut, and detached notes filled out."""
    sounding = np.maximum(played.release, np.minimum(played.damped, pedal_limit))
    sounding = np.where(played.pitch < _BASS, sounding, played.release)
    place = np.interp(sounding, stops, np.arange(len(stops)))
    return np.maximum(np.ceil(place - _OVERLAP).astype(np.int64), start + 1)
