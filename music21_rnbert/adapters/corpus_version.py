"""The version of the corpus format. A folder that names none has version 1."""

from pathlib import Path

from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.files import read_text

VERSION = 1
VERSION_FILE = "format_version.txt"


def check_version(folder: Path) -> None:
    path = folder / VERSION_FILE
    text = read_text(path).strip() if path.exists() else "1"
    if not text.isdecimal():
        raise FormatError(f"{path}: expected a whole number, found {text[:20]!r}")
    if int(text) > VERSION:
        raise FormatError(
            f"{folder} is a corpus of version {text}, and this music21-rnbert reads up to "
            f"{VERSION}; upgrade to read it"
        )
