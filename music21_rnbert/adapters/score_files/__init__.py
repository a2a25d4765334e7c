"""Open notation files as music21 streams, mending on the way what it would refuse or drop."""

import re
from collections.abc import Callable
from pathlib import Path

from music21 import stream

from music21_rnbert.adapters.score_files import abc, kern, mei, musicxml
from music21_rnbert.core.errors import RnbertError, RnbertWarning, ScoreError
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


_MUSICXML = ("MusicXML", musicxml.parse)
_KERN = ("kern", lambda path, notes_only: kern.parse(_text(path), notes_only, path))
_PARSERS: dict[str, tuple[str, Callable[[Path, bool], stream.Stream]]] = {
    ".mxl": _MUSICXML,
    ".musicxml": _MUSICXML,
    ".xml": _MUSICXML,
    ".krn": _KERN,
    ".kern": _KERN,
    ".mei": ("MEI", mei.parse),
    ".abc": ("ABC", lambda path, _: abc.parse(_text(path), path)),
}
NOTATION_SUFFIXES = tuple(_PARSERS)


def parse_notation(path: Path, *, notes_only: bool = False) -> stream.Stream:
    """A Score, or an Opus if the file holds several pieces. music21's cache is not used.

    With `notes_only` the stream may lack whatever `Notes` do not need.
    """
    kind, parse = _PARSERS[path.suffix.lower()]
    try:
        if not path.stat().st_size:
            raise ScoreError(f"the file is empty; expected {kind}")
        return parse(path, notes_only)
    except OSError as error:
        raise ScoreError(f"cannot be read: {error.strerror or error}") from error
    except (RnbertError, RnbertWarning):
        raise
    except Exception as error:  # music21's parsers fail on bad input in every possible way
        reason = " ".join(str(error).split())[:200] or type(error).__name__
        raise ScoreError(
            f"cannot be read as {kind}; it may be damaged or cut off ({reason})"
        ) from error
