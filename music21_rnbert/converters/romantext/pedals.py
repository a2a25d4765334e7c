"""The value of a `Pedal:` line, such as `G m14 b3 m19 b1`."""

import re
from typing import NamedTuple

from music21_rnbert.converters.romantext.lines import BarName
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.notation.figures import scale_tone
from music21_rnbert.core.pitch import Interval, parse_note

_BEAT = r"(?: (b[\d.]+))?"
# A `b` can only be a slip for the second bar's `m` if another beat follows it.
_PEDAL = re.compile(
    rf"([A-Ga-g][#b♯♭-]{{0,2}}|[1-7]) m ?(\d{{1,9}})([a-h]?){_BEAT}"
    rf"(?:(?: ?[-–] ?| )(?:m{{0,2}}|b(?=\d+ b\d)) ?(\d{{1,9}})([a-h]?))?{_BEAT}( \(.*\))?"
)


class Pedal(NamedTuple):
    """`note` is a name or a scale degree. An end without a beat takes in its whole bar."""

    note: str
    first: BarName
    beat: str
    last: BarName
    end_beat: str | None
    has_remark: bool

    def tone(self, key: Key | None) -> int:
        """The note on the line of fifths."""
        if self.note.isdigit() and key:
            return scale_tone(key, key.tonic + Interval(int(self.note)).fifths)
        return parse_note(self.note)


def as_written(text: str) -> str:
    """The note that keeps a line which says more than its labels' pedal can."""
    return f"pedal as written: {text}"


def parse_pedal(text: str) -> Pedal:
    match = _PEDAL.fullmatch(text)
    if not match:
        raise FormatError(
            f"{text[:60]!r} is not a pedal; expected one such as G m14 b3 m19 b1, or a remark "
            "after Note:"
        )
    note, number, suffix, beat, end_number, end_suffix, end_beat, remark = match.groups()
    first = BarName(int(number), suffix)
    last = BarName(int(end_number), end_suffix) if end_number else first
    return Pedal(note, first, beat or "b1", last, end_beat, bool(remark))
