"""What a person types for a chord: `V7`, `G: V7`, or a pivot such as `vi G: ii`."""

import re
from typing import NamedTuple

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Label
from music21_rnbert.core.notation.figures import write_figure
from music21_rnbert.core.notation.roman_figures import parse_figure
from music21_rnbert.editor.edits import neighbours

_KEY_IN_WORDS = re.compile(r"(\S+) +(major|minor)", re.IGNORECASE)
_KEYED_FIGURE = r"(?:([^\s:]+) ?: ?)?([^\s:=]+)"
_CHORD = re.compile(rf"(?:{_KEYED_FIGURE}(?: ?= ?| )(?=[^\s:]+ ?:))?{_KEYED_FIGURE}")


class TypedChord(NamedTuple):
    harmony: Harmony
    pivot: Harmony | None


def read_key(text: str) -> Key:
    """`Bb`, `f#:` or `F# minor`."""
    name = text.strip().removesuffix(":").strip()
    if words := _KEY_IN_WORDS.fullmatch(name):
        name = words[1].lower() if words[2].lower() == "minor" else words[1].capitalize()
    return Key.parse(name)


def read_chord(text: str, key: Key, key_before: Key) -> TypedChord:
    """A figure that names no key is in `key`, and a pivot's first reading in `key_before`."""
    text = " ".join(text.split())
    if text.endswith(":"):
        raise FormatError(f"Now the figure, as in {text} V7.")
    if not (match := _CHORD.fullmatch(text)):
        raise FormatError("Type one chord: V7, G: V7 with its key, or vi G: ii for a pivot.")
    old_key, old_figure, new_key, figure = match.groups()
    harmony = parse_figure(figure, read_key(new_key) if new_key else key)
    if old_figure is None:
        return TypedChord(harmony, None)
    pivot = parse_figure(old_figure, read_key(old_key) if old_key else key_before)
    if pivot.key == harmony.key or not (pivot.chord and harmony.chord):
        raise FormatError("A pivot is a chord in two different keys, as in C: vi G: ii.")
    return TypedChord(harmony, pivot)


def keys_around(analysis: Analysis, label: Label | None) -> tuple[Key, Key]:
    """The key in force under a label, and the one in force just before it."""
    key = (label and label.key) or next((each.key for each in analysis if each.key), Key(0))
    before = label and neighbours(analysis, label)[0]
    return key, (before and before.key) or key


def as_typed(harmony: Harmony, pivot: Harmony | None = None) -> str:
    """The text that `read_chord` reads as this, whatever key is in force."""
    return " ".join(f"{each.key}: {write_figure(each)}" for each in (pivot, harmony) if each)
