"""What became of each score, for people and for programs."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

LOG_NAME = "rnbert-log.jsonl"
LOG_VERSION = 1
Status = Literal["written", "unchanged", "kept", "failed"]
_WORDS: dict[Status, str] = {
    "written": "analysed",
    "unchanged": "already done",
    "kept": "left as you edited them",
    "failed": "failed",
}
_MOST_LISTED = 20


@dataclass(frozen=True, slots=True)
class Outcome:
    """`kept` means that the user has edited an output. A file that `failed` in only some of its
    pieces has outputs for the others.
    """

    score: Path
    status: Status
    outputs: tuple[Path, ...] = ()
    error: str | None = None
    warnings: tuple[str, ...] = ()

    def log_line(self, folder: Path, output: Path) -> str:
        record = {
            "version": LOG_VERSION,
            "score": self.score.relative_to(folder).as_posix(),
            "status": self.status,
            "outputs": [path.relative_to(output).as_posix() for path in self.outputs],
            "error": self.error,
            "warnings": self.warnings,
        }
        return json.dumps(record) + "\n"


@dataclass(frozen=True, slots=True, repr=False)
class Summary:
    """An `Outcome` for each score, in order of name."""

    outcomes: tuple[Outcome, ...]
    log: Path

    def __iter__(self) -> Iterator[Outcome]:
        return iter(self.outcomes)

    def __len__(self) -> int:
        return len(self.outcomes)

    @property
    def failed(self) -> list[Outcome]:
        return [each for each in self if each.status == "failed"]

    def __repr__(self) -> str:
        failed = self.failed
        lines = [f"failed: {each.score}: {_shortened(each.error)}" for each in failed]
        if len(lines) > _MOST_LISTED:
            lines[_MOST_LISTED:] = [f"... and {len(failed) - _MOST_LISTED:,} more"]
        counts = Counter(each.status for each in self)
        parts = [
            f"{counts[status]:,} {words}" for status, words in _WORDS.items() if counts[status]
        ]
        if warned := sum(bool(each.warnings) for each in self):
            parts[-1] += f"; {warned:,} with warnings"
        scores = "1 score" if len(self) == 1 else f"{len(self):,} scores"
        lines.append(f"{scores}: {', '.join(parts)}. The log is {self.log}")
        # A file name that is not valid UTF-8 could not be printed.
        return "\n".join(lines).encode(errors="backslashreplace").decode()


def _shortened(error: str | None) -> str:
    first, *others = (error or "").split("\n")
    return f"{first} (and {len(others)} more)" if others else first
