"""OctupleMIDI, MusicBERT's input: eight ids for each sliced note, read in overlapping windows."""

from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum
from fractions import Fraction
from math import ceil

import numpy as np

from music21_rnbert.core.notes import Floats, Ints, Notes
from music21_rnbert.core.timeline import Metre
from music21_rnbert.numerics.slicing import (
    STEPS_PER_QUARTER,
    Slices,
    measures_at,
    merge_ties,
    slice_notes,
    to_steps,
)


class Field(IntEnum):
    """The columns of an octuple."""

    BAR = 0
    POSITION = 1
    INSTRUMENT = 2
    PITCH = 3
    DURATION = 4
    VELOCITY = 5
    METRE = 6
    TEMPO = 7


START, PAD, END, UNKNOWN = range(4)
SPECIALS = 4
SIZES = (256, 128, 129, 256, 128, 32, 254, 49)
OFFSETS = SPECIALS + np.cumsum([0, *SIZES[:-1]])
MASK = SPECIALS + sum(SIZES)
ID_COUNT = MASK + 1

# Every score is given as a piano at velocity 96 and 120 beats a minute, RNBert's defaults.
_CONSTANTS = {Field.INSTRUMENT: 0, Field.VELOCITY: 24, Field.TEMPO: 35}
_STEPS_PER_WHOLE = 4 * STEPS_PER_QUARTER
_LONGEST_TREMOLO_NOTE = STEPS_PER_QUARTER // 4
_LONGEST_TREMOLO_GAP = STEPS_PER_QUARTER // 8


def merge_tremolos(notes: Notes) -> Notes:
    """Join each run of quick repetitions of a pitch in one part into a single note."""
    notes = merge_ties(notes.where(notes.duration > 0))
    notes = notes.where(np.lexsort((notes.onset, notes.pitch, notes.part)))
    onset, release = to_steps(notes.onset), to_steps(notes.release)
    quick = release - onset <= _LONGEST_TREMOLO_NOTE
    repeats = np.zeros(len(notes), dtype=bool)
    repeats[1:] = (
        (np.diff(notes.part) == 0)
        & (np.diff(notes.pitch) == 0)
        & (quick[:-1] & quick[1:])
        & (onset[1:] - release[:-1] <= _LONGEST_TREMOLO_GAP)
    )
    firsts = np.flatnonzero(~repeats)
    merged = notes.where(firsts)
    merged = replace(merged, duration=np.maximum.reduceat(notes.release, firsts) - merged.onset)
    return merged.where(np.argsort(merged.onset, kind="stable"))


def salami_slice(notes: Notes, *, join_tremolos: bool) -> Slices:
    """Slice as RNBert does: barlines do not cut."""
    return slice_notes(merge_tremolos(notes) if join_tremolos else notes, at_barlines=False)


def encode(slices: Slices, stretch: Fraction = Fraction(1)) -> Ints:
    """The values (sliced notes, 8) of a piece whose times are all multiplied by `stretch`.

    Bars count from the start of the piece, without limit; `to_ids` turns values into ids.
    """
    measures = slices.notes.timeline.measures
    metres = {metre: _encodable(metre, stretch) for metre in {each.metre for each in measures}}
    written = [metres[measure.metre] for measure in measures]
    # A measure that is longer than its metre counts as several bars.
    bars = np.array(
        [ceil(m.length * stretch / w.bar_length) for m, w in zip(measures, written, strict=True)]
    )
    numerator, denominator = np.array([(w.numerator, w.denominator) for w in written]).T

    measure, into_measure = measures_at(slices)
    into_measure = (into_measure * float(stretch)).astype(np.int64)
    bar, position = np.divmod(into_measure, (_STEPS_PER_WHOLE * numerator // denominator)[measure])

    values = np.empty((len(slices), len(Field)), dtype=np.int64)
    values[:, Field.BAR] = (np.cumsum(bars) - bars)[measure] + bar
    values[:, Field.POSITION] = position
    values[:, Field.DURATION] = _duration_values(np.ceil(slices.length * float(stretch)))
    values[:, Field.METRE] = (2 * (denominator - 1) + numerator - 1)[measure]
    values[:, list(_CONSTANTS)] = list(_CONSTANTS.values())
    values = values[slices.slice]
    values[:, Field.PITCH] = slices.notes.pitch[slices.note].clip(0, 127)
    return values


def _duration_values(steps: Floats) -> Ints:
    """Sixteen values in steps of one 64th, sixteen in steps of two, and so on."""
    scale = 2 ** np.floor(np.log2(steps / 16 + 1))
    values = 16 * np.log2(scale) + (steps - 16 * (scale - 1)) // scale
    return np.minimum(values, SIZES[Field.DURATION] - 1).astype(np.int64)


def _encodable(metre: Metre, stretch: Fraction) -> Metre:
    """The nearest metre with a denominator of 1, 2, 4 ... 64 and at most two whole notes."""
    numerator, unit = metre.numerator, metre.denominator / stretch
    if unit not in (1, 2, 4, 8, 16, 32, 64):
        written, unit = unit, Fraction(_STEPS_PER_WHOLE)
        numerator = max(round(numerator * unit / written), 1)
        while numerator % 2 == 0 and unit > written and unit > 1:
            numerator, unit = numerator // 2, unit / 2
    while numerator > 2 * unit:
        numerator //= next(n for n in range(2, numerator + 1) if numerator % n == 0)
    return Metre(numerator, int(unit))


def window_from(values: Ints, start: int, length: int) -> slice:
    """Up to `length` notes, or fewer where they would span more bars than have ids."""
    bars = values[start : start + length, Field.BAR]
    return slice(start, start + int(np.searchsorted(bars, bars[0] + SIZES[Field.BAR])))


def windows(values: Ints, length: int, hop: int) -> list[slice]:
    """Windows that cover every note. One that is cut short is followed sooner by the next."""
    found = [window_from(values, 0, length)]
    while (last := found[-1]).stop < len(values):
        step = ceil(hop * (last.stop - last.start) / length)
        found.append(window_from(values, last.start + step, length))
    return found


def to_ids(values: Ints, first_bar: int = 0) -> Ints:
    """The ids of one window's values, with its bars counted from `first_bar`."""
    ids = values + OFFSETS
    ids[:, Field.BAR] += first_bar - values[0, Field.BAR]
    return ids


def frame(passages: Sequence[Ints]) -> Ints:
    """A batch (windows, rows, columns) of some windows' ids: `<s>`, the notes, `</s>`, padding."""
    ids = np.full((len(passages), max(map(len, passages)) + 2, passages[0].shape[1]), PAD)
    for rows, notes in zip(ids, passages, strict=True):
        rows[0], rows[1 : len(notes) + 1], rows[len(notes) + 1] = START, notes, END
    return ids


def fade_weights(spans: Sequence[slice]) -> list[Floats]:
    """The weight of each note of each window, when they are joined from left to right.

    Where a window overlaps the result so far, it rises linearly from 0 to 1 as that falls.
    """
    left = np.ones(spans[-1].stop)
    weights = []
    for index, span in reversed(list(enumerate(spans))):
        overlap = spans[index - 1].stop - span.start if index else 0
        rise = np.ones(span.stop - span.start)
        rise[:overlap] = np.linspace(0, 1, overlap)
        weights.append(left[span] * rise)
        left[span] *= 1 - rise
    return weights[::-1]
