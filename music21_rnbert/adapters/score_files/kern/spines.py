"""Follow a Humdrum file's spines through their splits, merges and exchanges, keeping time."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction

from music21_rnbert.adapters.score_files.kern.columns import Column, TimedToken, columns_after
from music21_rnbert.adapters.score_files.kern.signs import Signs
from music21_rnbert.adapters.score_files.kern.tokens import (
    LENGTH,
    cut,
    plain_metre,
    read_token,
    with_length,
)
from music21_rnbert.core.errors import ScoreError
from music21_rnbert.core.limits import MAX_NOTES, MAX_STAVES

_PATH_SIGNS = frozenset(("*^", "*v", "*x", "*+", "*-"))
_STROPHE_ENDS = frozenset(("*S/fin", "*S-", "*Xstrophe", "*Xossia"))
_OUT_OF_STEP = "the lengths of the notes do not agree between the spines"
_ZERO = Fraction(0)


@dataclass
class Spines:
    """One piece. Each of `rows` is a comment, or the token of each spine's first voice.

    The first voices have no gaps, so their tokens can be set end to end. `inner` has the rest.
    """

    signs: Signs
    kinds: list[str] = field(default_factory=list)
    rows: list[str | dict[int, str]] = field(default_factory=list)
    inner: list[TimedToken] = field(default_factory=list)
    endings: list[tuple[int, int | None]] = field(default_factory=list)  # each bar's row and volta
    columns: list[Column] = field(default_factory=list)
    now: Fraction = _ZERO
    _line: int = 0
    _filled: dict[int, Fraction] = field(default_factory=lambda: defaultdict(Fraction))
    _bar_ends: list[tuple[dict[int, str], Fraction]] = field(default_factory=list)

    @property
    def is_over(self) -> bool:
        return bool(self.kinds) and not self.columns

    def add(self, line: str, number: int) -> None:
        self._line = number
        if line.startswith("!!"):
            self.signs.comment(line, number)
            self.rows.append(line)
            return
        tokens = [token.strip() for token in line.split("\t") if token.strip()]
        if not self.kinds and line.startswith("**"):
            self.columns = [Column(self._new_spine()) for _ in tokens]
        if len(tokens) != len(self.columns):
            raise ScoreError(
                f"expected {len(self.columns)} spines parted by tabs, found {len(tokens)}"
                if self.kinds
                else "this is not kern; expected a line of **kern signs before the music"
            )
        if line[0] in "*=!":
            self._check_alike(tokens)
        if line[0] == "*":
            self._interpret(tokens)
            return
        if line[0] == "=":
            self._end_bar()
        elif line[0] != "!":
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

    def _check_alike(self, tokens: list[str]) -> None:
        for column, token in zip(self.columns, tokens, strict=True):
            if token[0] not in (tokens[0][0], ".") and self.kinds[column.spine] == "**kern":
                raise ScoreError(
                    f"found {token[:40]!r} beside {tokens[0][:40]!r}; expected {tokens[0][0]} "
                    "in every spine"
                )

    def _new_spine(self) -> int:
        self.kinds.append("**unknown")
        MAX_STAVES.check(len(self.kinds))
        return len(self.kinds) - 1

    def _keep(self, tokens: list[str]) -> None:
        row: dict[int, str] = {}
        for column, token in zip(self.columns, tokens, strict=True):
            if row.get(column.spine, "*") == "*" and (not column.is_silent or token[0] == "="):
                row[column.spine] = token
        self.rows.append(row)

    def _interpret(self, tokens: list[str]) -> None:
        for column, token in zip(self.columns, tokens, strict=True):
            self.signs.interpret(token, self._line)
            if token.startswith("**"):
                self._declare(column, token)
            elif token in _STROPHE_ENDS:
                column.strophe, column.is_silent = "", False
            elif token.startswith("*S/") or token == "*ossia":
                self._start_strophe(column, token)
        in_kern = [
            (column.spine, token)
            for column, token in zip(self.columns, tokens, strict=True)
            if self.kinds[column.spine] == "**kern"
        ]
        self.signs.transpose(in_kern, self._line, len(self.rows), self.now)
        self._keep(["*" if t in _PATH_SIGNS or t[:2] == "**" else plain_metre(t) for t in tokens])
        self.columns = columns_after(self.columns, tokens, self.now, self._new_spine)
        if not self.columns:
            self.signs.check_order()

    def _declare(self, column: Column, kind: str) -> None:
        if self.kinds[column.spine] == kind:
            return
        if self.kinds[column.spine] != "**unknown":
            column.spine = self._new_spine()
        self.kinds[column.spine] = kind
        if kind == "**kern":
            MAX_NOTES.check(len(self._bar_ends) * len(self.kinds))
            for row, length in self._bar_ends:
                row[column.spine] = with_length("r", length)

    def _start_strophe(self, column: Column, label: str) -> None:
        """Of a spine's readings, side by side, only the first that is no ossia sounds."""
        others = (c for c in self.columns if c.spine == column.spine and c is not column)
        is_later = any(c.strophe not in ("", label) and not c.is_silent for c in others)
        column.strophe, column.is_silent = label, is_later or "ossia" in label.lower()
        if column.is_silent and self.kinds[column.spine] == "**kern":
            self.signs.warnings.add(self._line, f"the other reading, {label[:40]}, is left out")

    def _end_bar(self) -> None:
        if self.now:
            rests = {
                spine: with_length("r", self.now - self._filled[spine])
                for spine, kind in enumerate(self.kinds)
                if kind == "**kern" and self._filled[spine] < self.now
            }
            self.rows.append(rests)
            self._bar_ends.append((rests, self.now))
            MAX_NOTES.check(len(self._bar_ends) * len(self.kinds))
        for column in self.columns:
            if column.last and column.sounds_until > self.now > column.last.offset:
                column.overhang = self.now - column.last.offset, column.sounds_until - self.now
            column.sounds_until = _ZERO
        self.now = _ZERO
        self._filled.clear()

    def _sound(self, tokens: list[str]) -> None:
        heard = [
            (index, column)
            for index, column in enumerate(self.columns)
            if self.kinds[column.spine] == "**kern" and not column.is_silent
        ]
        if "**recip" in self.kinds:
            self._lend_length(tokens, [index for index, _ in heard])
        lengths = [read_token(tokens[index])[0][1] for index, _ in heard if tokens[index] != "."]
        if not lengths:  # such as a dynamic in the middle of a note
            return
        takes_time = all(lengths)
        if not self.now:
            self.endings.append((len(self.rows), self.signs.ending))
            for index, column in heard:
                if column.overhang and (takes_time or tokens[index] != "."):
                    tokens[index] = self._carry_over(column, tokens[index])
        self._fill_gaps(tokens, heard)
        voices: dict[int, int] = {}
        for index, column in heard:
            voice = voices[column.spine] = voices.get(column.spine, -1) + 1
            if tokens[index] != ".":
                tokens[index] = self._place(column, voice, tokens[index])
        if takes_time:
            ends = (each.sounds_until for _, each in heard if each.sounds_until > self.now)
            self.now = min(ends, default=self.now)

    def _lend_length(self, tokens: list[str], heard: list[int]) -> None:
        """Notes without a length take that of a **recip spine."""
        for column, value in zip(self.columns, tokens, strict=True):
            if self.kinds[column.spine] == "**recip" and LENGTH.match(value):
                for index in heard:
                    if tokens[index] != "." and not LENGTH.search(tokens[index]):
                        tokens[index] = value + tokens[index]

    def _carry_over(self, column: Column, token: str) -> str:
        """A note that sounds on past a bar line becomes two tied ones."""
        held, overhang, column.overhang = column.last, column.overhang, None
        assert held
        assert overhang
        if token != ".":
            if "r" not in held.token:
                self.signs.warnings.add(self._line, f"before this bar, {_OUT_OF_STEP}")
            return token
        held.token, rest = cut(held.token, *overhang)
        if not held.voice:
            row = self.rows[held.row]
            assert isinstance(row, dict)
            row[held.spine] = held.token
        return rest

    def _fill_gaps(self, tokens: list[str], heard: list[tuple[int, Column]]) -> None:
        firsts = {column.spine: tokens[index] for index, column in reversed(heard)}
        rests = {
            spine: with_length("r", self.now - self._filled[spine])
            for spine, token in firsts.items()
            if token != "." and self._filled[spine] < self.now
        }
        if rests:
            self.rows.append(rests)
            self._filled.update(dict.fromkeys(rests, self.now))

    def _place(self, column: Column, voice: int, written: str) -> str:
        """File a token under its voice, and give what stays in its row."""
        (token, length), *others = read_token(written)
        spine, row, start = column.spine, len(self.rows), self.now
        is_early = column.sounds_until > start
        if is_early and length:
            self.signs.warnings.add(self._line, _OUT_OF_STEP)
        if not voice and self._filled[spine] != start:
            if is_early:
                start = self._filled[spine]
            else:  # the note before it came from another column, and still sounds
                voice = len(self.columns)
        column.last, column.sounds_until = (
            TimedToken(spine, voice, row, start, token),
            start + length,
        )
        for number, (other, _) in enumerate(others, 1):
            self.inner.append(
                TimedToken(spine, voice + number * (MAX_STAVES + 1), row, start, other)
            )
        if voice:
            self.inner.append(column.last)
            return "."
        self._filled[spine] = column.sounds_until
        return token


def _token(row: dict[int, str], spine: int) -> str:
    """A spine that has ended, or not yet begun, has only bar lines and null tokens."""
    if spine in row:
        return row[spine]
    first = next(iter(row.values()), ".")
    return first if first[0] == "=" else first[0] if first[0] in "*!" else "."
