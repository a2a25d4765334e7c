"""Tell chord symbols from other texts, as in ABC's quotes and MEI's <harm>."""

import re
from copy import deepcopy
from functools import lru_cache
from typing import NamedTuple
from xml.etree.ElementTree import Element

from music21 import base, expressions, harmony
from music21.exceptions21 import Music21Exception
from music21.musicxml.xmlToM21 import MeasureParser

from music21_rnbert.adapters.chord_kinds import read_name, says_no_chord
from music21_rnbert.adapters.score_files.musicxml.chord_symbols import harmony_element
from music21_rnbert.core.pitch import parse_note

# An alternative may follow in brackets or after a semicolon. Older books sharpen a bass with +.
_SYMBOL = re.compile(
    r"(?P<root>[A-G][#b♯♭]?|H)(?P<name>\S*?)(?:/(?P<bass>[A-Ga-g][#b♯♭+-]?|[Hh]))?"
    r"(?: *\([A-H][^()]*\)|;.*)?"
)
_LONGEST = 40
_OTHER_ROOT = re.compile(r"[A-Ha-h]is|[CDFGcdfg]es|[AEae]s(?!us)|[a-h]")
_GERMAN_B = str.maketrans("Hh", "Bb")


class TypedSymbol(NamedTuple):
    """`name` is what follows the root. N.C. has no root."""

    text: str
    root: int | None = None
    name: str = ""
    bass: int | None = None

    def as_musicxml(self) -> Element:
        return harmony_element(self.root, self.name, self.bass)

    def element(self) -> base.Music21Object:
        return deepcopy(_built(self))


@lru_cache(maxsize=512)  # music21 takes ten times as long to build a symbol as to copy it
def _built(symbol: TypedSymbol) -> base.Music21Object:
    if symbol.root is None:
        return harmony.NoChord()
    try:
        return MeasureParser().xmlToChordSymbol(symbol.as_musicxml())
    except Music21Exception:  # such as a tone taken out that the chord never had
        return expressions.TextExpression(symbol.text)


def read_symbol(quoted: str) -> TypedSymbol | None:
    """None for words, such as "Fine", and for an optional chord in brackets."""
    text = quoted.strip()
    if says_no_chord(text.lstrip("^_")):
        return TypedSymbol(text, name="N.C.")
    match = _SYMBOL.fullmatch(text) if len(text) <= _LONGEST else None
    if not match:
        return None
    name, bass = match["name"], match["bass"]
    if read_name(name)[0] == "other" and not re.match(r"\w{0,3}\d", name):
        return None
    below = parse_note(bass.replace("+", "#").translate(_GERMAN_B)) if bass else None
    return TypedSymbol(text, parse_note(match["root"].translate(_GERMAN_B)), name, below)


def may_be_symbol(quoted: str) -> bool:
    """Whether words would be a symbol but for their root, as `c`, `am` and `Fis` would.

    These are not read: a small letter is a minor chord to some, and a bass note to others.
    """
    text = quoted.strip()
    root = _OTHER_ROOT.match(text)
    return bool(root and not read_symbol(text) and read_symbol("C" + text[root.end() :]))
