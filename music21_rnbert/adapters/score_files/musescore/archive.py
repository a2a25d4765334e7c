"""A score's XML, alone (.mscx) or in an archive with other files (.mscz)."""

import warnings
from copy import copy
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from xml.etree.ElementTree import Element
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from music21_rnbert.adapters.score_files.xml_files import read_xml
from music21_rnbert.core.errors import RnbertWarning, ScoreError
from music21_rnbert.core.limits import MAX_XML_SIZE

KIND = "MuseScore"
_CONTAINER = "META-INF/container.xml"
_STYLE = "score_style.mss"
_NEW_SCORE = "score.mscx"
_NEW_CONTAINER = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<container>\n  <rootfiles>\n'
    f'    <rootfile full-path="{_NEW_SCORE}"/>\n    </rootfiles>\n  </container>\n'
)
_MADE_AGAIN_ON_SAVING = ("META-INF/", "Thumbnails/", "viewsettings.json")


@dataclass(frozen=True)
class MuseScoreFile:
    """`content` is the score's XML, and `member` its name in `archive`, if there is one."""

    content: bytes
    root: Element
    archive: ZipFile | None = None
    member: str = ""

    @property
    def version(self) -> float:
        """Of the format, such as 3.02 or 4.6."""
        return float(self.root.get("version", "none"))

    @property
    def score(self) -> Element:
        return self.root.findall("Score")[0]

    @property
    def in_concert_pitch(self) -> bool:
        if self.archive and _STYLE in self.archive.namelist():
            return b"<concertPitch>1<" in _unpack(self.archive, self.archive.getinfo(_STYLE))
        return self.score.findtext("Style/concertPitch") == "1"

    def packed(self, content: bytes) -> bytes:
        """An archive like this one, with other XML for its score."""
        packed = BytesIO()
        with ZipFile(packed, "w", ZIP_DEFLATED) as target:
            if self.archive is None:
                target.writestr(ZipInfo(_CONTAINER), _NEW_CONTAINER)
                target.writestr(ZipInfo(_NEW_SCORE), content, ZIP_DEFLATED)
            else:
                target.comment = self.archive.comment
                for each in self.archive.infolist():
                    is_score = each.filename == self.member
                    target.writestr(
                        copy(each), content if is_score else _unpack(self.archive, each)
                    )
        return packed.getvalue()

    def warn_of_other_members(self) -> None:
        names = [
            name
            for name in (self.archive.namelist() if self.archive else ())
            if name != self.member and not name.startswith(_MADE_AGAIN_ON_SAVING)
        ]
        if names:
            listed = ", ".join(names[:5]) + (" and more" if len(names) > 5 else "")
            message = f"a .mscx file holds only the score; write .mscz to keep {listed}"
            warnings.warn(message, RnbertWarning, stacklevel=3)


def open_file(score: Path | bytes) -> MuseScoreFile:
    MAX_XML_SIZE.check((len(score) if isinstance(score, bytes) else score.stat().st_size) / 1e6)
    content, archive, member = score if isinstance(score, bytes) else score.read_bytes(), None, ""
    if content.startswith(b"PK"):
        archive = ZipFile(BytesIO(content))
        MAX_XML_SIZE.check(sum(each.file_size for each in archive.infolist()) / 1e6)
        member = _score_member(archive)
        content = _unpack(archive, archive.getinfo(member))
    file = MuseScoreFile(content, _parse(content), archive, member)
    if file.root.tag != "museScore":
        raise ScoreError(f"the file holds <{file.root.tag}>; expected <museScore>")
    if file.version < 3:
        raise ScoreError(
            f"this file is from MuseScore {int(file.version)}; "
            "open it in MuseScore 3 or 4 and save it again"
        )
    if file.version >= 5:
        message = f"this file is from MuseScore {int(file.version)}, and is read as if from 4"
        warnings.warn(message, RnbertWarning, stacklevel=3)
    return file


def _parse(content: bytes) -> Element:
    if b"\0" in content[:4]:
        raise ScoreError("this is not UTF-8 text; expected a file as MuseScore saves it")
    if b"<!ENTITY" in content:
        raise ScoreError("the file defines XML entities; expected a file as MuseScore saves it")
    return read_xml(BytesIO(content))


def _unpack(archive: ZipFile, member: ZipInfo) -> bytes:
    """No more than the size that it claims, which Python can hold to only for these methods."""
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise ScoreError("the archive is packed in a way that MuseScore does not use")
    with archive.open(member) as file:
        return file.read(member.file_size + 1)


def _score_member(archive: ZipFile) -> str:
    """The container lists the score first among files of all kinds. Parts are .mscx files too."""
    names = archive.namelist()
    listed = []
    if _CONTAINER in names:
        container = _parse(_unpack(archive, archive.getinfo(_CONTAINER)))
        listed = [each.get("full-path", "") for each in container.iter("rootfile")]
    present = set(names)
    for name in listed + names:
        is_score = name.lower().endswith(".mscx") and name in present
        if is_score and not name.startswith(("Excerpts/", "__MACOSX/")):
            return name
    raise ScoreError("the archive holds no score; expected a .mscx file inside")
