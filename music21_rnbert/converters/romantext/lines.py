"""Split a RomanText file into movements, and their lines into tags and bar lines."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from music21_rnbert.converters.romantext.header import tag_id
from music21_rnbert.converters.romantext.problems import Problems
from music21_rnbert.converters.romantext.words import Word, split_words
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.limits import MAX_BAR_NUMBER, MAX_LINES, MAX_PIECES, MAX_WORDS, in_file


class BarName(NamedTuple):
    number: int
    suffix: str = ""

    def __str__(self) -> str:
        return f"{self.number}{self.suffix}"


class Tag(NamedTuple):
    line: int
    name: str
    value: str


class BarLine(NamedTuple):
    """One bar and its words, or the bars `first` to `last` and the range that they copy."""

    line: int
    first: BarName
    last: BarName
    words: list[Word]
    variant: str = ""
    copied: tuple[BarName, BarName] | None = None


class PhraseEnd(NamedTuple):
    """A line with nothing but `||`."""

    line: int


Line = Tag | BarLine | PhraseEnd

_NAME = r"(\d{1,9})([a-h]?)"
_RANGE = rf"{_NAME}(?: ?[-–] ?m? ?{_NAME})?"
_BAR_START = re.compile(r"[mM] ?\d")
_VARIANT_START = re.compile(r"[mM] ?\d+[a-h]? ?var")
_BAR_LINE = re.compile(rf"[mM] ?{_RANGE} ?(var[0-9A-Z]*)?:?(?=[ =]|$) ?(.*)")
_COPY = re.compile(rf"(?:= ?m?|m) ?{_RANGE}((?: ?:?\|\|:?)*)")
_WITHOUT_M = re.compile(
    r"\d+[a-h]?(?:var\d)? (?:b\d|[A-Ga-g][#b]?:|[#b]?(?:[IV]+|[iv]+)\b|[IViv]+\d)"
)
_TAG = re.compile(r"([^:]{1,60}):(.*)")


def split_movements(text: str, problems: Problems) -> list[list[Line]]:
    """Each movement's lines. What precedes the first `Movement:` line belongs to all of them."""
    movements: list[list[Line]] = [[]]
    shared: list[Line] | None = None
    has_bars = False
    for line in _read_lines(text, problems):
        if isinstance(line, Tag) and tag_id(line.name) == "movement":
            if shared is None:
                shared = [] if has_bars else _last_of_each(movements[0])
            if has_bars:
                movements.append(list(shared))
                MAX_PIECES.check(len(movements), in_file(problems.source))
                MAX_WORDS.check(len(movements) * len(shared), in_file(problems.source))
                has_bars = False
        has_bars |= isinstance(line, BarLine)
        movements[-1].append(line)
    return movements if has_bars else movements[:-1]


def _last_of_each(header: list[Line]) -> list[Line]:
    return list({tag_id(tag.name): tag for tag in header if isinstance(tag, Tag)}.values())


def _read_lines(text: str, problems: Problems) -> Iterator[Line]:
    MAX_LINES.check(text.count("\n"), in_file(problems.source))
    in_body = False
    for number, raw in enumerate(text.split("\n"), 1):
        line = " ".join(raw.split())
        if in_body and _WITHOUT_M.match(line):
            problems.doubt(number, "a bar number lacks its m", line.split()[0])
            line = f"m{line}"
        if _BAR_START.match(line):
            in_body = True
            try:
                yield _read_bar_line(number, line)
            except FormatError as error:
                if not _VARIANT_START.match(line):
                    raise problems.error(number, error) from None
                problems.doubt(number, "a variant is left out", error)
        elif tag := _TAG.fullmatch(line):
            yield Tag(number, tag[1].strip(), tag[2].strip())
        elif line == "||":
            yield PhraseEnd(number)
        elif in_body and line:
            problems.doubt(number, "a line that is no bar or tag is left out", repr(line[:60]))


def _read_bar_line(number: int, line: str) -> BarLine:
    match = _BAR_LINE.fullmatch(line)
    if not match:
        raise FormatError(
            f"{line[:60]!r} does not start with a bar; expected one such as m12, m12a or m12var1"
        )
    first, last = _read_range(match)
    variant, rest = match[5] or "", match[6]
    if copy := _COPY.fullmatch(rest):
        return BarLine(number, first, last, split_words(copy[5]), variant, _read_range(copy))
    if rest.startswith("=") or first != last:
        raise FormatError(f"{line[:60]!r} is not a copy of bars; expected one such as m5-8 = m1-4")
    return BarLine(number, first, last, split_words(rest), variant)


def _read_range(match: re.Match[str]) -> tuple[BarName, BarName]:
    first = BarName(int(match[1]), match[2])
    last = BarName(int(match[3]), match[4]) if match[3] else first
    MAX_BAR_NUMBER.check(last.number, FormatError)
    if last < first and last.number != first.number:
        raise FormatError(f"the range m{first}-{last} runs backwards")
    return first, last
