"""DCML's scale degrees, which follow the natural scale in minor keys."""

from collections.abc import Sequence
from functools import lru_cache

from music21_rnbert.core.harmony import Key
from music21_rnbert.core.notation.figures import NUMERALS, scale_tone
from music21_rnbert.core.pitch import Interval, accidental, alteration_of


@lru_cache(maxsize=1 << 12)
def read_degree(degree: str, key: Key) -> Key:
    """The key that a degree such as `bVI` or `#vii` stands on."""
    numeral = degree.lstrip("#b")
    letter = key.tonic + Interval(NUMERALS.index(numeral.upper()) + 1).fifths
    tonic = scale_tone(key, letter) + 7 * alteration_of(degree.removesuffix(numeral))
    return Key(tonic, numeral.islower())


def write_degree(target: Key, key: Key) -> str:
    numeral = NUMERALS[Interval.from_fifths(target.tonic - key.tonic).number - 1]
    signs = accidental((target.tonic - scale_tone(key, target.tonic)) // 7)
    return signs + (numeral.lower() if target.minor else numeral)


def read_chain(chain: str, key: Key) -> tuple[Key, ...]:
    """The keys that `V/vi` passes through, from `key` (first) to the leftmost degree (last)."""
    keys = [key]
    for degree in filter(None, reversed(chain.split("/"))):
        keys.append(read_degree(degree, keys[-1]))
    return tuple(keys)


def write_chain(keys: Sequence[Key]) -> str:
    return "/".join(reversed(list(map(write_degree, keys[1:], keys))))
