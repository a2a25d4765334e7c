"""What `evaluate` and `agreement` share: reading their inputs, and adding a model's analysis."""

import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from itertools import takewhile
from os import PathLike
from pathlib import Path

from music21_rnbert.core.analysis import Analysis, Annotator
from music21_rnbert.core.errors import (
    AnalysisError,
    FormatError,
    OptionError,
    RnbertError,
    RnbertWarning,
)
from music21_rnbert.core.files import file_errors
from music21_rnbert.core.lists import as_list
from music21_rnbert.core.names import short_name
from music21_rnbert.evaluation.pieces import Piece, TooFewPeopleError, distinct
from music21_rnbert.hookspecs import PROJECT
from music21_rnbert.labelled_scores.files import format_of
from music21_rnbert.model.training_scores import was_trained_on
from music21_rnbert.pipeline import discovery
from music21_rnbert.pipeline.analyze import analyze_notes
from music21_rnbert.pipeline.convert import find_format, read_all
from music21_rnbert.pipeline.measuring.matching import match_pieces
from music21_rnbert.pipeline.models import load_model
from music21_rnbert.pipeline.options import ModelChoice, PathName
from music21_rnbert.pipeline.scores import CORPUS_PREFIX, ScoreSource, naming, score_path

Source = PathName | Analysis
Loader = tuple[str, Callable[[str], Piece]]
"""A piece's name, and what loads it under that name or one made distinct from the others."""
_LONGEST_NAME = 40


@file_errors(FormatError)
def as_sources(sources: Iterable[Source | Iterable[Source]]) -> list[Path | Analysis]:
    """Open up lists, check that each path exists, and drop a path that is given twice."""
    found: dict[object, Path | Analysis] = {}
    for item in sources:
        for source in as_list(item):
            if isinstance(source, Analysis):
                found[len(found)] = source
                continue
            if not isinstance(source, str | PathLike):
                raise OptionError(f"expected a path or an Analysis, got {type(source).__name__}")
            path = Path(source).expanduser()
            if path.as_posix().startswith(CORPUS_PREFIX):
                path = score_path(path)
            if not path.exists():
                raise FormatError(f"{path}: no such file or folder")
            found.setdefault(path.resolve(), path)
    return list(found.values())


@file_errors(FormatError)
def as_folder(score: ScoreSource | None) -> Path | None:
    path = Path(score).expanduser() if isinstance(score, str | PathLike) else None
    return path if path and path.is_dir() else None


def name_of(file: Path) -> str:
    """A file called `score` or `analysis` goes by its folder's name."""
    stem = file.stem.removesuffix(".harmonies")
    return file.absolute().parent.name if stem.lower().startswith(("score", "analysis")) else stem


def piece_in(folder: Path, name: str) -> discovery.PieceFiles:
    """The only piece in a folder, or the one called `name`."""
    pieces = discovery.find_pieces(folder)
    for ours, theirs in match_pieces([[discovery.PieceFiles(name)], pieces]):
        if ours and theirs:
            return theirs
    raise AnalysisError(f"{folder} holds {len(pieces)} pieces, and none is called {name!r}")


def score_for(name: str, score: ScoreSource | None) -> ScoreSource | None:
    """`score` itself or, if it is a folder, the piece's score in it."""
    folder = as_folder(score)
    if folder is None:
        return score
    if found := piece_in(folder, name).score:
        return found
    raise AnalysisError(f"{folder} holds no score of {name}")


def may_hold_several_people(path: Path) -> bool:
    return bool(format_of(path.suffix)) or find_format(path, None, "read").several


def was_labelled_by_us(score: Path) -> bool:
    format = format_of(score.suffix)
    with naming(score):
        return bool(format and format.read_labels(score_path(score))[1])


def read_source(source: Path | Analysis) -> list[Analysis]:
    if isinstance(source, Analysis):
        return [source]
    analyses = read_all(source)
    if len(analyses) > 1 and not may_hold_several_people(source):
        raise FormatError(
            f"{source} holds {len(analyses)} movements; to compare them, give each its own file"
        )
    return discovery.marked_automatic(analyses, source)


def named_apart(analyses: Sequence[Analysis]) -> list[Analysis]:
    """Where a file names no annotator, or the same as another file, its place stands in."""
    analyses = [_without_credits(each) for each in analyses]
    files = {each.source: Path(each.source).absolute().parts for each in analyses if each.source}
    levels = zip(*(parts[:-1] for parts in files.values()), strict=False)
    shared = len([*takewhile(lambda names: len(set(names)) == 1, levels)])
    tops = Counter(parts[shared] for parts in files.values())
    files_by = Counter(name for name, _ in {(a.annotator.name, a.source) for a in analyses})

    def named(analysis: Analysis) -> Analysis:
        name = analysis.annotator.name
        if not analysis.source or (name and files_by[name] == 1):
            return analysis
        top, *_ = own = files[analysis.source][shared:]
        place = top if tops[top] == 1 else "/".join(own)
        annotator = replace(analysis.annotator, name=f"{name} ({place})" if name else place)
        return replace(analysis, annotator=annotator)

    return [named(each) for each in analyses]


def _without_credits(analysis: Analysis) -> Analysis:
    """A name of modest length stays whole, since it may be "Lee, Ann"."""
    annotator = analysis.annotator
    if annotator.automatic or len(annotator.name) <= _LONGEST_NAME:
        return analysis
    return replace(analysis, annotator=replace(annotator, name=short_name(annotator.name)))


def piece_name(analyses: Sequence[Analysis]) -> str:
    """The name of the one file that holds the analyses, or else their title."""
    sources = {each.source for each in analyses}
    stem = Path(analyses[0].source).stem
    title = next((each.title for each in analyses if each.title), "")
    return (stem if len(sources) == 1 else "") or title or stem or "piece"


def load_each(
    loaders: Sequence[Loader], *, expect_lone: bool = False
) -> tuple[list[Piece], dict[str, str]]:
    """The pieces that load, and why the others do not. If none does, an error is raised.

    Each that is left out gets a warning, except with `expect_lone` those that have one annotator.
    """
    pieces = []
    failed: dict[str, RnbertError] = {}
    lone: dict[str, RnbertError] = {}
    for name, (_, load) in zip(distinct(name for name, _ in loaders), loaders, strict=True):
        try:
            pieces.append(load(name))
        except TooFewPeopleError as error:
            lone[name] = error
        except RnbertError as error:
            failed[name] = error
    if not pieces:
        raise [*failed.values(), *lone.values()][0]
    for name, reason in (failed if expect_lone else failed | lone).items():
        warnings.warn(f"{name} is left out: {reason}", RnbertWarning, stacklevel=3)
    reasons = {name: str(reason) for name, reason in failed.items()}
    return pieces, reasons | dict.fromkeys(lone, TooFewPeopleError.REASON)


def with_model(
    pieces: Sequence[Piece],
    model: ModelChoice,
    device: str,
    *,
    run: Collection[str],
    trained: Collection[str],
) -> list[Piece]:
    """Add the model's analysis to the pieces named in `run`, and mark those in `trained`."""
    loaded = load_model(model, device)
    scores = [piece.notes for piece in pieces if piece.name in run and piece.notes is not None]
    analyses = analyze_notes(scores, model=loaded)
    added = []
    for piece in pieces:
        name = distinct([*piece.annotators, loaded.name])[-1]
        if piece.name in run:
            analysis = replace(next(analyses), annotator=Annotator(name, automatic=True))
            piece = replace(piece, analyses=[*piece.analyses, analysis])
        if piece.name in trained:
            piece = replace(piece, trained=piece.trained | {name})
        added.append(piece)
    return added


def seen_in_training(piece: Piece) -> bool:
    return piece.notes is not None and was_trained_on(piece.notes)


def mark_saved_analyses(piece: Piece) -> Piece:
    """Mark the analyses that our own models once made of a piece in their training data."""
    ours = [i for i in piece.models if piece.analyses[i].annotator.name.startswith(PROJECT)]
    if not (ours and seen_in_training(piece)):
        return piece
    return replace(piece, trained=frozenset(piece.annotators[i] for i in ours))
