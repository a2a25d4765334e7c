"""A linear layer that treats the twelve pitch classes alike."""

import numpy as np
import torch
from torch import Tensor, nn

from music21_rnbert.model.compact.network import random_weights


def _transforms() -> list[Tensor]:
    """Three (17, 12) matrices, for inputs, weights and outputs.

    A convolution round the circle is a product of Fourier coefficients. Two of the seven are real,
    and Gauss's trick multiplies each of the others in three real products: 17 in all, not 144.
    """
    places = np.eye(12)
    planes = []
    for frequency in range(7):
        angle = 2 * np.pi * frequency * np.arange(12) / 12
        cos, sin = np.cos(angle), np.sin(angle)
        if frequency in (0, 6):
            planes.append((cos / 12**0.5, places[frequency], cos / 12**0.5))
            continue
        cos, sin = cos / 6**0.5, sin / 6**0.5
        real, imaginary = places[frequency] / 2**0.5, places[-frequency] / 2**0.5
        planes += [
            (cos, real, cos - sin),
            (sin, imaginary, -cos - sin),
            (cos + sin, real + imaginary, sin),
        ]
    return [torch.tensor(np.array(each), dtype=torch.float32) for each in zip(*planes, strict=True)]


_INPUTS, _WEIGHTS, _OUTPUTS = _transforms()
# Weights are kept smaller than they act, so that one learning rate suits the whole network.
_GAIN = 2


class Circulant(nn.Module):
    """Each pitch class reads all twelve, with weights that depend only on the interval to them.

    It maps (12, ..., inputs) to one tensor (12, ..., outputs) for each of `parts`.
    """

    def __init__(self, inputs: int, outputs: int, parts: int = 1, size: float = 1.0) -> None:
        super().__init__()
        self.parts, spread = parts, size * inputs**-0.5 / _GAIN
        self.weight = random_weights(12 * inputs, parts * outputs, spread=spread)

    def forward(self, states: Tensor) -> list[Tensor]:
        size, device = states.shape[-1], states.device
        planes = (_INPUTS.to(device) @ states.reshape(12, -1)).view(len(_INPUTS), -1, size)
        weights = _GAIN * _WEIGHTS.to(device) @ self.weight.view(12, -1)
        return [
            (_OUTPUTS.to(device).T @ planes.bmm(each).flatten(1)).view(*states.shape[:-1], -1)
            for each in weights.view(len(planes), size, -1).chunk(self.parts, -1)
        ]
