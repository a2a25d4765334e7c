"""<Harmony>, which holds Roman numerals and chord symbols alike."""

from xml.etree.ElementTree import Element

from music21_rnbert.adapters.score_files.musescore.rows import row_of
from music21_rnbert.adapters.score_files.musescore.values import fifths_of
from music21_rnbert.adapters.score_files.musicxml.chord_symbols import harmony_element
from music21_rnbert.adapters.score_files.numeral_rows import looks_like_numeral
from music21_rnbert.core.pitch import note_name

_LOWER_CASE = "1"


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
    if name.replace(".", "").upper() == "NC":
        root = None  # MuseScore 3 keeps the hidden root that MusicXML's N.C. must have
    elif root is None:
        return None
    root, bass = (None if each is None else each + to_concert for each in (root, bass))
    return harmony_element(root, name, bass)


def _root_name_bass(harmony: Element) -> tuple[int | None, str, int | None]:
    info = next(harmony.iterfind("harmonyInfo"), harmony)  # from version 4.6
    root, bass = info.findtext("root"), info.findtext("bass") or info.findtext("base")
    name = info.findtext("name", "")
    return fifths_of(root) if root else None, name, fifths_of(bass) if bass else None


def _note(fifths: int | None, case: str | None) -> str:
    name = "" if fifths is None else note_name(fifths)
    return name.lower() if case == _LOWER_CASE else name
