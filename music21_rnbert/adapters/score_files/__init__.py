"""Open notation files as music21 streams, mending on the way what it would refuse or drop."""

from collections.abc import Callable
from fractions import Fraction
from pathlib import Path

from music21 import stream
from music21.common import opFrac

from music21_rnbert.adapters.score_files import abc, kern, mei, musicxml
from music21_rnbert.core.errors import RnbertError, ScoreError
from music21_rnbert.core.limits import MAX_TEXT_SCORE_SIZE


def _text(path: Path) -> str:
    MAX_TEXT_SCORE_SIZE.check(path.stat().st_size / 1e6)
    return path.read_text(encoding="utf-8-sig", errors="replace")


def _with_short_bars_marked(music: stream.Stream) -> stream.Stream:
    """music21's exporter would fill them with rests, and so part a bar split by a repeat sign."""
    for score in music.scores if isinstance(music, stream.Opus) else [music]:
        for part in score.getElementsByClass(stream.Part):
            signature = None
            for measure in part.getElementsByClass(stream.Measure):
                signature = measure.timeSignature or signature
                if signature and measure.highestTime:
                    length = opFrac(measure.paddingLeft + measure.highestTime)
                    missing = Fraction(signature.barDuration.quarterLength) - Fraction(length)
                    measure.paddingRight = opFrac(max(missing, Fraction(0)))
    return music


_MUSICXML = ("MusicXML", musicxml.parse)
_KERN = ("kern", lambda path: _with_short_bars_marked(kern.parse(_text(path))))
_PARSERS: dict[str, tuple[str, Callable[[Path], stream.Stream]]] = {
    ".mxl": _MUSICXML,
    ".musicxml": _MUSICXML,
    ".xml": _MUSICXML,
    ".krn": _KERN,
    ".kern": _KERN,
    ".mei": ("MEI", mei.parse),
    ".abc": ("ABC", lambda path: _with_short_bars_marked(abc.parse(_text(path), path))),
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
        return musicxml.parse(path, notes_only) if kind == "MusicXML" else parse(path)
    except OSError as error:
        raise ScoreError(f"cannot be read: {error.strerror or error}") from error
    except RnbertError:
        raise
    except Exception as error:  # music21's parsers fail on bad input in every possible way
        reason = " ".join(str(error).split())[:200] or type(error).__name__
        raise ScoreError(
            f"cannot be read as {kind}; it may be damaged or cut off ({reason})"
        ) from error
