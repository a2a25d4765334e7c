"""Score the same notes anew. The lowest pitch class stays what it was at every moment."""

from dataclasses import replace

import numpy as np

from music21_rnbert.core.notes import Bools, Ints, Notes
from music21_rnbert.numerics.groups import firsts, spread
from music21_rnbert.training.textures.columns import joined, least, retimed, together
from music21_rnbert.training.textures.piece import Rewritable
from music21_rnbert.training.textures.variant import Rewritten

_LOWEST, _HIGHEST = 24, 100
# Below this, only the bass: an inner part would be mud.
_LOWEST_INNER = 48
# Semitones. More than this above its harmony's lowest note, a note is an afterbeat and no bass.
_BASS_RANGE = 12
# The share of passages with each treatment.
_BASS_DOUBLED, _SUSTAINED, _REPEATED = 0.6, 0.35, 0.3
# Octaves from the written pitch in which a part is played; each passage takes one row.
_MELODY = np.array([(0, 0, 0), (0, 1, 1), (0, 1, 1), (0, -1, -1), (0, 1, -1), (1, 1, 1)])
_INNER = np.array([(0, 0, 0), (0, 1, 1), (0, -1, -1), (1, 1, 1), (-1, -1, -1), (0, 1, 2)])


def reorchestrate(piece: Rewritable) -> Rewritten:
    """Double and move parts by octaves, and trade held notes for repeated ones and back."""
    notes = piece.notes
    melody, inner = (rows[piece.choice(len(rows), notes.onset)] for rows in (_MELODY, _INNER))
    written = notes.pitch[:, None]
    pitch = written + 12 * np.where(piece.is_melody[:, None], melody, inner)
    # A note that is ever the lowest stays, and no other sinks below the bass.
    floor = np.maximum(piece.floor, _LOWEST_INNER)[:, None]
    movable = (notes.pitch > piece.floor)[:, None]
    pitch = np.where(movable & (pitch > floor) & (pitch <= _HIGHEST), pitch, written)

    index = np.repeat(np.arange(len(notes)), pitch.shape[1])
    distinct = firsts(index, pitch.ravel())
    scored = replace(notes.where(index[distinct]), pitch=pitch.ravel()[distinct])
    tune, rest = (scored.where(piece.is_melody[index[distinct]] == each) for each in (True, False))
    return Rewritten(together(tune, _rearticulated(piece, together(rest, _double_bass(piece)))))


def _double_bass(piece: Rewritable) -> Notes:
    """The bass an octave lower, for as long as each of its notes is the lowest."""
    notes, (note, cut) = piece.notes, piece.sounding
    undercut = piece.lowest[cut] < notes.pitch[note]
    release = least(note[undercut], piece.cuts[cut[undercut]], len(notes), piece.cuts[-1])
    span = piece.harmonies.at(notes.onset)
    bottom = least(span, notes.pitch, len(piece.harmonies))[span]
    # A bass that goes too low to double is left alone for the whole harmony.
    doubled = piece.is_bass & (notes.pitch <= bottom + _BASS_RANGE) & (bottom - 12 >= _LOWEST)
    doubled &= piece.chance(notes.onset) < _BASS_DOUBLED
    lower = replace(notes, pitch=notes.pitch - 12)
    return retimed(lower, notes.onset, np.minimum(release, notes.release)).where(doubled)


def _rearticulated(piece: Rewritable, notes: Notes) -> Notes:
    chance = piece.chance(notes.onset)
    sustained = chance < _SUSTAINED
    repeated = (chance > 1 - _REPEATED) & notes.metred
    return together(
        _sustain(piece, notes.where(sustained)),
        _repeat(piece, notes.where(~sustained), repeated[~sustained]),
    )


def _sustain(piece: Rewritable, notes: Notes) -> Notes:
    """Hold a pitch that is struck again within one harmony."""
    notes = notes.where(np.lexsort((notes.onset, notes.pitch)))
    begins = firsts(notes.pitch, piece.harmonies.at(notes.onset))
    begins[1:] |= notes.onset[1:] > notes.release[:-1]
    return joined(notes, begins)


def _repeat(piece: Rewritable, notes: Notes, chosen: Bools) -> Notes:
    """Pulsing chords, or a measured tremolo."""
    pulse = piece.pulse(notes.onset, 1 + (piece.choice(3, notes.onset) == 0))

    def strokes(allowed: Bools) -> tuple[Ints, Ints]:
        note, count = spread(np.where(allowed, notes.duration // pulse, 1))
        return note, notes.onset[note] + count * pulse[note]

    chosen = chosen & (notes.duration % pulse == 0)
    chosen &= piece.affordable(strokes(chosen)[1])[piece.passage_at(notes.onset)]
    note, onset = strokes(chosen)
    return retimed(notes.where(note), onset, onset + np.where(chosen, pulse, notes.duration)[note])
