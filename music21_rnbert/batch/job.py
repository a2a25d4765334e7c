"""What is to be done to each score, in a form that can be sent to a worker."""

import hashlib
import json
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Self
from uuid import uuid4

from music21_rnbert import plugins
from music21_rnbert.core.errors import ModelError
from music21_rnbert.model.base import Model
from music21_rnbert.pipeline.models import load_model
from music21_rnbert.pipeline.options import Options
from music21_rnbert.pipeline.outputs import OutputFormat

_WEIGHTS_SUFFIXES = (".safetensors", ".pt")


@dataclass(frozen=True, slots=True)
class Job:
    """In its `options` the model is a name or an absolute path. One that is loaded already stays
    with the caller, and then the job `lacks_model`.

    `maker` tells apart releases and weights. With `shares_gpu`, a worker that finds the device to
    be a GPU leaves the model, or its network, to the caller too. `shares_cpu` takes that route
    without a GPU, to test and time it.
    """

    options: Options
    format: OutputFormat
    time_limit: float
    shares_gpu: bool
    maker: str
    lacks_model: bool = False
    shares_cpu: bool = False

    @classmethod
    def of(
        cls, options: Options, format: OutputFormat, time_limit: float, shares_gpu: bool
    ) -> Self:
        model, is_loaded = options.model, isinstance(options.model, Model)
        name = "" if is_loaded else str(model)
        if not (is_loaded or (isinstance(model, str) and name in plugins.models())):
            path = Path(name).expanduser()
            if not (name and path.exists()):
                load_model(model)  # says which models there are
            name = str(path.resolve())
        # Nothing says that a loaded model is the one of an earlier run.
        maker = uuid4().hex if is_loaded else describe_maker(name)
        sent = replace(options, model=name, device=str(options.device))
        return cls(sent, format, time_limit, shares_gpu, maker, lacks_model=is_loaded)

    @property
    def fingerprint(self) -> str:
        """Of all that decides an output, apart from the score itself."""
        deciding = asdict(replace(self.options, model="", device=""))
        return digest(json.dumps([self.format.name, deciding, self.maker]).encode())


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
