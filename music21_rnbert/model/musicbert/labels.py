"""RNBert's class names, such as `#VII_II` and `ø7`, to and from keys and numerals."""

import re
from collections.abc import Mapping, Sequence
from functools import cache

from music21_rnbert.core.chord import Quality
from music21_rnbert.core.figures import AUGMENTED_SIXTH_ROOTS, NUMERALS
from music21_rnbert.core.harmony import Numeral
from music21_rnbert.core.pitch import Interval, accidental, alteration_of

# For each task, the names of its classes in order, after the four special ones.
Labels = Mapping[str, Sequence[str]]

NUMERAL_TASKS = ("degree", "inversion", "quality")
NEW_CHORD = "yes"
NO_DEGREE = "x"

_QUALITY_NAMES = {quality: quality.value for quality in Quality} | {
    Quality.MINOR_SEVENTH: "m7",
    Quality.MAJOR_SEVENTH: "M7",
    Quality.HALF_DIMINISHED_SEVENTH: "ø7",
    Quality.GERMAN: "aug6",
    Quality.ITALIAN: "aug6",
    Quality.FRENCH: "aug6",
}
_DIMINISHED = (Quality.DIMINISHED, Quality.DIMINISHED_SEVENTH, Quality.HALF_DIMINISHED_SEVENTH)
_MODAL_DEGREES = (3, 6, 7)
_DEGREE = re.compile(2 * f"(_|#+|b+)({'|'.join(NUMERALS)})")
_KEY = re.compile(r"(\d\d?)(?:\.0*)?([Mm])")
_WHOLE_NUMBER = re.compile(r"(\d\d?)(?:\.0*)?")


def key_name(index: int) -> str:
    return f"{index % 12}{'Mm'[index // 12]}"


def key_index(name: str) -> int | None:
    """The `Key.index` of a class such as `9.0m`, or None for one such as `na`."""
    match = _KEY.fullmatch(name)
    return int(match[1]) % 12 + 12 * (match[2] == "m") if match else None


def whole_number(name: str) -> int | None:
    match = _WHOLE_NUMBER.fullmatch(name)
    return int(match[1]) if match else None


@cache
def numeral_names(numeral: Numeral, minor: bool) -> tuple[str, str, str]:
    """A numeral's classes for `NUMERAL_TASKS`, in a major or minor key."""
    degree = NO_DEGREE
    if not numeral.quality.is_augmented_sixth:
        target_minor = _likely_minor(numeral.tonicized, minor)
        degree = _degree_name(numeral.root, target_minor) + _degree_name(numeral.tonicized, minor)
    return degree, str(numeral.inversion), _QUALITY_NAMES[numeral.quality]


def read_chords(degree: str, quality: str, minor: bool) -> list[Numeral]:
    """The root-position numerals that two classes can mean in a major or minor key.

    There are three for an augmented sixth, none where the classes contradict each other, and
    otherwise one.
    """
    qualities = [each for each, name in _QUALITY_NAMES.items() if name == quality]
    if quality == "aug6":
        roots = AUGMENTED_SIXTH_ROOTS if degree.startswith(NO_DEGREE) else {}
        return [Numeral(0, minor, root, kind, 0) for kind, root in roots.items()]
    match = _DEGREE.fullmatch(degree)
    if not match or not qualities:
        return []
    primary, secondary = _read_degree(match[1], match[2]), _read_degree(match[3], match[4])
    tonicized = _fifths(secondary, minor)
    target_minor = _likely_minor(tonicized, minor)
    if tonicized and primary.number in _MODAL_DEGREES and primary.alteration:
        # Only a minor scale has these degrees raised, and only a major one has them lowered.
        target_minor = primary.alteration > 0
    if target_minor and primary == Interval(7) and qualities[0] in _DIMINISHED:
        primary = Interval(7, 1)
    return [Numeral(tonicized, target_minor, _fifths(primary, target_minor), qualities[0], 0)]


def _likely_minor(tonicized: int, minor: bool) -> bool:
    """The classes omit the mode of a tonicized key, so take the one nearer the main key."""
    if tonicized == 0:
        return minor
    return tonicized >= 2 or (minor and tonicized == -1)


def _read_degree(signs: str, roman: str) -> Interval:
    """The alteration is from the key's own scale, which in minor is the natural one."""
    return Interval(NUMERALS.index(roman) + 1, alteration_of(signs.strip("_")))


def _fifths(degree: Interval, minor: bool) -> int:
    return degree.fifths - 7 * (minor and degree.number in _MODAL_DEGREES)


def _degree_name(fifths: int, minor: bool) -> str:
    number, alteration = Interval.from_fifths(fifths)
    alteration += minor and number in _MODAL_DEGREES
    return (accidental(alteration) or "_") + NUMERALS[number - 1]
