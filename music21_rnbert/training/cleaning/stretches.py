"""Find passages that stand at the wrong time, in the wrong key or over the wrong bass line.

Each label is scored as written, at other times and in other keys, and Viterbi's algorithm finds
the runs that are better off elsewhere. `numerics.alignment` moves whole bars only, and hears no
bass, without which labels that are half a beat late fit almost as well as before.
"""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np

from music21_rnbert.core.notes import Floats, Ints
from music21_rnbert.core.timeline import Span, Timeline
from music21_rnbert.numerics.note_time import SILENCE
from music21_rnbert.proofreading.keys import read_in
from music21_rnbert.training.cleaning.listening import NO_BASS, Edit, Heard, note_time, shares
from music21_rnbert.training.cleaning.modes import in_heard_mode
from music21_rnbert.training.cleaning.runs import best_runs

# A label's score is the share of the note time that lies in its chord, and these.
BASS_WEIGHT = 0.5  # if its bass is the lowest note when it starts
METRE_WEIGHT = 0.15  # for starting on a beat, and again on a downbeat; this spares appoggiaturas
LABEL_COST = 0.15  # for each label that is moved, so that a slight gain changes nothing
EDGE_COST = 1.25  # for each end of a stretch
FULL_CHORD = 3  # pitch classes; fewer count for less, since a line may imply any chord
# A stretch is dropped only if its mean score as written is lower.
POOR_SCORE = 0.7
# To be repaired and not just dropped, a stretch needs this mean score and so many labels.
GOOD_SCORE = 1.0
LEAST_SHIFTED = 12
LEAST_TRANSPOSED = 5
# A stretch has another bass line with so many wrong basses, less a part for each right one.
WRONG_BASSES = 16
RIGHT_BASS_VOTES = 0.75

_SHIFTS = [way * Fraction(n, 4) for n in (1, 2, 3, 4, 6, 8, 12, 16, 24, 32) for way in (-1, 1)]
# The choices for a label, in order: as written, 1 to 11 semitones higher, and shifted.
_FIRST_SHIFT = 12


def mend_stretches(heard: Heard) -> Iterator[Edit]:
    scores, gains = _scores(heard)
    for choice, rows in best_runs(gains, EDGE_COST):
        is_poor, is_good = (
            scores[rows, 0].mean() < POOR_SCORE,
            scores[rows, choice].mean() >= GOOD_SCORE,
        )
        if choice >= _FIRST_SHIFT:
            shift = _SHIFTS[choice - _FIRST_SHIFT]
            if is_good and len(rows) >= LEAST_SHIFTED and _keeps_accents(heard, rows, shift):
                yield from _shifted(heard, rows, shift)
            elif is_poor:
                yield from _dropped("shifted stretch", rows)
        elif is_good and _shows_a_key(heard, rows):
            yield from _transposed(heard, rows, choice)
        elif is_poor and choice not in (1, 11):  # a wrong accidental is mended chord by chord
            yield from _dropped("wrong key", rows)


def drop_other_basses(heard: Heard) -> Iterator[Edit]:
    """Where most labels name a bass that is never lowest, the score lacks a part or is astray.

    Labels over a bass that stays, as a pedal or a drone does, count neither way.
    """
    lowest = note_time(heard.listener.bass_line, heard.edges)
    has_bass = (lowest * heard.basses).any(axis=1)
    moves = (np.diff(heard.opening_bass, prepend=NO_BASS) != 0) & lowest.any(axis=1)
    votes = np.where(has_bass, -RIGHT_BASS_VOTES, moves)
    for _, rows in best_runs(np.c_[np.zeros(len(votes)), votes], WRONG_BASSES / 2):
        yield from _dropped("another bass line", rows)


def _scores(heard: Heard) -> tuple[Floats, Floats]:
    """(labels, choices): each choice's score, and what it gains over the label as written."""
    edges = heard.edges + np.array([0, *_SHIFTS], dtype=float)[:, None, None]
    sounding = shares(note_time(heard.listener.sound, edges))
    bass = heard.listener.opening_bass(edges)

    def score(sounding: Floats, bass: Ints, semitones: int = 0) -> Floats:
        in_chord = np.einsum("...lp,lp->...l", sounding, np.roll(heard.tones, semitones, axis=1))
        has_bass = heard.basses[np.arange(len(heard.labels)), (bass - semitones) % 12]
        return in_chord + BASS_WEIGHT * has_bass * (bass != NO_BASS)

    in_keys = [score(sounding[0], bass[0], semitones) for semitones in range(12)]
    scores = np.vstack([*in_keys, score(sounding[1:], bass[1:])]).T
    gains = scores - scores[:, :1]
    gains[:, 1:] -= LABEL_COST
    accents = _accents(heard.listener.notes.timeline, edges[..., 0])
    gains[:, _FIRST_SHIFT:] += METRE_WEIGHT * (accents[1:] - accents[0]).T
    fullness = np.minimum(np.count_nonzero(sounding[0], axis=1) / FULL_CHORD, 1)
    return scores, gains * fullness[:, None]


def _accents(timeline: Timeline, times: Floats) -> Ints:
    """2 on a downbeat, 1 on another beat, and otherwise 0."""
    rows = [(bar.start, bar.lead, bar.metre.beat_length) for bar in timeline.measures]
    start, lead, beat = np.array(rows, dtype=float).T
    bar = np.maximum(np.searchsorted(start, times + SILENCE) - 1, 0)
    beats = (times - start[bar] + lead[bar]) / beat[bar]
    return (abs(beats - beats.round()) < SILENCE).astype(np.int64) + (abs(beats) < SILENCE)


def _keeps_accents(heard: Heard, rows: range, shift: Fraction) -> bool:
    """Labels that would fit better off the beat lie over a syncopated bass, and are in place."""
    starts = heard.edges[rows, 0] + np.array([[0], [float(shift)]])
    before, after = _accents(heard.listener.notes.timeline, starts).sum(axis=1)
    return bool(after >= before)


def _dropped(kind: str, rows: range) -> Iterator[Edit]:
    return ((kind, row, None) for row in rows)


def _shifted(heard: Heard, rows: range, shift: Fraction) -> Iterator[Edit]:
    """The labels are cut to the time that the stretch had, and so stay clear of all others."""
    opening, close = heard.labels[rows[0]].start, heard.labels[rows[-1]].end
    for row in rows:
        label = heard.labels[row]
        start, end = max(label.start + shift, opening), min(label.end + shift, close)
        yield "shifted stretch", row, replace(label, span=Span(start, end)) if start < end else None


def _shows_a_key(heard: Heard, rows: range) -> bool:
    """Whether there is one key, with tonic and dominant; if not, a slash may be what is wrong."""
    readings = heard.readings[rows.start : rows.stop]
    degrees = {x.chord.root - x.key.tonic for x in readings if not x.harmony.applied_to}
    keys = {reading.key for reading in readings}
    return len(rows) >= LEAST_TRANSPOSED and degrees >= {0, 1} and len(keys) == 1


def _transposed(heard: Heard, rows: range, semitones: int) -> Iterator[Edit]:
    """The same figures in the key that is heard, spelled with the fewest sharps or flats."""
    written = heard.readings[rows.start].key
    key = in_heard_mode(heard, rows, written.transposed(7 * semitones))
    key = key.transposed(-12 * ((key.signature + 6) // 12))
    for row in rows:
        label = heard.labels[row]
        pedal = None if label.pedal is None else label.pedal + key.tonic - written.tonic
        yield "wrong key", row, replace(label, harmony=read_in(label.harmony, key), pedal=pedal)
