"""What a file format offers."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from music21_rnbert.core.analysis import Analysis

Losses = Counter[str]
"""What a writer could not express, such as `losses["cadence marks left out"] += 1`."""


@dataclass(frozen=True, slots=True)
class Format:
    """A file format for analyses.

    `read` returns every analysis in a file, and raises `FormatError` with the file and line.
    `write` returns the file's text and counts in its second argument what it had to leave out or
    change; it is given one analysis unless the format holds `several`.

    A model's ranked alternatives and its cadence and phrase marks are extras, which a format gets
    only if it asks for `rankings` or `cadences`. A person's are always given.

    A format with `authors` stores each label's `author` itself, and notices edits when it reads.
    """

    name: str
    suffixes: tuple[str, ...]
    read: Callable[[Path], list[Analysis]] | None = None
    write: Callable[[Sequence[Analysis], Losses], str] | None = None
    several: bool = False
    description: str = ""
    rankings: bool = False
    cadences: bool = False
    authors: bool = False
