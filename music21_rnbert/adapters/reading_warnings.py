"""Tell the user what a reader left out or had to guess, once for each kind of thing."""

import warnings
from dataclasses import dataclass, field
from pathlib import Path

from music21_rnbert.core.errors import RnbertWarning

_MOST_PLACES, _MOST_MESSAGES = 8, 20


@dataclass
class LineWarnings:
    """The lines of a text file at which each message applies."""

    lines: dict[str, set[int]] = field(default_factory=dict)

    def add(self, line: int, message: str) -> None:
        self.lines.setdefault(message, set()).add(line)

    def issue(self, path: Path | None) -> None:
        found = [f"{_named(sorted(lines))}: {message}" for message, lines in self.lines.items()]
        if (more := len(found) - _MOST_MESSAGES) > 0:
            found[_MOST_MESSAGES:] = [f"and {more} more"]
        for message in found:
            warnings.warn(f"{path}: {message}" if path else message, RnbertWarning, stacklevel=3)


def _named(lines: list[int]) -> str:
    shown, more = ", ".join(map(str, lines[:_MOST_PLACES])), len(lines) - _MOST_PLACES
    return f"line{'s' * (len(lines) > 1)} {shown}" + (f" and {more} more" if more > 0 else "")
