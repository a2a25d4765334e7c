"""Texts and spellings, as MuseScore saves them."""

from xml.etree.ElementTree import Element

from music21_rnbert.core.pitch import note_name

_TPC_OF_C = 14


def plain_text(element: Element | None) -> str:
    """On one line, without formatting or the symbols of MuseScore's own fonts."""
    if element is None:
        return ""
    pieces = [element.text or ""]
    for child in element:
        inside = "" if child.tag == "sym" else "".join(child.itertext())
        pieces += [inside, " " if child.tag == "br" else "", child.tail or ""]
    shown = (each for each in "".join(pieces) if not "\ue000" <= each <= "\uf8ff")
    return " ".join("".join(shown).split())


def frame_texts(frame: Element) -> dict[str, str]:
    """The first text in each style, such as `title` or `composer`."""
    texts = reversed(frame.findall("Text"))
    return {each.findtext("style", "").lower(): plain_text(each.find("text")) for each in texts}


def fifths_of(tpc: str) -> int:
    """Our place on the line of fifths, from MuseScore's."""
    if not -8 <= int(tpc) <= 40:
        raise ValueError(f"no note is spelled {tpc}")
    return int(tpc) - _TPC_OF_C


def step_and_alter(fifths: int) -> tuple[str, int]:
    return note_name(fifths)[0], (fifths + 1) // 7
