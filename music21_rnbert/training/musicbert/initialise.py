"""The weights from which a new network starts."""

from typing import cast

import torch
from torch import Tensor, nn

from music21_rnbert.core.errors import OptionError
from music21_rnbert.model.musicbert.network import Encoder, Layer, Network
from music21_rnbert.numerics.octuple import OFFSETS, SIZES, Field

# Periods of the sinusoids that stand for a row, a bar, and a position in 64ths.
_ROW_PERIODS = (14, 25, 47, 90, 200, 600)
_BAR_PERIODS = (3.3, 7, 23)
_POSITION_PERIODS = (4, 8, 16, 32, 48, 128)
_LEAST_WIDTH, _LEAST_HEAD_WIDTH = 48, 24


def initialise_as_bert(network: Network) -> None:
    for module in network.modules():
        if isinstance(module, nn.Linear | nn.Embedding):
            nn.init.normal_(module.weight, std=0.02)
        if isinstance(module, nn.Linear):
            nn.init.zeros_(module.bias)


@torch.no_grad()
def initialise_musically(encoder: Encoder) -> None:
    """Start with what a short run has no time to find out; the architecture is unchanged.

    Octaves are alike, times are sinusoids, and attention heads look at a note's slice, its bass,
    its neighbours and its surroundings.
    """
    width = encoder.size.width
    if width < max(_LEAST_WIDTH, _LEAST_HEAD_WIDTH * encoder.size.heads):
        raise OptionError(
            f"width is {width}; the musical initialisation needs at least {_LEAST_WIDTH}, and "
            f"{_LEAST_HEAD_WIDTH} for each head"
        )
    pitch = torch.arange(SIZES[Field.PITCH])
    duration = torch.arange(SIZES[Field.DURATION])
    rows = torch.arange(encoder.positions.num_embeddings)
    codes = {
        "class": (Field.PITCH, 4 * (torch.eye(12)[pitch % 12] - 1 / 12)),
        "height": (Field.PITCH, ((pitch[:, None] - 60) / 12).clamp(-4, 4)),
        "duration": (Field.DURATION, _sinusoids(duration.log1p(), (3, 9))),
        "bar": (Field.BAR, _sinusoids(torch.arange(SIZES[Field.BAR]), _BAR_PERIODS)),
        "position": (
            Field.POSITION,
            _sinusoids(torch.arange(SIZES[Field.POSITION]), _POSITION_PERIODS),
        ),
        "row": (None, _sinusoids(rows, _ROW_PERIODS)),
    }
    # Each code has its own directions in the space of rows.
    widths = [code.shape[1] for _, code in codes.values()]
    basis = nn.init.orthogonal_(torch.empty(width, width))
    directions = dict(zip(codes, basis[: sum(widths)].split(widths), strict=True))
    scale = (width / 36) ** 0.5

    nn.init.normal_(encoder.ids.weight, std=0.05)
    encoder.positions.weight.zero_()
    for name, (field, code) in codes.items():
        table = encoder.positions.weight if field is None else encoder.ids.weight[OFFSETS[field] :]
        table[: len(code)] += scale * code @ directions[name]
    encoder.downsampling.weight.copy_(torch.eye(width).repeat(1, len(Field)))
    encoder.downsampling.bias.zero_()
    layers = cast(list[Layer], list(encoder.layers))
    for layer in layers:
        _aim_heads(layer, {name: each / scale for name, each in directions.items()})
    _gather_classes(layers[0], directions["class"], basis[sum(widths) :])


def _sinusoids(values: Tensor, periods: tuple[float, ...]) -> Tensor:
    angles = 2 * torch.pi * values[:, None] / torch.tensor(periods)
    return torch.stack([angles.cos(), angles.sin()], dim=-1).flatten(1)


def _aim_heads(layer: Layer, read: dict[str, Tensor]) -> None:
    """A query that matches keys by some sinusoids attends to rows where those are alike."""
    row, bar, position = read["row"], read["bar"], read["position"]
    same_slice = torch.cat([1.4 * position, 1.4 * bar, 2 * row[2:6]])
    aims = (same_slice, same_slice, torch.cat([0.9 * row[2:], 0.8 * bar]), 0.9 * row[6:])
    query, key, _ = layer.query_key_value.weight.unflatten(0, (3, layer.heads, -1))
    bias = layer.query_key_value.bias.zero_().unflatten(0, (3, layer.heads, -1))
    gain = query.shape[1] ** 0.25
    for head in range(layer.heads):
        aim = aims[head % len(aims)]
        for weight in (query[head], key[head]):
            weight *= 0.3
            weight[: len(aim)] += gain * aim
        if head % len(aims) == 1:
            bias[0, head, -1] = 2 * gain
            key[head, -1] -= 2 * gain * read["height"][0]


def _gather_classes(layer: Layer, classes: Tensor, free: Tensor) -> None:
    """Each head copies the pitch classes that it sees to free directions, while those last."""
    value = layer.query_key_value.weight.unflatten(0, (3, layer.heads, -1))[2]
    out = layer.attention_out.weight.unflatten(1, (layer.heads, -1))
    for head in range(min(layer.heads, len(free) // 12)):
        value[head, :12] = classes
        out[:, head, :12] = free[12 * head : 12 * head + 12].T
