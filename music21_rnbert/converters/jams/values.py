"""The values of JAMS's `chord_roman` and `key_mode` namespaces.

A `chord_roman` figure is one accidental, a numeral, one sign, two digits and one slash at most.
Within those limits we write RomanText's dialect, with `h` for half-diminished.
"""

import re
from dataclasses import replace
from functools import lru_cache

from music21_rnbert.core.chord import Chord, Quality
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.notation.figures import (
    SEVENTH_FIGURES,
    SIGNS,
    TRIAD_FIGURES,
    diatonic_interval,
    write_figure,
)
from music21_rnbert.core.notation.roman_figures import parse_figure
from music21_rnbert.core.pitch import Interval, note_name, parse_note

NO_KEY = "N"

_ENHARMONIC = 12  # fifths
_MINOR_MODES = ("minor", "aeolian", "dorian", "phrygian", "locrian")
_MAJOR_MODES = ("major", "ionian", "lydian", "mixolydian", "")
_NUMERAL = r"[b#]?[IViv]+"
_FIGURE = re.compile(rf"({_NUMERAL})([osdhx+]?)(\d*)(?:/({_NUMERAL}))?")
_ROMANTEXT_SIGNS = {"h": "ø", "x": "o", "s": ""}


def tonic_name(key: Key) -> str:
    """The tonic with one accidental at most, which is all that JAMS allows."""
    tonic = key.tonic
    while len(note_name(tonic)) > 2:
        tonic += -_ENHARMONIC if tonic > 0 else _ENHARMONIC
    return note_name(tonic)


def mode_name(key: Key) -> str:
    return "minor" if key.minor else "major"


def write_key_mode(key: Key) -> str:
    return f"{tonic_name(key)}:{mode_name(key)}"


@lru_cache(maxsize=256)
def parse_key_mode(text: str) -> Key | None:
    """A church mode counts as major or minor by its third, and a bare tonic as major."""
    if text == NO_KEY:
        return None
    tonic, _, mode = text.partition(":")
    mode = mode.strip().lower()
    if mode not in _MINOR_MODES + _MAJOR_MODES:
        raise FormatError(f"{text!r} is not a key; expected one such as Bb:minor, or N")
    return Key(parse_note(tonic.strip()), mode in _MINOR_MODES)


@lru_cache(maxsize=8192)
def write_roman(harmony: Harmony) -> str | None:
    """The nearest figure that `chord_roman` allows, or None without a key and a chord."""
    key, target, chord = harmony.key, harmony.tonicized, harmony.chord
    if key is None or target is None or chord is None:
        return None
    members = chord.quality.members
    sign = SIGNS.get(chord.quality, "").replace("ø", "h")
    if Interval(3) in members and members[3:] == (Interval(7, -1),) and not sign:
        sign = "" if diatonic_interval(chord.root, 7, target) in members else "d"
    figure = _numeral(Key(chord.root, minor=members[1].alteration < 0), target)
    figure += sign + (SEVENTH_FIGURES if members[3:] else TRIAD_FIGURES)[chord.inversion]
    return f"{figure}/{_numeral(target, key)}" if harmony.applied_to else figure


def _numeral(triad: Key, key: Key) -> str:
    chord = Chord(triad.tonic, Quality.MINOR if triad.minor else Quality.MAJOR)
    numeral = write_figure(Harmony(key, chord))
    if numeral.startswith(("bb", "##")):
        return _numeral(triad.transposed(_ENHARMONIC if "b" in numeral else -_ENHARMONIC), key)
    return numeral


@lru_cache(maxsize=8192)
def parse_roman(text: str, key: Key) -> Harmony:
    """Read a `chord_roman` figure, or one beyond that namespace's limits as RomanText."""
    match = _FIGURE.fullmatch(text)
    if not match:
        return parse_figure(text, key)
    numeral, sign, digits, slash = match.groups()
    target = Key(0, minor=slash[-1].islower()) if slash else key
    if sign == "s":
        suspended, digits = Interval(2 if digits == "2" else 4), "7" * (digits == "7")
    elif sign in ("h", "x") and not digits:
        digits = "7"
    figure = _uncautioned(numeral, target) + _ROMANTEXT_SIGNS.get(sign, sign) + digits
    harmony = parse_figure(f"{figure}/{_uncautioned(slash, key)}" if slash else figure, key)
    if sign == "s" and harmony.chord:
        chord = replace(harmony.chord, added=frozenset({suspended}), omitted=frozenset({3}))
        return replace(harmony, chord=chord)
    return harmony


def _uncautioned(numeral: str, key: Key) -> str:
    """Rock corpora count from the major scale, so their `bIII` in minor is RomanText's `III`."""
    return numeral[1:] if key.minor and numeral.upper() == "BIII" else numeral
