"""Sizes far above any real piece. Input past them is refused before time is spent on it.

docs/guide/limits.md lists them for users.
"""

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Self

from music21_rnbert.core.errors import FormatError, RnbertError, ScoreError

Refusal = Callable[[str], RnbertError]


class Limit(int):
    """A number that knows what it counts."""

    unit: str

    def __new__(cls, most: int, unit: str = "") -> Self:
        limit = super().__new__(cls, most)
        limit.unit = unit
        return limit

    def check(self, amount: float | Fraction, refusal: Refusal = ScoreError) -> None:
        if amount > self:
            raise refusal(f"this is past the limit of {self:,} {self.unit}")

    def check_size(self, path: Path, refusal: Refusal = FormatError) -> None:
        with suppress(OSError):  # whoever opens the file reports that
            self.check(path.stat().st_size / 1e6, in_file(path, refusal))


def in_file(place: object, refusal: Refusal = FormatError) -> Refusal:
    """A refusal that starts with a file, or a file and line."""
    return lambda message: refusal(f"{place}: {message}")


MAX_XML_SIZE = Limit(200, "MB of MusicXML, MuseScore or MEI, unpacked")
MAX_TEXT_SCORE_SIZE = Limit(10, "MB of kern or ABC")
MAX_MIDI_SIZE = Limit(5, "MB of MIDI")
MAX_ROMANTEXT_SIZE = Limit(5, "MB of RomanText")
MAX_DATA_SIZE = Limit(50, "MB of JAMS, DCML, .lab or beat file")
MAX_XML_ELEMENTS = Limit(8_000_000, "XML elements")
MAX_LINES = Limit(500_000, "lines or observations")

MAX_PIECES = Limit(10_000, "pieces in a file")
MAX_STAVES = Limit(500, "staves")
MAX_BARS = Limit(50_000, "bars")
MAX_BAR_NUMBER = Limit(MAX_BARS, "for a bar number")
MAX_METRE = Limit(256, "for a number in a time signature")
MAX_QUARTERS = Limit(1_000_000, "quarter notes of length")
MAX_HOURS = Limit(6, "hours of MIDI")
MAX_SECONDS = Limit(1_000_000, "seconds")
MAX_NOTES = Limit(500_000, "notes and rests")
MAX_SLICED_NOTES = Limit(10_000_000, "notes when each is cut wherever another starts or ends")
MAX_WORDS = Limit(500_000, "beats, keys and figures, with copied bars written out")
