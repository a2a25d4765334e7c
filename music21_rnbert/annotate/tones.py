"""Mark the notes that lie outside their chord."""

from collections.abc import Iterator
from fractions import Fraction

from music21 import note

from music21_rnbert.adapters.streams import Layout, Staff
from music21_rnbert.adapters.streams.notes import heads_of
from music21_rnbert.adapters.streams.sounding import Sounding
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.pitch import pitch_class

COLOUR = "#D55E00"
_FLAG, _OWN_COLOUR = "nonChordTone", "rnbertOwnColor"


def non_chord_tones(analysis: Analysis, staff: Staff) -> Iterator[tuple[Fraction, note.Note]]:
    """Each note that is no tone of the chord in force where it is written, with its offset."""
    sounding = Sounding(staff)
    for time, event in sounding.events():
        label = analysis.at_time(time)
        if label and label.chord:
            tones, shift = (
                set(map(pitch_class, label.chord.tones)),
                sounding.shift(time, event).semitones,
            )
            for head in heads_of(event):
                if (head.pitch.midi + shift) % 12 not in tones:
                    yield time, head


def mark_non_chord_tones(analysis: Analysis, layout: Layout) -> None:
    for staff in layout.staves:
        for _, head in non_chord_tones(analysis, staff):
            head.editorial[_FLAG] = True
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
