"""The libraries that come with the `stats` extra, imported when first used."""

from importlib import import_module
from types import ModuleType

from music21_rnbert.core.errors import missing_extra


def import_extra(module: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise missing_extra(module.partition(".")[0], "stats") from error
