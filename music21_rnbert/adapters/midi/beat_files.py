"""Read beat files: ASAP's, and those that beat trackers, Audacity and Sonic Visualiser save."""

import re
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import NamedTuple

from music21_rnbert.adapters.rows import Row, time_rows
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.limits import MAX_SECONDS
from music21_rnbert.core.timeline import Metre

_SHORTEST_BEAT, _LONGEST_BEAT = 0.1, 10.0  # seconds, for the median
_MARK = re.compile(
    r"(?P<kind>db|downbeat|br|b|beat)"
    r"(?:[\s,;]+(?:(?P<count>[1-9]\d?)/(?P<unit>1|2|4|8|16|32|64))?(?:[\s,;]*(?P<sharps>-?[0-7]))?)?",
    re.IGNORECASE,
)


class Beat(NamedTuple):
    """`metre` and `signature` are given where they change. An uncertain beat may be a downbeat."""

    time: float
    downbeat: bool = False
    uncertain: bool = False
    metre: Metre | None = None
    signature: int | None = None


def read_beats(path: Path) -> list[Beat]:
    """The beats in order. In a file of bare times none is a downbeat."""
    rows = list(time_rows(path))
    if len(rows) < 2:
        raise FormatError(f"{path}: expected two or more beats, one time in seconds on each line")
    for before, after in pairwise(rows):
        if not -MAX_SECONDS < before.numbers[0] < after.numbers[0] < MAX_SECONDS:
            raise FormatError(
                f"{path}:{after.line}: the beat at {after.numbers[0]:g} follows one at "
                f"{before.numbers[0]:g}; expected rising times in seconds"
            )
    usual = median(after.numbers[0] - before.numbers[0] for before, after in pairwise(rows))
    if not _SHORTEST_BEAT <= usual <= _LONGEST_BEAT:
        raise FormatError(f"{path}: the beats are {usual:g} apart; expected times in seconds")
    if any(_MARK.fullmatch(row.text) for row in rows):
        return [_marked(row, path) for row in rows]
    return [Beat(row.numbers[0], down) for row, down in zip(rows, _downbeats(rows), strict=True)]


def _marked(row: Row, path: Path) -> Beat:
    mark = _MARK.fullmatch(row.text or "b")
    if not mark:
        raise FormatError(
            f"{path}:{row.line}: the beat is marked {row.text!r}; expected b, db or bR, and "
            "perhaps a metre and a count of sharps, as in db,3/4,-2"
        )
    kind = mark["kind"].lower()
    return Beat(
        row.numbers[0],
        downbeat=kind.startswith("d"),
        uncertain=kind == "br",
        metre=Metre(int(mark["count"]), int(mark["unit"])) if mark["count"] else None,
        signature=int(mark["sharps"]) if mark["sharps"] else None,
    )


def _downbeats(rows: list[Row]) -> list[bool]:
    """Find the column that counts beats in the bar, as `3` or as `12.3`, among ends and bars."""
    for column in list(zip(*(row.numbers for row in rows), strict=False))[1:]:
        tenths = [round(number % 1 * 10, 6) for number in column]
        for counts in (list(column), tenths):
            first = min(counts)
            steps = [after == before + 1 for before, after in pairwise(counts) if after != first]
            if first in (0, 1) and first in counts[1:] and steps and sum(steps) >= 0.9 * len(steps):
                return [count == first for count in counts]
    return [False] * len(rows)
