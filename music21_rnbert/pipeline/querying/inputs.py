"""Read any mix of analyses and scores, piece by piece, without stopping at a bad file."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from music21 import roman, stream

from music21_rnbert.adapters.streams import Layout
from music21_rnbert.annotate.figures import check_readable
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import (
    FormatError,
    OptionError,
    RnbertError,
    RnbertWarning,
    listed,
)
from music21_rnbert.core.lists import as_list
from music21_rnbert.core.names import short_name
from music21_rnbert.labelled_scores.streams import analyses_standing
from music21_rnbert.model.training_scores import was_trained_on
from music21_rnbert.pipeline import discovery
from music21_rnbert.pipeline.analyze import analyze_requests, request_for
from music21_rnbert.pipeline.convert import find_format, read_all
from music21_rnbert.pipeline.options import Options, PathName
from music21_rnbert.pipeline.outputs import piece_numbers
from music21_rnbert.pipeline.querying.troubles import Troubles
from music21_rnbert.pipeline.scores import (
    CORPUS_PREFIX,
    is_score_file,
    load_scores,
    open_pieces,
    pieces_of,
    readable,
    score_path,
)
from music21_rnbert.queries.rows import PieceAnalysis

QuerySource = PathName | Analysis | stream.Stream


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
        self,
        sources: Sequence[object],
        options: Options,
        *,
        with_model: bool,
        verbose: bool,
        training: bool = True,
    ) -> None:
        self._troubles = Troubles(verbose=verbose)
        self.failed = self._troubles.failed
        self._options, self._with_model, self._training = options, with_model, training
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
                with self._troubles.reading(source):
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
        if is_empty and len(self._troubles.errors) == 1:
            raise self._troubles.errors[0]
        self._troubles.warn()
        if is_empty:
            where = f" in {listed(self._paths)}" if self._paths else ""
            raise FormatError(f"there is no analysis or score that can be read{where}")

    def _analyses(self) -> Iterator[PieceAnalysis]:
        for files in discovery.find_pieces_among(self._paths, self._troubles.fail):
            paths = [*files.analyses, *files.automatic]
            parts = self._read(paths)
            if files.score and (self._with_model or not paths):
                parts += self._analyse(files.score, standing=not paths)
            if files.score and self._training:
                parts = self._with_training(parts, files.score)
            composer = discovery.composer_in_path(files.score or paths[0])
            yield from self._of_piece(files.name, composer, parts, files.score)
        for analyses in _by_piece(self._given):
            file = Path(analyses[0].source)
            name, composer = analyses[0].title or file.stem, discovery.composer_in_path(file)
            yield from self._of_piece(name or "piece", composer, [*map(_Part, analyses)], None)
        for music in self._streams:
            if parts := self._numerals_alone(music) or self._analyse(music, standing=True):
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
            if analysis.annotator.is_our_model and analysis.source in ("", str(score)):
                file = "model"
            whose = (file or short_name(analysis.annotator.name)) * (numbers[number] > 1)
            named = composer or analysis.composer or max(p.analysis.composer for p in parts)
            piece = f"{name}-{number}" if number else name
            yield PieceAnalysis(piece, named, analysis, None if number else score, trained, whose)

    def _read(self, paths: Sequence[Path]) -> list[_Part]:
        parts: list[_Part] = []
        for path in paths:
            with self._troubles.reading(path):
                analyses = read_all(path)
                are_movements = len(analyses) > 1 and not find_format(path, None, "read").several
                numbers = piece_numbers(len(analyses)) if are_movements else [""] * len(analyses)
                parts += map(_Part, discovery.marked_automatic(analyses, path), numbers)
        return parts

    def _numerals_alone(self, music: stream.Stream) -> list[_Part]:
        """Of a stream without notes, as music21 makes from RomanText."""
        parts: list[_Part] = []
        if all(isinstance(each, roman.RomanNumeral) for each in music.recurse().notes):
            with self._troubles.reading(repr(music), needed=False):
                pieces = pieces_of(music)
                for number, each in zip(piece_numbers(len(pieces)), pieces, strict=True):
                    analyses = filter(_has_numerals, analyses_standing(Layout(each)))
                    parts += [_Part(one, number * (len(pieces) > 1)) for one in analyses]
        return parts

    def _analyse(self, score: Path | stream.Stream, *, standing: bool) -> list[_Part]:
        """The numerals `standing` in the score, and the model's if asked or there are none."""
        parts = []
        file = str(score) if isinstance(score, Path) else ""
        with self._troubles.reading(file or repr(score)):
            opened = open_pieces(score, charts=self._options.chord_symbols)
            readable(opened)
            for number, piece in zip(piece_numbers(len(opened)), opened, strict=True):
                if isinstance(piece, RnbertError):
                    continue
                analyses = [*filter(_has_numerals, piece.analyses() if standing else ())]
                if self._with_model or not analyses:
                    analyses = [each for each in analyses if not each.annotator.is_our_model]
                    analyses += analyze_requests([request_for(piece, self._options)], self._options)
                trained = was_trained_on(piece.notes) if self._training else None
                place = number if len(opened) > 1 else ""
                parts += [_Part(replace(each, source=file), place, trained) for each in analyses]
        return parts

    def _with_training(self, parts: list[_Part], score: Path) -> list[_Part]:
        known = {part.number: part.trained for part in parts if part.trained is not None}
        if not known and any(part.analysis.annotator.is_our_model for part in parts):
            with self._troubles.reading(score, needed=False):
                trained = any(map(was_trained_on, load_scores(score)))
                known = {part.number: trained for part in parts}
        return [part._replace(trained=known.get(part.number)) for part in parts]


def _has_numerals(analysis: Analysis) -> bool:
    """A slip among a score's numerals costs that label alone."""
    try:
        check_readable(analysis)
    except FormatError as error:
        warnings.warn(f"no chord is counted at {error}", RnbertWarning, stacklevel=2)
    return any(label.key and label.chord for label in analysis)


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
