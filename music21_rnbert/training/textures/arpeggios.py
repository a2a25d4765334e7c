"""Break block chords into figures, and gather figures into block chords."""

import numpy as np

from music21_rnbert.core.notes import TICKS_PER_QUARTER, Bools, Ints, Notes
from music21_rnbert.numerics.groups import firsts, ranks, spread
from music21_rnbert.training.textures.columns import (
    holds,
    least,
    overlaps,
    retimed,
    silenced,
    together,
)
from music21_rnbert.training.textures.piece import Rewritable
from music21_rnbert.training.textures.variant import Rewritten

# A chord is dealt into two, three or four layers, of which 0 is the bass alone. Each figure gives
# their order for each such number. It starts on the bass, and repeats none before all are heard.
_FIGURES = {
    "Alberti": ("01", "0212"),
    "rising": ("01", "0121", "0123"),
    "wave": ("01", "0121", "012321"),
    "open": ("01", "0212", "0213"),
    "oom-pah": ("01",),
    "afterbeats": ("0111",),
}
_PERIOD = 12
_MOST_LAYERS = np.array([len(orders) + 1 for orders in _FIGURES.values()])
_LAYER = np.array(
    [
        [list(map(int, (order * _PERIOD)[:_PERIOD])) for order in (*orders, *orders * 2)[:3]]
        for orders in _FIGURES.values()
    ]
)
_SHORTEST = TICKS_PER_QUARTER // 4
# The share of passages with each treatment.
_MELODY_JOINS, _BASS_HELD, _BLOCKED = 0.2, 0.3, 0.8


def arpeggiate(piece: Rewritable) -> Rewritten:
    """A figure begins anew, on the bass, whenever the accompaniment or the harmony changes."""
    notes = piece.notes
    in_tune = piece.is_melody & (piece.chance(notes.onset) > _MELODY_JOINS)
    chords = notes.where(~in_tune)
    edges = np.unique(np.concatenate([chords.onset, chords.release, piece.harmonies.edges]))
    start, length = edges[:-1], np.diff(edges)
    note, cell = _stacked(chords, edges)
    size = np.bincount(cell, minlength=len(start))

    figure = piece.choice(len(_FIGURES), start)
    pulse = _pulse(piece, start, length, size > 1, _MOST_LAYERS[figure])
    steps = length // pulse
    broken = (size > 1) & (steps > 1) & (length % pulse == 0)
    each, step = spread(steps * broken)
    broken &= piece.affordable(start[each] + step * pulse[each])[piece.passage_at(start)]

    note, cell = note[broken[cell]], cell[broken[cell]]
    layers = np.minimum(np.minimum(size, steps), _MOST_LAYERS[figure])[cell]
    rank = ranks(cell)
    layer = np.where(rank > 0, 1 + (rank - 1) * (layers - 1) // (size[cell] - 1), 0)
    held = (rank == 0) & (piece.chance(start[cell]) < _BASS_HELD)

    row, step = spread(np.where(held, 1, steps[cell]))
    struck = _LAYER[figure[cell[row]], layers[row] - 2, step % _PERIOD] == layer[row]
    row, step = row[struck], step[struck]
    onset = start[cell[row]] + step * pulse[cell[row]]
    release = onset + np.where(held, length[cell], pulse[cell])[row]
    figures = retimed(chords.where(note[row]), onset, release)
    return Rewritten(together(notes.where(in_tune), silenced(chords, edges, broken), figures))


def block(piece: Rewritable) -> Rewritten:
    """Hold an accompaniment that only spells out its labelled chord, over the labelled bass."""
    notes, harmonies = piece.notes, piece.harmonies
    edges, size = harmonies.edges, len(harmonies)
    figures = notes.where(~piece.is_melody)
    note, span = _stacked(figures, edges)
    foreign = ~holds(harmonies.tones[span], figures.pitch[note])
    blocked = harmonies.labelled & (np.bincount(span, foreign, size) == 0)
    blocked &= least(span, figures.pitch[note], size) % 12 == harmonies.bass
    blocked &= piece.chance(edges[:-1]) < _BLOCKED

    note, span = note[blocked[span]], span[blocked[span]]
    chords = retimed(figures.where(note), edges[span], edges[span + 1])
    return Rewritten(
        together(notes.where(piece.is_melody), silenced(figures, edges, blocked), chords)
    )


def _stacked(notes: Notes, edges: Ints) -> tuple[Ints, Ints]:
    """One note for each pitch of each cell, ordered by cell and then upwards."""
    note, cell = overlaps(notes, edges)
    order = np.lexsort((notes.pitch[note], cell))
    order = order[firsts(cell[order], notes.pitch[note[order]])]
    return note[order], cell[order]


def _pulse(piece: Rewritable, start: Ints, length: Ints, is_chord: Bools, layers: Ints) -> Ints:
    """For each cell, its passage's pulse: the slowest at which the usual chord is heard in full."""
    slow = [length < np.minimum(layers, 3) * piece.pulse(start, level) for level in (0, 1)]
    passage, weight = piece.passage_at(start), length * is_chord
    usual = np.bincount(passage, weight * sum(slow)) / np.maximum(np.bincount(passage, weight), 1)
    level = np.round(usual).astype(np.int64)[passage]
    return np.maximum(piece.pulse(start, level), _SHORTEST)
