"""From a plain or compressed file to its <score-partwise> element."""

from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import IO
from urllib.parse import unquote
from xml.etree.ElementTree import Element, SubElement
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, is_zipfile

from music21_rnbert.adapters.score_files.xml_files import read_xml
from music21_rnbert.core.errors import ScoreError
from music21_rnbert.core.limits import MAX_NOTES, MAX_STAVES, MAX_XML_SIZE

MUSICXML_SUFFIXES = (".musicxml", ".mxl", ".xml")
_CONTAINER = "META-INF/container.xml"
_LINK = "{http://www.w3.org/1999/xlink}href"


def read_root(path: Path) -> Element:
    with path.open("rb") as file:
        if not is_zipfile(path):
            return partwise(read_xml(file))
        with ZipFile(file) as archive, open_member(archive, score_name(archive)) as member:
            return partwise(read_xml(member))


def compressed(score: bytes) -> bytes:
    """A plain MusicXML file as an .mxl archive."""
    packed = BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/vnd.recordare.musicxml", ZIP_STORED)
        rootfile = '<rootfile full-path="score.musicxml"/>'
        archive.writestr(_CONTAINER, f"<container><rootfiles>{rootfile}</rootfiles></container>")
        archive.writestr("score.musicxml", score)
    return packed.getvalue()


def open_member(archive: ZipFile, name: str) -> IO[bytes]:
    MAX_XML_SIZE.check(archive.getinfo(name).file_size / 1e6)
    return archive.open(name)


def score_name(archive: ZipFile) -> str:
    """The member that the archive's container names, or else its only score."""
    names = archive.namelist()
    if _CONTAINER in names:
        with open_member(archive, _CONTAINER) as file:
            rootfile = read_xml(file).find(".//{*}rootfile")
        given = "" if rootfile is None else rootfile.get("full-path", "")
        for name in (given, str(PurePosixPath(unquote(given))).lstrip("/")):
            if name in names:
                return name
    scores = [
        name
        for name in names
        if name.lower().endswith(MUSICXML_SUFFIXES)
        and not name.startswith(("META-INF/", "__MACOSX/"))
    ]
    if not scores:
        raise ScoreError("the archive holds no score; expected a MusicXML file inside")
    if len(scores) > 1:
        raise ScoreError(
            f"the archive holds {', '.join(scores[:5])}, and no {_CONTAINER} names one of them; "
            "unpack it and give the one that you want"
        )
    return scores[0]


def partwise(root: Element) -> Element:
    if root.tag == "opus":
        links = ", ".join(each.get(_LINK, "") for each in root.findall(".//score")[:5])
        raise ScoreError(
            f"the file is an opus, which only lists scores ({links}); give one of them"
        )
    if root.tag == "score-timewise":
        _turn_partwise(root)
    if root.tag != "score-partwise":
        raise ScoreError(f"the file holds <{root.tag}>; expected MusicXML's <score-partwise>")
    return root


def _turn_partwise(root: Element) -> None:
    """Each <part> in a <measure> becomes a <measure> in a <part>, and stays the same object."""
    measures = root.findall("measure")
    root.tag, root[:] = "score-partwise", [each for each in root if each.tag != "measure"]
    names = dict.fromkeys(each.get("id", "") for m in measures for each in m.iterfind("part"))
    MAX_STAVES.check(len(names))
    MAX_NOTES.check(len(names) * len(measures))
    parts = {name: SubElement(root, "part", id=name) for name in names}
    for measure in measures:
        written = {each.get("id", ""): each for each in measure.iterfind("part")}
        for name, part in parts.items():
            cell = written.get(name, Element("part"))
            cell.tag, cell.attrib = "measure", dict(measure.attrib)
            part.append(cell)
