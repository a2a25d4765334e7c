"""RNBert as its author published it: three fairseq checkpoints and their label files."""

from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatch
from pathlib import Path

import torch
from torch import Tensor

from music21_rnbert.core.errors import ModelError
from music21_rnbert.core.files import read_text
from music21_rnbert.model.checkpoints import Checkpoint
from music21_rnbert.model.musicbert.fairseq_files import read_network
from music21_rnbert.model.musicbert.labels import Labels
from music21_rnbert.model.musicbert.model import RNBert, Windowing
from music21_rnbert.model.musicbert.network import Network
from music21_rnbert.numerics.octuple import SPECIALS

# Each model's file prefix, and which of its heads serves each task. The other heads go unused.
_MODELS = {
    "key": ("key", {"key": 0}),
    "conditioned": ("rn_conditioned", {"degree": 4, "inversion": 5, "quality": 6}),
    "onset": ("onset", {"harmony_onset": 0}),
}
# With its two boundary rows, a window has 1,000.
_WINDOWING = Windowing(length=998, hop=250, join_tremolos=True)


def load_files(name: str, files: Sequence[Path], device: torch.device) -> RNBert:
    """Load the published files among `files`. The chord-onset model may be left out."""
    has_onsets = any(file.name.lower().startswith("onset_") for file in files)
    models = {role: each for role, each in _MODELS.items() if has_onsets or role != "onset"}
    checkpoints = {
        role: _find(name, files, f"{prefix}_checkpoint*.pt") for role, (prefix, _) in models.items()
    }
    labels = {
        task: _read_labels(
            _find(name, files, f"{prefix}{f'_{task}' * (len(heads) > 1)}_vocab*.txt")
        )
        for prefix, heads in models.values()
        for task in heads
    }
    networks = {
        role: _load_network(checkpoints[role], role, heads, labels, device)
        for role, (_, heads) in models.items()
    }
    return RNBert(name, networks, labels, _WINDOWING, device)


def load_pretrained(path: Path, device: torch.device) -> Network:
    """The encoder and masked head of any MusicBERT or RNBert checkpoint."""
    size, tensors = read_network(path)
    used = _parts(tensors, "encoder", "masked_head")
    return _restore(path, used, lambda: Network(size, {}), device)


def _parts(tensors: Mapping[str, Tensor], *parts: str) -> dict[str, Tensor]:
    """fairseq may add a `version` to any part."""
    return {
        name: tensor
        for name, tensor in tensors.items()
        if name.startswith(parts) and name.endswith((".weight", ".bias"))
    }


def _find(name: str, files: Sequence[Path], pattern: str) -> Path:
    found = [file for file in files if fnmatch(file.name.lower(), pattern)]
    if len(found) != 1:
        problem = f"has {' and '.join(file.name for file in found)}" if found else "lacks a file"
        raise ModelError(f"{name} {problem}; expected exactly one named {pattern}")
    return found[0]


def _read_labels(path: Path) -> list[str]:
    """Each line is a class and perhaps its count. fairseq's fillers have no output in a head."""
    names = [line.split()[0] for line in read_text(path).splitlines() if line.strip()]
    return [name for name in names if name != "<mask>" and not name.startswith("madeupword")]


def _load_network(
    path: Path, role: str, heads: Mapping[str, int], labels: Labels, device: torch.device
) -> Network:
    size, tensors = read_network(path)
    classes = {task: SPECIALS + len(labels[task]) for task in heads}
    used = _parts(tensors, "encoder", "key_encoder")
    for task, index in heads.items():
        prefix = f"heads.{index}."
        outputs = tensors.get(f"{prefix}out.bias")
        if outputs is None or ("key_encoder.embedding.weight" in used) != (role == "conditioned"):
            raise ModelError(f"{path}: this is a MusicBERT checkpoint, but not the {role} model")
        if outputs.numel() != classes[task]:
            raise ModelError(
                f"{path}: the {task} head has {outputs.numel() - SPECIALS} classes, but its label "
                f"file lists {len(labels[task])}; expected the file published with this checkpoint"
            )
        for name, tensor in _parts(tensors, prefix).items():
            used[f"heads.{role}_{task}.{name.removeprefix(prefix)}"] = tensor
    return _restore(path, used, lambda: Network(size, {role: classes}, masked_head=False), device)


def _restore(
    path: Path, tensors: Mapping[str, Tensor], build: Callable[[], Network], device: torch.device
) -> Network:
    return Checkpoint("musicbert", {}, (), tensors, name=str(path)).restore(build, device)
