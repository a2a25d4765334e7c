"""The default model: RNBert's method in a small network, whose weights ship with the package."""

from dataclasses import replace
from pathlib import Path

from music21_rnbert.model.base import Model, ModelSource

NAME = "compact"
WEIGHTS = Path(__file__).parent.parent / "weights" / "compact.safetensors"


def _load(device: str) -> Model:
    from music21_rnbert.model.checkpoints import read_checkpoint
    from music21_rnbert.model.compact.model import from_checkpoint
    from music21_rnbert.model.inference import choose_device

    return from_checkpoint(replace(read_checkpoint(WEIGHTS), name=NAME), choose_device(device))


SOURCE = ModelSource(NAME, _load, "0.7 million parameters; in the package, so it works offline")
