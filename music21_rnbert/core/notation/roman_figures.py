"""Read a Roman figure in RomanText's dialect, strictly.

`core.figures` describes the dialect. We part from music21 where it drops part of a figure: `M7`
and `maj7` are always major sevenths, `V7[b9]` and `V7b9` have their ninth, a flat on a ninth or a
dominant's seventh that is already minor is a reminder, and a tone that replaces the bass is the
bass.
"""

import re
from dataclasses import replace
from enum import StrEnum
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from music21_rnbert.core.chord import Chord, Quality
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.notation.figures import (
    AUGMENTED_SIXTH_ROOTS,
    NO_CHORD,
    NUMERALS,
    cadential_six_four,
    diatonic_interval,
    implied_interval,
    scale_tone,
)
from music21_rnbert.core.pitch import Interval, alteration_of

NO_CHORD_SPELLINGS = frozenset({NO_CHORD, "N.C.", "nc"})


class MinorDegree(StrEnum):
    """How a numeral on the sixth or seventh degree of a minor key finds its root."""

    CAUTIONARY = "cautionary"
    QUALITY = "quality"
    FLAT = "flat"
    SHARP = "sharp"


class Dialect(NamedTuple):
    """What a file's `Sixth Minor` and `Seventh Minor` lines can change."""

    sixth: MinorDegree = MinorDegree.CAUTIONARY
    seventh: MinorDegree = MinorDegree.CAUTIONARY


ROMANTEXT = Dialect()

_LONGEST_FIGURE = 120
_TYPOGRAPHY = str.maketrans("♭♯°ºØ∅⁰²³⁴⁵⁶⁷⁹₂₃₄₅₆₇₉", "b#ooøøo23456792345679")
_SIGNS = r"(?:[#]{1,5}|b{1,5}|-{1,5})"
_NUMBER = r"(?:1[0-5]|[1-9])"
_SLASH = re.compile(r"/(?=[#b\-IViv]|N|It|Ger|Fr|Sw)")
_HEAD = re.compile(
    rf"""(?: (?P<accidental>{_SIGNS})?(?P<numeral>VI{{0,2}}|IV|I{{1,3}}|vi{{0,2}}|iv|i{{1,3}})
           | (?P<name>N|Cad|It|Ger|Fr|Sw) )
    (?P<sign>[o0ø+d]|/o)?
    (?P<seventh>M|maj|(?<=[iv])m)?
    (?P<digits>(?:(?:(?<=\d)/)?(?:\#{{1,2}}|b{{1,2}}|(?<=\d)M)?(?:11|13|[2-79]))*)
    (?P<late_sign>\+)?
    (?P<brackets>(?:\[(?:(?:no{_NUMBER})+|add{_SIGNS}?{_NUMBER}|(?:{_SIGNS}{_NUMBER})+)\])*)""",
    re.VERBOSE,
)
_DIGIT = re.compile(r"([#bM]*)(11|13|\d)")
_BRACKETED = re.compile(rf"(no|add)?([#b-]*)({_NUMBER})")

# For each usual figure: the chord member in the bass, and the tones counted from the root.
_TRIAD, _SEVENTH, _NINTH = (1, 3, 5), (1, 3, 5, 7), (1, 3, 5, 7, 9)
_STACKS: dict[str, tuple[int, tuple[int, ...]]] = {
    digits: (bass, tones)
    for bass, tones, spellings in (
        (1, _TRIAD, ("", "3", "5", "53")),
        (3, _TRIAD, ("6", "63")),
        (5, _TRIAD, ("64",)),
        (1, _SEVENTH, ("7", "753")),
        (3, _SEVENTH, ("65", "653")),
        (5, _SEVENTH, ("43", "643")),
        (7, _SEVENTH, ("2", "42", "642")),
        (1, _NINTH, ("9", "97", "9753")),
        (3, _NINTH, ("7653",)),
        (5, _NINTH, ("6543",)),
        (7, _NINTH, ("6432",)),
        (1, (*_NINTH, 11), ("11",)),
        (1, (*_NINTH, 11, 13), ("13",)),
        (1, (1, 3, 7), ("73",)),
        (1, (1, 5, 7), ("75",)),
        (1, (1, 4), ("4",)),
        (1, (1, 4, 5), ("54",)),
        (1, (1, 4, 7), ("74",)),
        (1, (1, 4, 5, 7), ("754",)),
    )
    for digits in spellings
}
_USUAL_DIGITS = {"N": "6", "It": "6", "Ger": "65", "Fr": "43", "Sw": "43"}
_SWISS_SIXTH = 9, tuple(map(Interval, _SEVENTH, (0, -1, -2, -2)))


class _Numeral(NamedTuple):
    """What precedes the digits. `fixed` holds tones that its name settles, by number."""

    root: int
    key: Key
    lower: bool
    sign: str
    fixed: dict[int, Interval]

    def tone(self, number: int) -> Interval:
        return self.fixed.get(number) or implied_interval(
            self.root, number, self.key, lower=self.lower, sign=self.sign
        )


class _MistakeError(Exception):
    """Says what is wrong with a figure; `parse_figure` adds the figure."""


@lru_cache(maxsize=1 << 14)
def parse_figure(
    text: str, key: Key, dialect: Dialect = ROMANTEXT, *, any_digits: bool = False
) -> Harmony:
    """The harmony that a figure such as `V65/ii` names in a key; raises `FormatError`.

    With `any_digits`, falling digits that name no usual chord (`V732`) are tones above the root.
    """
    if text in NO_CHORD_SPELLINGS:
        return Harmony(key, None)
    try:
        if len(text) > _LONGEST_FIGURE:
            raise _MistakeError(f"expected at most {_LONGEST_FIGURE} characters")
        head, *targets = _SLASH.split(text.translate(_TYPOGRAPHY))
        keys = [key]
        for target in reversed(targets):
            tonic = _parse_chord(target, keys[-1], dialect, any_digits=False)
            keys.append(Key(tonic.root, minor=tonic.quality.members[1].alteration < 0))
        chord = _parse_chord(head, keys[-1], dialect, any_digits=any_digits)
    except _MistakeError as mistake:
        raise FormatError(f"{text[:_LONGEST_FIGURE]!r} is not a Roman numeral; {mistake}") from None
    return Harmony(key, chord, tuple(keys[1:]), cadential=head.startswith("Cad"))


def _parse_chord(text: str, key: Key, dialect: Dialect, *, any_digits: bool) -> Chord:
    match = _HEAD.fullmatch(text)
    if not match:
        raise _MistakeError("expected one such as V7, ii6, viio65/V, Ger65 or V[no3][add4]")
    numeral = _read_numeral(match, key, dialect)
    bass, tones = _read_digits(match, numeral, any_digits=any_digits)
    if (match["seventh"] or numeral.sign == "d") and 7 not in tones:
        raise _MistakeError("expected the digits of a seventh chord after M, maj, m or d")
    if match["seventh"]:
        tones[7] = Interval(7, -1 if match["seventh"] == "m" else 0)

    changes = [
        (verb, alteration_of(signs), int(number) - 7 * (int(number) > 13))
        for verb, signs, number in _BRACKETED.findall(match["brackets"])
    ]
    for verb, alteration, number in changes:
        if not verb:
            number = _same_step(tones, number) or number
            tones[number] = _altered(tones.get(number) or numeral.tone(number), alteration, numeral)
    shift = tones[1].alteration
    tones = {number: Interval(number, tone.alteration - shift) for number, tone in tones.items()}
    root = numeral.root + 7 * shift
    triad = Quality.MINOR if numeral.lower else Quality.MAJOR
    prefer = {"o": Quality.DIMINISHED, "+": Quality.AUGMENTED}.get(numeral.sign, triad)
    chord = Chord.from_intervals(root, tones.values(), tones[bass], prefer=prefer)
    return _add_and_omit(chord, changes, numeral.key)


def _read_numeral(match: re.Match[str], key: Key, dialect: Dialect) -> _Numeral:
    name, sign = match["name"], match["sign"] or ""
    if match["late_sign"] and sign:
        raise _MistakeError("expected one sign such as o, ø or +")
    sign = {"0": "o", "/o": "ø"}.get(sign, sign or match["late_sign"] or "")
    if name == "N":
        return _Numeral(key.tonic - 5, key, False, sign, {})
    if name == "Cad":
        if sign or match["digits"].replace("/", "") != "64":
            raise _MistakeError("expected Cad64")
        return _Numeral(cadential_six_four(key).root, key, key.minor, "", {})
    if name:
        if sign not in ("", "+") or match["seventh"]:
            raise _MistakeError(f"expected only digits after {name}, as in It6, Ger65 and Fr43")
        if name == "Sw":
            root, members = _SWISS_SIXTH
        else:
            root, members = AUGMENTED_SIXTH_ROOTS[Quality(name)], Quality(name).members
        fixed = {member.number: member for member in members}
        return _Numeral(key.tonic + root, Key(key.tonic, minor=True), False, "", fixed)

    degree = NUMERALS.index(match["numeral"].upper()) + 1
    lower = match["numeral"].islower()
    alteration = alteration_of(match["accidental"] or "")
    if key.minor and degree >= 6:
        minor_third = sign in ("o", "ø") or (lower and not sign)
        alteration += _is_raised(dialect[degree - 6], alteration, minor_third=minor_third)
    root = scale_tone(key, key.tonic + Interval(degree).fifths) + 7 * alteration
    return _Numeral(root, key, lower, sign, {})


def _is_raised(rule: MinorDegree, alteration: int, *, minor_third: bool) -> bool:
    if rule is MinorDegree.CAUTIONARY:
        return alteration < 0 or (alteration == 0 and minor_third)
    return rule is MinorDegree.SHARP or (rule is MinorDegree.QUALITY and minor_third)


def _read_digits(
    match: re.Match[str], numeral: _Numeral, *, any_digits: bool
) -> tuple[int, dict[int, Interval]]:
    """The number of the tone in the bass, and every tone by its number above the root."""
    name, written = match["name"], match["digits"]
    if name in _USUAL_DIGITS and written in ("", "6"):
        written = _USUAL_DIGITS[name]
    figures = [(signs, int(number)) for signs, number in _DIGIT.findall(written)]
    # A closing ninth, eleventh or thirteenth counts from the root, as in V65b9.
    extensions = []
    while len(figures) > 1 and figures[-1][1] >= 9 and figures[-1][0]:
        extensions.append(figures.pop())

    numbers = [number for _, number in figures]
    digits = "".join(map(str, numbers))
    if digits in _STACKS:
        bass, stack = _STACKS[digits]
    elif any_digits and all(above > below for above, below in pairwise(numbers)):
        bass, stack = 1, (1, *numbers)
    else:
        raise _MistakeError("expected digits such as 6, 64, 7, 65, 43, 42 or 9")

    tones = {number: numeral.tone(number) for number in stack}
    from_root = [(signs, _same_step(tones, bass + n - 1) or n) for signs, n in figures]
    for signs, number in from_root + extensions:
        if signs == "M":
            tones[number] = Interval(number)
        elif signs:
            tones[number] = _altered(_unsigned_tone(numeral, number), alteration_of(signs), numeral)
    return bass, tones


def _unsigned_tone(numeral: _Numeral, number: int) -> Interval:
    """What an accidental on a digit counts from: the scale, with the triad moved like its root."""
    root = scale_tone(numeral.key, numeral.root) if number in _TRIAD else numeral.root
    return diatonic_interval(root, number, numeral.key)


def _same_step(tones: dict[int, Interval], number: int) -> int | None:
    return next((other for other in tones if (other - number) % 7 == 0), None)


def _altered(tone: Interval, alteration: int, numeral: _Numeral) -> Interval:
    dominant = not numeral.lower and numeral.sign in ("", "+", "d")
    already_flat = tone == Interval(9, -1) or (dominant and tone == Interval(7, -1))
    if already_flat and alteration == -1:
        return tone
    return Interval(tone.number, tone.alteration + alteration)


def _add_and_omit(chord: Chord, changes: list[tuple[str, int, int]], key: Key) -> Chord:
    """Apply `[no3]` and `[add4]`, which leave the root, quality and inversion as they are."""
    if not changes:
        return chord
    gone = {number % 7 for verb, _, number in changes if verb == "no"}
    tones = {tone for tone in chord.intervals if tone.number % 7 not in gone}
    for verb, alteration, number in changes:
        if verb == "add":
            natural = diatonic_interval(chord.root, number, key)
            tones.add(Interval(number, natural.alteration + alteration))
    if not tones:
        raise _MistakeError("expected at least one tone to be left")
    members = chord.quality.members
    added = frozenset(tones.difference(members))
    bass = chord.bass_interval
    if bass not in tones:
        bass = min(tones, key=lambda tone: _distance_from_bass(tone, chord, added))
    return replace(
        chord,
        added=added,
        omitted=frozenset(member.number for member in members if member not in tones),
        other_bass=None if bass == members[chord.inversion] else bass,
    )


def _distance_from_bass(
    tone: Interval, chord: Chord, added: frozenset[Interval]
) -> tuple[float, Interval]:
    """An omitted bass gives way to the next tone up, or else to an added tone a step below."""
    steps = (tone.number - chord.bass_interval.number) % 7
    return (1.5 if steps == 6 and tone in added else steps), tone
