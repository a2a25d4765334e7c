"""Blocks of gated convolution and attention over (12 pitch classes, windows, slices, channels)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from music21_rnbert.core.harmony import Numeral
from music21_rnbert.model.compact.equivariant.circulant import Circulant
from music21_rnbert.model.compact.equivariant.inputs import Embedding
from music21_rnbert.model.compact.network import (
    CHORDS_PER_ROOT,
    CompactNetwork,
    Dropout,
    Heads,
    Shape,
    SliceRows,
    dropouts,
    random_weights,
)
from music21_rnbert.numerics.prediction import CADENCES

_WIDTH_PER_CHANNEL = 8
_KERNEL = 9
_LAYERS_PER_ATTENTION = 3
# What each attention head pays, in logits, to look one slice back and one slice ahead.
_SLOPES = ((1 / 16, 1 / 2), (1 / 2, 1 / 16), (1 / 32, 1 / 32), (1 / 256, 1 / 256))
# The sizes of the heads that have outputs for each pitch class, and of the rest.
_TURNING_HEADS, _FIXED_HEADS = [2, 1, 1, CHORDS_PER_ROOT, 2], [2, len(CADENCES), 2]


class EquivariantNetwork(CompactNetwork):
    def __init__(
        self,
        shape: Shape,
        vocabulary: Sequence[Numeral],
        *,
        dropout: float = 0.0,
        layer_dropout: float = 0.0,
    ) -> None:
        super().__init__(shape, vocabulary)
        channels, hidden = shape.width // _WIDTH_PER_CHANNEL, shape.width // 2
        self.embedding = Embedding(channels, len(shape.styles))
        self.blocks = nn.ModuleList(
            _Block(channels, each, attends=(shape.layers - layer) % _LAYERS_PER_ATTENTION == 2)
            for layer, each in enumerate(dropouts(shape, dropout, layer_dropout, window_axis=1))
        )
        self.heads_hidden = Circulant(channels, 2 * channels)
        self.turning_output = nn.Linear(2 * channels, sum(_TURNING_HEADS))
        self.fixed_output = nn.Linear(2 * channels, sum(_FIXED_HEADS))
        self.mode_embedding = random_weights(2, hidden, spread=0.5)
        self.numeral_hidden = nn.Linear(12 * channels, hidden)
        self.numeral_output = nn.Linear(hidden, len(vocabulary))

    def forward(self, rows: SliceRows, piece: Tensor | None = None) -> Tensor:
        states = self.embedding(rows).float()
        live = None if piece is None else (piece >= 0)[..., None]
        bias = _attention_bias(states.shape[2], piece, states.device)
        for block in self.blocks:
            states = block(states, live, bias)
        return _normalised(states).movedim(0, -2).flatten(-2)

    def heads(self, states: Tensor) -> Heads:
        (hidden,) = self.heads_hidden(states.unflatten(-1, (12, -1)).movedim(-2, 0))
        hidden = functional.silu(hidden)
        key, *others = self.turning_output(hidden).movedim(0, -2).split(_TURNING_HEADS, -1)
        fixed = self.fixed_output(hidden.sum(0) / 3).split(_FIXED_HEADS, -1)
        return Heads(key.mT.flatten(-2), *fixed, *(each.flatten(-2) for each in others))

    def _in_key(self, states: Tensor, key: Tensor) -> Tensor:
        """The pitch classes are turned so that the tonic comes first."""
        tonic = key.reshape(-1, 1)
        first = 12 * torch.arange(len(tonic), device=key.device)[:, None]
        order = first + (tonic + torch.arange(12, device=key.device)) % 12
        turned = states.reshape(order.numel(), -1).index_select(0, order.flatten())
        given = self.numeral_hidden(turned.view_as(states))
        given = given + functional.embedding(key // 12, self.mode_embedding)
        return self.numeral_output(functional.gelu(given))


class _Block(nn.Module):
    """Pre-norm: a gated convolution in time, and in some blocks then self-attention."""

    def __init__(self, channels: int, dropout: Dropout, *, attends: bool) -> None:
        super().__init__()
        hidden = 3 * channels // 2
        self.dropout = dropout
        self.expand = Circulant(channels, hidden, parts=2)
        self.taps = random_weights(hidden, 1, 1, _KERNEL, spread=0.2)
        self.threshold = nn.Parameter(torch.zeros(hidden))
        self.contract = Circulant(hidden, channels, size=0.5)
        self.attention = _Attention(channels) if attends else None

    def forward(self, states: Tensor, live: Tensor | None, bias: Tensor) -> Tensor:
        here, around = self.expand(_normalised(states, live))
        around = functional.conv2d(
            around.permute(0, 3, 1, 2),
            self.taps,
            self.threshold,
            padding=(0, _KERNEL // 2),
            groups=len(self.taps),
        ).permute(0, 2, 3, 1)
        states = states + self.dropout(*self.contract(functional.silu(here) * around))
        if self.attention is None:
            return states
        return states + self.dropout(self.attention(_normalised(states), bias))


class _Attention(nn.Module):
    """Queries and keys run over all twelve pitch classes, so their products ignore the key."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.input = Circulant(channels, channels // 2, parts=3)
        self.output = Circulant(channels // 2, channels, size=0.5)

    def forward(self, states: Tensor, bias: Tensor) -> Tensor:
        query, key, value = (
            each.unflatten(-1, (len(_SLOPES), -1)).permute(1, 3, 2, 0, 4).flatten(-2)
            for each in self.input(states)
        )
        attended = functional.scaled_dot_product_attention(query, key, value, bias.to(query.dtype))
        return self.output(attended.unflatten(-1, (12, -1)).permute(3, 0, 2, 1, 4).flatten(-2))[0]


def _normalised(states: Tensor, live: Tensor | None = None) -> Tensor:
    """Each slice to a mean square of 1, and padding to 0."""
    scale = (states.square().mean(0).mean(-1, keepdim=True) + 1e-5).rsqrt()
    return states * (scale if live is None else scale * live)


def _attention_bias(length: int, piece: Tensor | None, device: torch.device) -> Tensor:
    """Distance costs, as in ALiBi (Press and others, 2022), and other pieces are out of sight."""
    ahead = torch.arange(1 - length, length, dtype=torch.float32, device=device)
    back_slope, slope = torch.tensor(_SLOPES, device=device).T[..., None]
    costs = torch.minimum(ahead * back_slope, -ahead * slope)
    # Without a floor, far slices give denormal numbers, on which a CPU is very slow.
    bias = costs.masked_fill(costs < -20, -torch.inf).unfold(1, length, 1).flip(1)[None]
    if piece is None:
        return bias
    return bias.masked_fill((piece[:, :, None] != piece[:, None, :])[:, None], -torch.inf)
