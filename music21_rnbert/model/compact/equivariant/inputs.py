"""The network's input: what each pitch class is doing in each slice, and where the slice lies."""

from itertools import accumulate

import torch
from torch import Tensor, nn
from torch.nn import functional

from music21_rnbert.model.compact.features import (
    BEAT_PARTS,
    BEATS,
    LENGTHS,
    MOST_BARS_LEFT,
    RESTS,
    STEPS,
    STRETCH,
    Context,
    Voice,
)
from music21_rnbert.model.compact.network import SliceRows, random_weights

_RATIOS, _FIFTHS, _REGISTERS, _HEIGHTS = 13, 21, 18, 6
_NEARBY = 5
_SILENT = 200
_GAIN = 4  # as in Circulant
# The number of classes of each thing that is said of a note, and of a slice.
_NOTE_SIZES = (8, LENGTHS, _RATIOS, _FIFTHS, _REGISTERS, _REGISTERS, 4, _HEIGHTS, _HEIGHTS)
_SLICE_SIZES = (LENGTHS, RESTS, BEATS, 2 * BEAT_PARTS, LENGTHS, _RATIOS, MOST_BARS_LEFT + 1, 2, 4)
_SURROUNDINGS = 5


class Embedding(nn.Module):
    """Rows to (12, windows, slices, channels). No weight belongs to one pitch class."""

    def __init__(self, channels: int, styles: int) -> None:
        super().__init__()
        self._slice_sizes = (*_SLICE_SIZES, 1 + styles)
        inputs = sum(_NOTE_SIZES) + 2 * len(STEPS) + _SURROUNDINGS
        self.notes = random_weights(inputs, channels, spread=0.06)
        self.slices = random_weights(sum(self._slice_sizes), channels, spread=0.025)

    def forward(self, rows: SliceRows) -> Tensor:
        pitch = rows.voices[..., Voice.PITCH]
        beat, bar = _groups(rows)
        sounding = (pitch > 0).nonzero(as_tuple=True)
        notes = _one_hot(_describe_notes(rows, beat, bar)[sounding], _NOTE_SIZES)
        moves = rows.voices[sounding][:, [Voice.APPROACH, Voice.DEPARTURE], None]
        steps = (moves >> torch.arange(len(STEPS), device=pitch.device)).flatten(1) & 1
        notes = torch.cat([notes, steps], 1)
        # Of a pitch class in several octaves, whatever is true of any of them counts once.
        place = (pitch[sounding] % 12 * pitch.shape[0] + sounding[0]) * pitch.shape[1] + sounding[1]
        classes = notes.new_zeros(12 * pitch.shape[:2].numel(), notes.shape[1])
        classes = classes.index_add_(0, place, notes).clamp_(max=1).view(12, *pitch.shape[:2], -1)
        own, around = self.notes.split([notes.shape[1], _SURROUNDINGS])
        slices = _one_hot(_describe_slices(rows), self._slice_sizes)
        total = classes @ own + _surroundings(rows, beat, bar) @ around + slices @ self.slices
        return _GAIN * total


def _groups(rows: SliceRows) -> tuple[Tensor, Tensor]:
    """A number for each slice's beat and for its bar, below the number of slices in the batch."""
    begins = rows.context[..., Context.BEGINS].clone()
    begins[:, 0] = 2
    beat, bar = ((begins > level).flatten().cumsum(0).view_as(begins) - 1 for level in (0, 1))
    return beat, bar


def _describe_notes(rows: SliceRows, beat: Tensor, bar: Tensor) -> Tensor:
    """(windows, slices, voices, _NOTE_SIZES), with -1 for what is hidden."""
    pitch, spelling, held, length, top = rows.voices[..., : Voice.APPROACH].unbind(-1)
    context, metred = rows.context[..., None, :], rows.metred[..., None]
    bass = torch.arange(pitch.shape[-1], device=pitch.device) == 0
    lowest = pitch[..., 0].where(pitch[..., 0] > 0, _SILENT)
    in_beat, in_bar = (pitch == _least_in(group, lowest)[..., None] for group in (beat, bar))
    nearby = functional.pad(lowest, (_NEARBY, _NEARBY), value=_SILENT).unfold(1, _NEARBY + 1, 1)
    nearby = nearby.amin(-1)[..., None]
    register = ((pitch - 24) // 4).clamp(0, _REGISTERS - 1)
    fifths = (spelling - context[..., Context.CENTRE] + _FIFTHS // 2).clamp(0, _FIFTHS - 1)
    columns = (
        held + 2 * top + 4 * bass,
        length + STRETCH,
        _ratio(length, context[..., Context.BEAT_LENGTH]).where(metred, -1),
        fifths.where(rows.spelled[..., None], -1),
        register,
        register.where(bass, -1),
        (in_beat + 2 * in_bar).where(metred, -1),
        _height(pitch - nearby[:, :-_NEARBY]),
        _height(pitch - nearby[:, _NEARBY:]),
    )
    return torch.stack(columns, -1)


def _describe_slices(rows: SliceRows) -> Tensor:
    length, rest, beat, place, beat_length, _, bars_left, *_ = rows.context.unbind(-1)
    metre = (beat, place, beat_length + STRETCH, _ratio(length, beat_length))
    columns = (
        length + STRETCH,
        rest,
        *(each.where(rows.metred, -1) for each in metre),
        bars_left,
        rows.masked.long(),
        rows.spelled + 2 * rows.metred,
        rows.style,
    )
    return torch.stack(columns, -1)


def _surroundings(rows: SliceRows, beat: Tensor, bar: Tensor) -> Tensor:
    """(12, windows, slices, 5): the signature, and shares of the beat, the bar and their basses."""
    pitch = rows.voices[..., Voice.PITCH]
    heard = functional.one_hot(pitch % 12, 12) * (pitch > 0)[..., None]
    padding = (pitch[..., 0] == 0) & ~rows.masked
    length = (2 ** (rows.context[..., Context.LENGTH].float() / 2) * ~padding)[..., None]
    heard = torch.cat([heard.amax(2), heard[:, :, 0], torch.ones_like(length)], -1) * length
    planes: list[Tensor] = []
    for group in (beat, bar):
        total = torch.zeros_like(heard).flatten(0, 1)
        total = total.index_add_(0, group.flatten(), heard.flatten(0, 1))[group]
        shares = total[..., :-1] / total[..., -1:].clamp(min=1e-3)
        planes += (shares * rows.metred[..., None]).sqrt().chunk(2, -1)
    signature = functional.one_hot(7 * rows.context[..., Context.SIGNATURE] % 12, 12)
    return torch.stack([*planes, signature * rows.signed[..., None]], -1).permute(2, 0, 1, 3)


def _least_in(group: Tensor, values: Tensor) -> Tensor:
    """In floats, since not every device can reduce integers."""
    flat = values.flatten().float()
    return torch.full_like(flat, _SILENT).scatter_reduce_(0, group.flatten(), flat, "amin")[group]


def _ratio(length: Tensor, beat_length: Tensor) -> Tensor:
    return (length - beat_length + 8).clamp(0, _RATIOS - 1)


def _height(semitones: Tensor) -> Tensor:
    """The lowest note, a step above it, a third, a fifth, up to an octave, or more."""
    return torch.stack([semitones > limit for limit in (0, 2, 4, 7, 12)]).sum(0)


def _one_hot(classes: Tensor, sizes: tuple[int, ...]) -> Tensor:
    """A block for each column, end to end. A class of -1 leaves its block empty."""
    starts = torch.tensor([0, *accumulate(sizes[:-1])], device=classes.device)
    places = (starts + classes).where(classes >= 0, sum(sizes))
    hot = torch.zeros(
        *classes.shape[:-1], sum(sizes) + 1, dtype=torch.float32, device=classes.device
    )
    return hot.scatter_(-1, places, 1.0)[..., :-1]
