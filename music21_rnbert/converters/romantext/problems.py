"""Mistakes and doubts about a file, with their lines."""

import warnings
from dataclasses import dataclass, field

from music21_rnbert.core.errors import FormatError, RnbertWarning

_LINES_NAMED = 8


@dataclass
class Problems:
    """Collects what was corrected while reading, to report each kind once.

    If `lenient`, a figure that cannot be read is a doubt and no error.
    """

    source: str
    lenient: bool = False
    _doubts: dict[str, dict[int, str]] = field(default_factory=dict)

    def error(self, line: int, message: object) -> FormatError:
        return FormatError(f"{self.source}:{line}: {message}")

    def doubt(self, line: int, kind: str, detail: object = "") -> None:
        self._doubts.setdefault(kind, {}).setdefault(line, str(detail))

    def warn(self) -> None:
        for kind, details in self._doubts.items():
            first, *others = sorted(details)
            message = ": ".join(filter(None, (f"{self.source}:{first}", kind, details[first])))
            if others:
                named = ", ".join(map(str, others[:_LINES_NAMED]))
                unnamed = len(others) - _LINES_NAMED
                message += f" (also line {named}{f' and {unnamed} more' if unnamed > 0 else ''})"
            warnings.warn(message, RnbertWarning, stacklevel=2)
