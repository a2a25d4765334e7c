"""From what a staff shows to what it sounds."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from music21 import clef, instrument, interval

from music21_rnbert.adapters.streams.staff import Placed, Staff


class Shift(NamedTuple):
    """A transposition, in semitones and along the line of fifths."""

    semitones: int = 0
    fifths: int = 0


class Sounding:
    """The instruments and clefs of a staff, which may change as it goes."""

    def __init__(self, staff: Staff) -> None:
        self._staff = staff
        self._instruments = staff.changes(instrument.Instrument)
        self._clefs = staff.changes(clef.Clef)
        self._transposes = staff.at_written_pitch and any(
            each.transposition is not None for _, each in self._instruments
        )
        self._may_be_drums = any(_is_drums(each) for _, each in self._instruments + self._clefs)

    @property
    def has_pitches(self) -> bool:
        return any(event.pitches for _, event in self.events())

    def events(self) -> Iterator[Placed]:
        """The notes and chords that take time and have pitch, at their offsets in the piece."""
        for start, cell in self._staff.cells():
            for offset, event in cell.notes:
                time = start + offset
                if event.duration.quarterLength and not self._is_unpitched(time):
                    yield Placed(time, event)

    def _is_unpitched(self, time: Fraction) -> bool:
        """Drum parts are often written with ordinary notes."""
        return self._may_be_drums and (
            _is_drums(self._clefs.at(time)) or _is_drums(self._instruments.at(time))
        )

    def shift(self, time: Fraction) -> Shift:
        """From written to sounding pitch."""
        if not self._transposes:
            return Shift()
        transposition = getattr(self._instruments.at(time), "transposition", None)
        if not isinstance(transposition, interval.Interval):
            return Shift()
        semitones = round(transposition.semitones)
        return Shift(semitones, 7 * semitones - 12 * transposition.generic.staffDistance)


def _is_drums(setting: object) -> bool:
    return isinstance(setting, clef.PercussionClef | instrument.UnpitchedPercussion)
