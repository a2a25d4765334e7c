"""Find single chords that the notes flatly contradict.

A chord that is merely incomplete, decorated or over a pedal is the analyst's business. Neighbouring
labels with one root and quality are heard together, since a suspension may fill the first of them.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from music21_rnbert.core.harmony import Harmony
from music21_rnbert.core.notes import Floats
from music21_rnbert.core.pitch import Interval, pitch_class
from music21_rnbert.training.cleaning.listening import Edit, Heard, HeardLabel, note_time, shares
from music21_rnbert.training.cleaning.runs import runs

# All are shares of the note time.
ABSENT_SHARE = 0.3  # a chord with less, and without its bass, is not there
MENDED_SHARE = 0.7
CONTRARY_SHARE = 0.15  # of a chord member's letter, with only another accidental
LEAST_PITCH_CLASSES = 3  # fewer may imply any chord
_MODAL_DEGREES = (3, 6, 7)
_MAJOR_AND_MINOR = range(-4, 6)  # the tones of both scales, in fifths above the tonic


def mend_chords(heard: Heard) -> Iterator[Edit]:
    groups = [rows for _, rows in runs((x.chord.root, x.chord.quality) for x in heard.readings)]
    firsts = [rows.start for rows in groups]
    sounding, letters = (
        shares(np.add.reduceat(note_time(sound, heard.edges), firsts))
        for sound in (heard.listener.sound, heard.listener.letters)
    )
    tones, basses = (np.maximum.reduceat(each, firsts) for each in (heard.tones, heard.basses))
    is_weak = (sounding * tones).sum(axis=1) < ABSENT_SHARE
    lacks_bass = (sounding * basses).sum(axis=1) == 0
    is_chord = np.count_nonzero(sounding, axis=1) >= LEAST_PITCH_CLASSES
    lacks_tone = ((sounding == 0) * tones).any(axis=1)

    for group in np.flatnonzero(is_chord & lacks_tone).tolist():
        for row in groups[group]:
            reading = heard.readings[row]
            if is_weak[group] and (meant := _with_other_accidental(reading, sounding[group])):
                yield "wrong accidental", row, heard.with_harmony(row, meant)
            elif is_weak[group] and lacks_bass[group]:
                yield "absent chord", row, None
            elif _is_contradicted(reading, sounding[group], tones[group], letters[group]):
                yield "wrong quality", row, None


def _with_other_accidental(reading: HeardLabel, sounding: Floats) -> Harmony | None:
    """Dialects count the third, sixth and seventh degrees differently, and analysts mix them up.

    So `vii` or `V/vi` may stand a chromatic semitone from the chord that sounds.
    """
    harmony, key, chord, *_ = reading
    target = harmony.tonicized or key
    for fifths in (7, -7):
        moved = chord.transposed(fifths)
        tones = sounding[[pitch_class(tone) for tone in moved.plain().tones]]
        if tones.sum() < MENDED_SHARE or np.count_nonzero(tones) < LEAST_PITCH_CLASSES:
            continue
        if _is_modal_degree(moved.root - target.tonic):
            return replace(harmony, chord=moved)
        if _is_modal_degree(target.tonic + fifths - key.tonic):
            return replace(harmony, chord=moved, applied_to=(target.transposed(fifths),))
    return None


def _is_modal_degree(fifths: int) -> bool:
    return fifths in _MAJOR_AND_MINOR and Interval.from_fifths(fifths).number in _MODAL_DEGREES


def _is_contradicted(reading: HeardLabel, sounding: Floats, tones: Floats, letters: Floats) -> bool:
    """Whether a member is heard only with another accidental, as F for F sharp.

    The spelling tells this from an appoggiatura (E sharp). Roots may be raised in passing, and the
    fifths of major chords altered, without a word in the label.
    """
    root, members = reading.chord.root, reading.chord.quality.members
    foreign = sounding * (1 - tones)
    is_major = members[1].alteration == 0
    for member in members[1:]:
        tone = root + member.fifths
        if sounding[pitch_class(tone)] or (is_major and member.number == 5):
            continue
        altered = max(foreign[pitch_class(tone + fifths)] for fifths in (7, -7))
        if min(altered, letters[tone % 7]) >= CONTRARY_SHARE:
            return True
    return False
