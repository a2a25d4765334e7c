"""The notes and rests of kern, one token at a time."""

import re
from fractions import Fraction
from functools import lru_cache
from math import gcd

from music21 import chord, note
from music21.humdrum.spineParser import hdStringToNote

from music21_rnbert.core.errors import ScoreError
from music21_rnbert.core.limits import MAX_METRE

LENGTH = re.compile(r"(\d{1,6})(?:%([1-9]\d{0,5}))?")
_NOTE = re.compile(r"[a-gA-Gr]")
_METRE = re.compile(r"\*M(\d+)/(\d+)(?:%(\d{1,3}))?")
# An appoggiatura (P) is written with its time, which music21 would take away. The number
# between @ signs is the speed of a tremolo.
_MISREAD = re.compile(r"P|@+\d+@+")
# R is a closing turn after a trill, and otherwise a note without pitch.
_UNPITCHED = re.compile(r"[^Tt]*R[^Tt]*")


def event_of(token: str) -> note.GeneralNote:
    first, *others = notes = [hdStringToNote(each) for each in token.split()]
    return chord.Chord(notes, duration=first.duration) if others else first  # type: ignore[arg-type]


@lru_cache(maxsize=1 << 12)
def read_token(token: str) -> tuple[tuple[str, Fraction], ...]:
    """The token as music21 should see it, and its length, which is that of its first note.

    Notes of a chord that have other lengths follow as tokens of their own.
    """
    notes = [
        each.replace("R", "r") if _UNPITCHED.fullmatch(each) else each
        for each in _MISREAD.sub("", token).split()
    ]
    if not notes or not all(map(_NOTE.search, notes)):
        raise ScoreError(f"{token[:40]!r} is not a note or rest; expected one such as 4c# or 8r")
    if all("q" in each.lower() for each in notes):
        return ((" ".join([each for each in notes if "r" not in each] or notes[:1]), Fraction(0)),)
    by_length: dict[Fraction, list[str]] = {}
    length = Fraction(1)
    for each in notes:
        length = _length_of(each) or length
        if "%" in each or not LENGTH.search(each):
            each = with_length(each, length)
        if "q" not in each.lower():
            by_length.setdefault(length, []).append(each)
    return tuple(
        (" ".join([each for each in group if "r" not in each] or group[:1]), length)
        for length, group in by_length.items()
    )


def _length_of(written: str) -> Fraction | None:
    match = LENGTH.search(written)
    if not match:
        return None
    share = int(match[1]) or Fraction(1, 2 ** len(match[1]))
    dotted = 2 - Fraction(1, 2 ** written.count("."))
    return 4 * dotted * int(match[2] or 1) / share


def with_length(token: str, length: Fraction) -> str:
    share = 4 / length
    value = str(share).replace("/", "%")
    return " ".join(value + re.sub(r"[\d%.]", "", each) for each in token.split())


def cut(token: str, before: Fraction, after: Fraction) -> tuple[str, str]:
    """Two tied tokens of these lengths, which sound as the one did."""
    firsts, seconds = [], []
    for each in token.split():
        arrives, leaves = "]" in each or "_" in each, "[" in each or "_" in each
        sound = "".join(re.findall(r"[a-gA-Gr#n-]", each))
        is_note = "r" not in each
        firsts.append(re.sub(r"[][_]", "", each) + ("_" if arrives else "[") * is_note)
        seconds.append(sound + ("_" if leaves else "]") * is_note)
    return with_length(" ".join(firsts), before), with_length(" ".join(seconds), after)


def plain_metre(token: str) -> str:
    """music21 knows no metre of triplet beats, such as `*M3/3%2`; it gets one as long."""
    metre = _METRE.match(token)
    if not metre:
        return token
    MAX_METRE.check(max(float(metre[1]), float(metre[2])))
    if not metre[3]:
        return token
    count, unit = int(metre[1]) * int(metre[3]), int(metre[2])
    MAX_METRE.check(count)
    shared = gcd(count, unit) or 1
    return f"*M{count // shared}/{unit // shared}"
