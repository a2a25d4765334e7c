"""Read any mix of analyses and scores, piece by piece, without stopping at a bad file."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from music21 import stream

from music21_rnbert.annotate.figures import check_readable
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import (
    FormatError,
    ModelError,
    OptionError,
    RnbertError,
    RnbertWarning,
    listed,
)
from music21_rnbert.core.files import file_errors
from music21_rnbert.core.lists import as_list
from music21_rnbert.core.names import short_name
from music21_rnbert.model.training_scores import was_trained_on
from music21_rnbert.pipeline import discovery
from music21_rnbert.pipeline.analyze import analyze_requests, request_for
from music21_rnbert.pipeline.convert import find_format, read_all
from music21_rnbert.pipeline.options import Options, PathName
from music21_rnbert.pipeline.outputs import piece_numbers
from music21_rnbert.pipeline.scores import (
    CORPUS_PREFIX,
    is_score_file,
    load_scores,
    open_pieces,
    readable,
    score_path,
)
from music21_rnbert.queries.rows import PieceAnalysis

QuerySource = PathName | Analysis | stream.Stream
_MOST_FAILURES, _MOST_WARNINGS = 10, 3


class _Part(NamedTuple):
    """An analysis, with the number of its piece if the file holds several."""

    analysis: Analysis
    number: str = ""
    trained: bool | None = None


class Inputs:
    """Gives each analysis once, a piece's together and people's first; then warns of any trouble.

    With `training`, a score is also read where our model's analysis lies beside it, to tell
    whether the model trained on it. `failed` has the reason for each file that was left out.
    """

    def __init__(
        self, sources: Sequence[object], options: Options, *, verbose: bool, training: bool = True
    ) -> None:
        self.failed: dict[str, str] = {}
        self._options, self._verbose, self._training = options, verbose, training
        self._errors: list[RnbertError] = []
        self._warnings: list[tuple[str, str]] = []
        self._names: Counter[str] = Counter()
        self._given: list[Analysis] = []
        self._streams: list[stream.Stream] = []
        self._paths: list[Path] = []
        for source in (each for given in sources for each in as_list(given)):
            if isinstance(source, Analysis):
                self._given.append(source)
            elif isinstance(source, stream.Stream):
                self._streams.append(source)
            elif isinstance(source, str | PathLike):
                with self._reading(source):
                    self._paths.append(_checked(Path(source).expanduser()))
            else:
                raise OptionError(
                    f"expected a path, an Analysis or a music21 stream, got {type(source).__name__}"
                )

    def __iter__(self) -> Iterator[PieceAnalysis]:
        is_empty = True
        for each in self._analyses():
            is_empty = False
            yield each
        if is_empty and len(self._errors) == 1:
            raise self._errors[0]
        self._warn()
        if is_empty:
            where = f" in {listed(self._paths)}" if self._paths else ""
            raise FormatError(f"there is no analysis or score that can be read{where}")

    def _analyses(self) -> Iterator[PieceAnalysis]:
        for files in discovery.find_pieces_among(self._paths, self._fail):
            paths = [*files.analyses, *files.automatic]
            parts = self._read(paths, files.score) if paths else self._analyse(files.score)
            composer = discovery.composer_in_path(files.score or paths[0])
            yield from self._of_piece(files.name, composer, parts, files.score)
        for analyses in _by_piece(self._given):
            file = Path(analyses[0].source)
            name, composer = analyses[0].title or file.stem, discovery.composer_in_path(file)
            yield from self._of_piece(name or "piece", composer, [*map(_Part, analyses)], None)
        for music in self._streams:
            if parts := self._analyse(music):
                yield from self._of_piece(parts[0].analysis.title or "piece", "", parts, music)

    def _of_piece(
        self, name: str, composer: str, parts: list[_Part], score: Path | stream.Stream | None
    ) -> Iterator[PieceAnalysis]:
        self._names[name] += 1
        name += f" ({self._names[name]})" * (self._names[name] > 1)
        parts.sort(key=lambda part: (part.number, part.analysis.annotator.automatic))
        numbers = Counter(part.number for part in parts)
        files = Counter(part.analysis.source for part in parts)
        for analysis, number, trained in parts:
            file = Path(analysis.source).name if files[analysis.source] == 1 else ""
            whose = (file or short_name(analysis.annotator.name)) * (numbers[number] > 1)
            named = composer or analysis.composer or max(p.analysis.composer for p in parts)
            piece = f"{name}-{number}" if number else name
            yield PieceAnalysis(piece, named, analysis, None if number else score, trained, whose)

    def _read(self, paths: Sequence[Path], score: Path | None) -> list[_Part]:
        parts: list[_Part] = []
        for path in paths:
            with self._reading(path):
                analyses = read_all(path)
                are_movements = len(analyses) > 1 and not find_format(path, None, "read").several
                numbers = piece_numbers(len(analyses)) if are_movements else [""] * len(analyses)
                parts += map(_Part, discovery.marked_automatic(analyses, path), numbers)
        if score and self._training and any(p.analysis.annotator.is_our_model for p in parts):
            with self._reading(score, needed=False):
                trained = any(map(was_trained_on, load_scores(score)))
                return [part._replace(trained=trained) for part in parts]
        return parts

    def _analyse(self, score: Path | stream.Stream | None) -> list[_Part]:
        """The numerals that stand in the score or, if there are none, the model's."""
        assert score is not None
        parts = []
        file = str(score) if isinstance(score, Path) else ""
        with self._reading(file or repr(score)):
            opened = open_pieces(score)
            readable(opened)
            for number, piece in zip(piece_numbers(len(opened)), opened, strict=True):
                if isinstance(piece, RnbertError):
                    continue
                analyses = list(map(check_readable, piece.analyses())) or list(
                    analyze_requests([request_for(piece, self._options)], self._options)
                )
                trained = was_trained_on(piece.notes) if self._training else None
                place = number if len(opened) > 1 else ""
                parts += [_Part(replace(each, source=file), place, trained) for each in analyses]
        return parts

    @contextmanager
    def _reading(self, path: PathName, *, needed: bool = True) -> Iterator[None]:
        """Keep this file's warnings and its error for the end. A bad option is not its fault."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", RnbertWarning)
            try:
                with file_errors(FormatError):
                    yield
            except (ModelError, OptionError):
                raise
            except RnbertError as error:
                if needed:
                    self._fail(path, error)
                else:
                    self._warnings.append((str(path), str(error)))
        ours = (each for each in caught if issubclass(each.category, RnbertWarning))
        self._warnings += [(str(path), _naming(path, each.message)) for each in ours]

    def _fail(self, path: PathName, error: RnbertError) -> None:
        self._errors.append(error)
        self.failed[str(path)] = _naming(path, error)

    def _warn(self) -> None:
        messages = [message for _, message in self._warnings]
        failures = [f"left out {reason}" for reason in self.failed.values()]
        if len(messages) > _MOST_WARNINGS and not self._verbose:
            files = len({file for file, _ in self._warnings})
            messages = [
                f"{len(messages)} warnings about {files} of the files that were read; "
                f"`verbose=True` shows them all. The first: {messages[0]}"
            ]
        if len(failures) > _MOST_FAILURES and not self._verbose:
            more = len(failures) - _MOST_FAILURES
            failures[_MOST_FAILURES:] = [f"left out {more} more; `verbose=True` names them all"]
        for message in messages + failures:
            warnings.warn(message, RnbertWarning, stacklevel=5)


def _by_piece(analyses: Sequence[Analysis]) -> Iterable[list[Analysis]]:
    """Those that different annotators made in one file are of one piece."""
    seen: Counter[object] = Counter()
    pieces: dict[object, list[Analysis]] = {}
    for index, analysis in enumerate(analyses):
        seen[who := (analysis.source, analysis.annotator)] += 1
        pieces.setdefault((analysis.source or index, seen[who]), []).append(analysis)
    return pieces.values()


def _checked(path: Path) -> Path:
    if path.as_posix().startswith(CORPUS_PREFIX):
        return score_path(path)
    if not path.exists():
        raise FormatError(f"{path}: no such file or folder")
    if not (path.is_dir() or is_score_file(path)):
        find_format(path, None, "read")
    return path


def _naming(path: PathName, message: object) -> str:
    return str(message) if str(path) in str(message) else f"{path}: {message}"
