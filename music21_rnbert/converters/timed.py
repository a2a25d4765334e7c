"""Chord symbols over spans of seconds, as JAMS and .lab files hold them."""

import math
import warnings
from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from music21_rnbert.core.errors import FormatError, RnbertWarning
from music21_rnbert.core.label import Label
from music21_rnbert.core.limits import MAX_SECONDS
from music21_rnbert.core.notation.harte import parse_harte, write_harte
from music21_rnbert.core.timeline import Span

# Times rounded to hundredths leave gaps and overlaps of up to this many seconds.
ROUNDING = 0.015
_NANOSECONDS = 10**9


class Segment(NamedTuple):
    """A value over a span of seconds; `place` is its line or observation number."""

    start: float
    end: float
    value: Any
    place: int = 0
    confidence: float | None = None

    @property
    def span(self) -> Span:
        return _span(self.start, self.end)


@lru_cache(maxsize=4096)  # annotators of one piece often share their grid
def _span(start: float, end: float) -> Span:
    return Span(*(Fraction(round(time * _NANOSECONDS), _NANOSECONDS) for time in (start, end)))


def mend(segments: Iterable[Segment], source: Path | str, unit: str) -> list[Segment]:
    """Put segments in order and end to end, keeping real gaps. `unit` names their places."""
    given = list(segments)
    for segment in given:
        if not -MAX_SECONDS < segment.start <= segment.end + ROUNDING < MAX_SECONDS:
            raise FormatError(
                f"{source}: {unit} {segment.place} runs from {segment.start:g} to "
                f"{segment.end:g}; expected a start and then a later end, in seconds"
            )
    lasting = sorted((s for s in given if are_apart(s.start, s.end)), key=lambda s: s.start)
    mended, cut = [], []
    for segment, after in zip(lasting, [*lasting[1:], None], strict=False):
        next_start = after.start if after else math.inf
        if after and not are_apart(segment.start, next_start):
            if segment.value != after.value:
                raise FormatError(
                    f"{source}: {unit}s {segment.place} and {after.place} both start at "
                    f"{segment.start:g} s; expected one label at a time"
                )
            continue
        if segment.end > next_start + ROUNDING:
            cut.append(segment.place)
        end = next_start if segment.end > next_start - ROUNDING else segment.end
        mended.append(segment if end == segment.end else segment._replace(end=end))

    empty = [s.place for s in given if not are_apart(s.start, s.end)]
    for places, remedy in (
        (empty, "of no length left out"),
        (cut, "cut short where the next one starts"),
    ):
        if places:
            message = f"{source}: {len(places)} label(s) {remedy}, first at {unit} {places[0]}"
            warnings.warn(message, RnbertWarning, stacklevel=2)
    return mended


def are_apart(earlier: float, later: float) -> bool:
    return (later - earlier) * _NANOSECONDS > 2


def chord_symbol(label: Label) -> str:
    """The label in Harte's syntax, in its author's own words where they used that syntax."""
    with suppress(FormatError):
        if label.key is None and parse_harte(label.text) == label.harmony:
            return label.text.replace(" ", "").capitalize()
    return write_harte(label.harmony)
