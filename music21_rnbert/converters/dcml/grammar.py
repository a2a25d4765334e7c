"""The parts of a DCML label, and its text."""

import re
from functools import lru_cache
from typing import NamedTuple

from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.notation.figures import NUMERALS

NO_CHORD = "@none"
CADENCE = re.compile(r"(?:PAC|IAC|HC|DC|EC|PC)(?:\.[\w.+-]+)?")
PHRASES = ("{", "}", "}{")

_ROMAN = "|".join([*NUMERALS, *map(str.lower, NUMERALS)])
_SIGNS = "(?:b{1,9}|#{1,9})?"
_DEGREE = f"{_SIGNS}(?:{_ROMAN})"
_CHAIN = f"{_DEGREE}(?:/{_DEGREE})*"
_CHANGE = re.compile(f"([-+^v]?)({_SIGNS})(1[0-9]|[0-9])")
_LABEL = re.compile(
    rf"""
    (?:\.?
        (?:(?P<global_key>[A-Ga-g]{_SIGNS})\.)?
        (?:(?P<local_key>{_CHAIN})\.)?
        (?:(?P<pedal>{_CHAIN})\[)?
        (?P<numeral>{_DEGREE}|Ger|It|Fr|{NO_CHORD})
        (?P<form>\+M|[o%+M])?
        (?P<figbass>65|64|43|42|7|6|2)?
        (?:\((?P<changes>(?:[-+^v]?{_SIGNS}[0-9])+)\))?
        (?:/(?P<relative_root>{_CHAIN}))?
        (?P<pedal_end>\])?
    )?
    (?:\|(?P<cadence>{CADENCE.pattern}))?
    (?P<phrase>\}}\{{|[{{}}]|\\\\)?
    """.replace("#", r"\#"),
    re.VERBOSE,
)
_OLD_PHRASE_END = "\\\\"
_BEFORE_ALTERNATIVE = re.compile(r"-(?![#b]{0,9}[0-9])")


class ToneChange(NamedTuple):
    """One item in the brackets, such as `+b9`. The operation is `+`, `-`, `^`, `v` or nothing."""

    operation: str
    signs: str
    number: int

    def __str__(self) -> str:
        return f"{self.operation}{self.signs}{self.number}"


class Figure(NamedTuple):
    """The chord in a label, such as `V65(4)/ii`."""

    numeral: str
    form: str = ""
    figbass: str = ""
    changes: str = ""
    relative_root: str = ""

    def each_change(self) -> list[ToneChange]:
        found = _CHANGE.findall(self.changes)
        return [ToneChange(operation, signs, int(number)) for operation, signs, number in found]

    def __str__(self) -> str:
        changes = _around("(", self.changes, ")")
        return self.numeral + self.form + self.figbass + changes + _around("/", self.relative_root)


class Parts(NamedTuple):
    """A whole label. One that only marks a cadence or a phrase has no `figure`."""

    figure: Figure | None = None
    global_key: str = ""
    local_key: str = ""
    pedal: str = ""
    pedal_end: bool = False
    cadence: str = ""
    phrase: str = ""

    def __str__(self) -> str:
        opening = "".join(f"{key}." for key in (self.global_key, self.local_key) if key)
        closing = "]" * self.pedal_end + _around("|", self.cadence) + self.phrase
        return opening + _around("", self.pedal, "[") + str(self.figure or "") + closing


@lru_cache(maxsize=1 << 12)
def parse_label(text: str) -> Parts:
    match = _LABEL.fullmatch(text)
    if not match:
        raise FormatError(
            f"{text!r} is not a DCML label; expected one such as Bb.I6, V7(4)/ii or I|PAC}}"
        )
    part = match.groupdict("")
    figure = Figure(*(part[name] for name in Figure._fields)) if part["numeral"] else None
    phrase = part["phrase"].replace(_OLD_PHRASE_END, "}")
    keys = part["global_key"], part["local_key"]
    return Parts(figure, *keys, part["pedal"], bool(part["pedal_end"]), part["cadence"], phrase)


def split_readings(text: str) -> list[str]:
    """A label and its alternatives, which a score joins with hyphens: `I6-iii`."""
    return _BEFORE_ALTERNATIVE.split(text)


def _around(before: str, text: str, after: str = "") -> str:
    return before + text + after if text else ""
