"""Make music21 numerals quickly: each distinct one is parsed once, and the rest are copies."""

from copy import deepcopy
from functools import cache, lru_cache
from typing import Any, TypeVar

from music21 import chord, key, roman
from music21.figuredBass.notation import Notation

from music21_rnbert.adapters.streams.values import from_music21_key, music21_name, to_music21_key
from music21_rnbert.annotate.elements import InsertedNumeral
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.notation.figures import write_figure

AnyNumeral = TypeVar("AnyNumeral", bound=roman.RomanNumeral)
ROMANTEXT_MINOR: dict[str, Any] = dict.fromkeys(
    ("sixthMinor", "seventhMinor"), roman.Minor67Default.CAUTIONARY
)
_IMMUTABLE = frozenset({str, int, bool, type(None), roman.Minor67Default})


class NumeralMaker:
    """Its numerals share their `key.Key` objects with each other, and nothing else with anyone."""

    def __init__(self) -> None:
        self.key = cache(to_music21_key)

    def numeral(self, harmony: Harmony) -> InsertedNumeral:
        numeral = self._copy(pattern_of(harmony))
        numeral.writeAsChord = False
        numeral.quarterLength = 0
        return numeral

    def _copy(self, pattern: AnyNumeral) -> AnyNumeral:
        """A new chord that takes over what was parsed; `deepcopy` is as slow as parsing again."""
        numeral = object.__new__(type(pattern))
        chord.Chord.__init__(numeral)
        state, copied = vars(numeral), dict[int, Any]()
        for name, value in vars(pattern).items():
            if name not in state:
                state[name] = value if type(value) in _IMMUTABLE else self._part(value)
        numeral.pitches = [deepcopy(each, copied) for each in pattern.pitches]
        numeral._overrides = deepcopy(pattern._overrides, copied)  # its root and bass
        return numeral

    def _part(self, value: Any) -> Any:
        if isinstance(value, key.Key):
            return self.key(from_music21_key(value))
        if isinstance(value, roman.RomanNumeral):
            return self._copy(value)
        if isinstance(value, Notation):
            return Notation(value.notationColumn)
        return [] if value == [] else deepcopy(value)


@lru_cache(maxsize=2048)
def pattern_of(harmony: Harmony) -> InsertedNumeral:
    assert harmony.key is not None
    numeral = InsertedNumeral(write_figure(harmony), _private_key(harmony.key), **ROMANTEXT_MINOR)
    if harmony.chord and harmony.chord.other_bass:
        # music21 finds the wrong bass where a suspension replaces it from below.
        numeral.bass(music21_name(harmony.chord.bass) + "3", allow_add=True)
    return numeral


@cache
def _private_key(ours: Key) -> key.Key:
    # music21 hands the first Key that a numeral is given to all who later ask for it by name.
    roman.RomanNumeral(keyOrScale=to_music21_key(ours))
    return to_music21_key(ours)
