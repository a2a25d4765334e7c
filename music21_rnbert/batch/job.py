"""What is to be done to each score, in a form that can be sent to a worker."""

import hashlib
import json
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Self
from uuid import uuid4

from music21_rnbert import plugins
from music21_rnbert.core.errors import ModelError, OptionError
from music21_rnbert.model.base import Model
from music21_rnbert.pipeline.models import ModelChoice, load_model
from music21_rnbert.pipeline.outputs import SCORE_FORMATS

_WEIGHTS_SUFFIXES = (".safetensors", ".pt")


@dataclass(frozen=True, slots=True)
class Recipe:
    """All that decides an output, apart from the score itself."""

    format: str
    style: str | None
    grain: str
    variants: bool
    marks: tuple[str, ...]
    keep_edits: bool

    def __post_init__(self) -> None:
        known = [*(name for name, each in plugins.formats().items() if each.write), *SCORE_FORMATS]
        if self.format not in known:
            raise OptionError(f"cannot write format {self.format!r}; expected {', '.join(known)}")
        if self.marks and not self.labels_score:
            option = self.marks[0].replace("_", "-")
            raise OptionError(f"--{option} marks the score, so it needs --to musicxml")

    @property
    def labels_score(self) -> bool:
        return self.format in SCORE_FORMATS

    @property
    def suffix(self) -> str:
        if self.labels_score:
            return f".{self.format}"
        return plugins.formats()[self.format].suffixes[0]


@dataclass(frozen=True, slots=True)
class Job:
    """`model` is a name or an absolute path, or None for a model that only the caller has.

    `maker` tells apart releases and weights. With `shares_gpu`, a worker that finds the device to
    be a GPU leaves the model to the caller.
    """

    recipe: Recipe
    model: str | None
    device: str
    time_limit: float
    shares_gpu: bool
    maker: str = ""

    def using(self, model: ModelChoice) -> Self:
        if isinstance(model, Model):
            # Nothing says that this object is the one of an earlier run.
            return replace(self, model=None, maker=uuid4().hex)
        name = str(model)
        if not (isinstance(model, str) and name in plugins.models()):
            path = Path(name).expanduser()
            if not (name and path.exists()):
                load_model(model)  # says which models there are
            name = str(path.resolve())
        return replace(self, model=name, maker=describe_maker(name))

    @property
    def fingerprint(self) -> str:
        return digest(json.dumps([asdict(self.recipe), self.maker]).encode())


def describe_maker(model: str) -> str:
    """The release, and the model by its name or by the content of its files."""
    path = Path(model)
    if path.is_absolute() and path.exists():
        inside = (each for each in path.glob("*") if each.suffix.lower() in _WEIGHTS_SUFFIXES)
        try:
            digests = [file_digest(each) for each in ([path] if path.is_file() else sorted(inside))]
        except OSError as error:
            raise ModelError(f"{error.filename}: cannot be read: {error.strerror}") from error
        model = digest("".join(digests).encode())[:16]
    return f"music21_rnbert {version('music21-rnbert')}, model {model}"


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
