"""Calls to Verovio."""

import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from music21_rnbert.core.errors import ScoreError, missing_extra

# Lengths on the page are in the units of Verovio's SVG, 180 to a staff space.
PAGE_WIDTH = 24_000
LEFT_MARGIN = 1_900
_MEI_NAMESPACE = "http://www.music-encoding.org/ns/mei"
_READING = {"breaks": "none", "expandNever": True, "mdivAll": True, "outputFormatRaw": True}
_LAYOUT = {
    **_READING,
    "inputFrom": "mei",
    "breaks": "auto",
    "condense": "none",
    "systemMaxPerPage": 1,
    "adjustPageHeight": True,
    "pageHeight": 60_000,
    "pageMarginRight": 10,
    "pageMarginTop": 10,
    "pageMarginBottom": 10,
    "minLastJustification": 0.5,
    "header": "none",
    "footer": "none",
    "lyricWordSpace": 2,
    "harmDist": 0.5,
    "topMarginHarm": 0,
    "bottomMarginHarm": 0,
    "smuflTextFont": "none",
    "svgFormatRaw": True,
    "svgRemoveXlink": True,
}


class Sheet(NamedTuple):
    """The width of a system, its margin for the names of the rows, and the labels' type size."""

    width: int
    margin: int
    em: int


WIDE = Sheet(PAGE_WIDTH, LEFT_MARGIN, 440)
NARROW = Sheet(11_000, 1_500, 480)
"""For a phone, on which the notes then have about the size that `WIDE` gives them on a tablet."""


def verovio_folder() -> Path:
    spec = find_spec("verovio")
    if spec is None or spec.origin is None:
        raise missing_extra("Verovio", "report")
    return Path(spec.origin).parent


def music_font() -> str:
    """The CSS that embeds the font of musical signs within text, as in a metronome mark."""
    return (verovio_folder() / "data" / "Leipzig.css").read_text(encoding="utf-8")


def to_mei(notation: str, kind: str) -> Element:
    """`kind` is Verovio's name for the format."""
    return _run(notation, "mei", {**_READING, "inputFrom": kind})[0]


def mei_text(mei: Element) -> str:
    mei.set("xmlns", _MEI_NAMESPACE)
    return ElementTree.tostring(mei, encoding="unicode")


def to_systems(mei: str, sheet: Sheet) -> list[Element]:
    """One SVG for each system."""
    options = {**_LAYOUT, "pageWidth": sheet.width // 10, "pageMarginLeft": sheet.margin // 10}
    return _run(mei, "svg", options)


def _without_namespaces(root: Element) -> Element:
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def _run(data: str, to: str, options: dict[str, Any]) -> list[Element]:
    program = Path(__file__).with_name("verovio_process.py")
    with TemporaryDirectory() as folder:
        answer = Path(folder, "answer.json")
        try:
            subprocess.run(
                [sys.executable, "-P", program, answer],
                input=json.dumps({"data": data, "to": to, "options": options}).encode(),
                capture_output=True,
                check=True,
                timeout=120 + len(data) / 10_000,  # some fifty times what it needs
            )
            texts = json.loads(answer.read_bytes())
            return [_without_namespaces(ElementTree.fromstring(text)) for text in texts]
        except (subprocess.SubprocessError, ElementTree.ParseError) as error:
            raise ScoreError(f"Verovio cannot engrave this score ({_reason(error)})") from error


def _reason(error: Exception) -> str:
    if isinstance(error, subprocess.CalledProcessError):
        said = error.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return said if error.returncode == 1 else "it crashed"
    return "it did not finish" if isinstance(error, subprocess.TimeoutExpired) else str(error)
