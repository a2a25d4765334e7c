"""Play the chords under the tune, so that the network hears them."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from music21_rnbert.core.chord import Chord
from music21_rnbert.core.notes import UNSPELLED, Note, Notes, to_ticks
from music21_rnbert.core.pitch import pitch_from
from music21_rnbert.lead_sheets.sheet import LeadSheet

# As MIDI numbers: the chord lies in an octave under the tune, and its bass in the octave from here,
# or lower if the chord needs the room.
_LOWEST_BASS = 36
_CEILINGS = 48, 67


def voiced(sheet: LeadSheet) -> Notes:
    """The notes with a block chord for each symbol, struck again in each bar."""
    notes = sheet.notes
    if sheet.is_accompanied:
        return notes
    bar_lines = np.array([to_ticks(measure.start) for measure in notes.timeline.measures])
    ceiling = int(np.clip(notes.pitch.min(initial=_CEILINGS[1]), *_CEILINGS))
    part = int(notes.part.max(initial=-1)) + 1
    rows = []
    for span, chord in sheet.chords:
        if chord is None:
            continue
        start, end = to_ticks(span.start), to_ticks(span.end)
        inner = bar_lines[np.searchsorted(bar_lines, start, "right") : bar_lines.searchsorted(end)]
        for onset, release in pairwise([start, *inner.tolist(), end]):
            rows += [
                Note(onset, release - onset, pitch, tpc, False, part)
                for pitch, tpc in _pitches(chord, ceiling)
            ]
    columns = [getattr(notes, name).tolist() for name in Note._fields]
    both = Notes.from_rows([*map(Note, *columns), *rows], notes.timeline)
    if sheet.listed is not None:  # such lists often write A# for Bb
        both.tpc[:] = UNSPELLED
    return replace(notes, **{name: getattr(both, name) for name in Note._fields})


def _pitches(chord: Chord, ceiling: int) -> Iterator[tuple[int, int]]:
    """Added tones would blur the root, so only one that stands in for the third is played."""
    floor = min(_LOWEST_BASS, ceiling - 24)
    yield pitch_from(floor, chord.bass), chord.bass
    for interval in chord.intervals:
        if interval not in chord.added or (3 in chord.omitted and interval.number in (2, 4)):
            tpc = chord.root + interval.fifths
            yield pitch_from(ceiling - 12, tpc), tpc
