"""Judge whether a score's chord symbols are its harmony, and how long each one holds."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from statistics import median_low
from typing import NamedTuple

import numpy as np

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.chord import Chord
from music21_rnbert.core.chord_symbol import ChordSymbol
from music21_rnbert.core.errors import RnbertWarning
from music21_rnbert.core.notes import Notes, to_ticks
from music21_rnbert.core.pitch import pitch_class
from music21_rnbert.core.timeline import Span, Timeline
from music21_rnbert.numerics.note_time import SoundingTime
from music21_rnbert.numerics.slicing import slice_notes

# In bars. A symbol lapses if the next is further off than the first of these and than four usual
# symbols, or than the second in any case.
_LONG_WAIT, _LONGEST_WAIT = 8, 16
_LEAST_COVER = 1 / 3
# One or two symbols are strays, unless they cover the piece and last at most so many bars each.
_FEW, _BARS_OF_FEW = 2, 4
# Symbols miss the notes if less of them than this lies in their chords, and so much more would
# in another key.
_POOR_FIT, _BETTER_ELSEWHERE = 0.4, 0.35
_FEWEST_NOTES_TO_TELL = 8
_MIDDLE_C = 60


class PrintedChord(NamedTuple):
    """`chord` is None where the symbol says that there is none."""

    span: Span
    chord: Chord | None


@dataclass(frozen=True)
class LeadSheet:
    """The chords that an analysis must keep, in order. The model is free between them.

    `notes` are the real ones, of which a chord chart has none. `is_accompanied` is True where they
    play the chords as well, as a piano part does. `listed` is the list of timed chords, if that is
    what the sheet was made from.
    """

    chords: tuple[PrintedChord, ...]
    notes: Notes
    is_accompanied: bool = False
    listed: Analysis | None = None


def lead_sheet(symbols: Sequence[ChordSymbol], notes: Notes) -> LeadSheet | None:
    """None if the symbols are not the piece's harmony."""
    count = sum(each.chord is not None for each in symbols)
    if not count:
        return None
    timeline = notes.timeline
    bar = median_low(measure.length for measure in timeline.measures)
    chords = tuple(_held(_with_second_endings(symbols, timeline), timeline, bar))
    if not len(notes):
        return LeadSheet(chords, notes)
    covered = sum(each.span.length for each in chords)
    if covered < _LEAST_COVER * timeline.end:
        return None
    is_accompanied, has_own_harmony = _texture(notes)
    is_whole = timeline.end - bar <= min(covered, count * _BARS_OF_FEW * bar)
    if count <= _FEW and (has_own_harmony or not is_whole):
        return None
    semitones = _semitones_off(chords, notes)
    if semitones and not has_own_harmony:
        message = (
            f"the chord symbols are not used: they fit the tune only {semitones} semitone(s) "
            "higher, as with a capo; transpose them to have them used"
        )
        warnings.warn(": ".join(filter(None, (notes.title, message))), RnbertWarning, stacklevel=2)
    return None if semitones else LeadSheet(chords, notes, is_accompanied)


def _with_second_endings(symbols: Sequence[ChordSymbol], timeline: Timeline) -> list[ChordSymbol]:
    """A later ending without a symbol goes on from the chord before the first ending."""
    by_time, before, ending = {each.time: each for each in symbols}, None, None
    passed = 0
    for measure in timeline.measures:
        while passed < len(symbols) and symbols[passed].time < measure.start:
            passed += 1
        if measure.ending != ending and measure.ending == 1:
            before = symbols[passed - 1] if passed else None
        elif measure.ending not in (ending, None) and before and before != symbols[passed - 1]:
            by_time.setdefault(measure.start, before._replace(time=measure.start))
        ending = measure.ending
    return [by_time[time] for time in sorted(by_time)]


def _held(
    symbols: Sequence[ChordSymbol], timeline: Timeline, bar: Fraction
) -> Iterator[PrintedChord]:
    """Each holds until the next, unless the symbols break off there."""
    ends = [*(each.time for each in symbols[1:]), timeline.end]
    usual = median_low(end - each.time for each, end in zip(symbols, ends, strict=True))
    longest = min(max(_LONG_WAIT * bar, 4 * usual), _LONGEST_WAIT * bar)
    for (start, chord, unknown), end in zip(symbols, ends, strict=True):
        if chord and end - start > longest:
            end = timeline.locate(start).measure.end
        if not unknown:
            yield PrintedChord(Span(start, end), chord)


def _texture(notes: Notes) -> tuple[bool, bool]:
    """Whether most of the music has a bass, and whether it has that or chords."""
    slices = slice_notes(notes)
    voices = np.bincount(slices.slice)
    lowest = slices.notes.pitch[slices.note[np.cumsum(voices) - voices]]
    has_bass = (voices > 1) & (lowest < _MIDDLE_C)
    bass, harmony = np.average([has_bass, has_bass | (voices > 2)], 1, slices.length) > 0.5
    return bool(bass), bool(harmony)


def _semitones_off(chords: Sequence[PrintedChord], notes: Notes) -> int:
    """0 if the chords go with the notes as they are printed, or no better in any other key."""
    if len(notes) < _FEWEST_NOTES_TO_TELL:
        return 0
    sound = SoundingTime(notes.onset, notes.release, notes.pitch % 12)
    edges = [to_ticks(time) for span, _ in chords for time in (span.start, span.end)]
    heard = sound.between(np.array(edges))[::2]
    tones = np.zeros_like(heard)
    for row, (_, chord) in enumerate(chords):
        tones[row, [pitch_class(tone) for tone in (chord.tones if chord else ())]] = 1
    total = heard[tones.any(1)].sum()
    fits = [(heard * np.roll(tones, shift, 1)).sum() for shift in range(12)]
    is_off = fits[0] < _POOR_FIT * total and max(fits) - fits[0] > _BETTER_ELSEWHERE * total
    return int(np.argmax(fits)) if is_off else 0
