"""Our checkpoint format: a safetensors file, so that loading a model never runs its code.

One JSON entry in the file's metadata holds the format's version, the architecture, its settings,
the numerals that the model knows, and free notes on how it was trained.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from music21_rnbert.core.chord import Quality
from music21_rnbert.core.errors import ModelError, RnbertError
from music21_rnbert.core.files import atomic_path
from music21_rnbert.core.harmony import Key, Numeral
from music21_rnbert.model.base import Model
from music21_rnbert.model.inference import choose_device

# Version 1 lacks the compact setting `equivariant`, which is then false.
FORMAT_VERSION = 3
MODEL_FILE = "model.safetensors"
RESUME_FILE = Path("stages", "resume.pt")
_METADATA_KEY = "music21_rnbert"

# Each module has `from_checkpoint(checkpoint, device) -> Model`.
_ARCHITECTURES = {
    "compact": "music21_rnbert.model.compact.model",
    "musicbert": "music21_rnbert.model.musicbert.loading",
}

Network = TypeVar("Network", bound=nn.Module)


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """A model at rest. `settings` and `about` must be JSON; `name` says where it came from."""

    architecture: str
    settings: Mapping[str, Any]
    vocabulary: Sequence[Numeral]
    tensors: Mapping[str, Tensor]
    about: Mapping[str, Any] = field(default_factory=dict)
    name: str = ""

    def restore(self, build: Callable[[], Network], device: torch.device) -> Network:
        """The network that `build` makes, with these weights in fp32, ready for inference.

        It is built without storage, which draws no random numbers and makes absurd sizes harmless.
        So `build` must keep no tensors outside the state dict.
        """
        try:
            with torch.device("meta"):
                network = build()
            weights = {
                name: each.to(torch.float32, copy=True) for name, each in self.tensors.items()
            }
            network.load_state_dict(weights, assign=True)
        except (ArithmeticError, LookupError, RuntimeError, TypeError, ValueError) as error:
            raise ModelError(
                f"{self.name}: the weights do not fit the settings of this {self.architecture} "
                "model; the file is damaged"
            ) from error
        return network.to(device).eval()


def save_checkpoint(checkpoint: Checkpoint, path: Path, *, overwrite: bool = False) -> None:
    """Write the file atomically, with the weights in fp16."""
    header = {
        "version": FORMAT_VERSION,
        "architecture": checkpoint.architecture,
        "settings": dict(checkpoint.settings),
        "vocabulary": list(checkpoint.vocabulary),
        "about": dict(checkpoint.about),
    }
    tensors = {
        name: tensor.detach().to("cpu", torch.float16, copy=True).contiguous()
        for name, tensor in checkpoint.tensors.items()
    }
    with atomic_path(path, overwrite=overwrite) as draft:
        draft.write_bytes(save(tensors, {_METADATA_KEY: json.dumps(header)}))


def read_checkpoint(path: Path) -> Checkpoint:
    """Read a file of ours, or the one in a folder that `rnbert train` wrote."""
    file = path / MODEL_FILE if path.is_dir() else path
    if not file.exists() and (path / RESUME_FILE).exists():
        raise ModelError(
            f"{path} holds an unfinished training; repeat the training with `resume=True`"
        )
    try:
        with safe_open(file, "pt") as opened:
            header = _read_header(file, opened.metadata() or {})
            tensors = {name: opened.get_tensor(name) for name in opened.keys()}  # noqa: SIM118
    except FileNotFoundError as error:
        raise ModelError(f"{file}: there is no such file, or it may not be read") from error
    except (OSError, SafetensorError) as error:
        raise ModelError(
            f"{file}: this is not a checkpoint, or it is cut off; expected a .safetensors file "
            "written by `rnbert train`"
        ) from error
    check_finite(file, tensors)
    return Checkpoint(**header, tensors=tensors, name=str(path))


def architecture_of(path: Path) -> str | None:
    """Of one of our checkpoints, without reading its weights. None for anything else."""
    file = path / MODEL_FILE if path.is_dir() else path
    with suppress(OSError, SafetensorError, ModelError), safe_open(file, "pt") as opened:
        return str(_read_header(file, opened.metadata() or {})["architecture"])
    return None


def check_finite(file: Path, tensors: Mapping[str, Tensor]) -> None:
    # A sum is finite only if every term is, and is much quicker to test.
    if not all(tensor.float().sum().isfinite() for tensor in tensors.values()):
        raise ModelError(f"{file}: some weights are not numbers; the file is damaged")


def load_model(path: str | Path, device: str = "auto") -> Model:
    """Load one of our checkpoints, from a file or folder, or a folder of published RNBert files."""
    path, chosen = Path(path), choose_device(device)
    if is_published(path):
        model: Model = import_module(_ARCHITECTURES["musicbert"]).load_published(path, chosen)
    else:
        model = from_checkpoint(read_checkpoint(path), chosen)
    # The name goes into analyses that may be published, so it does not tell where the file lies.
    model.name = (path.resolve().parent if path.name == MODEL_FILE else path.resolve()).name
    return model


def from_checkpoint(checkpoint: Checkpoint, device: torch.device) -> Model:
    return import_module(_ARCHITECTURES[checkpoint.architecture]).from_checkpoint(
        checkpoint, device
    )


def is_published(path: Path) -> bool:
    """Whether a path names fairseq's `.pt` files, as MusicBERT and RNBert are published."""
    if path.is_dir():
        return not (path / MODEL_FILE).exists() and any(path.glob("*.pt"))
    return path.suffix.lower() == ".pt"


def _read_header(file: Path, metadata: Mapping[str, str]) -> dict[str, Any]:
    if _METADATA_KEY not in metadata:
        raise ModelError(
            f"{file}: these are the weights of some other program; expected a checkpoint written "
            "by `rnbert train`"
        )
    try:
        header = json.loads(metadata[_METADATA_KEY])
        if header["version"] > FORMAT_VERSION or header["architecture"] not in _ARCHITECTURES:
            raise ModelError(
                f"{file}: this {header['architecture']} checkpoint (format {header['version']}) "
                "is from a newer release; upgrade music21-rnbert to load it"
            )
        return {
            "architecture": header["architecture"],
            "settings": dict(header["settings"]),
            "vocabulary": tuple(_numeral(*row) for row in header["vocabulary"]),
            "about": dict(header["about"]),
        }
    except ModelError:
        raise
    except (KeyError, OverflowError, RnbertError, TypeError, ValueError) as error:
        raise ModelError(f"{file}: the checkpoint's description is damaged") from error


def _numeral(
    tonicized: int, minor: bool, root: int, quality: str, inversion: int, cadential: bool
) -> Numeral:
    numeral = Numeral(
        int(tonicized), bool(minor), int(root), Quality(quality), int(inversion), bool(cadential)
    )
    numeral.in_key(Key(0))  # refuses an inversion that the chord does not have
    return numeral
