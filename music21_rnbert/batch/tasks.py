"""The work on one score, as a worker does it. Bytes come in and go out, so no files are shared."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, cast

from music21_rnbert import plugins
from music21_rnbert.batch.handover import Handover
from music21_rnbert.batch.job import Job, describe_maker
from music21_rnbert.core.errors import ModelError, RnbertError, RnbertWarning
from music21_rnbert.model import compact
from music21_rnbert.pipeline import file_to_file
from music21_rnbert.pipeline.analyze import Request, analyze_requests
from music21_rnbert.pipeline.file_to_file import Stage, attempt
from music21_rnbert.pipeline.models import load_model
from music21_rnbert.pipeline.options import ModelChoice, Options

if TYPE_CHECKING:
    from music21_rnbert.model.compact.model import CompactModel


@dataclass(slots=True)
class Work:
    """A score file on its way. A file that cannot be opened is one piece."""

    name: str
    data: bytes
    pieces: list[Stage] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    handover: Handover | None = None

    @property
    def awaits_model(self) -> bool:
        if self.pieces:
            return any(isinstance(piece, Request) for piece in self.pieces)
        return self.handover is not None


@lru_cache(maxsize=1)
def prepare(job: Job) -> Options | None:
    """Load the model, unless all of it is left to the caller. An error here is the whole job's."""
    plugins.formats()
    if job.lacks_model or (_shares_device(job) and not _is_compact(str(job.options.model))):
        return None
    own = replace(job, options=replace(job.options, device="cpu")) if _shares_device(job) else job
    options = with_loaded_model(own, job.options.model)
    if (maker := describe_maker(str(job.options.model))) != job.maker:
        raise ModelError(f"the job was started with {job.maker}, but a worker has {maker}")
    return options


def _shares_device(job: Job) -> bool:
    if job.shares_cpu or not job.shares_gpu:
        return job.shares_cpu
    from music21_rnbert.model.inference import choose_device

    return choose_device(job.options.device).type != "cpu"


def _is_compact(model: str) -> bool:
    """Only that is small enough for each worker to hold, as decoding needs."""
    from music21_rnbert.model.checkpoints import architecture_of

    if Path(model).is_absolute():
        return architecture_of(Path(model)) == compact.NAME
    return plugins.models()[model] is compact.SOURCE


def with_loaded_model(job: Job, model: ModelChoice) -> Options:
    options = replace(job.options, model=load_model(model, job.options.device))
    list(analyze_requests([], options))  # refuses a style that the model lacks
    return options


def advance(job: Job, work: Work) -> Work:
    """Take a score as far as this process can: to its outputs, or to the model that it lacks."""
    options, begun = prepare(job), work.pieces
    hands_over = options is not None and not work.handover and _shares_device(job)
    if options and work.handover:
        begun = work.handover.stages(cast("CompactModel", options.model))
    with TemporaryDirectory() as folder, noting_warnings(work):
        path = Path(folder, work.name)
        path.write_bytes(work.data)
        arguments = path, begun, job.format, options or job.options
        stages = attempt(file_to_file.advance, *arguments, analyse=bool(options) and not hands_over)

    def without_path(message: object) -> str:
        line = " ".join(str(message).splitlines())
        return line.replace(f"{path}: ", "").replace(f"{folder}{os.sep}", "")

    pieces = [
        RnbertError(without_path(each)) if isinstance(each, RnbertError) else each
        for each in (stages if isinstance(stages, list) else [stages])
    ]
    done = Work(work.name, b"", pieces, list(dict.fromkeys(map(without_path, work.warnings))))
    if hands_over and done.awaits_model:
        return replace(done, pieces=[], handover=Handover.of(pieces))
    return done


@contextmanager
def noting_warnings(work: Work) -> Iterator[None]:
    with warnings.catch_warnings(record=True, action="ignore") as caught:
        warnings.simplefilter("always", RnbertWarning)
        yield
    work.warnings += [str(each.message) for each in caught]
