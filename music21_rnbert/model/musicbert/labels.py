"""RNBert's class names, such as `#VII_II` and `ø7`, to and from keys and numerals.

They mean what they do in the author's library `music_df`; docs/evidence/musicbert.md has the rules.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from music21_rnbert.core.chord import Quality
from music21_rnbert.core.harmony import Numeral
from music21_rnbert.core.notation.figures import AUGMENTED_SIXTH_ROOTS, NUMERALS
from music21_rnbert.core.pitch import Interval, accidental, alteration_of

# For each task, the names of its classes in order, after the four special ones.
Labels = Mapping[str, Sequence[str]]

NUMERAL_TASKS = ("degree", "inversion", "quality")
NEW_CHORD = "yes"
ANY_SIXTH = "aug6"
LABELS_VERSION = 2

_QUALITY_NAMES = {quality: quality.value for quality in Quality} | {
    Quality.MINOR_SEVENTH: "m7",
    Quality.MAJOR_SEVENTH: "M7",
    Quality.HALF_DIMINISHED_SEVENTH: "ø7",
    Quality.GERMAN: ANY_SIXTH,
    Quality.ITALIAN: ANY_SIXTH,
    Quality.FRENCH: ANY_SIXTH,
}
_QUALITIES = {quality.value: [quality] for quality in Quality} | {
    name: [quality for quality, each in _QUALITY_NAMES.items() if each == name]
    for name in _QUALITY_NAMES.values()
}
_DIMINISHED = (Quality.DIMINISHED, Quality.DIMINISHED_SEVENTH, Quality.HALF_DIMINISHED_SEVENTH)
_MODAL_DEGREES = (3, 6, 7)
# In fifths above the tonic: ii, iii, vi and vii in major; iv, v, ii, #vi and #vii in minor.
_MINOR_TARGETS = {False: (2, 3, 4, 5), True: (-1, 1, 2, 3, 5)}
_LITERAL = "="  # ends a class of `stored_labels` version 1
_STEP = f"(?:_|#+|b+)(?:{'|'.join(NUMERALS)})"
_DEGREE = re.compile(
    f"(?:(?P<sixth>_x|_A6)|(?P<primary>{_STEP}))(?P<secondary>{_STEP})(?P<mode>[Mm_{_LITERAL}]?)"
)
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
    target_minor = _is_minor(numeral.tonicized, minor, None, numeral.quality, "")
    is_sixth = numeral.quality.is_augmented_sixth
    primaries = ["_x"] if is_sixth else _spellings(numeral.root, target_minor)
    degrees = [a + b for b in _spellings(numeral.tonicized, minor) for a in primaries]
    degree = degrees[find_degree(degrees, numeral, minor) or 0]
    return degree, str(numeral.inversion), _QUALITY_NAMES[numeral.quality]


def find_degree(degrees: Sequence[str], numeral: Numeral, minor: bool) -> int | None:
    """The place of the first degree class that can mean the numeral's root and tonicized key."""
    for index, degree in enumerate(degrees):
        for chord in read_chords(degree, numeral.quality.value, minor):
            if (chord.tonicized, chord.root) == (numeral.tonicized, numeral.root):
                return index
    return None


def read_chords(degree: str, quality: str, minor: bool) -> list[Numeral]:
    """The root-position numerals that two classes can mean in a major or minor key.

    There are three for `aug6`, none where the classes contradict each other, and otherwise one.
    """
    match, qualities = _DEGREE.fullmatch(degree), _QUALITIES.get(quality)
    if not match or not qualities or qualities[0].is_augmented_sixth != bool(match["sixth"]):
        return []
    literal = match["mode"] == _LITERAL
    secondary = _read_degree(match["secondary"])
    tonicized = _fifths(secondary, minor, cautionary=not literal)
    primary = None if match["sixth"] else _read_degree(match["primary"])
    target_minor = _is_minor(tonicized, minor, primary, qualities[0], match["mode"])
    if primary is None:
        return [Numeral(tonicized, target_minor, AUGMENTED_SIXTH_ROOTS[q], q, 0) for q in qualities]
    raised = _is_leading_tone(primary, qualities[0]) or (
        not literal and primary in (Interval(6), Interval(7)) and _has_minor_third(qualities[0])
    )
    root = _fifths(primary, target_minor, cautionary=not literal) + 7 * (target_minor and raised)
    return [Numeral(tonicized, target_minor, root, qualities[0], 0)]


def stored_labels(settings: Mapping[str, Any]) -> dict[str, list[str]]:
    """The classes in the settings of one of our checkpoints, each meaning what it was trained as.

    In version 1, an augmented sixth was `x`, and degrees were counted from the natural minor
    scale whatever the quality.
    """
    labels = {task: list(map(str, names)) for task, names in settings.get("labels", {}).items()}
    if "degree" in labels and settings.get("labels_version", 1) == 1:
        labels["degree"] = ["_x_I" if name == "x" else name + _LITERAL for name in labels["degree"]]
    return labels


def _is_minor(
    tonicized: int, minor: bool, primary: Interval | None, quality: Quality, mode: str
) -> bool:
    """The mode of the tonicized key, which the published classes omit."""
    if mode in ("M", "m"):
        return mode == "m"
    if tonicized == 0:
        return minor
    if primary and primary.number in _MODAL_DEGREES and primary.alteration:
        # Only a minor scale has these degrees raised, and only a major one has them lowered.
        return primary.alteration > 0
    if mode == _LITERAL:
        return tonicized >= 2 or (minor and tonicized == -1)
    if tonicized == 1 and (primary in (None, Interval(5)) or _is_leading_tone(primary, quality)):
        return False  # The notes are the same in both modes, and analysts write V/V in minor too.
    return tonicized in _MINOR_TARGETS[minor]


def _is_leading_tone(degree: Interval | None, quality: Quality) -> bool:
    return degree == Interval(7) and quality in _DIMINISHED


def _has_minor_third(quality: Quality) -> bool:
    return quality.members[1].alteration < 0


def _read_degree(name: str) -> Interval:
    roman = name.lstrip("_#b")
    return Interval(NUMERALS.index(roman) + 1, alteration_of(name.removesuffix(roman).strip("_")))


def _fifths(degree: Interval, minor: bool, *, cautionary: bool) -> int:
    """Minor is the natural scale, where a flat on VI or VII may only confirm the lower degree."""
    confirmed = cautionary and degree.number in (6, 7) and degree.alteration < 0
    return degree.fifths - 7 * (minor and degree.number in _MODAL_DEGREES and not confirmed)


def _spellings(fifths: int, minor: bool) -> list[str]:
    """A degree as counted from the scale of its mode, and then from that of the other."""
    number, alteration = Interval.from_fifths(fifths)
    steps = (minor, not minor) if number in _MODAL_DEGREES else (0,)
    return [(accidental(alteration + up) or "_") + NUMERALS[number - 1] for up in steps]
