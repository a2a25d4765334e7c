"""Turn a batch of features into the network's input: one vector of zeros and ones a slice."""

import torch
from torch import Tensor

from music21_rnbert.model.compact.features import (
    BEAT_PARTS,
    BEATS,
    LENGTH_CLASSES,
    LENGTHS,
    MOST_BARS_LEFT,
    RESTS,
    STRETCH,
    Context,
    Voice,
)
from music21_rnbert.model.compact.network import SliceRows

_SPELLINGS, _FLATTEST = 48, -22
_SIGNATURES, _MOST_FLATS = 31, -15
_NOTE_LENGTHS = LENGTH_CLASSES // 3

# The input is these blocks, end to end. A block with "+ 1" has a last place for "not known".
_BLOCKS = {
    "pitch": 128,
    "pitch class, struck or held": 2 * 12,
    "bass": 12,
    "top": 12,
    "spelling": _SPELLINGS,
    "bass spelling": _SPELLINGS,
    "pitch class by length": _NOTE_LENGTHS * 12,
    "interval above the bass": 12,
    "struck bass": 12,
    "length": LENGTHS,
    "rest before": RESTS,
    "beat": BEATS + 1,
    "place in beat": 2 * BEAT_PARTS + 1,
    "beat length": LENGTHS + 1,
    "signature": _SIGNATURES + 1,
    "bars left": MOST_BARS_LEFT + 1,
    "masked": 2,
}


def input_size(styles: int) -> int:
    """The blocks, and then a place for no style and for each style."""
    return sum(_BLOCKS.values()) + 1 + styles


def multi_hot(rows: SliceRows, size: int) -> Tensor:
    """(windows, slices, size). Scattering is many times quicker than comparing with each class."""
    blocks = _note_blocks(rows) | _context_blocks(rows)
    places, start = [], 0
    for name, block_size in _BLOCKS.items():
        value, present = blocks[name]
        places.append((start + value) if present is None else (start + value).where(present, size))
        start += block_size
    places.append(start + rows.style[..., None])
    # What is absent lands in a spare last place.
    hot = torch.zeros(*rows.style.shape, size + 1, dtype=torch.float32, device=rows.style.device)
    return hot.scatter_(-1, torch.cat(places, -1), 1.0)[..., :size]


def _note_blocks(rows: SliceRows) -> dict[str, tuple[Tensor, Tensor | None]]:
    pitch, spelling, held, length, top = rows.voices[..., : Voice.APPROACH].unbind(-1)
    sounding, pitch_class = pitch > 0, pitch % 12
    spelled = sounding & rows.spelled[..., None]
    spelling = (spelling - _FLATTEST).clamp(0, _SPELLINGS - 1)
    length = (length // 3).clamp(0, _NOTE_LENGTHS - 1)
    bass, has_bass = pitch_class[..., :1], sounding[..., :1]
    return {
        "pitch": (pitch, sounding),
        "pitch class, struck or held": (pitch_class + 12 * held, sounding),
        "bass": (bass, has_bass),
        "top": (pitch_class, sounding & (top > 0)),
        "spelling": (spelling, spelled),
        "bass spelling": (spelling[..., :1], spelled[..., :1]),
        "pitch class by length": (pitch_class + 12 * length, sounding),
        "interval above the bass": ((pitch_class - bass) % 12, sounding),
        "struck bass": (bass, has_bass & (held[..., :1] == 0)),
    }


def _context_blocks(rows: SliceRows) -> dict[str, tuple[Tensor, Tensor | None]]:
    context = rows.context[..., : Context.BEGINS]
    length, rest, beat, place, beat_length, signature, bars_left = context.unbind(-1)
    signature = (signature - _MOST_FLATS).clamp(0, _SIGNATURES - 1)
    values = {
        "length": length + STRETCH,
        "rest before": rest,
        "beat": beat.where(rows.metred, BEATS),
        "place in beat": place.where(rows.metred, 2 * BEAT_PARTS),
        "beat length": (beat_length + STRETCH).where(rows.metred, LENGTHS),
        "signature": signature.where(rows.signed, _SIGNATURES),
        "bars left": bars_left,
        "masked": rows.masked.long(),
    }
    return {name: (value[..., None], None) for name, value in values.items()}
