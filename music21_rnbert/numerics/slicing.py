"""Salami slicing: cut a piece wherever a note starts or ends."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from music21_rnbert.core.notes import TICKS_PER_QUARTER, Bools, Ints, Notes, to_ticks
from music21_rnbert.core.timeline import Span
from music21_rnbert.numerics.groups import firsts, spread

STEPS_PER_QUARTER = 16
TICKS_PER_STEP = TICKS_PER_QUARTER // STEPS_PER_QUARTER
# More than any pitch, so that one number can hold a time and a pitch.
_PITCHES = 1024


@dataclass(frozen=True, eq=False)
class Slices:
    """The stretches of a piece in which the same pitches sound. Silence has no slice.

    `start` and `end` have one entry a slice, in steps (64th notes); `exact_start` is in ticks, as
    the score has it. The other arrays have one entry per sounding pitch of each slice, ordered by
    slice and then upwards: `note` indexes `notes` (whose ties are merged), `held` says that it
    began in an earlier slice, and `note_length` is its whole length in steps. `barlines` has the
    start of each measure, in steps.
    """

    notes: Notes
    start: Ints
    end: Ints
    exact_start: Ints
    slice: Ints
    note: Ints
    held: Bools
    note_length: Ints
    barlines: Ints

    @property
    def length(self) -> Ints:
        return self.end - self.start

    def __len__(self) -> int:
        return len(self.start)


def to_steps(ticks: Ints) -> Ints:
    """Round to the nearest 64th note, halves to even."""
    return np.round(ticks / TICKS_PER_STEP).astype(np.int64)


def measures_at(slices: Slices) -> tuple[Ints, Ints]:
    """For each slice, the index of the measure that it starts in, and the steps into that."""
    barlines = slices.barlines
    measure = np.maximum(np.searchsorted(barlines, slices.start, "right") - 1, 0)
    return measure, slices.start - barlines[measure]


def spans_at(slices: Slices, spans: Sequence[Span]) -> tuple[Ints, Bools]:
    """For each slice, the index of the latest span to begin (or -1), and whether it lasts."""
    ticks = np.array([(to_ticks(each.start), to_ticks(each.end)) for each in spans])
    starts, ends = to_steps(ticks.reshape(-1, 2)).T
    latest = np.searchsorted(starts, slices.start, "right") - 1
    return latest, (latest >= 0) & (slices.start < np.append(ends, 0)[latest])


def merge_ties(notes: Notes) -> Notes:
    """Join each tied note to the note of its pitch that ends where it starts, if there is one."""
    if not notes.tied.any():
        return notes
    release = notes.release
    keep = np.ones(len(notes), dtype=bool)
    starts, ends = (to_steps(each) * _PITCHES + notes.pitch for each in (notes.onset, release))
    involved = np.flatnonzero(notes.tied | np.isin(ends, starts[notes.tied]))
    open_notes: dict[int, list[int]] = {}
    columns = (involved, starts[involved], ends[involved], notes.tied[involved])
    for i, start, end, tied in zip(*(each.tolist() for each in columns), strict=True):
        waiting = open_notes.get(start) if tied else None
        head = waiting.pop() if waiting else i
        if head != i:
            keep[i], release[head] = False, release[i]
        open_notes.setdefault(end, []).append(head)
    merged = replace(notes, duration=release - notes.onset, tied=np.zeros_like(notes.tied))
    return merged.where(keep)


def slice_notes(notes: Notes, *, at_barlines: bool = True) -> Slices:
    """Merge ties, quantise, cut, and keep one note per pitch and slice."""
    notes = merge_ties(notes.where(notes.duration > 0))
    onset = to_steps(notes.onset)
    release = np.maximum(to_steps(notes.release), onset + 1)
    barlines = np.array([to_ticks(measure.start) for measure in notes.timeline.measures])
    cuts = np.unique(np.concatenate([onset, release, to_steps(barlines) if at_barlines else onset]))

    first_cut = np.searchsorted(cuts, onset)
    note, piece_of_note = spread(np.searchsorted(cuts, release) - first_cut)
    cut, held, length = first_cut[note] + piece_of_note, piece_of_note > 0, (release - onset)[note]

    # Of a doubled pitch, a fresh note wins over a held one, and then the longer note.
    order = np.lexsort((-length, 2 * (cut * _PITCHES + notes.pitch[note]) + held))
    kept = order[firsts(cut[order], notes.pitch[note[order]])]

    sounding, slice_index = np.unique(cut[kept], return_inverse=True)
    exact = _exact_times(cuts, notes.release, notes.onset, barlines)
    return Slices(
        notes=notes,
        start=cuts[sounding],
        end=cuts[sounding + 1],
        exact_start=exact[sounding],
        slice=slice_index,
        note=note[kept],
        held=held[kept],
        note_length=length[kept],
        barlines=to_steps(barlines),
    )


def _exact_times(cuts: Ints, *events: Ints) -> Ints:
    """Undo the rounding of each cut. A later kind of event wins, and the earliest of a kind."""
    exact = cuts * TICKS_PER_STEP
    for ticks in map(np.sort, events):
        steps = to_steps(ticks)
        earliest = np.minimum(np.searchsorted(steps, cuts), len(steps) - 1)
        exact = np.where(steps[earliest] == cuts, ticks[earliest], exact) if len(steps) else exact
    return exact
