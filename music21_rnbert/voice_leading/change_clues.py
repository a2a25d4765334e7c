"""What tells a tone that belongs in the label, such as a suspension, from one that only passes."""

import numpy as np

from music21_rnbert.core.notes import Bools, Floats, Ints
from music21_rnbert.numerics.melody import NO_NOTE, follow_lines
from music21_rnbert.numerics.slicing import STEPS_PER_QUARTER
from music21_rnbert.voice_leading.surface import Surface
from music21_rnbert.voice_leading.trees import Clues

_NEVER = 99


def change_clues(surface: Surface) -> tuple[Ints, Ints, Clues]:
    """Each slice and each foreign pitch class that its label has, by tone and then in time."""
    chords, slices = surface.chords, surface.slices
    in_chord = chords.tones[:, None] >> np.arange(12) & 1 == 1
    heard = surface.share(surface.sounding)
    tone, at = np.nonzero(((heard > 0) & ~in_chord)[surface.label].T)
    label, time = surface.label[at], surface.start[at]
    first, stop, span = surface.first[label], surface.stop[label], surface.span[label]
    began = surface.start[first]
    latest, coming = _latest(surface.sounding), _coming(surface.sounding)

    def since(tones: Ints) -> Floats:
        """As shares of the label, and `_NEVER` outside it."""
        found = latest[at, tones]
        return np.where(found >= first, (time - surface.start[found]) / span, _NEVER)

    def until(tones: Ints, start: Ints) -> Floats:
        found = coming[start, tones]
        wait = surface.start.take(found, mode="clip") - surface.start[start]
        return np.where(found < stop, wait / span, _NEVER)

    clues: Clues = {
        "above the root": (tone - chords.root[label]) % 12,
        "above the tonic": (tone - chords.tonic[label]) * 7 % 12,
        "degree": chords.degree[label],
        "quality": chords.quality[label],
        "inversion": chords.inversion[label],
        "confidence": surface.confidence[label],
        "length": span,
        "length in bars": span / surface.bar_length[label],
        "slices": stop - first,
        "slice": at - first,
        "share gone": (time - began) / span,
        "time gone": time - began,
        "strength": surface.strength[at],
        "strength of the label": surface.strength[first],
        "in the chord before": in_chord[surface.near(label, -1), tone],
        "in the chord after": in_chord[surface.near(label, 1), tone],
        "heard before": heard[surface.near(label, -1), tone],
        "heard after": heard[surface.near(label, 1), tone],
        "root before": (chords.root[surface.near(label, -1)] - chords.root[label]) * 7 % 12,
        "root after": (chords.root[surface.near(label, 1)] - chords.root[label]) * 7 % 12,
        "foreign tones": (surface.sounding & ~in_chord[surface.label]).sum(1)[at],
        "foreign tones in all": ((heard > 0) & ~in_chord).sum(1)[label],
        "voices": surface.voices[at],
        "slices to a label": np.full(len(at), len(slices) / len(surface.labels)),
    }
    below = (tone - np.where(in_chord[label, (tone - 1) % 12], 1, 2)) % 12
    above = (tone + np.where(in_chord[label, (tone + 1) % 12], 1, 2)) % 12
    for name, tones in {"tone": tone, "below": below, "above": above}.items():
        clues |= {
            f"{name} heard": heard[label, tones],
            f"{name} since": since(tones),
            f"{name} until": until(tones, at),
            f"{name} enters": until(tones, first),
        }
    is_recent = latest[at, tone] >= first
    nearest = np.where(is_recent, latest[at, tone], coming[at, tone])
    return at, tone, clues | _note_clues(surface, at, nearest, tone, in_chord)


def _note_clues(surface: Surface, at: Ints, nearest: Ints, tone: Ints, in_chord: Bools) -> Clues:
    """Of the highest note that has each tone in its `nearest` slice."""
    slices, notes, label = surface.slices, surface.slices.notes, surface.label[at]
    rows = np.zeros((len(slices), 12), dtype=np.int64)
    rows[slices.slice, surface.pitch % 12] = np.arange(len(surface.pitch))
    row = rows[nearest, tone]
    note, pitch, length = slices.note[row], surface.pitch[row], slices.note_length[row]
    lines = follow_lines(notes)
    before, after = lines.before[note], lines.after[note]
    struck = np.full(len(notes), len(slices) - 1)
    np.minimum.at(struck, slices.note, slices.slice)
    ends = (slices.start[struck[note]] + length) / STEPS_PER_QUARTER
    begins = surface.start[struck[note]] - surface.start[surface.first[label]]
    # The first note that a voice moves on to, past any that repeat this one.
    moved = np.where(notes.pitch[after] == pitch, lines.after[after], after)
    return {
        "approach": np.where(before == NO_NOTE, _NEVER, pitch - notes.pitch[before]),
        "departure": np.where(after == NO_NOTE, _NEVER, notes.pitch[after] - pitch),
        "resolution": np.where(moved == NO_NOTE, _NEVER, notes.pitch[moved] - pitch),
        "resolves into the chord": in_chord[label, notes.pitch[moved] % 12],
        "resolves in the label": surface.label[struck[moved]] == label,
        "length of the next note": notes.duration[after] / notes.duration[note],
        "note length": length / STEPS_PER_QUARTER,
        "note's share": length / STEPS_PER_QUARTER / surface.span[label],
        "note against the usual": length / np.median(slices.length),
        "note begins": begins,
        "note lasts": ends - surface.start[at],
        "note's strength": surface.strength[struck[note]],
        "voices above": surface.highest_row[nearest] - row,
        "voices below": row - surface.lowest_row[nearest],
        "doubled": np.bincount(slices.slice * 12 + surface.pitch % 12)[nearest * 12 + tone],
        "above the bass": (pitch - surface.bass[nearest]) % 12,
    }


def _latest(sounding: Bools) -> Ints:
    """For each slice and pitch class, the last slice so far in which it sounds, or -1."""
    return np.maximum.accumulate(np.where(sounding, np.arange(len(sounding))[:, None], -1))


def _coming(sounding: Bools) -> Ints:
    """The next such slice, or the number of slices."""
    return len(sounding) - 1 - _latest(sounding[::-1])[::-1]
