"""The compact network: one token a slice, blocks of convolution and attention, and the heads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from music21_rnbert.core.chord import Quality
from music21_rnbert.core.harmony import KEY_COUNT, Numeral
from music21_rnbert.core.pitch import pitch_class
from music21_rnbert.model.compact.inputs import Rows, input_size, multi_hot
from music21_rnbert.numerics.prediction import CADENCES

HEAD_WIDTH = 64
_HALF = HEAD_WIDTH // 2
_KERNEL = 5
_EXPANSION = 3
_EMBEDDING_GAIN = 4
_SLOWEST_ROTATION = 2000.0
_QUALITIES = list(Quality)
_CHORDS_PER_ROOT = len(_QUALITIES) * 4


@dataclass(frozen=True)
class Shape:
    """What a checkpoint must say to rebuild its network. `window` is in slices."""

    width: int
    layers: int
    window: int
    styles: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.width % HEAD_WIDTH or not (self.width > 0 and 0 < self.layers <= 64):
            raise ValueError(f"expected a width in multiples of {HEAD_WIDTH}, and 1 to 64 layers")
        if not (isinstance(self.window, int) and 8 <= self.window <= 8192):
            raise ValueError("expected a window of 8 to 8192 slices")


class Heads(NamedTuple):
    """Logits for each slice, none of which depends on the key that is chosen later.

    `pitch_classes` and `bass` restore masked slices in training. `chord` is by root, quality and
    inversion, and `tonicized` by tonic and mode; both are in absolute pitch classes.
    """

    key: Tensor
    chord_change: Tensor
    cadence: Tensor
    phrase_end: Tensor
    pitch_classes: Tensor
    bass: Tensor
    chord: Tensor
    tonicized: Tensor


_HEAD_SIZES = [KEY_COUNT, 2, len(CADENCES), 2, 12, 12, 12 * _CHORDS_PER_ROOT, KEY_COUNT]


class CompactNetwork(nn.Module):
    """`dropout` drops values, and `layer_dropout` whole layers of a window, most at the top."""

    def __init__(
        self,
        shape: Shape,
        vocabulary: Sequence[Numeral],
        *,
        dropout: float = 0.0,
        layer_dropout: float = 0.0,
    ) -> None:
        super().__init__()
        if not vocabulary:
            raise ValueError("expected at least one numeral")
        self.shape, self.vocabulary = shape, tuple(vocabulary)
        width, top_layer = shape.width, max(shape.layers - 1, 1)
        self.embedding = nn.Linear(input_size(len(shape.styles)), width)
        self.blocks = nn.ModuleList(
            _Block(width, dropout, layer_dropout * layer / top_layer)
            for layer in range(shape.layers)
        )
        self.norm = nn.LayerNorm(width)
        self.heads_hidden = nn.Linear(width, width)
        self.heads_output = nn.Linear(width, sum(_HEAD_SIZES))
        self.key_embedding = nn.Parameter(_random(KEY_COUNT, width))
        self.numeral_hidden = nn.Linear(width, width)
        self.numeral_output = nn.Linear(width, len(vocabulary))
        self._absolute_classes = _absolute_classes(vocabulary)

    def forward(self, rows: Rows, piece: Tensor | None = None) -> Tensor:
        """Encode (windows, slices) to (windows, slices, width).

        Where a window holds several pieces, or padding, `piece` numbers them, with -1 for padding.
        """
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

    def numerals(self, states: Tensor, heads: Heads, key: Tensor) -> Tensor:
        """Logits for the vocabulary, given each slice's key.

        A numeral also gains the logits of the absolute chord and tonicized key that it stands for,
        so that what is learnt of a chord holds in every key.
        """
        given = self.numeral_hidden(states) + functional.embedding(key, self.key_embedding)
        chords, targets = self._absolute_classes.to(key.device)
        return (
            self.numeral_output(functional.gelu(given))
            + heads.chord.gather(-1, functional.embedding(key % 12, chords))
            + heads.tonicized.gather(-1, functional.embedding(key % 12, targets))
        )


class _Block(nn.Module):
    """Pre-norm: gated depthwise convolution, rotary self-attention, feed-forward."""

    def __init__(self, width: int, dropout: float, layer_dropout: float) -> None:
        super().__init__()
        self.dropout, self.layer_dropout = dropout, layer_dropout
        self.convolution_norm = nn.LayerNorm(width)
        self.convolution_gate = nn.Linear(width, 2 * width)
        self.convolution_taps = nn.Parameter(_random(_KERNEL, width, spread=_KERNEL**-0.5))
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
        states = states + self._drop(self._convolve(self.convolution_norm(states), live))
        states = states + self._drop(self._attend(self.attention_norm(states), rotation, visible))
        hidden = functional.gelu(self.feed_hidden(self.feed_norm(states)))
        return states + self._drop(self.feed_output(hidden))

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

    def _drop(self, update: Tensor) -> Tensor:
        if not self.training:
            return update
        if self.layer_dropout:
            kept = torch.rand(len(update), 1, 1, device=update.device) >= self.layer_dropout
            update = update * (kept / (1 - self.layer_dropout))
        return functional.dropout(update, self.dropout)


def _random(rows: int, columns: int, spread: float = 1.0) -> Tensor:
    # Drawing normal numbers on the meta device, as loading would, costs a second of imports.
    return torch.empty(rows, columns).uniform_(-spread * 3**0.5, spread * 3**0.5)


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


def _absolute_classes(vocabulary: Sequence[Numeral]) -> Tensor:
    """(2, 12 tonics, vocabulary): each numeral's class in `Heads.chord` and `Heads.tonicized`."""
    rows = [
        (
            pitch_class(each.tonicized + each.root),
            _QUALITIES.index(each.quality) * 4 + each.inversion,
            pitch_class(each.tonicized),
            each.tonicized_minor,
        )
        for each in vocabulary
    ]
    root, kind, target, minor = torch.tensor(rows, device="cpu").T
    tonic = torch.arange(12, device="cpu")[:, None]
    return torch.stack(
        [(tonic + root) % 12 * _CHORDS_PER_ROOT + kind, (tonic + target) % 12 * 2 + minor]
    )
