"""Decorate chord tones with their neighbours, spelled in the key of the moment."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from music21_rnbert.core.notes import TICKS_PER_QUARTER, Bools, Ints
from music21_rnbert.numerics.groups import spread
from music21_rnbert.training.textures.columns import holds, overlaps, retimed, together
from music21_rnbert.training.textures.piece import Rewritable
from music21_rnbert.training.textures.variant import Rewritten


class _Ornament(NamedTuple):
    """`steps` of the scale from the main note, which fills the time before or after them."""

    steps: tuple[int, ...]
    after: bool
    level: int  # of the slowest pulse that suits it
    room: int  # pulses that the plain note must last


_RISING, _FALLING = _Ornament((1,), True, 1, 2), _Ornament((-1,), True, 1, 2)
_GRACES = (
    _Ornament((1,), False, 1, 2),  # appoggiaturas
    _Ornament((1,), False, 1, 2),
    _Ornament((-1,), False, 1, 2),
    _Ornament((0, -1), False, 2, 4),  # mordent, or lower neighbour
    _Ornament((0, 1), False, 2, 4),
    _Ornament((1, 0, -1), False, 2, 4),  # turns
    _Ornament((1, 0, -1, 0), True, 2, 8),
    _Ornament((1, 0, 1, 0, 1), False, 3, 6),  # trill
)
_ORNAMENTS = (_RISING, _FALLING, *_GRACES)
_COUNT = np.array([len(each.steps) for each in _ORNAMENTS])
_STEPS = np.array([np.pad(each.steps, (0, _COUNT.max() - len(each.steps))) for each in _ORNAMENTS])
_AFTER = np.array([each.after for each in _ORNAMENTS])
_ROOM = np.array([each.room for each in _ORNAMENTS])
_LEVEL = np.array([each.level for each in _ORNAMENTS])

_SHORTEST = TICKS_PER_QUARTER // 8
# How often a link is made where one fits, in the plainest passage; and a grace, against a link.
_PLAINEST, _GRACED = 0.25, 0.6
# The semitones of a third, by its fifths.
_THIRDS = {4: 4, -3: 3}
# More than the places on the line of fifths, so that one number can hold a time and a spelling.
_SPELLINGS = 128


def ornament(piece: Rewritable) -> Rewritten:
    """Any voice gets passing and neighbour notes; only the melody is decorated on the beat."""
    notes, harmonies, random = piece.notes, piece.harmonies, piece.random
    if not notes.spelled.all():
        return Rewritten(notes)
    span = harmonies.at(notes.onset)
    direction = _links(piece)
    florid = _PLAINEST + (1 - _PLAINEST) * piece.chance(notes.onset)
    linked = (direction != 0) & (random.random(len(notes)) < florid)
    graced = piece.is_melody | (piece.highest == piece.lowest).all()
    graced &= random.random(len(notes)) < _GRACED * florid
    # Each passage has two favourites.
    favourites = [piece.choice(len(_GRACES), notes.onset) for _ in range(2)]
    grace = 2 + np.choose(random.integers(2, size=len(notes)), favourites)
    kind = np.where(linked, direction < 0, grace)

    unit = _unit(piece, kind)
    chosen = (linked | graced) & (unit > 0) & holds(harmonies.tones[span], notes.pitch)
    chosen &= notes.release <= harmonies.edges[span + 1]
    fifths, clear = _neighbours(piece, span)
    for side in (-1, 1):
        chosen &= clear[side] | ~(_STEPS[kind] == side).any(axis=1)
    # A lone seventh would be heard as part of the chord, and a new chord tone in the bass as
    # another inversion.
    lone = notes.tpc + fifths[_STEPS[kind, 0], np.arange(len(notes))]
    chosen &= ~(harmonies.labelled[span] & (_COUNT[kind] == 1) & (lone == harmonies.root[span] - 2))
    chosen &= ~(piece.is_bass & holds(harmonies.tones[span], 7 * lone))

    note, place = spread(_COUNT[kind] * chosen)
    spent = _COUNT[kind] * unit
    onset = np.where(_AFTER[kind], notes.release - spent, notes.onset)[note] + place * unit[note]
    chosen &= piece.affordable(np.append(onset, onset + unit[note]))[piece.passage_at(notes.onset)]

    interval = fifths[_STEPS[kind[note], place], note]
    added = retimed(notes.where(note), onset, onset + unit[note])
    added = replace(
        added, tpc=added.tpc + interval, pitch=added.pitch + (7 * interval + 6) % 12 - 6
    )
    main = retimed(
        notes,
        notes.onset + spent * (chosen & ~_AFTER[kind]),
        notes.release - spent * (chosen & _AFTER[kind]),
    )
    return Rewritten(together(main, added.where(chosen[note])))


def _links(piece: Rewritable) -> Ints:
    """1 or -1 where a step up or down leads on to the voice's next note, and otherwise 0.

    That is a passing note if the next is a third away, and a neighbour note if it is the same.
    """
    notes = piece.notes
    voice = piece.is_bass + 2 * piece.is_melody
    starts, ends = (np.searchsorted(piece.cuts, each) for each in (notes.onset, notes.release))

    def key(cut: Ints, semitones: int, fifths: int) -> Ints:
        return ((cut * 4 + voice) * 256 + notes.pitch + semitones) * _SPELLINGS + notes.tpc + fifths

    struck = np.sort(key(starts, 0, 0))

    def leads_by(semitones: int, fifths: int) -> Bools:
        wanted = key(ends, semitones, fifths)
        return struck[np.searchsorted(struck[:-1], wanted)] == wanted

    up, down = (
        np.any([leads_by(side * size, side * fifths) for fifths, size in _THIRDS.items()], axis=0)
        for side in (1, -1)
    )
    # An inner part whose pitch comes again is taken to stay there, and is left plain.
    stays = leads_by(0, 0)
    neighbour = (voice > 0) * (2 * piece.choice(2, notes.onset) - 1)
    return np.where(stays, neighbour, up.astype(np.int64) - down)


def _unit(piece: Rewritable, kind: Ints) -> Ints:
    """The length of an ornament's notes: the slowest that leave the main note room, or else 0."""
    notes = piece.notes
    unit = np.zeros(len(notes), dtype=np.int64)
    for level in (3, 2, 1):
        pulse = piece.pulse(notes.onset, level)
        fits = (_ROOM[kind] * pulse <= notes.duration) & (notes.duration % pulse == 0)
        unit = np.where(fits & (level >= _LEVEL[kind]) & (pulse >= _SHORTEST), pulse, unit)
    return unit


def _neighbours(piece: Rewritable, span: Ints) -> tuple[Ints, Bools]:
    """Rows 0, 1 and -1 are for each note itself, and its upper and lower neighbour.

    Gives the interval to each in fifths, and whether it is free of false relations.
    """
    notes, harmonies = piece.notes, piece.harmonies
    note, sounds_in = overlaps(notes, harmonies.edges)
    scale = _scales(piece)
    # The chord's own tones overrule the key.
    own = holds(harmonies.tones[sounds_in], notes.pitch[note])
    scale[sounds_in[own], notes.tpc[note[own]] % 7] = notes.tpc[note[own]]

    # An augmented second becomes a whole tone, as in the melodic minor.
    upper = np.clip(scale[span, (notes.tpc + 2) % 7] - notes.tpc, -5, 2)
    lower = np.clip(scale[span, (notes.tpc - 2) % 7] - notes.tpc, -2, 5)
    is_minor_tonic = harmonies.minor[span] & (notes.tpc == harmonies.signature[span] + 3)
    fifths = np.stack([np.zeros_like(upper), upper, np.where(is_minor_tonic, 5, lower)])

    heard = sounds_in * _SPELLINGS + notes.tpc[note]
    wanted = span * _SPELLINGS + notes.tpc + fifths
    return fifths, ~(np.isin(wanted + 7, heard) | np.isin(wanted - 7, heard))


def _scales(piece: Rewritable) -> Ints:
    """(spans, 7): each letter's spelling in the labelled key, or else in the passage's notes."""
    harmonies, tpc = piece.harmonies, piece.notes.tpc
    signature = harmonies.signature
    if not harmonies.labelled.all():
        # The seven adjacent fifths that take in the most notes; the piece breaks a passage's ties.
        candidates = np.arange(tpc.min() - 5, tpc.max() + 2)
        fit = np.zeros((len(piece.passages) - 1, len(candidates)))
        inside = np.abs(tpc[:, None] - candidates - 2) <= 3
        np.add.at(fit, piece.passage_at(piece.notes.onset), inside.astype(float))
        best = candidates[(fit + inside.mean(axis=0)).argmax(axis=1)]
        guessed = best[piece.passage_at(harmonies.edges[:-1])]
        signature = np.where(harmonies.labelled, signature, guessed)
    flattest = signature[:, None] - 1
    return flattest + (np.arange(7) - flattest) % 7
