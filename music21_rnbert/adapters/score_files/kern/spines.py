"""Follow a Humdrum file's spines through their splits, merges and exchanges."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from music21 import chord, note
from music21.humdrum.spineParser import hdStringToNote

from music21_rnbert.core.errors import ScoreError
from music21_rnbert.core.limits import MAX_METRE, MAX_STAVES

_PATH_SIGNS = frozenset(("*^", "*v", "*x", "*+", "*-"))
_LENGTH = re.compile(r"(\d{1,6})(?:%([1-9]\d{0,5}))?")
_NOTE = re.compile(r"[a-gA-Gr]")


class Inner(NamedTuple):
    """A token of a second or later voice. `offset` counts from the last bar line."""

    spine: int
    voice: int
    row: int
    offset: Fraction
    token: str


@dataclass(slots=True)
class _Column:
    spine: int
    sounds_until: Fraction = Fraction(0)


@dataclass
class Spines:
    """One piece. Each of `rows` is a comment, or the token of each spine's first voice."""

    kinds: list[str] = field(default_factory=list)
    rows: list[str | dict[int, str]] = field(default_factory=list)
    inner: list[Inner] = field(default_factory=list)
    columns: list[_Column] = field(default_factory=list)
    now: Fraction = Fraction(0)

    @property
    def is_over(self) -> bool:
        return bool(self.kinds) and not self.columns

    def add(self, line: str) -> None:
        if line.startswith("!!"):
            self.rows.append(line)
            return
        tokens = [token.strip() for token in line.split("\t") if token.strip()]
        if not self.kinds and line.startswith("**"):
            self.columns = [self._new_column() for _ in tokens]
        if len(tokens) != len(self.columns):
            raise ScoreError(
                f"expected {len(self.columns)} spines parted by tabs, found {len(tokens)}"
                if self.kinds
                else "this is not kern; expected a line of **kern signs before the music"
            )
        if line.startswith("*"):
            self._interpret(tokens)
            return
        if line.startswith("="):
            self.now = Fraction(0)
            for column in self.columns:
                column.sounds_until = self.now
        elif not line.startswith("!"):
            self._sound(tokens)
        self._keep(tokens)

    def plain_lines(self) -> list[str]:
        """The piece with one column for each spine throughout; row n is on line n + 2."""
        lines = ["\t".join(self.kinds)]
        for row in self.rows:
            if isinstance(row, dict):
                row = "\t".join(_token(row, spine) for spine in range(len(self.kinds)))
            lines.append(row)
        return [*lines, "\t".join(["*-"] * len(self.kinds))]

    def tokens(self, spine: int) -> Iterator[tuple[int, str]]:
        """One column of `plain_lines`, with the line numbers."""
        for line, row in enumerate(self.rows, 2):
            if isinstance(row, dict):
                yield line, _token(row, spine)

    def _new_column(self) -> _Column:
        self.kinds.append("**unknown")
        MAX_STAVES.check(len(self.kinds))
        return _Column(len(self.kinds) - 1)

    def _keep(self, tokens: list[str]) -> None:
        row: dict[int, str] = {}
        for column, token in zip(self.columns, tokens, strict=True):
            if row.get(column.spine, "*") == "*":
                row[column.spine] = token
        self.rows.append(row)

    def _interpret(self, tokens: list[str]) -> None:
        for column, token in zip(self.columns, tokens, strict=True):
            if token.startswith("**"):
                self.kinds[column.spine] = token
            elif metre := re.match(r"\*M(\d+)/(\d+)", token):
                MAX_METRE.check(max(map(float, metre.groups())))
        self._keep(["*" if each in _PATH_SIGNS or each[:2] == "**" else each for each in tokens])
        exchanged = [index for index, token in enumerate(tokens) if token == "*x"]
        for a, b in zip(exchanged[::2], exchanged[1::2], strict=False):
            self.columns[a], self.columns[b] = self.columns[b], self.columns[a]
        following: list[_Column] = []
        for column, token, before in zip(self.columns, tokens, ["", *tokens], strict=False):
            if token != "*-" and not token == before == "*v":
                following.append(column)
            if token in ("*^", "*+"):
                following.append(_Column(column.spine) if token == "*^" else self._new_column())
        MAX_STAVES.check(len(following))
        self.columns = following

    def _sound(self, tokens: list[str]) -> None:
        voices: dict[int, int] = {}
        has_grace_note = False
        for index, column in enumerate(self.columns):
            voice = voices[column.spine] = voices.get(column.spine, -1) + 1
            if tokens[index] != "." and self.kinds[column.spine] == "**kern":
                tokens[index], length = _read_token(tokens[index])
                column.sounds_until = self.now + length
                has_grace_note |= not length
                if voice:
                    found = Inner(column.spine, voice, len(self.rows), self.now, tokens[index])
                    self.inner.append(found)
        if not has_grace_note:
            ends = (each.sounds_until for each in self.columns if each.sounds_until > self.now)
            self.now = min(ends, default=self.now)


def event_of(token: str) -> note.GeneralNote:
    first, *others = notes = [hdStringToNote(each) for each in token.split()]
    return chord.Chord(notes, duration=first.duration) if others else first  # type: ignore[arg-type]


def _token(row: dict[int, str], spine: int) -> str:
    """A spine that has ended, or not yet begun, has only bar lines and null tokens."""
    if spine in row:
        return row[spine]
    first = next(iter(row.values()))
    return first if first[0] == "=" else first[0] if first[0] in "*!" else "."


@lru_cache(maxsize=1 << 12)
def _read_token(token: str) -> tuple[str, Fraction]:
    """The token as music21 should see it, and its length, which is that of its first note."""
    # An appoggiatura (P) is written with its time, which music21 would take away.
    notes = token.replace("P", "").split()
    if not notes or not all(map(_NOTE.search, notes)):
        raise ScoreError(f"{token[:40]!r} is not a note or rest; expected one such as 4c# or 8r")
    mended = " ".join([each for each in notes if "r" not in each] or notes[:1])
    match = _LENGTH.search(notes[0])
    if "q" in mended.lower():
        return mended, Fraction(0)
    if not match:
        return mended, Fraction(1)
    share = int(match[1]) or Fraction(1, 2 ** len(match[1]))
    dotted = 2 - Fraction(1, 2 ** notes[0].count("."))
    return mended, 4 * dotted * int(match[2] or 1) / share
