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
    """A file format for analyses, which a plugin offers from `rnbert_formats`.

    Attributes
    ----------
    name
        What users call it, as in `format="romantext"`.
    suffixes
        The endings of its files' names, with their dots.
    read
        Takes a path and returns every analysis in the file. It raises `FormatError` with the file
        and line. None if the format is only written.
    write
        Takes analyses and a `Counter`, and returns the file's text. It counts there what it had to
        leave out or change. None if the format is only read.
    several
        Whether a file can hold several analyses. If not, `write` is given a list of one.
    description
        A few words for `rnbert formats`.
    rankings
        Whether `write` is given a model's ranked alternatives. A person's are always given.
    cadences
        Whether it is given a model's cadence and phrase marks. A person's are always given.

    Examples
    --------
    >>> def write_figures(analyses, losses):
    ...     return " ".join(label.figure for label in analyses[0])
    >>> figures = Format("figures", (".figures",), write=write_figures)
    >>> figures.write([music21_rnbert.read("triplet-voices.rntxt")], Counter())
    'I V6 I V7 I'
    """

    name: str
    suffixes: tuple[str, ...]
    read: Callable[[Path], list[Analysis]] | None = None
    write: Callable[[Sequence[Analysis], Losses], str] | None = None
    several: bool = False
    description: str = ""
    rankings: bool = False
    cadences: bool = False
