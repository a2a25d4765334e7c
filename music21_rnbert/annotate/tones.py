"""Mark and name the notes that lie outside their chord."""

from bisect import bisect_right
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache

from music21 import note

from music21_rnbert.adapters.score_files.note_colours import COLOUR
from music21_rnbert.adapters.streams import Layout, Staff
from music21_rnbert.adapters.streams.notes import heads_of
from music21_rnbert.adapters.streams.sounding import Sounding
from music21_rnbert.adapters.streams.values import exact
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.chord import Chord
from music21_rnbert.core.label import Label
from music21_rnbert.core.notes import Note, Notes, to_ticks
from music21_rnbert.core.pitch import pitch_class
from music21_rnbert.numerics.non_chord_tones import Clash, name_tones

_FLAG, _OWN_COLOUR = "nonChordTone", "rnbertOwnColor"


def non_chord_tones(analysis: Analysis, staff: Staff) -> list[tuple[Fraction, note.Note, str]]:
    """Each note that clashes with a chord in force while it lasts, with its offset and its name."""
    sounding, found, rows, clashes = Sounding(staff), [], list[Note](), []
    for time, event in sounding.events():
        end, onset = time + exact(event.duration.quarterLength), to_ticks(time)
        shift = sounding.shift(time, event).semitones
        for head in heads_of(event):
            pitch = head.pitch.midi + shift
            if clash := _first_clash(analysis.labels, time, end, len(rows), pitch % 12):
                found.append((time, head))
                clashes.append(clash)
            rows.append(Note(onset, to_ticks(end) - onset, pitch))
    if not clashes:
        return []
    assert analysis.timeline
    place = {row: index for index, row in enumerate(sorted(rows))}
    clashes = [clash._replace(note=place[rows[clash.note]]) for clash in clashes]
    names = name_tones(Notes.from_rows(rows, analysis.timeline), clashes)
    return [(time, head, name) for (time, head), name in zip(found, names, strict=True)]


def is_outside(analysis: Analysis, start: Fraction, end: Fraction, tone: int) -> bool:
    """Whether a note of this pitch class is a non-chord tone at any time while it lasts."""
    return _first_clash(analysis.labels, start, end, 0, tone) is not None


def _first_clash(
    labels: Sequence[Label], start: Fraction, end: Fraction, index: int, tone: int
) -> Clash | None:
    for at in range(bisect_right(labels, start, key=lambda label: label.end), len(labels)):
        label = labels[at]
        if label.start >= end:
            break
        following = labels[at + 1].chord if at + 1 < len(labels) else None
        if label.chord and tone not in _own_tones(label.chord, following):
            fits_next = following is not None and tone in map(pitch_class, following.plain().tones)
            is_pedal = label.pedal is not None and pitch_class(label.pedal) == tone
            return Clash(index, to_ticks(label.start), to_ticks(label.end), fits_next, is_pedal)
    return None


@lru_cache(maxsize=1 << 12)
def _own_tones(chord: Chord, following: Chord | None) -> set[int]:
    """A tone that a label adds is the chord's own, unless the next label resolves it: V(4) V."""
    tones = set(chord.tones)
    if following and following.root == chord.root:
        tones &= {*chord.plain().tones, *following.tones}
    return set(map(pitch_class, tones))


def mark_non_chord_tones(analysis: Analysis, layout: Layout) -> None:
    for staff in layout.staves:
        for _, head, name in non_chord_tones(analysis, staff):
            head.editorial[_FLAG] = name
            head.editorial[_OWN_COLOUR] = head.style.color
            head.style.color = COLOUR


def unmark_non_chord_tones(layout: Layout) -> None:
    """Give every note back the colour that it had."""
    events = (event for staff in layout.staves for _, event in Sounding(staff).events())
    for head in (head for event in events for head in heads_of(event)):
        if head.hasEditorialInformation and _OWN_COLOUR in head.editorial:
            head.editorial.pop(_FLAG, None)
            own = head.editorial.pop(_OWN_COLOUR)
            head.style.color = own if head.style.color == COLOUR else head.style.color
