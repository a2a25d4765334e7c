"""Blocks of convolution and rotary attention over (windows, slices, width)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from music21_rnbert.core.harmony import KEY_COUNT, Numeral
from music21_rnbert.model.compact.dense.inputs import input_size, multi_hot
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

HEAD_WIDTH = 64
_HALF = HEAD_WIDTH // 2
_KERNEL = 5
_EXPANSION = 3
_EMBEDDING_GAIN = 4
_SLOWEST_ROTATION = 2000.0
_HEAD_SIZES = [KEY_COUNT, 2, len(CADENCES), 2, 12, 12, 12 * CHORDS_PER_ROOT, KEY_COUNT]


class DenseNetwork(CompactNetwork):
    def __init__(
        self,
        shape: Shape,
        vocabulary: Sequence[Numeral],
        *,
        dropout: float = 0.0,
        layer_dropout: float = 0.0,
    ) -> None:
        super().__init__(shape, vocabulary)
        width = shape.width
        self.embedding = nn.Linear(input_size(len(shape.styles)), width)
        self.blocks = nn.ModuleList(
            _Block(width, each) for each in dropouts(shape, dropout, layer_dropout)
        )
        self.norm = nn.LayerNorm(width)
        self.heads_hidden = nn.Linear(width, width)
        self.heads_output = nn.Linear(width, sum(_HEAD_SIZES))
        self.key_embedding = random_weights(KEY_COUNT, width)
        self.numeral_hidden = nn.Linear(width, width)
        self.numeral_output = nn.Linear(width, len(vocabulary))

    def forward(self, rows: SliceRows, piece: Tensor | None = None) -> Tensor:
        states = self.embedding(multi_hot(rows, self.embedding.in_features)).float()
        states = states * _EMBEDDING_GAIN
        rotation = _rotation(states.shape[1], states.device)
        live = None if piece is None else (piece >= 0)[..., None]
        visible = None if piece is None else (piece[:, :, None] == piece[:, None, :])[:, None]
        for block in self.blocks:
            states = block(states, rotation, live, visible)
        return self.norm(states)

    def heads(self, states: Tensor) -> Heads:
        logits = self.heads_output(functional.gelu(self.heads_hidden(states)))
        return Heads(*logits.split(_HEAD_SIZES, -1))

    def _in_key(self, states: Tensor, key: Tensor) -> Tensor:
        given = self.numeral_hidden(states) + functional.embedding(key, self.key_embedding)
        return self.numeral_output(functional.gelu(given))


class _Block(nn.Module):
    """Pre-norm: gated depthwise convolution, rotary self-attention, feed-forward."""

    def __init__(self, width: int, dropout: Dropout) -> None:
        super().__init__()
        self.dropout = dropout
        self.convolution_norm = nn.LayerNorm(width)
        self.convolution_gate = nn.Linear(width, 2 * width)
        self.convolution_taps = random_weights(_KERNEL, width, spread=_KERNEL**-0.5)
        self.convolution_output = nn.Linear(width, width)
        self.attention_norm = nn.LayerNorm(width)
        self.attention_input = nn.Linear(width, 3 * width)
        self.attention_output = nn.Linear(width, width)
        self.feed_norm = nn.LayerNorm(width)
        self.feed_hidden = nn.Linear(width, _EXPANSION * width)
        self.feed_output = nn.Linear(_EXPANSION * width, width)

    def forward(
        self,
        states: Tensor,
        rotation: tuple[Tensor, Tensor],
        live: Tensor | None,
        visible: Tensor | None,
    ) -> Tensor:
        states = states + self.dropout(self._convolve(self.convolution_norm(states), live))
        states = states + self.dropout(self._attend(self.attention_norm(states), rotation, visible))
        hidden = functional.gelu(self.feed_hidden(self.feed_norm(states)))
        return states + self.dropout(self.feed_output(hidden))

    def _convolve(self, states: Tensor, live: Tensor | None) -> Tensor:
        gated = functional.glu(self.convolution_gate(states))
        gated = gated if live is None else gated * live
        taps, middle = self.convolution_taps, _KERNEL // 2
        mixed = gated * taps[middle]
        for shift in range(1, middle + 1):
            mixed[:, shift:].addcmul_(gated[:, :-shift], taps[middle - shift])
            mixed[:, :-shift].addcmul_(gated[:, shift:], taps[middle + shift])
        return self.convolution_output(functional.silu(mixed))

    def _attend(
        self, states: Tensor, rotation: tuple[Tensor, Tensor], visible: Tensor | None
    ) -> Tensor:
        by_head = self.attention_input(states).unflatten(-1, (3, -1, HEAD_WIDTH))
        query, key, value = (each.transpose(1, 2) for each in by_head.unbind(2))
        query, key = _rotate(query, *rotation), _rotate(key, *rotation)
        attended = functional.scaled_dot_product_attention(query, key, value, visible)
        return self.attention_output(attended.transpose(1, 2).flatten(2))


def _rotation(length: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """The cosines (length, HEAD_WIDTH) and sines (length, half that) of rotary positions."""
    pairs = torch.arange(_HALF, dtype=torch.float32, device=device)
    speed = _SLOWEST_ROTATION ** (-pairs / len(pairs))
    angle = torch.arange(length, device=device)[:, None] * speed
    return angle.cos().repeat(1, 2), angle.sin()


def _rotate(vectors: Tensor, cosine: Tensor, sine: Tensor) -> Tensor:
    turned = vectors * cosine
    turned[..., :_HALF].addcmul_(vectors[..., _HALF:], sine, value=-1)
    turned[..., _HALF:].addcmul_(vectors[..., :_HALF], sine)
    return turned.to(vectors.dtype)
