"""One staff of a stream, walked once."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

from music21 import clef, harmony, instrument, key, meter, note, spanner, stream, tempo

from music21_rnbert.adapters.streams.values import exact

_SETTINGS = (
    meter.TimeSignatureBase,
    key.KeySignature,
    instrument.Instrument,
    clef.Clef,
    tempo.MetronomeMark,
)


class Placed(NamedTuple):
    """An element and its offset."""

    offset: Fraction
    element: Any


@dataclass
class Cell:
    """A measure, or whatever lies outside measures, with offsets counted from its own start."""

    container: stream.Stream
    offset: Fraction
    notes: list[Placed] = field(default_factory=list)
    settings: list[Placed] = field(default_factory=list)
    spanners: list[spanner.Spanner] = field(default_factory=list)
    symbols: list[Placed] = field(default_factory=list)

    def gather(self, inner: stream.Stream, start: Fraction = Fraction(0)) -> None:
        for element in inner.elements:
            if isinstance(element, note.NotRest):
                # Chord symbols and numerals are Chords too, but nobody plays them.
                if not isinstance(element, harmony.Harmony):
                    self.notes.append(Placed(_offset(inner, element, start), element))
                elif isinstance(element, harmony.ChordSymbol):
                    self.symbols.append(Placed(_offset(inner, element, start), element))
            elif isinstance(element, _SETTINGS):
                self.settings.append(Placed(_offset(inner, element, start), element))
            elif isinstance(element, spanner.Spanner):
                self.spanners.append(element)
            elif isinstance(element, stream.Stream) and not isinstance(element, stream.Measure):
                self.gather(element, _offset(inner, element, start))

    @property
    def notes_end(self) -> Fraction:
        ends = (offset + exact(each.duration.quarterLength) for offset, each in self.notes)
        return max(ends, default=Fraction(0))


def _offset(container: stream.Stream, element: Any, start: Fraction) -> Fraction:
    offset = exact(container.elementOffset(element))
    return offset + start if start else offset


class Staff:
    """A Part, or any stream that serves as one, starting `offset` quarter notes into the piece.

    `starts` says where each of `measures` lies in the piece; `Layout` may correct it.
    """

    def __init__(self, part: stream.Stream, offset: Fraction) -> None:
        self.part = part
        self.loose = Cell(part, offset)
        if isinstance(part, stream.Measure):
            self.measures = [Cell(part, offset)]
        else:
            self.loose.gather(part)
            self.measures = [
                Cell(each, _offset(part, each, offset))
                for each in part.elements
                if isinstance(each, stream.Measure)
            ]
        for cell in self.measures:
            cell.gather(cell.container)
        self.starts = [cell.offset for cell in self.measures]

    def cells(self) -> Iterator[tuple[Fraction, Cell]]:
        """Each cell and its start in the piece."""
        yield self.loose.offset, self.loose
        yield from zip(self.starts, self.measures, strict=True)

    def changes(self, kind: type) -> "SettingChanges":
        """Where a setting changes, beginning with any that an excerpt inherits from its score."""
        found = [
            Placed(start + offset, element)
            for start, cell in self.cells()
            for offset, element in cell.settings
            if isinstance(element, kind)
        ]
        found.sort(key=lambda placed: placed.offset)
        if isinstance(self.part, stream.Measure | stream.Voice):
            inherited: Any = self.part.getContextByClass(kind)
            found[:0] = [] if inherited is None else [Placed(Fraction(0), inherited)]
        return SettingChanges(found)

    def place(self, time: Fraction) -> tuple[stream.Stream, Fraction]:
        """The measure (or bare stream) that holds a moment of the piece, and the offset in it."""
        if not self.measures:
            return self.part, max(time - self.loose.offset, Fraction(0))
        index = max(bisect_right(self.starts, time) - 1, 0)
        return self.measures[index].container, max(time - self.starts[index], Fraction(0))

    @property
    def at_written_pitch(self) -> bool:
        homes = [self.part, *(site.site for site in self.part.contextSites())]
        known = (home.atSoundingPitch for home in homes if home.atSoundingPitch != "unknown")
        return next(known, True) is False


class SettingChanges(list[Placed]):
    """Settings of one kind in order of time."""

    def at(self, time: Fraction) -> Any:
        """The one in force, or None."""
        index = bisect_right(self, time, key=lambda placed: placed.offset)
        return self[index - 1].element if index else None


def staves_of(music: stream.Stream, offset: Fraction = Fraction(0)) -> list[Staff]:
    """From the top staff down."""
    inner = [each for each in music.elements if isinstance(each, stream.Stream)]
    is_staff = all(isinstance(each, stream.Voice) for each in inner) or any(
        isinstance(each, stream.Measure) for each in inner
    )
    if is_staff or isinstance(music, stream.Measure):
        return [Staff(music, offset)]
    return [staff for each in inner for staff in staves_of(each, _offset(music, each, offset))]
