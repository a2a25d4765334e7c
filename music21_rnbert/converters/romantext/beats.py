"""Time signatures and beats as RomanText writes them."""

import re
from fractions import Fraction
from functools import lru_cache
from math import ceil
from typing import NamedTuple, Self

from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.timeline import Metre

LARGEST_IN_A_METRE = 999

_NAMED_METRES = {"c": "4/4", "common": "4/4", "cut": "2/2", "c|": "2/2", "allabreve": "2/2"}
_PART = r"[1-9]\d{0,2}(?:/[1-9]\d{0,2})?"
_SIGNATURE = re.compile(rf"(slow|fast)?((?:{_PART}\+){{0,15}}[1-9]\d{{0,2}}/[1-9]\d{{0,2}})\??")
_BEAT = re.compile(r"b([1-9]\d{0,2})(?:[.,](\d{1,17})(?:\.(\d{1,17}))?|\.)?")

# The divisions of a beat that a rounded decimal may stand for, likeliest first.
_SIMPLE_DIVISIONS = (2, 3, 4, 6, 8, 12, 16, 24, 32, 5, 7, 9)
_COMPOUND_DIVISIONS = (2, 3, 4, 6, 9, 12, 8, 18, 24, 16)
_DECIMALS = 7


class BeatCounting(NamedTuple):
    """A metre and the lengths of its beats, which are unequal in one such as `3+2/8`."""

    metre: Metre
    beats: tuple[Fraction, ...]

    @classmethod
    def of(cls, metre: Metre) -> Self:
        return cls(metre, (metre.beat_length,) * int(metre.bar_length / metre.beat_length))

    def in_units(self) -> "BeatCounting":
        """The same bar with a beat for each written unit."""
        return BeatCounting.of(slowed(self.metre.numerator, self.metre.denominator))

    def since_downbeat(self, text: str) -> Fraction:
        """Quarter notes up to a beat such as `b2.5`. Past the bar line, the last beat repeats."""
        beat = parse_beat(text, compound=self.beats[0].numerator % 3 == 0)
        index = min(int(beat), len(self.beats)) - 1
        return sum(self.beats[:index], (beat - 1 - index) * self.beats[index])


def slowed(numerator: int, denominator: int) -> Metre:
    """The metre with a beat for each written unit; it is `slow` only where that says something."""
    plain = Metre(numerator, denominator)
    return Metre(numerator, denominator, slow=plain.beat_length != Fraction(4, denominator))


def parse_signature(text: str) -> BeatCounting:
    """Read `3/4`, `slow 6/8`, `C` or `3+2/8`."""
    packed = "".join(text.lower().split())
    match = _SIGNATURE.fullmatch(_NAMED_METRES.get(packed, packed))
    if not match:
        raise FormatError(f"{text!r} is not a time signature; expected one such as 3/4 or slow 6/8")
    parts = [part.partition("/") for part in match[2].split("+")]
    lengths = [Fraction(4 * int(top), int(bottom or parts[-1][2])) for top, _, bottom in parts]
    denominator = max(int(bottom) for _, _, bottom in parts if bottom)
    numerator = ceil(sum(lengths) * denominator / 4)
    if numerator > LARGEST_IN_A_METRE:
        raise FormatError(f"{text!r} adds up to more than {LARGEST_IN_A_METRE} units in a bar")
    if len(parts) > 1 or (match[1] == "fast" and numerator == 3):
        return BeatCounting(Metre(numerator, denominator), tuple(lengths))
    return BeatCounting.of((slowed if match[1] == "slow" else Metre)(numerator, denominator))


def write_signature(metre: Metre) -> str:
    plain = Metre(metre.numerator, metre.denominator)
    return str(metre) if metre.beat_length == plain.beat_length else f"slow {metre}"


@lru_cache(maxsize=1 << 12)
def parse_beat(text: str, *, compound: bool) -> Fraction:
    """Read `b2`, `b2.33` or `b1.66.5`, which is halfway through the last third of the beat."""
    match = _BEAT.fullmatch(text)
    if not match:
        raise FormatError(f"{text!r} is not a beat; expected one such as b2, b2.5 or b1.33")
    part = _parse_decimals(match[2] or "0", compound=compound)
    return (
        int(match[1]) + part + _parse_decimals(match[3] or "0", compound=False) / part.denominator
    )


def _parse_decimals(digits: str, *, compound: bool) -> Fraction:
    """The simplest part of a beat that was rounded or cut off to give these digits."""
    written, unit = Fraction(f"0.{digits}"), Fraction(1, 10 ** min(len(digits), _DECIMALS))
    if len(digits) == 1:
        return written
    if len(digits) > 3:
        candidates = [written.limit_denominator(1000)]
    else:
        divisions = _COMPOUND_DIVISIONS if compound else _SIMPLE_DIVISIONS
        candidates = [Fraction(round(written * division), division) for division in divisions]
    near = [part for part in candidates if abs(part - written) < unit and part < 1]
    rounded = [part for part in near if abs(part - written) <= unit / 2 or part.denominator <= 6]
    return (rounded or near or [written])[0]


@lru_cache(maxsize=1 << 12)
def write_beat(beat: Fraction) -> str:
    """Thirds and sixths have two decimals; other tuplets need seven for music21 to be exact."""
    if beat.denominator in (3, 6):
        return f"b{float(beat):.2f}"
    full = f"b{float(beat):.{_DECIMALS}f}"
    short = full.rstrip("0").rstrip(".")
    exact = all(parse_beat(short, compound=compound) == beat for compound in (False, True))
    return short if exact else full
