"""Leave parts out, but keep the bass and the tones that a chord cannot be named without."""

from dataclasses import replace

import numpy as np

from music21_rnbert.core.notes import TICKS_PER_QUARTER, Bools, Ints, Notes
from music21_rnbert.numerics.groups import firsts, ranks, spread
from music21_rnbert.numerics.slicing import TICKS_PER_STEP
from music21_rnbert.training.textures.columns import (
    NO_PITCH,
    cell_at,
    class_sets,
    greatest,
    holds,
    joined,
    least,
    overlaps,
    retimed,
    together,
)
from music21_rnbert.training.textures.piece import Rewritable
from music21_rnbert.training.textures.variant import Rewritten

# The share of passages without their inner parts, and without their melody instead.
_HOLLOW, _ACCOMPANIMENT = 0.65, 0.25
_SHORTEST = TICKS_PER_QUARTER // 8


def thin(piece: Rewritable) -> Rewritten:
    """Drop the inner parts of some passages and the melody of others."""
    notes, harmonies = piece.notes, piece.harmonies
    chance = piece.chance(notes.onset)
    dropped = np.where(piece.is_melody, chance > 1 - _ACCOMPANIMENT, chance < _HOLLOW)
    kept = ~dropped | (notes.pitch == piece.floor)

    note, span = overlaps(notes, harmonies.edges)
    heard = class_sets(span[kept[note]], notes.pitch[note[kept[note]]], len(harmonies))
    kept[_suppliers(piece, harmonies.telling & ~heard)[0]] = True
    return Rewritten(together(notes.where(kept)))


def two_lines(piece: Rewritable) -> Rewritten:
    """The bass, and a melody that leaps to the tones that the inner parts had."""
    note = _outer_note(piece, piece.lowest)
    cut = np.flatnonzero(note >= 0)
    slices = retimed(piece.notes.where(note[cut]), piece.cuts[cut], piece.cuts[cut + 1])
    bass = joined(slices, firsts(note[cut], cut - np.arange(len(cut))))

    index, span = overlaps(bass, piece.harmonies.edges)
    heard = class_sets(span, bass.pitch[index], len(piece.harmonies))
    line, _ = _line(piece, heard, np.full(len(heard), -1))
    # Where the original has one note, the bass has it already.
    above = line.pitch > piece.lowest[cell_at(piece.cuts, line.onset)]
    return Rewritten(together(bass, line.where(above)))


def single_line(piece: Rewritable) -> Rewritten:
    """As for a violin alone: each harmony starts on its bass, and goes on to the melody."""
    notes, harmonies = piece.notes, piece.harmonies
    note, span = overlaps(notes, harmonies.edges)
    pitch = notes.pitch[note]
    order = np.lexsort((pitch, pitch % 12 != harmonies.bass[span], span))
    order = order[firsts(span[order])]
    bass = np.full(len(harmonies), -1)
    bass[span[order]] = note[order]

    line, opens = _line(piece, np.zeros(len(harmonies), dtype=np.int64), bass)
    # The bass moves to the octave just under the rest. Unlabelled, it may only sink: the next
    # beat's lowest note may be no more than an afterbeat.
    span = harmonies.at(line.onset)
    rest = least(span[~opens], line.pitch[~opens], len(harmonies))[span]
    octaves = (rest - line.pitch) // 12 * (opens & (rest < NO_PITCH))
    octaves = np.where(harmonies.labelled[span], octaves, np.minimum(octaves, 0))
    return Rewritten(together(replace(line, pitch=line.pitch + 12 * octaves)))


def _line(piece: Rewritable, heard: Ints, opening: Ints) -> tuple[Notes, Bools]:
    """The melody, with the telling tones that are not `heard` in each span worked into it.

    A span starts with its `opening` note, unless that is -1. Also says which notes start a span.
    """
    notes, harmonies, size = piece.notes, piece.harmonies, len(piece.harmonies)
    top = _outer_note(piece, piece.highest)

    def plain(times: Ints) -> tuple[Ints, Ints, Ints, Ints]:
        """The times at which anything sounds, with each one's span, place in that, and note."""
        times = times[(times >= piece.cuts[0]) & (times < piece.cuts[-1])]
        times = times[top[cell_at(piece.cuts, times)] >= 0]
        span = harmonies.at(times)
        place = ranks(span)
        opens = (place == 0) & (opening[span] >= 0)
        return times, span, place, np.where(opens, opening[span], top[cell_at(piece.cuts, times)])

    def lacking(span: Ints, note: Ints) -> Ints:
        return harmonies.telling & ~heard & ~class_sets(span, notes.pitch[note], size)

    # Under a bass of its own the line follows the melody's rhythm; alone, that of all the parts.
    moves = notes.onset if (opening >= 0).any() else piece.cuts[:-1][firsts(top)]
    times, span, place, note = plain(np.union1d(moves, harmonies.edges))
    wanted = np.bitwise_count(lacking(span[place == 0], note[place == 0])).astype(np.int64)
    crowded = np.bincount(span, minlength=size) <= wanted
    crowded &= (lacking(span, note) > 0) & (wanted > 0)
    times, span, place, note = plain(np.union1d(times, _divided(harmonies.edges, crowded, wanted)))

    # Tones go in after the first note, so only that and the melody beyond them are sure to stay.
    stays = (place == 0) | (place > wanted[span]) | (lacking(span, note) == 0)[span]
    supplier, into = _suppliers(piece, lacking(span[stays], note[stays]))
    slot = np.searchsorted(span, into) + 1 + ranks(into)
    fits = slot < np.searchsorted(span, into, "right")
    note[slot[fits]] = supplier[fits]

    silences = np.append(piece.cuts[:-1][top < 0], piece.cuts[-1])
    release = np.minimum(
        silences[np.searchsorted(silences, times)], np.append(times[1:], silences[-1])
    )
    begins = firsts(note) | ((place == 0) & (opening[span] >= 0))
    begins[1:] |= times[1:] > release[:-1]
    return joined(retimed(notes.where(note), times, release), begins), place[begins] == 0


def _divided(edges: Ints, chosen: Bools, extra: Ints) -> Ints:
    """Times that divide the chosen spans evenly, to make room for so many `extra` notes."""
    length = np.diff(edges)
    dotted = length % (3 * TICKS_PER_STEP) == 0
    parts = np.where(dotted, np.where(extra < 3, 3, 6), np.where(extra < 2, 2, 4))
    span, count = spread(parts * (chosen & (length >= parts * _SHORTEST)))
    return edges[span] + length[span] * count // parts[span]


def _outer_note(piece: Rewritable, pitches: Ints) -> Ints:
    """The note that has this pitch in each slice, or -1 in a silence."""
    note, cut = piece.sounding
    outer = piece.notes.pitch[note] == pitches[cut]
    return greatest(cut[outer], note[outer], len(pitches), -1)


def _suppliers(piece: Rewritable, classes: Ints) -> tuple[Ints, Ints]:
    """The highest note of each of these pitch classes in each span; by span and then upwards."""
    note, span = overlaps(piece.notes, piece.harmonies.edges)
    wanted = holds(classes[span], piece.notes.pitch[note])
    note, span = note[wanted], span[wanted]
    pitch = piece.notes.pitch[note]
    order = np.lexsort((-pitch, pitch % 12, span))
    order = order[firsts(span[order], pitch[order] % 12)]
    order = order[np.lexsort((pitch[order], span[order]))]
    return note[order], span[order]
