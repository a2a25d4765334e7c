"""MusicXML, mended where music21 would refuse or misread it."""

from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

from music21 import stream
from music21.musicxml.xmlToM21 import MeasureParser, MusicXMLImporter

from music21_rnbert.adapters.score_files.musicxml.chord_symbols import typed_text
from music21_rnbert.adapters.score_files.musicxml.colours import with_colours
from music21_rnbert.adapters.score_files.musicxml.files import MUSICXML_SUFFIXES, read_root, tree_of
from music21_rnbert.adapters.score_files.musicxml.labels import (
    labels_in,
    may_have_draft,
    read_labels,
)
from music21_rnbert.adapters.score_files.musicxml.mending import MendedScore
from music21_rnbert.adapters.score_files.musicxml.numerals import has_numeral, numeral_text
from music21_rnbert.adapters.score_files.musicxml.splicing import with_labels
from music21_rnbert.adapters.score_files.musicxml.walk import WalkedScore

__all__ = [
    "MUSICXML_SUFFIXES",
    "MendedScore",
    "WalkedScore",
    "labels_in",
    "may_have_draft",
    "parse",
    "read_labels",
    "read_root",
    "stream_of",
    "tree_of",
    "with_colours",
    "with_labels",
]


def parse(path: Path) -> stream.Score:
    return stream_of(read_root(path))


def stream_of(root: Element) -> stream.Score:
    """The stream of a <score-partwise> element, which is changed on the way."""
    MendedScore(root).warn()
    for measure in root.iterfind("part/measure"):
        _keep_labels_readable(measure)
    importer = MusicXMLImporter()
    importer.xmlRootToScore(root, importer.stream)
    return importer.stream


def _keep_labels_readable(measure: Element) -> None:
    for index, element in enumerate(measure):
        if element.tag == "harmony" and not _is_chord_symbol(element):
            measure[index] = _as_text(element)


def _is_chord_symbol(harmony: Element) -> bool:
    if harmony.find("root") is None:
        return False
    try:
        MeasureParser().xmlToChordSymbol(harmony)
    except Exception:  # whatever stops music21 here would stop it on the whole score
        return False
    return True


def _as_text(harmony: Element) -> Element:
    words = numeral_text(harmony) if has_numeral(harmony) else typed_text(harmony)
    direction = Element("direction", placement=harmony.get("placement", "below"))
    SubElement(SubElement(direction, "direction-type"), "words").text = words
    direction.extend(each for each in harmony if each.tag in ("offset", "staff"))
    return direction
