"""The text of a <harmony> that holds a <numeral> or a <function>."""

import re
from xml.etree.ElementTree import Element

from music21_rnbert.adapters.score_files.musicxml.chord_symbols import kind_of
from music21_rnbert.adapters.score_files.musicxml.timing import number_of
from music21_rnbert.core.pitch import accidental, note_name

_ROMAN = dict(zip("1234567", ("I", "II", "III", "IV", "V", "VI", "VII"), strict=True))
_BARE = re.compile(r"[b#♭♯]*(?:[IV]+|[iv]+)")
_TRIAD, _SEVENTH = ("", "6", "64"), ("7", "65", "43", "42")
# For each kind: whether its third is minor, its sign, and its figure in each inversion.
_KINDS: dict[str, tuple[bool, str, tuple[str, ...]]] = {
    "major": (False, "", _TRIAD),
    "minor": (True, "", _TRIAD),
    "augmented": (False, "+", _TRIAD),
    "diminished": (True, "o", _TRIAD),
    "dominant": (False, "d", _SEVENTH),
    "major-seventh": (False, "M", _SEVENTH),
    "minor-seventh": (True, "", _SEVENTH),
    "diminished-seventh": (True, "o", _SEVENTH),
    "augmented-seventh": (False, "+", _SEVENTH),
    "half-diminished": (True, "ø", _SEVENTH),
    "major-minor": (True, "M", _SEVENTH),
    "major-sixth": (False, "", ("[add6]",)),
    "minor-sixth": (True, "", ("[add6]",)),
    "suspended-second": (False, "", ("[no3][add2]",)),
    "suspended-fourth": (False, "", ("[no3][add4]",)),
    "power": (False, "", ("[no3]",)),
} | {
    f"{quality}-{name}": (quality == "minor", "M" if quality == "major" else "", (figure,))
    for quality in ("dominant", "major", "minor")
    for name, figure in (("ninth", "9"), ("11th", "11"), ("13th", "13"))
}
_NAMED = {"Neapolitan": "N6", "Italian": "It6", "French": "Fr43", "German": "Ger65"}
_DEGREES = {"add": "add", "subtract": "no"}


def has_numeral(harmony: Element) -> bool:
    return harmony.find("numeral") is not None or harmony.find("function") is not None


def key_of(harmony: Element) -> str:
    """The name of its <numeral-key>, in lower case for minor, or "" if it has none."""
    key = harmony.find("numeral/numeral-key")
    if key is None:
        return ""
    fifths = max(-14, min(int(number_of(key.findtext("numeral-fifths"))), 14))
    is_minor = "minor" in key.findtext("numeral-mode", "")
    return note_name(fifths + 3).lower() if is_minor else note_name(fifths)


def numeral_text(harmony: Element) -> str:
    """A second chord in the element is the one that the first is applied to, as in V/V."""
    chords: list[Element] = []
    for child in harmony:
        if child.tag in ("numeral", "function"):
            chords.append(Element("harmony"))
        if chords:
            chords[-1].append(child)
    return "/".join(map(_chord_text, chords))


def _chord_text(chord: Element) -> str:
    kind, printed = kind_of(chord)
    numeral = _numeral(chord, is_minor=_KINDS.get(kind, (False,))[0])
    if kind in _NAMED and (not numeral or _BARE.fullmatch(numeral)):
        return _NAMED[kind]
    inversion = int(number_of(chord.findtext("inversion")))
    if not _BARE.fullmatch(numeral) or kind in ("none", "other", ""):
        return numeral + printed
    if printed and (not inversion or re.search("6|4[23]|2", printed)):
        return numeral + printed
    _, sign, figures = _KINDS.get(kind, (False, f"[{kind}]", _TRIAD))
    if kind == "dominant" and numeral == "V":
        sign = ""  # V7 is a dominant seventh in any key
    figure = figures[inversion] if 0 <= inversion < len(figures) else f"[inversion {inversion}]"
    return numeral + sign + figure + "".join(map(_degree_text, chord.iterfind("degree")))


def _numeral(chord: Element, is_minor: bool) -> str:
    root = chord.find("numeral/numeral-root")
    if root is None:
        return chord.findtext("function", "").strip()
    text = root.get("text", "").strip() or (root.text or "").strip()
    if text in _ROMAN:
        text = _ROMAN[text].lower() if is_minor else _ROMAN[text]
    return text if text[:1] in "b#♭♯" else _sign(chord.findtext("numeral/numeral-alter")) + text


def _degree_text(degree: Element) -> str:
    how = _DEGREES.get(degree.findtext("degree-type", "").strip(), "")
    sign = "" if how == "no" else _sign(degree.findtext("degree-alter"))
    return f"[{how}{sign}{degree.findtext('degree-value', '').strip()}]"


def _sign(alter: str | None) -> str:
    return accidental(max(-3, min(round(number_of(alter)), 3)))
