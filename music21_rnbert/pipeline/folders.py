"""Convert or check every analysis under a folder. A file that fails is named, and stops nothing."""

import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import (
    FormatError,
    ModelError,
    OptionError,
    OutputError,
    RnbertError,
    RnbertWarning,
    ScoreError,
)
from music21_rnbert.core.files import check_writable, file_errors
from music21_rnbert.core.names import short_name
from music21_rnbert.labelled_scores.files import format_of
from music21_rnbert.pipeline.annotate import by_piece, convert_file
from music21_rnbert.pipeline.convert import find_format, read_all, write
from music21_rnbert.pipeline.discovery import FOLDERS_ANALYSIS, PieceFiles, find_pieces_among
from music21_rnbert.pipeline.file_to_file import attempt
from music21_rnbert.pipeline.measuring.inputs import may_hold_several_people
from music21_rnbert.pipeline.measuring.matching import match_pieces
from music21_rnbert.pipeline.outputs import OutputFormat, check_output_folder, piece_paths
from music21_rnbert.pipeline.remote_scores import score_of
from music21_rnbert.pipeline.scores import open_pieces, readable

if TYPE_CHECKING:
    from music21_rnbert.proofreading import Proofreading

Done = TypeVar("Done")
_LONGEST_NAME = 40


@dataclass
class FolderRun:
    """`failed` has the reason for each file that was left out, which `on_failure` is told at once.

    `unscored` lists the analyses that could not be checked for want of a score.
    """

    on_failure: Callable[[str], None] = lambda reason: None
    failed: dict[Path, str] = field(default_factory=dict)
    unscored: list[Path] = field(default_factory=list)

    def convert(
        self,
        folder: Path,
        out: Path,
        *,
        format: str = "romantext",
        scores: Path | None = None,
        annotator: str | None = None,
        overwrite: bool = False,
    ) -> list[Path]:
        """Write the same structure under `out`, and give the files. No input is ever replaced."""
        chosen = OutputFormat.named(format)
        check_output_folder(out)
        found = [*self._analyses(folder, scores, automatic=True)]
        inputs = {each.resolve() for file, piece in found for each in (file, piece.score) if each}
        found = [each for each in found if not _is_output(each[0], folder, out, chosen.suffix)]
        if not (found or self.failed):
            raise FormatError(f"{folder} holds no analysis to convert to {chosen.name}")
        targets = _targets([file.relative_to(folder) for file, _ in found], chosen.suffix)

        holds_one = not (chosen.labels_score or find_format(None, chosen.name, "write").several)

        def prepare(target: Path) -> None:
            if overwrite and target.resolve() in inputs and not _is_result(target, folder, out):
                raise OutputError(f"{target} is also an input; choose another folder")
            target.parent.mkdir(parents=True, exist_ok=True)

        def convert(file: Path, piece: PieceFiles, target: Path) -> list[Path]:
            needs_score = scores or (chosen.labels_score and file != piece.score)
            score = score_of(piece) if needs_score else None
            if needs_score and score is None:
                raise ScoreError(f"no score of it was found in {scores or folder}")
            if holds_one and may_hold_several_people(file):
                analyses = read_all(file, score=score, annotator=annotator)
                places = _one_file_each(analyses, target, chosen.suffix, overwrite)
                for path in places:
                    prepare(path)
                    check_writable(path, overwrite=overwrite)
                return [
                    write(analysis, path, format=chosen.name, overwrite=overwrite)
                    for path, analysis in places.items()
                ]
            prepare(target)
            settings: dict[str, Any] = {"annotator": annotator, "overwrite": overwrite}
            convert_file(file, target, score=score, format=chosen.name, **settings)
            return [target]

        written = (
            self._attempt(file, partial(convert, file, piece, out / target))
            for (file, piece), target in zip(found, targets, strict=True)
        )
        return [path for paths in written for path in paths or ()]

    def check(
        self, scores: Path, analyses: Path | None, **settings: Any
    ) -> Iterator["Proofreading"]:
        """Each person's analysis against its score, with the `settings` of `check`."""
        from music21_rnbert.pipeline.check import check, check_threshold

        check_threshold(settings["threshold"])
        folder = analyses or scores
        found = [*self._analyses(folder, analyses and scores, automatic=False)]
        if not (found or self.failed):
            raise FormatError(f"{folder} holds no analysis to check")
        for file, piece in found:
            if (score := score_of(piece)) is None:
                self.unscored.append(file)
                continue
            job = partial(check, score, None if file == score else file, **settings)
            if (result := self._attempt(file, job)) is not None:
                yield replace(result, analysis=replace(result.analysis, source=str(file)))
        if found and len(self.unscored) == len(found):
            raise ScoreError(f"{scores} holds no score of any of the analyses")

    def _analyses(
        self, folder: Path, scores: Path | None, *, automatic: bool
    ) -> Iterator[tuple[Path, PieceFiles]]:
        """Each file with its piece. A score with numerals counts if no analysis lies beside it."""
        for place in (folder, scores):
            if place and not place.is_dir():
                raise OptionError(f"{place} is not a folder; give two folders, or two files")
        columns = [find_pieces_among([each], self._fail) for each in (folder, scores) if each]
        for piece, *other in match_pieces(columns):
            if piece is None:
                continue
            files = [*piece.analyses, *piece.automatic * automatic]
            if not files and (own := piece.score) and format_of(own.suffix):
                files = [own] * bool(self._attempt(own, partial(_has_numerals, own)))
            if other and other[0]:
                piece = replace(piece, score=score_of(other[0]) or piece.score)
            yield from ((file, piece) for file in files)

    def _attempt(self, file: Path, job: Callable[[], Done]) -> Done | None:
        with warnings.catch_warnings(record=True, action="ignore") as caught:
            warnings.simplefilter("always", RnbertWarning)
            result = attempt(file_errors()(job))
        for each in caught:
            warnings.warn(_about(file, each.message), RnbertWarning, stacklevel=2)
        if isinstance(result, ModelError):
            raise result
        if isinstance(result, RnbertError):
            self._fail(file, result)
            return None
        return result

    def _fail(self, file: Path, error: RnbertError) -> None:
        self.failed[file] = _about(file, error)
        self.on_failure(self.failed[file])


def _about(file: Path, message: object) -> str:
    return str(message) if str(file) in str(message) else f"{file}: {message}"


def _has_numerals(score: Path) -> bool:
    with warnings.catch_warnings(action="ignore"):  # they come again if it is converted or checked
        return any(piece.analyses() for piece in readable(open_pieces(score, charts=True)))


def _is_output(file: Path, folder: Path, out: Path, suffix: str) -> bool:
    """Whether it lies in an output folder inside the input, or is in place and in the format."""
    if out.resolve() == folder.resolve():
        return file.name.lower().endswith(suffix)
    return _is_result(file, folder, out)


def _is_result(file: Path, folder: Path, out: Path) -> bool:
    inner = out.resolve()
    return folder.resolve() in inner.parents and inner in file.resolve().parents


def _one_file_each(
    analyses: list[Analysis], target: Path, suffix: str, overwrite: bool
) -> dict[Path, Analysis]:
    """Several annotators go to `song/analysis_Ann.rntxt` and so on, which is one piece again."""
    places, pieces = {}, by_piece(analyses)
    for path, own in zip(piece_paths(target, len(pieces), overwrite), pieces, strict=True):
        stem = path.with_name(path.name.removesuffix(suffix))
        start = stem if FOLDERS_ANALYSIS.match(stem.name) else stem / "analysis"
        names = [re.sub(r"[\W_]+", "-", short_name(each.annotator.name)) for each in own]
        names = [name[:_LONGEST_NAME].strip("-") for name in names]
        counts = Counter(name.casefold() for name in names)
        for number, (name, analysis) in enumerate(zip(names, own, strict=True), 1):
            tag = name if name and counts[name.casefold()] == 1 else f"{name}_{number}"
            tag += "_automatic" * analysis.annotator.automatic
            places[Path(f"{start}_{tag}{suffix}") if len(own) > 1 else path] = analysis
    return places


def _targets(files: list[Path], suffix: str) -> list[Path]:
    """`a.tsv` gives `a.jams`, or `a.tsv.jams` if `a.rntxt` is there too."""
    stems = [each.with_name(each.stem.removesuffix(".harmonies")) for each in files]
    counts = Counter(str(each).casefold() for each in stems)
    return [
        Path(f"{stem if counts[str(stem).casefold()] == 1 else file}{suffix}")
        for file, stem in zip(files, stems, strict=True)
    ]
