"""Text files whose lines start with times: chord .lab files and beat files."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.files import read_text
from music21_rnbert.core.limits import MAX_DATA_SIZE, MAX_LINES, in_file

_NUMBER = r"[-+]?(?:\d+(?:[{marks}]\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_SPACED_NUMBER = re.compile(rf"({_NUMBER.format(marks='.,')})(?:[\s;]+|$)")
_COMMA_NUMBER = re.compile(rf"({_NUMBER.format(marks='.')})\s*(?:,\s*|$)")
# A comma parts the cells if it is next to a decimal number, or before a space or a second comma.
_COMMA_ROW = re.compile(r"^(?:[-+]?\d*\.[\deE+-]*\s*,|\d+,\s|\d+,\d+[.,])", re.MULTILINE)
# Not a spreadsheet's #N/A or #REF!. After a backslash, Audacity gives a label's frequency range.
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])|[%\\]")
# What tells a first row with a bad time from a heading.
_MISTYPED_ROW = re.compile(r"^\S{1,2}[.:]\d|\s\d+\.\d+\s|[\t;,]\d{1,2}(?:[.,]\d+)?(?:[\t;,]|$)")


class Row(NamedTuple):
    """A line's number, the numbers that it starts with, and the text after them."""

    line: int
    numbers: tuple[float, ...]
    text: str


def read_table_text(path: Path) -> str:
    """The text of a file with a record on each line, if there are not too many."""
    MAX_DATA_SIZE.check_size(path)
    text = read_text(path)
    MAX_LINES.check(text.count("\n"), in_file(path))
    return text


def time_rows(path: Path) -> Iterator[Row]:
    """The rows, parted by spaces, tabs, semicolons or commas. Headings and comments are skipped."""
    content = read_table_text(path).replace('"', "")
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
        elif text and not _COMMENT.match(text) and (begun or _MISTYPED_ROW.search(text)):
            raise FormatError(f"{path}:{line}: expected a time in seconds, found {text[:40]!r}")
