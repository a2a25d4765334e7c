"""From a plain or compressed file to its <score-partwise> element."""

from copy import deepcopy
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
_QUICK = 4  # compresses nearly as well as the default, in half the time
_LINK = "{http://www.w3.org/1999/xlink}href"


def read_root(path: Path) -> Element:
    return partwise(tree_of(xml_of(path)))


def tree_of(xml: bytes) -> Element:
    if b"<!ENTITY" in xml or "<!ENTITY".encode("utf-16-le")[:-1] in xml:
        raise ScoreError("the file declares XML entities, which are not read; expected none")
    return read_xml(BytesIO(xml))


def xml_of(score: Path | bytes) -> bytes:
    """The XML of a plain or compressed file."""
    with _opened(score) as file:
        if not is_zipfile(file):
            file.seek(0)
            content = file.read(MAX_XML_SIZE * 10**6 + 1)
            MAX_XML_SIZE.check(len(content) / 1e6)
            return content
        with ZipFile(file) as archive:
            return _member(archive, _score_name(archive))


def repacked(xml: bytes, original: Path | bytes, suffix: str | None) -> bytes:
    """New XML as the kind of file that the suffix names, or else that the original is."""
    with _opened(original) as file:
        was_packed = is_zipfile(file)
        if not (was_packed if suffix is None else suffix.lower() == ".mxl"):
            return xml
        if not was_packed:
            return compressed(xml)
        packed = BytesIO()
        with ZipFile(file) as archive, ZipFile(packed, "w") as copy:
            MAX_XML_SIZE.check(sum(each.file_size for each in archive.infolist()) / 1e6)
            name, copy.comment = _score_name(archive), archive.comment
            for member in archive.infolist():
                content = xml if member.filename == name else archive.read(member)
                copy.writestr(deepcopy(member), content, compresslevel=_QUICK)
        return packed.getvalue()


def _opened(score: Path | bytes) -> IO[bytes]:
    return BytesIO(score) if isinstance(score, bytes) else score.open("rb")


def compressed(score: bytes) -> bytes:
    """A plain MusicXML file as an .mxl archive."""
    packed = BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/vnd.recordare.musicxml", ZIP_STORED)
        rootfile = '<rootfile full-path="score.musicxml"/>'
        archive.writestr(_CONTAINER, f"<container><rootfiles>{rootfile}</rootfiles></container>")
        archive.writestr("score.musicxml", score)
    return packed.getvalue()


def _member(archive: ZipFile, name: str) -> bytes:
    size = archive.getinfo(name).file_size
    MAX_XML_SIZE.check(size / 1e6)
    with archive.open(name) as file:
        return file.read(size)


def _score_name(archive: ZipFile) -> str:
    """The member that the archive's container names, or else its only score."""
    names = archive.namelist()
    if _CONTAINER in names:
        rootfile = tree_of(_member(archive, _CONTAINER)).find(".//{*}rootfile")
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
