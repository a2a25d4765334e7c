"""Find a model by name or path, and load it once."""

from functools import lru_cache
from os import PathLike
from pathlib import Path
from threading import RLock

from music21_rnbert import plugins
from music21_rnbert.core.errors import ModelError
from music21_rnbert.core.files import file_errors
from music21_rnbert.model.base import Model
from music21_rnbert.pipeline.options import DEFAULT_MODEL, ModelChoice

_loading = RLock()  # a plugin's model may load another


@file_errors(ModelError)
def load_model(model: ModelChoice = DEFAULT_MODEL, device: str = "auto") -> Model:
    """Load a model, once in each process.

    Parameters
    ----------
    model
        A name from ``rnbert models``, or a checkpoint file or folder. A name wins over a file of
        that name; write "./name" for the file.
    device
        Where it runs: "cpu", "cuda", "cuda:1" or "mps". "auto" takes a GPU if there is one.

    Examples
    --------
    >>> "dcml" in load_model().styles
    True
    """
    if isinstance(model, Model):
        return model
    sources = plugins.models()
    with _loading:
        if isinstance(model, str) and model in sources:
            return _load_named(model, str(device))
        if isinstance(model, str | PathLike) and model and Path(model).expanduser().exists():
            path = Path(model).expanduser().resolve()
            return _load_path(path, _last_change(path), str(device))
    raise ModelError(
        f"there is no model {str(model)!r}; expected {', '.join(sources)}, or the path of a "
        "checkpoint file or folder"
    )


@lru_cache(maxsize=4)
def _load_named(name: str, device: str) -> Model:
    return plugins.models()[name].load(device)


@lru_cache(maxsize=2)
def _load_path(path: Path, last_change: int, device: str) -> Model:
    """`last_change` only keys the cache, so that a model trained again is loaded again."""
    from music21_rnbert.model import checkpoints

    return checkpoints.load_model(path, device)


def _last_change(path: Path) -> int:
    return max(each.lstat().st_mtime_ns for each in (path, *path.glob("*")))
