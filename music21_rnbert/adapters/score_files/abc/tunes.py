"""Split an ABC file into tunes, and each tune into the tokens of its voices."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from music21_rnbert.core.limits import MAX_NOTES, MAX_PIECES

_FIELD = re.compile(r"([A-Za-z+]):(?!\||:)(.*)|%%(.*)")
_COMMENT = re.compile(r"(?<![\\%])%(?!%).*|(?<=[^\\%])%.*")
_TOKEN = re.compile(
    r"""(?P<note>[_^=]{0,2}[A-Ga-g][,']*[\d/]*)
    | (?P<rest>[zx][\d/]*)
    | (?P<bars_rest>[ZX]\d{0,9})
    | \[(?P<field>[A-Za-z]:[^\]\[]*)\]
    | (?P<bar>(?:\[\|\]?|:{0,8}\|[|\]]*|::)(?::(?!\|))*(?:\d[\d,-]*)?|\[\d[\d,-]*)
    | (?P<chord>\[) | (?P<chord_end>\][\d/]*)
    | (?P<tuplet>\([2-9](?::\d?){0,2})
    | (?P<slur>[()]) | (?P<grace>[{}]) | (?P<tie>-) | (?P<broken>>{1,3}|<{1,3}) | (?P<overlay>&)
    | "(?P<text>[^"]*)"
    | (?P<decoration>![^!\s|]{1,30}!|\+[^+\s|]{1,30}\+|[.HT])""",
    re.VERBOSE,
)
_OLD_CHORD = re.compile(r"\+(?!f+\+)((?:[_^=]?[A-Ga-g][,']*[\d/]*){2,12})\+")
_NEVER_IN_MUSIC = re.compile(r"[ijlmnopqrstw]")
_CREDITS = {"T": "title", "C": "composer"}


class Token(NamedTuple):
    """`kind` names a group of `_TOKEN`."""

    kind: str
    text: str
    line: int

    @property
    def is_event(self) -> bool:
        return self.kind in ("note", "rest", "bars_rest")


@dataclass
class Tune:
    """`header` holds the fields that every voice starts from."""

    number: str
    line: int
    header: list[Token]
    credits: dict[str, str] = field(default_factory=dict)
    voices: dict[str, list[Token]] = field(default_factory=dict)
    has_key: bool = False
    voice: list[Token] | None = None

    def add(self, token: Token) -> None:
        name, value = (token.text[0], token.text[2:].strip()) if token.kind == "field" else ("", "")
        if name in _CREDITS:
            self.credits.setdefault(_CREDITS[name], value)
        elif name == "V":
            tokens = self.voices.setdefault(value.partition(" ")[0], [])
            tokens.append(token)
            self.voice = tokens if self.has_key else None
        elif name and self.voice is None:
            self.header.append(token)
            self.has_key |= name == "K"
        else:
            if self.voice is None:
                self.voice = self.voices.setdefault(next(iter(self.voices), "1"), [])
            self.voice.append(token)


def split_tunes(text: str) -> list[Tune]:
    """Fields before the first X: line hold for every tune. A lone tune may lack that line."""
    preamble = tune = Tune("1", 1, [])
    tunes: list[Tune] = []
    after_gap = False
    size = 0
    for number, raw in enumerate(text.split("\n"), 1):
        line = _COMMENT.sub("", raw.strip()).strip()
        after_gap |= tune.has_key and not raw.strip()
        if line.startswith("X:"):
            shared = {each.text[:2]: each for each in preamble.header if each.text[0] in "MLI"}
            tunes.append(tune := Tune(line[2:].strip(), number, list(shared.values())))
            after_gap = False
        elif match := _FIELD.fullmatch(line):
            if (name := match[1] or "I") in "TCVKMLQ" or "propagate-accidentals" in line:
                tune.add(Token("field", f"{name}:{match[2] or match[3] or ''}", number))
        elif tune.has_key and not (after_gap and _is_prose(line)):
            for token in _tokens(line, number):
                tune.add(token)
                size += int(token.text[1:] or 1) if token.kind == "bars_rest" else token.is_event
                MAX_NOTES.check(size)
        MAX_PIECES.check(len(tunes))
    return ([preamble] if preamble.voice else []) + tunes


def _is_prose(line: str) -> bool:
    """By the standard an empty line ends a tune, but people also leave them within one."""
    return bool(_NEVER_IN_MUSIC.search(_TOKEN.sub("", line)))


def _tokens(line: str, number: int) -> Iterator[Token]:
    for match in _TOKEN.finditer(_OLD_CHORD.sub(r"[\1]", line)):
        assert match.lastgroup
        yield Token(match.lastgroup, match[match.lastgroup], number)
