"""MEI's ways of spelling numbers, lengths, pitches and references."""

import re
from fractions import Fraction
from functools import cache
from xml.etree.ElementTree import Element

from music21_rnbert.core.errors import ScoreError

XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
STEPS = "cdefgab"
# The lengths of the plain notes, in quarters.
VALUES = {"maxima": Fraction(32), "long": Fraction(16), "breve": Fraction(8)} | {
    str(2**power): Fraction(4, 2**power) for power in range(12)
}
ALTERS: dict[str, float] = {
    **{"n": 0, "s": 1, "f": -1, "ss": 2, "x": 2, "ff": -2, "ns": 1, "nf": -1},
    **{"xs": 3, "sx": 3, "ts": 3, "tf": -3},
}
# Microtones, by the semitone that they inflect.
MICROTONES: dict[str, float] = {
    **dict.fromkeys(("su", "sd", "3qs", "bms", "kms", "bs"), 1),
    **dict.fromkeys(("fu", "fd", "3qf", "bmf", "kmf", "bf"), -1),
    **dict.fromkeys(("nu", "nd", "1qs", "1qf", "ks", "kf", "koron", "sori"), 0),
    **{"xu": 2, "xd": 2, "ffu": -2, "ffd": -2},
}
_SEMITONES = (0, 2, 4, 5, 7, 9, 11)
_DECIMAL = re.compile(r"[-+]?(\d{1,12}(\.\d{0,30})?|\.\d{1,30})")


def unexpected(element: Element, name: str, expected: str) -> ScoreError:
    found = element.get(name, "")[:40]
    return ScoreError(f"<{element.tag}> has {name}={found!r}; expected {expected}")


def decimal(text: str | None) -> Fraction | None:
    return Fraction(text) if text and _DECIMAL.fullmatch(text.strip()) else None


def whole(element: Element, name: str, least: int = 0, most: int = 10**12) -> int | None:
    """An attribute that is a whole number, or None if it is absent."""
    if not (text := element.get(name)):
        return None
    number = int(text) if text.isdecimal() and len(text) < 12 else decimal(text)
    if number is None or number % 1 or not least <= number <= most:
        upper = f" to {most}" if most < 10**12 else ""
        raise unexpected(element, name, f"a whole number from {least}{upper}")
    return int(number)


@cache
def dotted(value: Fraction, dots: int) -> Fraction:
    return value * (2 - Fraction(1, 2**dots))


def step_of(element: Element, name: str) -> int | None:
    """A pitch name, from 0 for C to 6 for B."""
    text = element.get(name, "").strip().lower()
    if text in ("", "none"):
        return None
    if len(text) > 1 or text not in STEPS:
        raise unexpected(element, name, "a letter from a to g")
    return STEPS.index(text)


def key_number(step: int) -> int:
    """The MIDI number of a white key, counted from C0."""
    return 12 * (step // 7 + 1) + _SEMITONES[step % 7]


def ids_in(element: Element, name: str) -> list[str]:
    return [each.removeprefix("#") for each in element.get(name, "").split()]


def id_in(element: Element, name: str) -> str:
    return element.get(name, "").strip().removeprefix("#")


def stamp_of(text: str | None) -> tuple[int, Fraction] | None:
    """A time stamp such as `1m+2.5`: so many barlines on, and so many beats after that one."""
    bars, _, beat = (text or "").rpartition("+")
    ahead, number = decimal(bars.strip().removesuffix("m") or "0"), decimal(beat)
    if ahead is None or number is None or ahead < 0:
        return None
    return int(ahead), max(number - 1, Fraction(0))


def text_of(element: Element | None) -> str:
    return "" if element is None else " ".join("".join(element.itertext()).split())
