"""A chord symbol, as in a lead sheet."""

from fractions import Fraction
from typing import NamedTuple

from music21_rnbert.core.chord import Chord


class ChordSymbol(NamedTuple):
    """`time` is in quarter notes from the start of the piece.

    `chord` is None for N.C., and for a symbol that is `unknown` because it could not be read.
    """

    time: Fraction
    chord: Chord | None
    unknown: bool = False
