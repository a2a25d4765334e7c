"""Text files whose lines start with times: chord .lab files and beat files."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.files import read_text

_NUMBER = r"[-+]?(?:\d+(?:[{marks}]\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_SPACED_NUMBER = re.compile(rf"({_NUMBER.format(marks='.,')})(?:[\s;]+|$)")
_COMMA_NUMBER = re.compile(rf"({_NUMBER.format(marks='.')})\s*(?:,\s*|$)")
# A comma parts the cells if it follows a decimal point, or comes before a space or a second comma.
_COMMA_ROW = re.compile(r"^(?:[-+]?\d*\.[\deE+-]*\s*,|\d+,\s|\d+,[\d.]+,)", re.MULTILINE)


class Row(NamedTuple):
    """A line's number, the numbers that it starts with, and the text after them."""

    line: int
    numbers: tuple[float, ...]
    text: str


def time_rows(path: Path) -> Iterator[Row]:
    """The rows, parted by spaces, tabs, semicolons or commas. Headings and comments are skipped."""
    content = read_text(path).replace('"', "")
    number = _COMMA_NUMBER if _COMMA_ROW.search(content) else _SPACED_NUMBER
    begun = False
    for line, cells in enumerate(content.split("\n"), 1):
        text = cells.strip().strip(",;").strip()
        numbers = []
        while match := number.match(text):
            numbers.append(float(match[1].replace(",", ".")))
            text = text[match.end() :]
        if numbers:
            begun = True
            yield Row(line, tuple(numbers), text.strip(",; \t"))
        # Audacity starts a line with a backslash to give the frequency range of a label.
        elif text and not text.startswith(("#", "%", "\\")) and (begun or _has_time(text)):
            raise FormatError(f"{path}:{line}: expected a time in seconds, found {text[:40]!r}")


def _has_time(text: str) -> bool:
    """Tell a mistyped first row from a heading."""
    return re.match(r"\S*\d[.:]\S|\S+\s+\d+\.\d+\s", text) is not None
