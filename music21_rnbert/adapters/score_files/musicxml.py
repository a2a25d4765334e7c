"""MusicXML, with the labels that music21 cannot read turned into text."""

from copy import deepcopy
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement
from zipfile import ZipFile, is_zipfile

from music21 import stream
from music21.musicxml.xmlToM21 import MeasureParser, MusicXMLImporter

from music21_rnbert.core.errors import ScoreError
from music21_rnbert.core.limits import MAX_SCORE_BYTES

_MUSIC = ("note", "backup", "forward")


def read_root(path: Path) -> Element:
    root = _read_archive(path) if is_zipfile(path) else ElementTree.parse(path).getroot()
    if root.tag != "score-partwise":
        raise ScoreError(f"the file holds <{root.tag}>; expected MusicXML's <score-partwise>")
    return root


def parse(path: Path) -> stream.Score:
    root = read_root(path)
    for part in root.iterfind("part"):
        measures = part.findall("measure")
        _write_out_repeated_measures(measures)
        for measure in measures:
            _keep_labels_readable(measure)
    importer = MusicXMLImporter()
    importer.xmlRootToScore(root, importer.stream)
    return importer.stream


def _read_archive(path: Path) -> Element:
    with ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_SCORE_BYTES:
            raise ScoreError(
                f"the file unpacks to more than the limit of {MAX_SCORE_BYTES:,} bytes"
            )
        for member in archive.infolist():
            name = PurePosixPath(member.filename)
            is_score = name.name.lower().endswith((".xml", ".musicxml", ".mxl"))
            if is_score and name.parts[0] not in ("META-INF", "__MACOSX"):
                return ElementTree.fromstring(archive.read(member))
    raise ScoreError("the archive holds no score; expected a MusicXML file inside")


def _write_out_repeated_measures(measures: list[Element]) -> None:
    """Fill the measures that hold only a repeat-bar sign, which music21 reads as silence."""
    distance = 0
    for index, measure in enumerate(measures):
        for sign in measure.iterfind("attributes/measure-style/measure-repeat"):
            distance = int((sign.text or "").strip() or 1) if sign.get("type") == "start" else 0
        if 0 < distance <= index and measure.find("note/pitch") is None:
            model = [deepcopy(each) for each in measures[index - distance] if each.tag in _MUSIC]
            measure[:] = [each for each in measure if each.tag not in _MUSIC] + model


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
    words = harmony.findtext("function") or "".join(
        each.get("text", (each.text or "") if each.tag == "root-step" else "")
        for each in harmony.iter()
    )
    direction = Element("direction", placement=harmony.get("placement", "below"))
    SubElement(SubElement(direction, "direction-type"), "words").text = words
    direction.extend(each for each in harmony if each.tag in ("offset", "staff"))
    return direction
