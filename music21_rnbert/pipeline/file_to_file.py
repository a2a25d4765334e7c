"""The one way from a score's file to its outputs, alone or in a folder run."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import RnbertError
from music21_rnbert.core.files import write_bytes
from music21_rnbert.labelled_scores.copies import labelled_copy
from music21_rnbert.pipeline.analyze import Request, analyze_requests, request_for
from music21_rnbert.pipeline.lead_sheets import open_to_analyze
from music21_rnbert.pipeline.options import Options
from music21_rnbert.pipeline.outputs import OutputFormat, check_output, piece_paths
from music21_rnbert.pipeline.scores import ScorePiece, readable

Stage = Request | Analysis | bytes | RnbertError
"""A piece goes from a request to an analysis to its output, or stops as an error."""
Next = TypeVar("Next")


def analyze_file(
    score: Path, output: Path | None, format: str | None, options: Options, *, overwrite: bool
) -> str:
    """Several pieces go to `name-1.ext` and so on. Without `output`, gives the text."""
    chosen = OutputFormat.of(output, format)
    chosen.check(options)
    if output:
        check_output(output, overwrite, [score, options.beats])
    stages = advance(score, [], chosen, options)
    contents = readable(stages)
    if output is None:
        return "\n".join(each.decode() for each in contents if isinstance(each, bytes))
    for stage, path in zip(stages, piece_paths(output, len(stages), overwrite), strict=True):
        if isinstance(stage, bytes):
            write_bytes(path, stage, overwrite=overwrite)
    return ""


def advance(
    score: Path,
    stages: list[Stage],
    format: OutputFormat,
    options: Options,
    *,
    analyse: bool = True,
) -> list[Stage]:
    """Take each piece of a file as far as it goes, from `stages` if it has begun.

    Without `analyse` the pieces stop before the model, which another process has.
    """
    pieces: list[ScorePiece | RnbertError] = []
    if not stages or format.labels_score:
        pieces = open_to_analyze(score, options, notation=format.needs_notation(score))
    stages = stages or [
        attempt(request_for, each, options) if isinstance(each, ScorePiece) else each
        for each in pieces
    ]
    stages = analysed(stages, options) if analyse else stages
    done = [
        (piece, [stage])
        for piece, stage in zip(pieces, stages, strict=False)
        if isinstance(piece, ScorePiece) and isinstance(stage, Analysis)
    ]
    if format.labels_score and len(stages) > 1 and done and not done[0][0].notation:
        readable(stages)  # all go back into the one file
        return [attempt(labelled_copy, done, format.suffix, **options.marks)]
    return [
        attempt(format.render, stage, pieces[index] if pieces else None, options)
        if isinstance(stage, Analysis)
        else stage
        for index, stage in enumerate(stages)
    ]


def analysed(stages: list[Stage], options: Options) -> list[Stage]:
    """The stages with each request answered. They go together, unless one of them fails."""

    def answer(requests: list[Request]) -> list[Analysis]:
        return list(analyze_requests(requests, options))

    requests = [each for each in stages if isinstance(each, Request)]
    together = attempt(answer, requests) if requests else []
    if isinstance(together, RnbertError):
        alone = [attempt(answer, [each]) for each in requests] if len(requests) > 1 else [together]
        answers = iter([each if isinstance(each, RnbertError) else each[0] for each in alone])
    else:
        answers = iter(together)
    return [next(answers) if isinstance(each, Request) else each for each in stages]


def attempt(step: Callable[..., Next], *arguments: Any, **keywords: Any) -> Next | RnbertError:
    """The step's result or its error: whatever one piece does must not stop the others."""
    try:
        return step(*arguments, **keywords)
    except RnbertError as error:
        return error
    except Warning:
        raise
    except Exception as error:
        failure = RnbertError(f"unexpected {type(error).__name__}: {error}")
        failure.__cause__ = error
        return failure
