"""The default model: RNBert's method in two small networks, whose weights ship with the package."""

from pathlib import Path

from music21_rnbert.model.base import Model, ModelSource

NAME = "compact"
WEIGHTS = Path(__file__).parent.parent / "weights" / "compact.safetensors"
CHORDAL_WEIGHTS = WEIGHTS.with_name("compact-chordal.safetensors")
# By the names that a training knows them by.
NETWORKS = {each.stem: each for each in (WEIGHTS, CHORDAL_WEIGHTS)}


def _load(device: str) -> Model:
    from music21_rnbert.model.checkpoints import read_checkpoint
    from music21_rnbert.model.compact.model import from_checkpoint
    from music21_rnbert.model.compact.pair import PairedModel
    from music21_rnbert.model.inference import choose_device

    chosen = choose_device(device)
    models = (from_checkpoint(read_checkpoint(each), chosen) for each in (WEIGHTS, CHORDAL_WEIGHTS))
    return PairedModel(*(each.network for each in models))


SOURCE = ModelSource(NAME, _load, "1.4 million parameters; in the package, so it works offline")
