"""Choose, name and check outputs before any work is done."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from music21_rnbert import plugins
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import OptionError, OutputError
from music21_rnbert.core.files import check_writable, file_errors
from music21_rnbert.labelled_scores.copies import labelled_copy
from music21_rnbert.labelled_scores.files import format_of
from music21_rnbert.pipeline.convert import find_format, is_analysis_file, to_text
from music21_rnbert.pipeline.lead_sheets import is_chord_list
from music21_rnbert.pipeline.options import Options, PathName
from music21_rnbert.pipeline.scores import ScorePiece, is_score_file, score_path

SCORE_FORMATS = ("musicxml", "mxl", "mscz", "mscx")


@dataclass(frozen=True, slots=True)
class OutputFormat:
    """An analysis format, or a score format for a labelled copy. Without a name: for the screen."""

    name: str | None

    @classmethod
    def of(cls, output: Path | None, name: str | None) -> Self:
        """The format that is named, or else that of the output's suffix."""
        suffix = output.suffix.lower() if output else ""
        if format_of(suffix) and (name is None or name.lower() in SCORE_FORMATS):
            return cls("musicxml" if suffix == ".xml" else suffix[1:])
        if name is not None and name.lower() in SCORE_FORMATS:
            raise OptionError(f"a labelled score needs an output file that ends in .{name.lower()}")
        return cls(find_format(output, name, "write").name if output or name else None)

    @classmethod
    def named(cls, name: str) -> Self:
        known = [*(name for name, each in plugins.formats().items() if each.write), *SCORE_FORMATS]
        if name.lower() not in known:
            raise OptionError(f"cannot write format {name!r}; expected {', '.join(known)}")
        return cls(name.lower())

    @property
    def labels_score(self) -> bool:
        return self.name in SCORE_FORMATS

    @property
    def suffix(self) -> str:
        if self.labels_score:
            return f".{self.name}"
        return find_format(None, self.name or "romantext", "write").suffixes[0]

    def needs_notation(self, score: Path) -> bool:
        """Whether a labelled copy goes through music21, since it cannot be the file itself."""
        if not self.labels_score:
            return False
        if is_chord_list(score):
            raise OptionError(f"{score}: a list of chords has no notation to label; choose .jams")
        is_own_kind = format_of(self.suffix) is format_of(score_path(score).suffix)
        if self.name in ("mscz", "mscx") and not is_own_kind:
            raise OptionError(
                f"{score}: only a MuseScore file can be labelled as .{self.name}; choose "
                ".musicxml, which MuseScore opens"
            )
        return not is_own_kind

    def check(self, options: Options) -> None:
        for name in () if self.labels_score else options.marks:
            raise OptionError(
                f"`{name}=True` marks the score, so it needs a .musicxml output, or "
                "`format='musicxml'`"
            )

    def render(self, analysis: Analysis, piece: ScorePiece | None, options: Options) -> bytes:
        if self.labels_score:
            assert piece is not None
            return labelled_copy([(piece, [analysis])], self.suffix, **options.marks)
        if self.name is None and analysis.timeline is None:
            return f"{analysis}\n".encode()  # RomanText needs bars
        format = find_format(None, self.name or "romantext", "write")
        return to_text(analysis, format, variants=options.variants).encode()


@file_errors(OutputError)
def check_output(output: Path, overwrite: bool, sources: Sequence[PathName | None]) -> None:
    if output.exists() and any(
        each and Path(each).exists() and output.samefile(each) for each in sources
    ):
        raise OutputError(f"{output} is also the input; choose another name for the output")
    check_writable(output, overwrite=overwrite)


def check_output_folder(output: Path) -> None:
    looks_like_a_file = output.exists() or is_analysis_file(output) or is_score_file(output)
    if looks_like_a_file and not output.is_dir():
        raise OutputError(
            f"{output} is a file's name; expected a folder, and the format in `format=`"
        )


def piece_numbers(count: int) -> list[str]:
    """For the names of outputs, padded so that they sort."""
    return [str(number).zfill(len(str(count))) for number in range(1, count + 1)]


def piece_paths(output: Path, count: int, overwrite: bool) -> list[Path]:
    if count == 1:
        return [output]
    paths = [output.with_stem(f"{output.stem}-{number}") for number in piece_numbers(count)]
    for path in paths:
        check_writable(path, overwrite=overwrite)
    return paths
