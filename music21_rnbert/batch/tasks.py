"""The work on one score, as a worker does it. Bytes come in and go out, so no files are shared."""

import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from music21 import stream

from music21_rnbert import plugins
from music21_rnbert.adapters.streams import Layout
from music21_rnbert.batch.job import Job, describe_maker
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import ModelError, RnbertError, RnbertWarning
from music21_rnbert.core.notes import Notes
from music21_rnbert.labelled_scores.export import write_musicxml
from music21_rnbert.labelled_scores.streams import put
from music21_rnbert.model.base import Model
from music21_rnbert.pipeline.analyze import analyze_notes
from music21_rnbert.pipeline.convert import to_text
from music21_rnbert.pipeline.models import ModelChoice, load_model
from music21_rnbert.pipeline.pins import edited_draft
from music21_rnbert.pipeline.scores import (
    is_midi,
    load_scores,
    open_for_analysis,
    open_notation,
    pieces_of,
    read_pieces,
)


@dataclass(frozen=True, slots=True)
class Failure:
    reason: str


@dataclass(frozen=True, slots=True)
class Parsed:
    """A piece that waits for the model, with its earlier analysis as the user has edited it."""

    notes: Notes
    draft: Analysis | None = None


@dataclass(slots=True)
class Work:
    """A score file on its way. Each piece goes from notes to an analysis to its output's bytes,
    or stops as a `Problem`. A file that cannot be opened is one piece.
    """

    name: str
    data: bytes
    pieces: list[Parsed | Analysis | bytes | Failure] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def awaits_model(self) -> bool:
        return any(isinstance(piece, Parsed) for piece in self.pieces)


@lru_cache(maxsize=1)
def prepare(job: Job) -> Model | None:
    """Load the model, unless it is left to the caller. An error here is the whole job's."""
    plugins.formats()
    if job.model is None:
        return None
    if job.shares_gpu:
        from music21_rnbert.model.inference import choose_device

        if choose_device(job.device).type != "cpu":
            return None
    model = checked_model(job, job.model)
    if (maker := describe_maker(job.model)) != job.maker:
        raise ModelError(f"the job was started with {job.maker}, but a worker has {maker}")
    return model


def checked_model(job: Job, choice: ModelChoice) -> Model:
    model = load_model(choice, job.device)
    analyses_of(job, model, [])  # refuses a style that the model lacks
    return model


def analyses_of(job: Job, model: Model, pieces: list[Parsed]) -> list[Analysis]:
    notes, recipe = [piece.notes for piece in pieces], job.recipe
    drafts = [piece.draft for piece in pieces]
    return list(analyze_notes(notes, drafts, model=model, style=recipe.style, grain=recipe.grain))


def analyse_each(job: Job, model: Model, work: Work) -> None:
    with _noting_warnings(work):
        work.pieces = [
            _attempt(lambda parsed: analyses_of(job, model, [parsed])[0], piece)
            if isinstance(piece, Parsed)
            else piece
            for piece in work.pieces
        ]


def advance(job: Job, work: Work) -> Work:
    """Take a score as far as this process can: to its outputs or, without the model, its notes."""
    model = prepare(job)
    with TemporaryDirectory() as folder, _noting_warnings(work):
        path = Path(folder, work.name)
        layouts: list[Layout | None] = []
        if not work.pieces or job.recipe.labels_score:
            path.write_bytes(work.data)
            read = _attempt(_read, job, path)
            read = [(None, read)] if isinstance(read, Failure) else read
            layouts = [layout for layout, _ in read]
            work.pieces = work.pieces or [piece for _, piece in read]
        if model is not None:
            analyse_each(job, model, work)
        for index, piece in enumerate(work.pieces):
            if isinstance(piece, Analysis):
                layout = layouts[index] if job.recipe.labels_score else None
                work.pieces[index] = _attempt(_render, job, piece, layout, Path(folder))

    def without_path(message: str) -> str:
        return message.replace(f"{path}: ", "").replace(f"{folder}{os.sep}", "")

    pieces = [Failure(without_path(p.reason)) if isinstance(p, Failure) else p for p in work.pieces]
    return Work(work.name, b"", pieces, list(dict.fromkeys(map(without_path, work.warnings))))


def _read(job: Job, path: Path) -> list[tuple[Layout | None, Parsed | Failure]]:
    def parse(piece: stream.Stream) -> tuple[Layout, Parsed]:
        [(layout, notes)] = read_pieces(piece)
        return layout, Parsed(notes, edited_draft(layout) if job.recipe.keep_edits else None)

    if job.recipe.labels_score:
        music = open_notation(path)
    elif is_midi(path):
        return [(None, Parsed(notes)) for notes in load_scores(path)]
    else:
        music = open_for_analysis(path, keep_edits=job.recipe.keep_edits)
    read = (_attempt(parse, piece) for piece in pieces_of(music))
    return [(None, each) if isinstance(each, Failure) else each for each in read]


def _render(job: Job, analysis: Analysis, layout: Layout | None, folder: Path) -> bytes:
    recipe = job.recipe
    if layout is None:
        format = plugins.formats()[recipe.format]
        return to_text(analysis, format, variants=recipe.variants).encode()
    marks: dict[str, Any] = dict.fromkeys(recipe.marks, True)
    put(analysis, layout, **marks)
    path = folder / f"labelled{recipe.suffix}"
    write_musicxml(layout.music, path, overwrite=True)
    return path.read_bytes()


def _attempt(step: Callable[..., Any], *arguments: Any) -> Any:
    """The step's result, or a Problem: whatever one piece does must not stop the others."""
    try:
        return step(*arguments)
    except RnbertError as error:
        return Failure(" ".join(str(error).splitlines()))
    except Exception as error:
        return Failure(" ".join(f"unexpected {type(error).__name__}: {error}".splitlines()))


@contextmanager
def _noting_warnings(work: Work) -> Iterator[None]:
    with warnings.catch_warnings(record=True, action="ignore") as caught:
        warnings.simplefilter("always", RnbertWarning)
        yield
    work.warnings += [str(each.message) for each in caught]
