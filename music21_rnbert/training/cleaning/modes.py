"""Find keys that have the wrong mode, as when `c:` runs on over pages of I, vi and iii."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.pitch import pitch_class
from music21_rnbert.training.cleaning.listening import Edit, Heard, HeardLabel, note_time
from music21_rnbert.training.cleaning.runs import best_runs, runs

# Each chord with the other mode's third degree is a vote. Only a major passage in a minor
# key is taken out of it: analysts call even long minor ones in a major key mixture.
VOTES_FOR_WHOLE_KEY = 4
VOTES_FOR_PASSAGE = 16
OBJECTION = 4  # votes that a chord with the written mode's third takes away
CLEAR_MODE = 3  # times as much of one mode's tones as of the other's
_THIRD = {False: 4, True: -3}  # in fifths above the tonic, by `Key.minor`
_SIXTH = {False: 3, True: -4}


def mend_modes(heard: Heard) -> Iterator[Edit]:
    """The chords stay as they sound, and only the key changes."""
    for key, rows in runs(reading.key for reading in heard.readings):
        votes = np.array([_vote(heard.readings[row]) for row in rows], dtype=float)
        if votes.min() >= 0 and votes.sum() >= VOTES_FOR_WHOLE_KEY:
            passages = [rows]
        elif key.minor and (votes > 0).sum() > VOTES_FOR_PASSAGE:
            found = best_runs(np.c_[np.zeros(len(rows)), votes], VOTES_FOR_PASSAGE / 2)
            passages = [rows[run.start : run.stop] for _, run in found]
        else:
            continue
        for passage in passages:
            if _has_sixth_of(heard, passage, _parallel(key)):
                for row in passage:
                    harmony = _in_other_mode(heard.readings[row])
                    yield "wrong mode", row, heard.with_harmony(row, harmony)


def in_heard_mode(heard: Heard, rows: range, key: Key) -> Key:
    """The key, or its parallel if that one's third and sixth sound far longer."""
    time = note_time(heard.listener.sound, heard.edges[rows]).sum(axis=0)
    own, other = (
        sum(time[pitch_class(key.tonic + degree[minor])] for degree in (_THIRD, _SIXTH))
        for minor in (key.minor, not key.minor)
    )
    return _parallel(key) if other > CLEAR_MODE * own else key


def _parallel(key: Key) -> Key:
    return Key(key.tonic, not key.minor)


def _vote(reading: HeardLabel) -> int:
    if reading.harmony.applied_to or reading.chord.quality.is_augmented_sixth:
        return 0
    key, chord = reading.key, reading.chord
    degrees = [chord.root - key.tonic + member.fifths for member in chord.quality.members]
    return (_THIRD[not key.minor] in degrees) - OBJECTION * (_THIRD[key.minor] in degrees)


def _has_sixth_of(heard: Heard, rows: range, key: Key) -> bool:
    """Major tonics alone may be Picardy thirds, or the final of a mode."""
    time = note_time(heard.listener.sound, heard.edges[rows]).sum(axis=0)
    own, other = (pitch_class(key.tonic + _SIXTH[minor]) for minor in (key.minor, not key.minor))
    return bool(time[own] > time[other])


def _in_other_mode(reading: HeardLabel) -> Harmony:
    harmony, key = reading.harmony, _parallel(reading.key)
    applied_to = () if harmony.tonicized == key else harmony.applied_to
    return replace(harmony, key=key, applied_to=applied_to)
