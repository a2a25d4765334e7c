"""MusicBERT networks to and from checkpoints: ours, and the published ones."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import torch
from torch import nn

from music21_rnbert.core.errors import ModelError, OptionError
from music21_rnbert.core.files import file_errors, list_folder
from music21_rnbert.core.harmony import Numeral
from music21_rnbert.model.checkpoints import Checkpoint
from music21_rnbert.model.musicbert.labels import LABELS_VERSION, Labels, stored_labels
from music21_rnbert.model.musicbert.model import RNBert, Windowing
from music21_rnbert.model.musicbert.network import Network, Size
from music21_rnbert.model.musicbert.published import load_files

ARCHITECTURE = "musicbert"


def to_checkpoint(
    networks: Sequence[Network],
    windowing: Windowing,
    labels: Labels | None = None,
    allowed: Sequence[Numeral] = (),
) -> Checkpoint:
    """A network that is only pre-trained has no labels."""
    shapes = [
        {"size": asdict(each.size), "classes": each.classes, "masked_head": bool(each.masked_head)}
        for each in networks
    ]
    settings = {
        "networks": shapes,
        "windowing": asdict(windowing),
        "labels": labels or {},
        "labels_version": LABELS_VERSION,
    }
    return Checkpoint(ARCHITECTURE, settings, allowed, nn.ModuleList(networks).state_dict())


def restore_networks(checkpoint: Checkpoint, device: torch.device) -> list[Network]:
    if checkpoint.architecture != ARCHITECTURE:
        raise ModelError(
            f"{checkpoint.name} is a {checkpoint.architecture} model; expected a MusicBERT one"
        )
    networks: list[Network] = []

    def build() -> nn.ModuleList:
        shapes = checkpoint.settings["networks"]
        # Even without storage, a million layers would take long to build.
        if not 0 < sum(max(each["size"]["layers"], 1) for each in shapes) < len(checkpoint.tensors):
            raise ValueError("more layers than tensors")
        networks.extend(
            Network(Size(**each["size"]), each["classes"], masked_head=each["masked_head"])
            for each in shapes
        )
        return nn.ModuleList(networks)

    with _described(checkpoint):
        checkpoint.restore(build, device)
    return networks


def by_role(networks: Sequence[Network]) -> Mapping[str, Network]:
    """Of two networks with one model's heads, the later wins."""
    return {role: network for network in networks for role in network.classes}


def from_checkpoint(checkpoint: Checkpoint, device: torch.device) -> RNBert:
    networks = by_role(restore_networks(checkpoint, device))
    with _described(checkpoint):
        settings = checkpoint.settings
        labels = stored_labels(settings)
        windowing = Windowing(**settings["windowing"])
        return RNBert(checkpoint.name, networks, labels, windowing, device, checkpoint.vocabulary)


@file_errors(ModelError)
def load_published(path: Path, device: torch.device) -> RNBert:
    if not path.is_dir():
        raise ModelError(
            f"{path}: RNBert needs several checkpoints and their label files; give their folder"
        )
    return load_files(str(path), list_folder(path), device)


@contextmanager
def _described(checkpoint: Checkpoint) -> Iterator[None]:
    try:
        yield
    except (AssertionError, AttributeError, KeyError, OptionError, TypeError) as error:
        raise ModelError(f"{checkpoint.name}: the checkpoint's description is damaged") from error
