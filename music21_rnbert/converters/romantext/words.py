"""The words on a bar's line."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from music21_rnbert.converters.romantext.beats import parse_beat


class Kind(Enum):
    BEAT = auto()
    KEY = auto()
    FIGURE = auto()
    HELD_FIGURE = auto()
    """In parentheses: no new label if the same chord is in force."""
    PHRASE_END = auto()
    REPEAT_START = auto()
    REPEAT_END = auto()
    KEY_SIGNATURE = auto()
    OPTIONAL_KEY = auto()


class Word(NamedTuple):
    kind: Kind
    text: str


_BAR_SIGNS = {
    "||": (Kind.PHRASE_END,),
    "||:": (Kind.REPEAT_START,),
    ":||": (Kind.REPEAT_END,),
    ":||:": (Kind.REPEAT_END, Kind.REPEAT_START),
}
_WORD = re.compile(r"\?[()][^\s:]*:?|:?\|\|:?|[A-Ga-g][#b♯♭-]{0,3} ?;?:(?!\|\|)|[()]|[^\s|]+|\|")
_KEY = re.compile(r"([A-Ga-g][#b♯♭-]{0,3}) ?(;?):")
_KEY_SIGNATURE = re.compile(r"KS(-?[0-7])")
_BEAT_START = re.compile(r"[bB][\d.]")
# Files converted from DCML tables join a label and its second reading with a hyphen: `VI-V/iii`.
_BETWEEN_READINGS = re.compile(r"(?<=[IViv\doø+\]])-(?=[#b]*[IViv])")


def split_words(text: str) -> list[Word]:
    words: list[Word] = []
    in_parentheses = False
    for token in _WORD.findall(text.replace(":||", " :||")):
        in_parentheses |= token == "("
        for word in _words_of(token):
            held = in_parentheses and word.kind is Kind.FIGURE
            words.append(Word(Kind.HELD_FIGURE, word.text.removesuffix(")")) if held else word)
        in_parentheses &= not token.endswith(")")
    return words


@lru_cache(maxsize=1 << 13)
def _words_of(token: str) -> tuple[Word, ...]:
    if token in ("(", ")"):
        return ()
    if token in _BAR_SIGNS:
        return tuple(Word(kind, token) for kind in _BAR_SIGNS[token])
    if token.startswith(("?(", "?)")):
        return (Word(Kind.OPTIONAL_KEY, token),)
    if key := _KEY.fullmatch(token):
        kinds = (Kind.KEY, Kind.KEY_SIGNATURE) if key[2] else (Kind.KEY,)
        return tuple(Word(kind, key[1]) for kind in kinds)
    if signature := _KEY_SIGNATURE.fullmatch(token):
        return (Word(Kind.KEY_SIGNATURE, signature[1]),)
    if _BEAT_START.match(token):
        parse_beat(token.lower(), compound=False)
        return (Word(Kind.BEAT, token.lower()),)
    return tuple(Word(Kind.FIGURE, figure) for figure in _BETWEEN_READINGS.split(token, maxsplit=1))


def is_figure(word: Word) -> bool:
    return word.kind is Kind.FIGURE or word.kind is Kind.HELD_FIGURE


def figure_beats(words: list[Word]) -> list[str]:
    """The beat that each figure stands on."""
    beat, beats = "b1", []
    for word in words:
        if word.kind is Kind.BEAT:
            beat = word.text
        elif is_figure(word):
            beats.append(beat)
    return beats
