"""Spelled pitches and intervals.

A spelled pitch class is an integer place on the line of fifths ("tpc"): F -1, C 0, G 1, F# 6.
Adding an interval's `fifths` to it transposes it with the right spelling.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple, Self

from music21_rnbert.core.errors import FormatError

_LETTERS = "FCGDAEB"
_MAJOR_SCALE_FIFTHS = (0, 2, 4, -1, 1, 3, 5)
_MAJOR_SCALE_SEMITONES = (0, 2, 4, 5, 7, 9, 11)
_NOTE_NAME = re.compile(r"([A-Ga-g])([#♯]*|[b♭-]*)")


def accidental(alteration: int) -> str:
    """Write a number of sharps (positive) or flats (negative)."""
    return "#" * alteration + "b" * -alteration


def alteration_of(signs: str) -> int:
    """Count the sharps (positive) or flats (negative) in a run of accidentals."""
    return sum(1 if sign in "#♯" else -1 for sign in signs)


def note_name(tpc: int) -> str:
    """Name a place on the line of fifths: -2 is `Bb`."""
    alteration, letter = divmod(tpc + 1, 7)
    return _LETTERS[letter] + accidental(alteration)


def parse_note(name: str) -> int:
    """Place a note name such as `Bb`, `b-` or `F#` on the line of fifths."""
    match = _NOTE_NAME.fullmatch(name)
    if not match:
        raise FormatError(f"{name!r} is not a note name; expected one such as C, F# or Bb")
    return _LETTERS.index(match[1].upper()) - 1 + 7 * alteration_of(match[2])


def pitch_class(tpc: int) -> int:
    """Semitones above C, 0 to 11."""
    return tpc * 7 % 12


def pitch_from(lowest: int, tpc: int) -> int:
    """The first such note from a MIDI number upwards."""
    return lowest + (pitch_class(tpc) - lowest) % 12


def pitch_class_bits(tones: Iterable[int]) -> int:
    """The pitch classes of these places on the line of fifths, as twelve bits."""
    return sum({1 << pitch_class(tone) for tone in tones})


class Interval(NamedTuple):
    """An interval upwards: `number` 1 to 13, `alteration` from major or perfect. (3, -1) is b3."""

    number: int
    alteration: int = 0

    @classmethod
    def from_fifths(cls, fifths: int) -> Self:
        """The interval within an octave that spans so many fifths."""
        step = fifths * 4 % 7
        return cls(step + 1, (fifths - _MAJOR_SCALE_FIFTHS[step]) // 7)

    @property
    def fifths(self) -> int:
        return _MAJOR_SCALE_FIFTHS[(self.number - 1) % 7] + 7 * self.alteration

    @property
    def semitones(self) -> int:
        """Not folded into the octave: a ninth is 14."""
        octaves, step = divmod(self.number - 1, 7)
        return 12 * octaves + _MAJOR_SCALE_SEMITONES[step] + self.alteration

    def __str__(self) -> str:
        return f"{accidental(self.alteration)}{self.number}"
