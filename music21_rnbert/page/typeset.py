"""Numerals as a harmony book prints them, and the room that they need."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Label, UnreadText
from music21_rnbert.core.notation.figures import write_figure
from music21_rnbert.core.pitch import note_name
from music21_rnbert.page.markup import Html, join, tag

_FIGURE = re.compile(r"([b#]*)(Cad|Ger|It|Fr|NC?|[IViv]+)([oø+d]?)(\d*)(.*)")
_SIGNS = str.maketrans("b#", "♭♯")
_SMALL = 0.7  # as in score.css
_SIGN_WIDTH = 0.42  # likewise


class Typeset(NamedTuple):
    """`width` is in ems, and errs on the wide side for Times and its look-alikes."""

    html: Html
    width: float


def in_line(parts: Iterable[Typeset]) -> Typeset:
    listed = list(parts)
    return Typeset(join(part.html for part in listed), sum(part.width for part in listed))


def plain(text: str) -> Typeset:
    return Typeset(join(text), sum(map(_width, text)))


def key_name(key: Key) -> str:
    return _with_signs(str(key))


def note_in_words(fifths: int) -> str:
    return _with_signs(note_name(fifths))


def tones(label: Label) -> str:
    return " ".join(map(_with_signs, label.pitch_names))


def key_in_words(key: Key) -> str:
    return f"{key_name(Key(key.tonic))} {'minor' if key.minor else 'major'}"


def key_sign(key: Key) -> Typeset:
    """The key as it stands before a numeral."""
    name = key_name(key)
    sign = in_line([plain(name[0]), _accidentals(name[1:]), plain(":")])
    return Typeset(tag("b", sign.html), sign.width + 0.35)


def label_text(label: Label, *, with_key: bool) -> Typeset:
    """A pivot chord is given in the old key first."""
    sign = [key_sign(label.key)] if with_key and label.key else []
    if isinstance(label.text, UnreadText):
        typed = plain(label.text)
        return in_line([*sign, Typeset(tag("mark", typed.html), typed.width)])
    if label.harmony.unknown:
        return in_line([*sign, plain("—")])
    if label.key is None:
        return plain(label.text or "NC")
    pivot = [figure(label.pivot), plain(" = ")] if label.pivot and with_key else []
    return in_line([*pivot, *sign, figure(label.harmony)])


@lru_cache(maxsize=1 << 12)
def figure(harmony: Harmony) -> Typeset:
    first, *targets = write_figure(harmony).split("/")
    return in_line([_numeral(first), *(in_line([plain("/"), _numeral(each)]) for each in targets)])


def _with_signs(note: str) -> str:
    return note[0] + note[1:].translate(_SIGNS)


def _numeral(text: str) -> Typeset:
    match = _FIGURE.fullmatch(text)
    if not match:
        return plain(text)
    accidentals, name, sign, digits, changes = match.groups()
    parts = [_accidentals(accidentals), plain(name), _raised(sign)]
    if len(digits) == 2:
        parts.append(
            Typeset(tag("span", (tag("i", each) for each in digits), class_="stack"), 0.52)
        )
    else:
        parts.append(_raised(digits))
    return in_line([*parts, _raised(changes.replace("][", " ").translate(_SIGNS))])


def _raised(text: str) -> Typeset:
    return Typeset(tag("sup", text), plain(text).width * _SMALL) if text else plain("")


def _accidentals(text: str) -> Typeset:
    signs = (tag("span", sign, class_="sign") for sign in text.translate(_SIGNS))
    return Typeset(join(signs), _SIGN_WIDTH * len(text))


def _width(character: str) -> float:
    if character in "Iijlrtf/:[]() .":
        return 0.34
    if character in "MWm" or not character.isascii():
        return 0.5 if character == "ø" else 1.0
    return 0.73 if character.isupper() else 0.57 if character in "+=" else 0.5
