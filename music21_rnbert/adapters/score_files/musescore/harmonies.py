"""<Harmony>, which holds Roman numerals and chord symbols alike."""

import re
from xml.etree.ElementTree import Element

from music21_rnbert.adapters.score_files.mei.writing_notes import add
from music21_rnbert.adapters.score_files.musescore.rows import row_of
from music21_rnbert.adapters.score_files.musescore.values import fifths_of, step_and_alter
from music21_rnbert.adapters.score_files.numeral_rows import looks_like_numeral
from music21_rnbert.core.pitch import alteration_of, note_name

_LOWER_CASE = "1"
_KINDS = {
    "major": ("", "M", "maj", "Maj", "ma"),
    "minor": ("m", "mi", "min", "-"),
    "augmented": ("+", "aug"),
    "diminished": ("o", "dim", "°"),
    "dominant": ("7",),
    "major-seventh": ("M7", "maj7", "Maj7", "ma7", "^", "^7", "t", "t7"),
    "minor-seventh": ("m7", "mi7", "min7", "-7"),
    "diminished-seventh": ("o7", "dim7", "°7"),
    "augmented-seventh": ("+7", "aug7", "7+"),
    "half-diminished": ("0", "07", "ø", "ø7", "m7b5", "mi7b5", "min7b5", "-7b5"),
    "major-minor": ("mM7", "mmaj7", "mMaj7", "minmaj7", "-^7"),
    "major-sixth": ("6", "M6", "maj6"),
    "minor-sixth": ("m6", "mi6", "min6", "-6"),
    "suspended-second": ("sus2",),
    "suspended-fourth": ("sus", "sus4"),
    "power": ("5",),
}
_KINDS |= {
    f"{quality}-{name}": tuple(sign + number for sign in signs)
    for quality, signs in (
        ("dominant", ("",)),
        ("major", ("M", "maj", "Maj", "ma", "^")),
        ("minor", ("m", "mi", "min", "-")),
    )
    for name, number in (("ninth", "9"), ("11th", "11"), ("13th", "13"))
}
_KIND_OF = {name: kind for kind, names in _KINDS.items() for name in names}
_DEGREE = re.compile(r"(add|no|omit|sus|/(?=9)|(?<=6)(?=9)|(?=[#b]))([#b]?)(1[13]|[2-9]|(?<=sus))")


def is_numeral_object(harmony: Element) -> bool:
    return harmony.findtext("harmonyType") == "1"


def typed_text(harmony: Element) -> str:
    """As it was typed. MuseScore takes the `b` of `bII` or the `C` of `C.I` for a chord's root."""
    root, name, bass = _root_name_bass(harmony)
    text = _note(root, harmony.findtext("rootCase")) + name
    if bass is not None:
        text += "/" + _note(bass, harmony.findtext("bassCase") or harmony.findtext("baseCase"))
    opens, closes = (harmony.find(tag) is not None for tag in ("leftParen", "rightParen"))
    return ("(" * opens + text + ")" * closes).strip()


def chord_symbol(harmony: Element, to_concert: int) -> Element | None:
    """MusicXML's <harmony>, if this is a chord symbol. It is saved as the page shows it."""
    root, name, bass = _root_name_bass(harmony)
    if row_of(harmony) or is_numeral_object(harmony) or looks_like_numeral(typed_text(harmony)):
        return None
    if root is None and name.replace(".", "").upper() != "NC":
        return None
    element = Element("harmony")
    _add_note(element, "root", (root or 0) + to_concert)
    plain = re.sub(r"[(), =]", "", name)
    known = max((each for each in _KIND_OF if plain.startswith(each)), key=len)
    added = plain if known.endswith("6") else plain[len(known) :]
    kind = _KIND_OF[known] if _DEGREE.sub("", added) in ("", known) else "other"
    add(element, "kind", "none" if root is None else kind, text=name)
    if bass is not None:
        _add_note(element, "bass", bass + to_concert)
    for verb, sign, number in _DEGREE.findall(added) if kind != "other" else ():
        if verb == "sus":
            _add_degree(element, "3", "", "subtract")
        action = "subtract" if verb in ("no", "omit") else "add"
        _add_degree(element, number or "4", sign, "alter" if sign and number == "5" else action)
    return element


def _root_name_bass(harmony: Element) -> tuple[int | None, str, int | None]:
    info = next(harmony.iterfind("harmonyInfo"), harmony)  # from version 4.6
    root, bass = info.findtext("root"), info.findtext("bass") or info.findtext("base")
    name = info.findtext("name", "")
    return fifths_of(root) if root else None, name, fifths_of(bass) if bass else None


def _note(fifths: int | None, case: str | None) -> str:
    name = "" if fifths is None else note_name(fifths)
    return name.lower() if case == _LOWER_CASE else name


def _add_note(harmony: Element, tag: str, fifths: int) -> None:
    step, alter = step_and_alter(fifths)
    add(note := add(harmony, tag), f"{tag}-step", step)
    if alter:
        add(note, f"{tag}-alter", str(alter))


def _add_degree(harmony: Element, number: str, sign: str, action: str) -> None:
    degree = add(harmony, "degree")
    add(degree, "degree-value", number)
    add(degree, "degree-alter", str(alteration_of(sign)))
    add(degree, "degree-type", action)
