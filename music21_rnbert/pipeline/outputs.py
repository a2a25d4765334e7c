"""Name output files, and check them before any work is done."""

from collections.abc import Sequence
from pathlib import Path

from music21_rnbert.core.errors import OutputError
from music21_rnbert.core.files import check_writable, file_errors

SCORE_FORMATS = ("musicxml", "mxl")


@file_errors(OutputError)
def check_output(output: Path, overwrite: bool, sources: Sequence[Path | None]) -> None:
    if output.exists() and any(
        each and each.exists() and output.samefile(each) for each in sources
    ):
        raise OutputError(f"{output} is also the input; choose another name for the output")
    check_writable(output, overwrite=overwrite)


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
