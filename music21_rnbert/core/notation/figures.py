"""Write a harmony as a Roman figure in RomanText's dialect.

The dialect is music21's with `sixthMinor` and `seventhMinor` set to `CAUTIONARY`. The numeral's
case and sign fix the third and fifth. Every other tone comes from the scale (natural minor in a
minor key), and an accidental in brackets counts from the tone that the figure would have had.
"""

from functools import lru_cache

from music21_rnbert.core.chord import Chord, Quality
from music21_rnbert.core.errors import AnalysisError
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.pitch import Interval, accidental

NO_CHORD = "NC"
NUMERALS = ("I", "II", "III", "IV", "V", "VI", "VII")
AUGMENTED_SIXTH_ROOTS = {Quality.GERMAN: 6, Quality.ITALIAN: 6, Quality.FRENCH: 2}
"""In fifths above the tonic."""
SIGNED_QUALITIES = {
    "o": Quality.DIMINISHED_SEVENTH,
    "ø": Quality.HALF_DIMINISHED_SEVENTH,
    "d": Quality.DOMINANT_SEVENTH,
    "+": Quality.AUGMENTED,
}
"""The members that each sign fixes, as far as the figure asks for them."""

TRIAD_FIGURES = ("", "6", "64")
SEVENTH_FIGURES = ("7", "65", "43", "42")
SIGNS = {
    Quality.DIMINISHED: "o",
    Quality.DIMINISHED_SEVENTH: "o",
    Quality.GERMAN: "o",
    Quality.ITALIAN: "o",
    Quality.HALF_DIMINISHED_SEVENTH: "ø",
    Quality.AUGMENTED: "+",
    Quality.AUGMENTED_SEVENTH: "+",
    Quality.AUGMENTED_MAJOR_SEVENTH: "+",
}
NEAPOLITAN_ROOT = -5


@lru_cache(maxsize=1 << 14)
def write_figure(harmony: Harmony) -> str:
    """The figure without its key, such as `V65/ii`, or `NC` where there is no chord.

    A bass outside the chord's members is kept only if it replaces the member that the inversion
    names, as in `V6[no3][add4]`; any other is written as an added tone. music21 finds such a bass
    only if it lies above the member that it replaces.
    """
    if harmony.chord is None:
        return NO_CHORD
    if harmony.key is None:
        raise AnalysisError("a chord without a key has no Roman numeral")
    keys = (harmony.key, *harmony.applied_to)
    slashes = [
        write_numeral(target.tonic, outer, lower=target.minor)
        for outer, target in zip(keys, harmony.applied_to, strict=False)
    ]
    if harmony.cadential and harmony.chord == cadential_six_four(keys[-1]):
        head = "Cad64"
    else:
        head = _chord_figure(harmony.chord, keys[-1])
    return "/".join([head, *reversed(slashes)])


def cadential_six_four(key: Key) -> Chord:
    return Chord(key.tonic, Quality.MINOR if key.minor else Quality.MAJOR, 2)


def scale_tone(key: Key, letter: int) -> int:
    """The tone of the key's scale that has the same letter as `letter`; both are in fifths."""
    flattest = key.signature - 1
    return flattest + (letter - flattest) % 7


def diatonic_interval(root: int, number: int, key: Key) -> Interval:
    """From a root up to the tone of the scale that lies `number` steps above it."""
    major = root + Interval(number).fifths
    return Interval(number, (scale_tone(key, major) - major) // 7)


def implied_interval(root: int, number: int, key: Key, *, lower: bool, sign: str) -> Interval:
    """The tone that a numeral of this case and sign has at `number` steps above its root."""
    quality = SIGNED_QUALITIES.get(sign, Quality.MINOR if lower else Quality.MAJOR)
    for member in quality.members:
        if member.number == number:
            return member
    interval = diatonic_interval(root, number, key)
    if quality is Quality.MINOR and interval == Interval(7):
        return Interval(7, -1)
    return interval


def write_numeral(root: int, key: Key, *, lower: bool) -> str:
    degree = Interval.from_fifths(root - key.tonic).number
    alteration = (root - scale_tone(key, root)) // 7
    if key.minor and degree >= 6:
        # Lower case alone raises these degrees, and a first flat only cancels the raising.
        if alteration < 0 or (lower and alteration == 0):
            alteration -= 1
        elif lower and alteration == 1:
            alteration = 0
    numeral = NUMERALS[degree - 1]
    return accidental(alteration) + (numeral.lower() if lower else numeral)


def _chord_figure(chord: Chord, key: Key) -> str:
    quality = chord.quality
    digits = (TRIAD_FIGURES if len(quality.members) == 3 else SEVENTH_FIGURES)[chord.inversion]
    added = set(chord.added)
    if chord.other_bass and chord.other_bass not in chord.intervals:
        added.add(chord.other_bass)

    if AUGMENTED_SIXTH_ROOTS.get(quality) == chord.root - key.tonic:
        key = Key(key.tonic, minor=True)
        head = quality.value + (digits or "53")
    elif (chord.root - key.tonic, quality, digits) == (NEAPOLITAN_ROOT, Quality.MAJOR, "6"):
        head = "N6"
    else:
        ninth = _ninth_in_figure(chord, key)
        added.discard(ninth)
        head = _stack_figure(chord, key, digits, ninth)

    sounding_bass = None if chord.other_bass else chord.bass_interval.number
    omissions = [f"[no{number}]" for number in sorted(chord.omitted) if number != sounding_bass]
    additions = [
        f"[add{_counted_from(diatonic_interval(chord.root, tone.number, key), tone)}]"
        for tone in sorted(added)
    ]
    return "".join([head, *omissions, *additions])


def _ninth_in_figure(chord: Chord, key: Key) -> Interval | None:
    """The ninth of a root-position chord that is best written with a 9, as `V9` or `V9[b9]` are."""
    members = chord.quality.members
    # A foreign bass is lost in writing, and the figure must be the same when it is read back.
    is_rootless = chord.other_bass and 1 in chord.omitted
    if len(members) == 3 or chord.inversion or is_rootless or _sign(chord, key) == "d":
        return None
    ninths = (tone for tone in (Interval(9), Interval(9, -1)) if tone in chord.added)
    return next(ninths, None)


def _sign(chord: Chord, key: Key) -> str:
    if chord.quality is Quality.DOMINANT_SEVENTH:
        return "" if diatonic_interval(chord.root, 7, key) == Interval(7, -1) else "d"
    return SIGNS.get(chord.quality, "")


def _stack_figure(chord: Chord, key: Key, digits: str, ninth: Interval | None) -> str:
    """The numeral, its sign and digits, and brackets for the members that they leave wrong."""
    tones = [*chord.quality.members, *([ninth] if ninth else [])]
    lower, sign = tones[1].alteration < 0, _sign(chord, key)
    figure = write_numeral(chord.root, key, lower=lower) + sign + ("9" if ninth else digits)
    for tone in tones:
        implied = implied_interval(chord.root, tone.number, key, lower=lower, sign=sign)
        if implied != tone:
            figure += f"[{_counted_from(implied, tone)}]"
    return figure


def _counted_from(implied: Interval, tone: Interval) -> str:
    return accidental(tone.alteration - implied.alteration) + str(tone.number)
