"""The notes of a stream as they sound."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

from music21 import expressions, metadata, note, spanner, stream

from music21_rnbert.adapters.sizes import within_limits
from music21_rnbert.adapters.streams.layout import Layout
from music21_rnbert.adapters.streams.sounding import Shift, Sounding, heads_of
from music21_rnbert.adapters.streams.staff import Placed, Staff
from music21_rnbert.adapters.streams.stated_key import stated_key
from music21_rnbert.adapters.streams.values import exact, tpc_of
from music21_rnbert.core.errors import NoNotesError, ScoreError
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.limits import MAX_QUARTERS
from music21_rnbert.core.notes import TICKS_PER_QUARTER, UNSPELLED, Note, Notes, to_ticks
from music21_rnbert.core.timeline import Timeline

_MOST_FIFTHS = 35  # four sharps or flats
_FILE_SUFFIXES = (".mxl", ".xml", ".musicxml", ".krn", ".mei", ".abc")
# What music21 writes into a MusicXML file that has no title or composer.
STAND_IN_TITLE, STAND_IN_COMPOSER = "Music21 Fragment", "Music21"


def notes_of(layout: Layout) -> Notes:
    """Every pitched note that takes time; grace notes, drums and chord symbols are left out."""
    spanners = _Spanners(layout)
    try:
        rows = [
            row
            for part, staff in enumerate(layout.staves)
            for row in _staff_rows(staff, part, spanners)
        ]
    except OverflowError as error:
        raise ScoreError("a note has an impossible pitch or length") from error
    if layout.bars:
        layout.bars.warn(layout.timeline)
    has_notes = any(cell.notes for staff in layout.staves for _, cell in staff.cells())
    return notes_of_rows(
        rows, layout.timeline, credits_of(layout.music), has_notes, stated_key(layout)
    )


def notes_of_rows(
    rows: list[Note], timeline: Timeline, credits: tuple[str, str], has_notes: bool, key: Key | None
) -> Notes:
    """`has_notes` says whether the score has any at all, played or not."""
    if not rows:
        found = "only percussion, cues or grace notes" if has_notes else "only rests"
        raise NoNotesError(f"the score has {found}; expected at least one pitched note")
    MAX_QUARTERS.check(max(row.onset + row.duration for row in rows) / TICKS_PER_QUARTER)
    title, composer = credits
    return within_limits(
        Notes.from_rows(rows, timeline, title=title, composer=composer, stated_key=key)
    )


def sounding_pitch(midi: int, tpc: int, shift: Shift) -> tuple[int, int]:
    is_spelled = max(abs(tpc), abs(shift.fifths)) <= _MOST_FIFTHS
    return min(max(midi + shift.semitones, 0), 127), tpc + shift.fifths if is_spelled else UNSPELLED


def credits_of(music: stream.Stream) -> tuple[str, str]:
    """The title and composer."""
    return credits_in(music.metadata)


def credits_in(about: metadata.Metadata | None) -> tuple[str, str]:
    if about is None:
        return "", ""
    names = [str(name) for field in ("title", "movementName") for name in about[field][:1]]
    titles = dict.fromkeys(name for name in names if _is_title(name))
    return ": ".join(titles), "" if about.composer in (None, STAND_IN_COMPOSER) else about.composer


def _is_title(name: str) -> bool:
    """music21 fills in the file's name where there is none, and keeps kern's `@{...}` templates."""
    return Path(name).suffix not in _FILE_SUFFIXES and "@{" not in name and name != STAND_IN_TITLE


class _Spanners:
    """The signs over several notes that change what sounds, by the id of each note."""

    def __init__(self, layout: Layout) -> None:
        self.tremolos: dict[int, tuple[Fraction, Fraction]] = {}
        self.octaves: dict[int, int] = {}
        # music21's `spannerBundle` would walk the whole score again.
        on_staves = (s for staff in layout.staves for _, c in staff.cells() for s in c.spanners)
        for sign in (*layout.music.elements, *on_staves):
            if isinstance(sign, expressions.TremoloSpanner) and len(sign) == 2:
                self._add_tremolo(*sign.getSpannedElements())
            elif isinstance(sign, spanner.Ottava) and sign.transposing:
                semitones = round(sign.interval().semitones)
                self.octaves.update(dict.fromkeys(sign.getSpannedElementIds(), semitones))

    def _add_tremolo(self, first: note.NotRest, second: note.NotRest) -> None:
        """Two alternating notes both sound throughout: (time gained before, and after)."""
        if first.quarterLength == second.quarterLength:
            self.tremolos[id(first)] = Fraction(0), exact(second.quarterLength)
            self.tremolos[id(second)] = exact(first.quarterLength), Fraction(0)


def _staff_rows(staff: Staff, part: int, spanners: _Spanners) -> Iterator[Note]:
    sounding = Sounding(staff)
    sounding.check()
    for placed in sounding.events():
        yield from _event_rows(placed, sounding.shift(*placed), part, spanners)


def _event_rows(placed: Placed, shift: Shift, part: int, spanners: _Spanners) -> Iterator[Note]:
    start, event = placed
    onset = to_ticks(start)
    release = onset + to_ticks(exact(event.duration.quarterLength))
    if gained := spanners.tremolos.get(id(event)):
        onset, release = max(onset - to_ticks(gained[0]), 0), release + to_ticks(gained[1])
    if octaves := spanners.octaves.get(id(event)):
        shift = Shift(shift.semitones + octaves, shift.fifths)
    for head in heads_of(event):
        tpc = UNSPELLED if head.pitch.spellingIsInferred else tpc_of(head.pitch)
        tied = head.tie is not None and head.tie.type in ("stop", "continue")
        yield Note(onset, release - onset, *sounding_pitch(head.pitch.midi, tpc, shift), tied, part)
