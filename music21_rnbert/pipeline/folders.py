"""Convert or check every analysis under a folder. A file that fails is named, and stops nothing."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from music21_rnbert.core.errors import (
    FormatError,
    ModelError,
    OptionError,
    OutputError,
    RnbertError,
    RnbertWarning,
    ScoreError,
)
from music21_rnbert.core.files import file_errors
from music21_rnbert.labelled_scores.files import format_of
from music21_rnbert.pipeline.annotate import convert_file
from music21_rnbert.pipeline.discovery import PieceFiles, find_pieces_among
from music21_rnbert.pipeline.file_to_file import attempt
from music21_rnbert.pipeline.measuring.matching import match_pieces
from music21_rnbert.pipeline.outputs import OutputFormat, check_output_folder
from music21_rnbert.pipeline.remote_scores import score_of
from music21_rnbert.pipeline.scores import open_pieces, readable

if TYPE_CHECKING:
    from music21_rnbert.proofreading import Proofreading

Done = TypeVar("Done")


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

        def convert(file: Path, piece: PieceFiles, target: Path) -> Path:
            if overwrite and target.resolve() in inputs and not _is_result(target, folder, out):
                raise OutputError(f"{target} is also an input; choose another folder")
            needs_score = scores or (chosen.labels_score and file != piece.score)
            score = score_of(piece) if needs_score else None
            if needs_score and score is None:
                raise ScoreError(f"no score of it was found in {scores or folder}")
            target.parent.mkdir(parents=True, exist_ok=True)
            settings: dict[str, Any] = {"annotator": annotator, "overwrite": overwrite}
            convert_file(file, target, score=score, format=chosen.name, **settings)
            return target

        written = (
            self._attempt(file, partial(convert, file, piece, out / target))
            for (file, piece), target in zip(found, targets, strict=True)
        )
        return [path for path in written if path]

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


def _targets(files: list[Path], suffix: str) -> list[Path]:
    """`a.tsv` gives `a.jams`, or `a.tsv.jams` if `a.rntxt` is there too."""
    stems = [each.with_name(each.stem.removesuffix(".harmonies")) for each in files]
    counts = Counter(str(each).casefold() for each in stems)
    return [
        Path(f"{stem if counts[str(stem).casefold()] == 1 else file}{suffix}")
        for file, stem in zip(files, stems, strict=True)
    ]
