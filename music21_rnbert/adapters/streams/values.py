"""music21's pitches and keys to and from ours."""

from fractions import Fraction
from functools import lru_cache

from music21 import key, pitch

from music21_rnbert.core.harmony import Key
from music21_rnbert.core.notes import UNSPELLED
from music21_rnbert.core.pitch import note_name

_STEP_FIFTHS = {step: place - 1 for place, step in enumerate("FCGDAEB")}


@lru_cache(maxsize=1 << 12)
def exact(quarters: float | Fraction) -> Fraction:
    """Programs that count 256 or 1,024 steps to a quarter note round their tuplets; undo that."""
    given = Fraction(quarters)
    if given.denominator < 128:
        return given
    simple = given.limit_denominator(24)
    return simple if simple and abs(simple - given) < Fraction(1, 250) else given


def tpc_of(written: pitch.Pitch) -> int:
    """A microtone has no place on the line of fifths, and counts as unspelled."""
    alteration = written.accidental.alter if written.accidental else 0
    return UNSPELLED if alteration % 1 else _STEP_FIFTHS[written.step] + 7 * int(alteration)


def music21_name(tpc: int) -> str:
    return note_name(tpc).replace("b", "-")


def to_music21_key(ours: Key) -> key.Key:
    return key.Key(music21_name(ours.tonic), "minor" if ours.minor else "major")


def from_music21_key(theirs: key.Key) -> Key:
    return Key(tpc_of(theirs.tonic), theirs.mode == "minor")
