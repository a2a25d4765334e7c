"""Split a RomanText file into movements, and their lines into tags and bar lines."""

import re
from typing import NamedTuple

from music21_rnbert.converters.romantext import slips
from music21_rnbert.converters.romantext.beats import parse_beat
from music21_rnbert.converters.romantext.header import tag_id
from music21_rnbert.converters.romantext.problems import Problems
from music21_rnbert.converters.romantext.words import Kind, Word, is_figure, split_words
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.limits import MAX_BAR_NUMBER, MAX_LINES, MAX_PIECES, MAX_WORDS, in_file
from music21_rnbert.core.notation.roman_figures import parse_figure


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
_BAR_LINE = re.compile(rf"[mM] ?{_RANGE} ?(var[0-9A-Z]*)?:?(?=[ =]|$) ?(.*)")
_COPY = re.compile(rf"(?:= ?m?|m) ?{_RANGE}((?: ?:?\|\|:?)*)")
_TAG = re.compile(r"([^:]{1,60}):(.*)")
_KEY_AS_TAG = re.compile(r"key ?: ?[a-g][#b♯♭-]? ?(major|minor)?", re.IGNORECASE)
_LATEST_WRAPPED_BEAT = 17  # a later one is a bar number with b for m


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
    if not has_bars and len(movements) > 1:
        problems.doubt(movements[-1][-1].line, "a movement without bars is left out")
    return movements if has_bars else movements[:-1]


def _last_of_each(header: list[Line]) -> list[Line]:
    return list({tag_id(tag.name): tag for tag in header if isinstance(tag, Tag)}.values())


def _read_lines(text: str, problems: Problems) -> list[Line]:
    MAX_LINES.check(text.count("\n"), in_file(problems.source))
    lines: list[Line] = []
    in_body = False
    for number, raw in enumerate(text.split("\n"), 1):
        if line := " ".join(raw.split()):
            try:
                read = _read_line(number, line, lines[-1] if lines else None, in_body, problems)
            except FormatError as error:
                raise problems.error(number, error) from None
            lines += [read] if read else []
            in_body |= isinstance(read, BarLine)
    return lines


def _read_line(
    number: int, line: str, before: Line | None, in_body: bool, problems: Problems
) -> Line | None:
    """None for a line that is left out, or that joins the bar `before` it."""
    if not _BAR_START.match(line) and (mended := slips.with_its_m(line)):
        problems.doubt(number, "a bar number lacks its m", mended.split()[0])
        line = mended
    if _BAR_START.match(line):
        return _read_bar_line(number, slips.with_words_mended(line, number, problems))
    if line == "||":
        return PhraseEnd(number)
    if named := slips.as_instruction(line) or slips.as_field(line):
        name, colon, _ = line.partition(":")
        if not (
            colon and (tag_id(named[0]) == tag_id(name) or slips.PEDAL_NOTE_IN_NAME.match(line))
        ):
            problems.doubt(number, f"a line is read as the {named[0]}", repr(line[:60]))
        return Tag(number, *named)
    # Above the first bar, a lone numeral is the number of a movement.
    if (slips.looks_like_music(line) and (in_body or not line.isalpha())) or (
        in_body and _KEY_AS_TAG.fullmatch(line)
    ):
        _continue_bar(line, before)
        problems.doubt(number, "a line without a bar number continues the bar before it")
    elif tag := _TAG.fullmatch(line):
        return Tag(number, tag[1].strip(), tag[2].strip())
    elif any(map(str.isalnum, line)):
        problems.doubt(number, "a line that is no bar or tag is left out", repr(line[:60]))
    return None


def _continue_bar(line: str, before: Line | None) -> None:
    """Add a wrapped line to its bar, if it takes up where that one broke off."""
    words = split_words(line)
    if not (words and isinstance(before, BarLine) and not before.copied and _joins(before, words)):
        raise FormatError(
            f"{line[:60]!r} looks like music, but names no bar; expected a line such as "
            "m3 G: V b3 I, or a remark after Note:"
        )
    for word in filter(is_figure, words):
        parse_figure(word.text, Key(0), any_digits=True)
    before.words.extend(words)


def _joins(before: BarLine, words: list[Word]) -> bool:
    if words[0].kind is Kind.BEAT:
        beats = (word.text for word in reversed(before.words) if word.kind is Kind.BEAT)
        reached, beat = (parse_beat(b, compound=False) for b in (next(beats, "b1"), words[0].text))
        return (reached < beat or not before.words) and beat < _LATEST_WRAPPED_BEAT
    is_signs = all(word.text.strip(":") == "||" for word in words)
    return is_signs or not before.words or before.words[-1].kind in (Kind.BEAT, Kind.KEY)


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
