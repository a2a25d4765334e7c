"""The libraries that come with the `stats` extra, imported when first used."""

from importlib import import_module
from types import ModuleType

from music21_rnbert.core.errors import RnbertError


def import_extra(module: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise RnbertError(
            f"this needs {module.partition('.')[0]}, which is not installed; "
            "run: pip install 'music21-rnbert[stats]'"
        ) from error
