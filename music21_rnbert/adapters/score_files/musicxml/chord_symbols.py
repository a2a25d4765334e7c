"""Chord symbols, as in a lead sheet."""

import re
from xml.etree.ElementTree import Element, SubElement

from music21_rnbert.adapters.chord_kinds import (
    Degree,
    chord_of_kind,
    is_own_no_chord,
    read_name,
    says_no_chord,
)
from music21_rnbert.adapters.score_files.musicxml.timing import number_of
from music21_rnbert.adapters.score_files.numeral_rows import looks_like_numeral
from music21_rnbert.core.chord import Chord
from music21_rnbert.core.pitch import accidental, note_name, parse_note


def kind_of(harmony: Element) -> tuple[str, str]:
    """Its kind, and the text that is printed for that."""
    kind = harmony.find("kind")
    return ("", "") if kind is None else ((kind.text or "").strip(), kind.get("text", ""))


def is_chord_symbol(harmony: Element) -> bool:
    step = harmony.find("root/root-step")
    if step is None or step.get("text") == "" or kind_of(harmony)[0] == "none":
        return False
    return not looks_like_numeral(typed_text(harmony))


def is_no_chord(harmony: Element) -> bool:
    kind, text = kind_of(harmony)
    is_unnamed = not text and not harmony.findtext("function") and harmony.find("numeral") is None
    is_label = is_own_no_chord(text, harmony.get("placement"))
    # MuseScore 3 exports an N.C. that it imported with the kind "other".
    return not is_label and (says_no_chord(text) or (kind == "none" and is_unnamed))


def typed_text(harmony: Element) -> str:
    """What was typed for a symbol with a <root>, in which a program may have seen a note name."""
    step, (kind, text) = harmony.find("root/root-step"), kind_of(harmony)
    if step is None or kind == "none":
        return text
    root = step.get("text", (step.text or "").strip() + accidental(_alter(harmony, "root")))
    if re.fullmatch("Bb?", root) and re.match("[IViv]", text):  # the flats of bII or bbVII
        root = root.lower()
    bass = harmony.findtext("bass/bass-step", "").strip()
    return root + text + (bass and f"/{bass}{accidental(_alter(harmony, 'bass'))}")


def chord_of(harmony: Element) -> Chord | None:
    """The chord of a symbol at written pitch, or None if it names none that is known."""
    (kind, text), root = kind_of(harmony), _tpc(harmony, "root")
    if root is None or not is_chord_symbol(harmony):
        return None
    degrees = list(map(_degree, harmony.iterfind("degree")))
    if kind == "other" and text and not degrees:
        kind, degrees = read_name(text)
    inversion = int(number_of(harmony.findtext("inversion")))
    return chord_of_kind(root, kind, degrees, _tpc(harmony, "bass"), inversion)


def harmony_element(root: int | None, name: str, bass: int | None) -> Element:
    """The <harmony> of a symbol as typed, where `name` follows the root. N.C. has no root."""
    element = Element("harmony")
    _add_note(element, "root", root or 0)
    kind, degrees = ("none", []) if root is None else read_name(name)
    SubElement(element, "kind", text=name).text = kind
    if bass is not None:
        _add_note(element, "bass", bass)
    for degree in degrees:
        written = SubElement(element, "degree")
        for tag, value in zip(("value", "alter", "type"), degree, strict=True):
            SubElement(written, f"degree-{tag}").text = str(value)
    return element


def _add_note(harmony: Element, tag: str, tpc: int) -> None:
    note = SubElement(harmony, tag)
    SubElement(note, f"{tag}-step").text = note_name(tpc)[0]
    if alter := (tpc + 1) // 7:
        SubElement(note, f"{tag}-alter").text = str(alter)


def _degree(degree: Element) -> Degree:
    number, alter = (int(number_of(degree.findtext(f"degree-{n}"))) for n in ("value", "alter"))
    return Degree(number, alter, degree.findtext("degree-type", "").strip())


def _alter(harmony: Element, name: str) -> int:
    return max(-3, min(round(number_of(harmony.findtext(f"{name}/{name}-alter"))), 3))


def _tpc(harmony: Element, name: str) -> int | None:
    step = harmony.findtext(f"{name}/{name}-step", "").strip()
    return parse_note(step) + 7 * _alter(harmony, name) if re.fullmatch("[A-G]", step) else None
