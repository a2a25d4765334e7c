"""Tell the user what a reader left out or had to guess, once for each kind of thing."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from music21_rnbert.core.errors import RnbertWarning, listed

_MOST_PLACES, _MOST_MESSAGES = 8, 20


def warn_of_places(
    unit: str, places: Sequence[object], remark: str, path: Path | None = None
) -> None:
    """One warning, if there are any places, such as `a.abc: lines 3, 7: remark`."""
    if places:
        _warn(f"{unit}{'s' * (len(places) > 1)} {listed(places, _MOST_PLACES)}: {remark}", path)


def warn_of_bars(names: Sequence[str], remark: str) -> None:
    warn_of_places("bar", names, remark)


@dataclass
class LineWarnings:
    """The lines of a text file at which each message applies."""

    lines: dict[str, set[int]] = field(default_factory=dict)

    def add(self, line: int, message: str) -> None:
        self.lines.setdefault(message, set()).add(line)

    def issue(self, path: Path | None) -> None:
        for message, lines in list(self.lines.items())[:_MOST_MESSAGES]:
            warn_of_places("line", sorted(lines), message, path)
        if (more := len(self.lines) - _MOST_MESSAGES) > 0:
            _warn(f"and {more} more", path)


def _warn(message: str, path: Path | None) -> None:
    warnings.warn(f"{path}: {message}" if path else message, RnbertWarning, stacklevel=4)
