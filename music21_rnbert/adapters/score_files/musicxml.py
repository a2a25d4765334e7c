"""MusicXML, with the labels that music21 cannot read turned into text."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from xml.etree.ElementTree import Element, SubElement
from zipfile import ZipFile, is_zipfile

from music21 import stream
from music21.musicxml.xmlToM21 import MeasureParser, MusicXMLImporter

from music21_rnbert.adapters.score_files.musicxml_notes import NotesImporter, strip_markings
from music21_rnbert.adapters.score_files.xml_files import check_numbers, read_xml
from music21_rnbert.core.errors import ScoreError
from music21_rnbert.core.limits import MAX_BARS, MAX_METRE, MAX_NOTES, MAX_STAVES, MAX_XML_SIZE

_MUSIC = ("note", "backup", "forward")


def read_root(path: Path) -> Element:
    with path.open("rb") as file:
        root = _read_archive(path) if is_zipfile(path) else read_xml(file)
    if root.tag != "score-partwise":
        raise ScoreError(f"the file holds <{root.tag}>; expected MusicXML's <score-partwise>")
    return root


def parse(path: Path, notes_only: bool = False) -> stream.Score:
    return stream_of(read_root(path), notes_only)


def stream_of(root: Element, notes_only: bool = False) -> stream.Score:
    """The stream of a <score-partwise> element, which is changed on the way."""
    _check_limits(root)
    notes = sum(1 for _ in root.iter("note"))
    for part in root.iterfind("part"):
        measures = part.findall("measure")
        for count in _write_out_repeated_measures(measures):
            MAX_NOTES.check(notes := notes + count)
        for measure in measures:
            _keep_labels_readable(measure)
            if notes_only:
                strip_markings(measure)
    importer = NotesImporter() if notes_only else MusicXMLImporter()
    importer.xmlRootToScore(root, importer.stream)
    return importer.stream


def _check_limits(root: Element) -> None:
    parts = root.findall("part")
    MAX_STAVES.check(len(parts))
    MAX_BARS.check(max(map(len, parts), default=0))
    for tag, limit in (("staves", MAX_STAVES), ("beats", MAX_METRE), ("beat-type", MAX_METRE)):
        check_numbers((each.text for each in root.iter(tag)), limit)
    check_numbers((each.get("number") for each in root.iter("ending")), MAX_BARS)


def _read_archive(path: Path) -> Element:
    with ZipFile(path) as archive:
        for member in archive.infolist():
            name = PurePosixPath(member.filename)
            is_score = name.name.lower().endswith((".xml", ".musicxml", ".mxl"))
            if is_score and name.parts[0] not in ("META-INF", "__MACOSX"):
                MAX_XML_SIZE.check(member.file_size / 1e6)
                with archive.open(member) as file:
                    return read_xml(file)
    raise ScoreError("the archive holds no score; expected a MusicXML file inside")


def _write_out_repeated_measures(measures: list[Element]) -> Iterator[int]:
    """Fill the measures that hold only a repeat-bar sign, which music21 reads as silence.

    Gives the number of elements that each has gained.
    """
    distance = 0
    for index, measure in enumerate(measures):
        for sign in measure.iterfind("attributes/measure-style/measure-repeat"):
            distance = int((sign.text or "").strip() or 1) if sign.get("type") == "start" else 0
        if 0 < distance <= index and measure.find("note/pitch") is None:
            model = [each for each in measures[index - distance] if each.tag in _MUSIC]
            measure[:] = [each for each in measure if each.tag not in _MUSIC] + model
            yield len(model)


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
