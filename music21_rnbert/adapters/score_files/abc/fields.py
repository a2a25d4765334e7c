"""The values of ABC's fields and note lengths."""

import re
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from music21 import tempo

from music21_rnbert.core.errors import ScoreError
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.limits import MAX_METRE
from music21_rnbert.core.pitch import parse_note
from music21_rnbert.core.timeline import Metre

ALTERATIONS = {"__": -2, "_": -1, "=": 0, "^": 1, "^^": 2}
_MODES = {"lyd": 1, "maj": 0, "ion": 0, "mix": -1, "dor": -2, "m": -3, "min": -3, "aeo": -3}
_MODES |= {"phr": -4, "loc": -5, "": 0}
_KEY = re.compile(r"([A-Ga-g][#b]?)(?![a-z]*=\S\w|ass|lto)(\s*)([A-Za-z]*)")
_NO_KEY = re.compile(r"$|\w+=|treble|bass|alto|tenor|perc")
_FIXED_KEYS = {"none": 0, "HP": 2, "Hp": 2}  # the Highland pipes always play F and C sharp
_METRE = re.compile(r"(\d{1,3}(?:\+\d{1,3}){0,15})\)?/([1-9]\d{0,2})(?!\d)")
_NAMED_METRES = {"C": Metre(4, 4), "C|": Metre(2, 2), "NONE": None, "": None}
_LENGTH = re.compile(r"(\d{0,4})(/{0,6})([1-9]\d{0,3})?/?")
_TEMPO = re.compile(r"(?:([1-9]\d?/[1-9]\d?) *= *)?([1-9]\d{0,3})")


class AbcKey(NamedTuple):
    """The count of sharps, and the alteration of each letter, which K: may set one by one.

    `key` is the tonic with the mode of its triad, where K: names one.
    """

    sharps: int
    alterations: dict[str, int]
    key: Key | None = None


def parse_key(text: str) -> AbcKey | None:
    """None for a K: field that only sets a clef."""
    first, key = text.partition(" ")[0], None
    if first in _FIXED_KEYS:
        sharps = _FIXED_KEYS[first]
    elif _NO_KEY.match(text) and not re.match(r"[A-G]", text):
        return None
    else:
        match = _KEY.match(text)
        mode = match[3][:3].lower() if match else ""
        if not match or (mode not in _MODES and not match[2]):
            raise ScoreError(f"K:{text[:40]} is not a key; expected one such as Bb, F#m or A dor")
        sharps = parse_note(match[1]) + _MODES.get(mode, 0)
        if " exp" not in text:
            key = Key(parse_note(match[1]), minor=_MODES.get(mode, 0) <= _MODES["dor"])
    implied = 0 if " exp" in text else sharps
    alterations = {letter: (implied - place + 6) // 7 for place, letter in enumerate("FCGDAEB")}
    for signs, letter in re.findall(r"(__?|\^\^?|=)([A-Ga-g])(?![\w,'])", _without_settings(text)):
        alterations[letter.upper()] = ALTERATIONS[signs]
    return AbcKey(sharps, alterations, key)


def _without_settings(text: str) -> str:
    return re.sub(r"\b[a-z]{2,}=\S*|\bm=\S*", "", text)


def parse_metre(text: str) -> Metre | None:
    """None for free metre."""
    packed = text.replace(" ", "").upper()
    if packed in _NAMED_METRES:
        return _NAMED_METRES[packed]
    match = _METRE.search(packed)
    if not match or not (count := sum(map(int, match[1].split("+")))):
        raise ScoreError(f"M:{text[:40]} is not a metre; expected one such as 6/8, C| or none")
    MAX_METRE.check(max(count, int(match[2])))
    return Metre(count, int(match[2]))


@lru_cache(maxsize=1 << 10)
def parse_length(text: str) -> Fraction:
    """Read `3`, `3/2`, `/4` or `//`."""
    match = _LENGTH.fullmatch(text)
    if not match or not int(match[1] or 1):
        raise ScoreError(f"{text[:40]!r} is not a length; expected one such as 2, 3/2 or /")
    return Fraction(int(match[1] or 1), int(match[3] or 2 ** len(match[2])))


def parse_tempo(text: str, unit: Fraction) -> tempo.MetronomeMark | None:
    """A bare number counts unit notes."""
    match = _TEMPO.fullmatch(re.sub(r'"[^"]*"', "", text).strip())
    if not match:
        return None
    beat = 4 * Fraction(match[1]) if match[1] else unit
    return tempo.MetronomeMark(number=int(match[2]), referent=float(beat))
