"""What one word of a pattern, such as `V`, `ii6`, `?/V` or `Neapolitan`, asks of a chord."""

import re
from collections.abc import Callable
from functools import partial

from music21_rnbert.core.chord import Chord
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.notation.roman_figures import parse_figure
from music21_rnbert.core.relations import Family
from music21_rnbert.queries.progressions import Meaning, triad_of

ChordTest = Callable[[Meaning], bool]
FAMILY_WORDS = {
    "neapolitan": Family.NEAPOLITAN,
    "aug6": Family.AUGMENTED_SIXTH,
    "applied": Family.APPLIED,
    "mixture": Family.MIXTURE,
    "diatonic": Family.DIATONIC,
    "chromatic": Family.OTHER,
}
_NAMES = {"italian": "It", "french": "Fr", "german": "Ger", "cad64": "Cad64"}
_BRACKETS = re.compile(r"\[.*?\]")
_ROOT_POSITION = re.compile(r"5/?3|⁵[³₃]")


def chord_test(word: str, *, exact: bool) -> ChordTest:
    """Raises `FormatError` for a word that names no chord."""
    if family := FAMILY_WORDS.get(word.lower()):
        return lambda meaning: meaning.family is family
    name, slash, target = word.removesuffix("/?").partition("/")
    figure = _NAMES.get(name.lower(), name).replace("%", "ø") + slash + target  # % is DCML's ø
    any_chord = figure == "?" or figure.startswith("?/")
    figure = "I" + figure[1:] if any_chord else figure
    for key in Key(0), Key(0, minor=True):
        if parse_figure(figure, key).chord is None:
            raise FormatError(f"{word!r} is no chord, and a passage is made of chords")
    return partial(_fits, figure, any_chord, word.endswith("/?"), exact)


def _fits(figure: str, any_chord: bool, any_key: bool, exact: bool, meaning: Meaning) -> bool:
    """The figure is read in the label's mode, as its analyst would have meant it."""
    asked = parse_figure(figure, meaning.target if any_key else meaning.key)
    assert asked.chord
    assert asked.tonicized
    if asked.tonicized.tonic != meaning.target.tonic or (any_key and not meaning.target.tonic):
        return False
    if any_chord:
        return True
    cadential = meaning.harmony.cadential
    if asked.cadential:
        return cadential
    if exact:
        return asked.chord == meaning.chord
    plain = _BRACKETS.sub("", figure)
    if (asked.chord.inversion and any(map(str.isdigit, plain))) or _ROOT_POSITION.search(plain):
        return asked.chord.inversion == meaning.chord.inversion and _includes(
            meaning.chord, asked.chord
        )
    return not cadential and _includes(meaning.chord, asked.chord)


def _includes(chord: Chord, asked: Chord) -> bool:
    """Whether the chord is all that was asked for, and perhaps more."""
    return (
        chord.root == asked.root
        and asked.quality in (chord.quality, triad_of(chord.quality))
        and asked.added.issubset(chord.intervals)
        and asked.omitted <= chord.omitted
    )
