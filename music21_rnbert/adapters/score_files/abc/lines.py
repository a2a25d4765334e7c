"""The lines of an ABC file, and the tokens of those that are music."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from music21_rnbert.adapters.reading_warnings import LineWarnings

# A note may stand before a repeat sign, as in `A:|`.
_FIELD = re.compile(r"(?![A-Ga-gzxZ]:[|:])[A-Za-z+]:")
_COMMENT = re.compile(r"(?<!\\)%.*")
_BLOCK = re.compile(r"I:\s*begin(text|ps|svg|ml|js)\b")
_TOKEN = re.compile(
    r"""(?P<word>(?<![^\s|\]])[A-Za-z][a-z]{0,20}[ijlmnopqrstw][a-z]{0,20}[.,]?(?![^\s|]))
    | (?P<note>[_^=]{0,2}[A-Ga-g][,']*[\d/]*)
    | (?P<rest>[zx][\d/]*)
    | (?P<bars_rest>[ZX]\d{0,9})
    | \[(?P<field>[A-Za-z]:(?:"[^"\[]*"|[^\]\["])*)\]
    | (?P<bar>(?:\[\|\]?|:{0,8}\|[|\]]*|::)(?::(?!\|))*(?:\d[\d,-]*)?|\[\d[\d,-]*)
    | (?P<chord>\[) | (?P<chord_end>\][\d/]*)
    | (?P<tuplet>\((?:1\d|[2-9])(?::\d{0,2}){0,2})
    | (?P<long_overlay>\(&|(?<![^|\s])&&)
    | (?P<slur>[()]) | (?P<grace>\{/?|\}) | (?P<tie>-) | (?P<broken>>{1,3}|<{1,3}) | (?P<overlay>&)
    | "(?P<text>[^"]*)"
    | (?P<decoration>![^!\s|]{1,30}! | \+[^+\s|]{1,30}\+ | [.HT]
        | !(?=[^!|]{0,30}[ilnorst])[A-Za-z. ]{1,30}!)
    | (?P<spacer>y[\d/]*)
    | (?P<unknown>[_^=][_^=\d/]*|[\d/,']+|["ijlmnopqrstw])""",
    re.VERBOSE,
)
_OLD_CHORD = re.compile(r"\+(?!f+\+)((?:[_^=]?[A-Ga-g][,']*[\d/]*){2,12})\+")


class Token(NamedTuple):
    """`kind` names a group of `_TOKEN`."""

    kind: str
    text: str
    line: int

    @property
    def is_event(self) -> bool:
        return self.kind in ("note", "rest", "bars_rest")


def is_field(line: str) -> bool:
    return bool(_FIELD.match(line))


def lines_of(text: str, found: LineWarnings) -> list[tuple[int, str]]:
    """Numbered, without comments or typeset text. Directives become I: fields; +: is joined on."""
    lines: list[tuple[int, list[str]]] = []
    block, block_start = "", 0
    for number, raw in enumerate(text.split("\n"), 1):
        line = _COMMENT.sub("", re.sub("^%%", "I:", raw.strip())).strip()
        if block:
            if re.match(rf"I:\s*end{block}", line):
                block = ""
        elif opened := _BLOCK.match(line):
            block, block_start = opened[1], number
        elif line.startswith("+:"):
            if lines and is_field(lines[-1][1][0]):
                lines[-1][1].append(line[2:].strip())
        elif line or not raw.strip():
            lines.append((number, [line]))
    if block:
        found.add(block_start, f"%%begin{block} has no %%end{block}, so all after it is left out")
    return [(number, " ".join(parts)) for number, parts in lines]


def tokens_of(line: str, number: int) -> Iterator[Token]:
    for match in _TOKEN.finditer(_OLD_CHORD.sub(r"[\1]", line)):
        assert match.lastgroup
        if match.lastgroup != "spacer":
            yield Token(match.lastgroup, match[match.lastgroup], number)
