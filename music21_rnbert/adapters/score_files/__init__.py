"""Open notation files as music21 streams, mending on the way what it would refuse or drop."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.etree.ElementTree import Element

from music21 import stream

from music21_rnbert.adapters.score_files import abc, kern, mei, musescore, musicxml
from music21_rnbert.adapters.score_files.damage import reporting_damage
from music21_rnbert.core.errors import ScoreError
from music21_rnbert.core.limits import MAX_TEXT_SCORE_SIZE

_UNDECODED = "\N{REPLACEMENT CHARACTER}"
# Comments, and catalogue fields other than title and composer, which old files have in Latin-1.
_UNUSED_LINE = re.compile(r"!(?!!!(COM|OTL|OMD))|%|[ABDFGHNORSZ]:")


def _text(path: Path) -> str:
    MAX_TEXT_SCORE_SIZE.check(path.stat().st_size / 1e6)
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    for number, line in enumerate(text.split("\n") if _UNDECODED in text else (), 1):
        if _UNDECODED in line and not _UNUSED_LINE.match(line):
            raise ScoreError(f"line {number} is not UTF-8 text; save the file in that encoding")
    return text


_MUSICXML = ("MusicXML", lambda path, _: musicxml.parse(path))
_KERN = ("kern", lambda path, notes_only: kern.parse(_text(path), notes_only, path))
_PARSERS: dict[str, tuple[str, Callable[[Path, bool], stream.Stream]]] = {
    ".mxl": _MUSICXML,
    ".musicxml": _MUSICXML,
    ".xml": _MUSICXML,
    **dict.fromkeys(
        musescore.MUSESCORE_SUFFIXES, ("MuseScore", lambda path, _: musescore.parse(path))
    ),
    ".krn": _KERN,
    ".kern": _KERN,
    ".mei": ("MEI", mei.parse),
    ".abc": ("ABC", lambda path, _: abc.parse(_text(path), path)),
}
# The notations that can be had as MusicXML, one <score-partwise> for each piece.
_TREES: dict[str, Callable[[Path], list[Element]]] = {
    "MusicXML": lambda path: [musicxml.read_root(path)],
    "MEI": lambda path: mei.trees_of(path, notes_only=True),
    "MuseScore": musescore.trees_of,
}
NOTATION_SUFFIXES = tuple(_PARSERS)


def parse_notation(path: Path, *, notes_only: bool = False) -> stream.Stream:
    """A Score, or an Opus if the file holds several pieces. music21's cache is not used.

    With `notes_only` the stream may lack whatever `Notes` do not need.
    """
    kind, parse = _PARSERS[path.suffix.lower()]
    with _reading(path, kind):
        return parse(path, notes_only)


def walk_notation(path: Path) -> list[musicxml.WalkedScore]:
    """Each piece of a file without its stream, or none if the notation needs `parse_notation`."""
    kind, _ = _PARSERS[path.suffix.lower()]
    with _reading(path, kind):
        return [musicxml.WalkedScore(tree) for tree in _TREES.get(kind, lambda _: [])(path)]


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[None]:
    with reporting_damage(kind):
        if not path.stat().st_size:
            raise ScoreError(f"the file is empty; expected {kind}")
        yield
