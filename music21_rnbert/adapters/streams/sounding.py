"""From what a staff shows to what it sounds."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from music21 import chord, clef, instrument, interval, note, stream

from music21_rnbert.adapters.streams.origins import holders, relatives, versions
from music21_rnbert.adapters.streams.staff import Placed, Staff, staves_of
from music21_rnbert.core.errors import ScoreError

MIXED_BY_CHORDIFY = (
    "chordify() has mixed in the written pitches of transposing instruments; "
    "use score.toSoundingPitch().chordify()"
)


class Shift(NamedTuple):
    """A transposition, in semitones and along the line of fifths."""

    semitones: int = 0
    fifths: int = 0

    @classmethod
    def of(cls, steps: int, semitones: int) -> "Shift":
        return cls(semitones, 7 * semitones - 12 * steps)


class _Source(NamedTuple):
    """An element as it stands in the part that it came from."""

    sounding: "Sounding"
    time: Fraction
    element: Any


class Sounding:
    """The instruments and clefs of a staff, which may change as it goes.

    `flatten`, `implode` and their like part the notes from their instruments. Each such note is
    traced to the part that it came from.
    """

    def __init__(self, staff: Staff) -> None:
        self._staff = staff
        self._instruments = staff.changes(instrument.Instrument)
        self._clefs = staff.changes(clef.Clef)
        self._transposing = [each for _, each in self._instruments if _shift_of(each) != Shift()]
        self._transposes = bool(self._transposing) and staff.at_written_pitch
        self._may_be_drums = any(_is_drums(each) for _, each in self._instruments + self._clefs)
        self._is_at_sounding_pitch = staff.part.atSoundingPitch is True
        self._is_whole = isinstance(staff.part, stream.Part) and (
            self._is_at_sounding_pitch or (self._transposes and not _lost_instruments(staff.part))
        )
        self._homes: dict[int, Sounding | None] = {id(staff.part): None}

    @property
    def has_pitches(self) -> bool:
        return any(event.pitches for _, event in self.events())

    def events(self) -> Iterator[Placed]:
        """The notes and chords that take time and have pitch, at their offsets in the piece."""
        for start, cell in self._staff.cells():
            for offset, event in cell.notes:
                time = start + offset
                if event.duration.quarterLength and not self._is_unpitched(time, event):
                    yield Placed(time, event)

    def _is_unpitched(self, time: Fraction, event: note.NotRest) -> bool:
        """Drum parts are often written with ordinary notes."""
        if source := self._source(event):
            return source.sounding._is_unpitched(source.time, source.element)
        return self._may_be_drums and (
            _is_drums(self._clefs.at(time)) or _is_drums(self._instruments.at(time))
        )

    def shift(self, time: Fraction, element: Any = None) -> Shift:
        """From written to sounding pitch, for a note or key signature, or else for the staff."""
        if self._is_at_sounding_pitch:
            return Shift()
        if element is not None and (source := self._source(element)):
            shift = source.sounding.shift(source.time)
            if shift != Shift() and _pitches(element) != _pitches(source.element):
                raise ScoreError(
                    "notes of a transposing instrument were taken out of their part and changed, "
                    "so their sounding pitch is unknown; start from score.toSoundingPitch()"
                )
            return shift
        return _shift_of(self._instruments.at(time)) if self._transposes else Shift()

    def check(self) -> None:
        """Refuse a staff whose written pitches can no longer be traced to their instruments."""
        part = self._staff.part
        if any(map(self._is_mixed_in, chordified_from(part))):
            raise ScoreError(MIXED_BY_CHORDIFY)
        is_imported = any(each.partId for each in self._transposing)
        if (
            is_imported
            and all(each.atSoundingPitch == "unknown" for each in (part, *holders(part)))
            and isinstance(part, stream.Part)
            and self.has_pitches
            and not any(self._source(event) for _, event in self.events())
        ):
            raise ScoreError(
                f"the score no longer says whether {self._transposing[0].bestName()} is at written "
                "pitch; set score.atSoundingPitch to False if it is, and to True if it is not"
            )

    def _is_mixed_in(self, score: stream.Stream) -> bool:
        shifts = {
            id(head): sounding.shift(time).semitones
            for sounding in map(Sounding, staves_of(score))
            for time, event in (sounding.events() if sounding._transposes else ())
            for head in heads_of(event)
        }
        for _, event in self.events() if shifts else ():
            for copies in map(versions, heads_of(event)):
                needed = next((shifts[id(each)] for each in copies if id(each) in shifts), 0)
                moves = (new.pitch.ps - old.pitch.ps for new, old in pairwise(copies))
                if needed and needed not in moves:
                    return True
        return False

    def _source(self, element: Any) -> _Source | None:
        if self._is_whole:
            return None
        for version in versions(element):
            for holder in holders(version):
                home = self._home(holder)
                if home and (time := home._times.get(id(version))) is not None:
                    return _Source(home, time, version)
        return None

    def _home(self, container: stream.Stream) -> "Sounding | None":
        """The part around a measure or voice, if it knows its own pitch and is not this one."""
        if id(container) not in self._homes:
            home = None
            if isinstance(container, stream.Part):
                home = Sounding(Staff(container, Fraction(0)))
                home = home if home._is_whole else None
            elif isinstance(container, stream.Measure | stream.Voice):
                home = next(filter(None, map(self._home, holders(container))), None)
            self._homes[id(container)] = home
        return self._homes[id(container)]

    @cached_property
    def _times(self) -> dict[int, Fraction]:
        return {
            id(element): start + offset
            for start, cell in self._staff.cells()
            for offset, element in cell.notes + cell.settings
        }


def _lost_instruments(part: stream.Stream) -> bool:
    """`measures` leaves out the changes of instrument that stand in the part, between its bars."""
    return any(
        whole.elementOffset(player) > 0
        for each in versions(part)
        if each.derivation.method == "measures"
        and isinstance(whole := each.derivation.origin, stream.Part)
        for player in whole.getElementsByClass(instrument.Instrument)
    )


def chordified_from(part: stream.Stream) -> list[stream.Stream]:
    """What a result of `chordify`, which is built on a template of the top part, was made from."""
    tops = [
        each.derivation.origin for each in versions(part) if each.derivation.method == "template"
    ]
    return list(relatives(*tops))


def heads_of(event: note.NotRest) -> list[note.Note]:
    """Its pitched notes that are played. A slash gives only a rhythm."""
    heads = event.notes if isinstance(event, chord.ChordBase) else (event,)
    return [
        head
        for head in heads
        if isinstance(head, note.Note) and head.notehead != "slash" and not _is_silent(head)
    ]


def _is_silent(head: note.Note) -> bool:
    """Muted, and hidden or small as well, as a cue is. A muted note of full size still counts."""
    if not (head.hasVolumeInformation() and head.volume.velocityScalar == 0):
        return False
    return head.style.hideObjectOnPrint or getattr(head.style, "noteSize", None) == "cue"


def _pitches(element: Any) -> list[float]:
    return [each.ps for each in element.pitches] if isinstance(element, note.NotRest) else []


def _shift_of(player: instrument.Instrument | None) -> Shift:
    transposition = getattr(player, "transposition", None)
    if not isinstance(transposition, interval.Interval):
        return Shift()
    return Shift.of(transposition.generic.staffDistance, round(transposition.semitones))


def _is_drums(setting: object) -> bool:
    return isinstance(setting, clef.PercussionClef | instrument.UnpitchedPercussion)
