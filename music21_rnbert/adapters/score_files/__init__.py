"""Open notation files with music21, mending on the way what it would refuse or drop."""

from collections.abc import Callable
from pathlib import Path

from music21 import converter, stream

from music21_rnbert.adapters.score_files import mei, musicxml
from music21_rnbert.core.errors import RnbertError, ScoreError
from music21_rnbert.core.limits import MAX_SCORE_BYTES


def _parse_text(path: Path, kind: str) -> stream.Stream:
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if kind == "humdrum":
        _check_kern_ends(text)
    parser = converter.Converter()
    parser.parseData(text, format=kind)
    assert parser.stream is not None
    return parser.stream


def _check_kern_ends(text: str) -> None:
    records = [line for line in text.splitlines() if line.strip() and not line.startswith("!")]
    if not records or set(records[-1].split()) != {"*-"}:
        raise ScoreError("the file is cut off or is not kern; expected a last line of *- signs")


_MUSICXML = ("MusicXML", musicxml.parse)
_KERN = ("kern", lambda path: _parse_text(path, "humdrum"))
_PARSERS: dict[str, tuple[str, Callable[[Path], stream.Stream]]] = {
    ".mxl": _MUSICXML,
    ".musicxml": _MUSICXML,
    ".xml": _MUSICXML,
    ".krn": _KERN,
    ".kern": _KERN,
    ".mei": ("MEI", mei.parse),
    ".abc": ("ABC", lambda path: _parse_text(path, "abc")),
}
NOTATION_SUFFIXES = tuple(_PARSERS)


def parse_notation(path: Path) -> stream.Stream:
    """A Score, or an Opus if the file holds several pieces. music21's cache is not used."""
    kind, parse = _PARSERS[path.suffix.lower()]
    try:
        size = path.stat().st_size
        if not size:
            raise ScoreError(f"the file is empty; expected {kind}")
        if size > MAX_SCORE_BYTES:
            raise ScoreError(f"the file is larger than the limit of {MAX_SCORE_BYTES:,} bytes")
        return parse(path)
    except OSError as error:
        raise ScoreError(f"cannot be read: {error.strerror or error}") from error
    except RnbertError:
        raise
    except Exception as error:  # music21's parsers fail on bad input in every possible way
        reason = " ".join(str(error).split())[:200] or type(error).__name__
        raise ScoreError(
            f"cannot be read as {kind}; it may be damaged or cut off ({reason})"
        ) from error
