"""MusicBERT, and RNBert as published. Importing this package does not import torch."""

from music21_rnbert.model.base import Model, ModelSource


def _load(device: str) -> Model:
    from music21_rnbert.model.inference import choose_device
    from music21_rnbert.model.musicbert.hub import download
    from music21_rnbert.model.musicbert.published import load_files

    chosen = choose_device(device)
    return load_files(SOURCE.name, download(), chosen)


SOURCE = ModelSource(
    "musicbert",
    _load,
    "RNBert as published (Sailor 2024); a large download from the Hugging Face hub, best on a GPU",
)
