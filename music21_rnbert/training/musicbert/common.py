"""What pre-training and fine-tuning share: settings, and the network that a stage begins with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import torch
from torch import nn

from music21_rnbert.core.errors import ModelError, OptionError
from music21_rnbert.model.checkpoints import is_published, read_checkpoint
from music21_rnbert.model.musicbert.loading import by_role, restore_networks
from music21_rnbert.model.musicbert.model import Windowing
from music21_rnbert.model.musicbert.network import Network, OutputHead, Size
from music21_rnbert.model.musicbert.published import load_pretrained
from music21_rnbert.numerics.octuple import salami_slice
from music21_rnbert.numerics.slicing import Slices
from music21_rnbert.training.data import Example
from music21_rnbert.training.musicbert.initialise import initialise_as_bert, initialise_musically
from music21_rnbert.training.settings import require_positive, require_shares

_BASE = Size()
_CPU = torch.device("cpu")


@dataclass(frozen=True)
class NetworkSettings:
    """The defaults are the papers'. Weights to start from bring their own encoder's size.

    `window` and `hop` count notes; only inference uses `hop`, since training draws its windows.
    """

    layers: int = _BASE.layers
    width: int = _BASE.width
    heads: int = _BASE.heads
    feed_forward: int = _BASE.feed_forward
    positions: int = _BASE.positions
    key_width: int = _BASE.key_width
    dropout: float = _BASE.dropout
    initialisation: Literal["bert", "musical"] = "bert"
    window: int = 1000
    hop: int = 250
    batch: int = 4
    join_tremolos: bool = False
    augment: bool = True

    def __post_init__(self) -> None:
        sizes = ("layers", "width", "heads", "feed_forward", "key_width")
        require_positive(self, *sizes, "window", "hop", "batch")
        require_shares(self, "dropout")

    @property
    def windowing(self) -> Windowing:
        return Windowing(self.window, min(self.hop, self.window), self.join_tremolos)

    def slice(self, examples: Sequence[Example]) -> list[Slices]:
        return [salami_slice(each.notes, join_tremolos=self.join_tremolos) for each in examples]


def read_start(path: Path | None, role: str = "") -> Network | None:
    """The network in our checkpoint or a published one; of several, that with `role`'s heads."""
    if path is None:
        return None
    if is_published(path):
        if path.is_dir():
            raise ModelError(f"{path} is a folder; expected the one .pt file to start from")
        return load_pretrained(path, _CPU)
    networks = restore_networks(read_checkpoint(path), _CPU)
    return by_role(networks).get(role, networks[0])


def begin_network(
    settings: NetworkSettings, start: Network | None, classes: Mapping[str, Mapping[str, int]]
) -> Network:
    """Whatever `start` has is copied, and the rest is new. Without `classes`, for pre-training."""
    if start is None:
        if settings.width % settings.heads:
            raise OptionError(
                f"width is {settings.width}; expected a multiple of {settings.heads}, for the heads"
            )
        size = Size(
            settings.layers,
            settings.width,
            settings.heads,
            settings.feed_forward,
            settings.positions,
        )
    else:
        size = start.size
    key_width = size.key_width if start and start.key_encoder else settings.key_width
    size = replace(size, key_width=key_width, dropout=settings.dropout)
    if settings.window > size.longest_window:
        raise OptionError(
            f"window is {settings.window}; expected at most {size.longest_window}, for a network "
            f"with {size.positions} positions"
        )
    network = Network(size, classes, masked_head=not classes)
    if start is None and settings.initialisation == "musical":
        initialise_musically(network.encoder)
    elif start is None:
        initialise_as_bert(network)
    else:
        network.load_state_dict(start.state_dict(), strict=False)
    return network


def hidden_matrices(network: Network) -> list[nn.Parameter]:
    heads = [each.dense for each in network.modules() if isinstance(each, OutputHead)]
    return [
        p for part in (network.encoder.layers, *heads) for p in part.parameters() if p.ndim == 2
    ]
