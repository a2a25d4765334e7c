"""Read and write users' files safely."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from music21_rnbert.core.errors import FormatError, OutputError, RnbertError

DRAFT_PREFIX = ".rnbert-"


@contextmanager
def file_errors(kind: type[RnbertError] = RnbertError) -> Iterator[None]:
    """Raise the system's refusals as `kind`; this also decorates a function.

    Even asking whether a path exists fails if its name is too long or its folder is unreadable.
    """
    try:
        yield
    except OSError as error:
        where = "" if error.filename is None else f"{error.filename}: "
        raise kind(f"{where}{error.strerror or error}") from error


def list_folder(folder: Path) -> list[Path]:
    """What a folder holds, in order and without hidden files. OSError if it is unreadable."""
    # A folder that may be listed but not entered would seem to hold neither files nor folders.
    os.stat(f"{folder}{os.sep}.")  # noqa: PTH116 (pathlib drops the dot)
    return sorted(path for path in folder.iterdir() if not path.name.startswith("."))


def read_text(path: Path) -> str:
    """The text of a UTF-8 file, without a byte-order mark and with `\\n` for every line end."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise FormatError(f"{path}: this is not UTF-8 text; save the file as UTF-8") from error
    except OSError as error:
        raise FormatError(f"{path}: cannot be read: {error.strerror}") from error


@file_errors(OutputError)
def check_writable(path: Path, *, overwrite: bool) -> None:
    """Refuse an output path before any slow work is spent on it. An empty file may be filled."""
    if path.exists() and not path.is_file():
        raise OutputError(f"{path} is a folder or a device; expected a file name")
    if path.exists() and path.stat().st_size and not overwrite:
        raise OutputError(
            f"{path} already exists; choose another name, or replace it with `overwrite=True`"
        )
    if not path.parent.is_dir():
        raise OutputError(f"{path}: the folder {path.parent} does not exist")


@contextmanager
def atomic_path(path: Path, *, overwrite: bool) -> Iterator[Path]:
    """Give a draft path with the same name, which becomes `path` only if the block succeeds."""
    check_writable(path, overwrite=overwrite)
    target = path.resolve()
    try:
        with TemporaryDirectory(dir=target.parent, prefix=DRAFT_PREFIX) as folder:
            draft = Path(folder, path.name)
            yield draft
            check_writable(path, overwrite=overwrite)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise OutputError(f"{path}: cannot be written: {error.strerror or error}") from error


def write_text(path: Path, text: str, *, overwrite: bool) -> None:
    write_bytes(path, text.encode(), overwrite=overwrite)


def write_bytes(path: Path, content: bytes, *, overwrite: bool) -> None:
    with atomic_path(path, overwrite=overwrite) as draft:
        draft.write_bytes(content)
