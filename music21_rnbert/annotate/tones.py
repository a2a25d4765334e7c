"""Mark the notes that lie outside their chord."""

from collections.abc import Iterator
from fractions import Fraction

from music21 import note

from music21_rnbert.adapters.streams import Layout
from music21_rnbert.adapters.streams.notes import heads_of
from music21_rnbert.adapters.streams.sounding import Sounding
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.pitch import pitch_class

COLOUR = "#D55E00"
_FLAG, _OWN_COLOUR = "nonChordTone", "rnbertOwnColor"


def mark_non_chord_tones(analysis: Analysis, layout: Layout) -> None:
    """Flag and colour each note that is no tone of the chord in force where it is written."""
    for time, head, sounding_class in _heads(layout):
        label = analysis.at_time(time)
        if label and label.chord and sounding_class not in map(pitch_class, label.chord.tones):
            head.editorial[_FLAG] = True
            head.editorial[_OWN_COLOUR] = head.style.color
            head.style.color = COLOUR


def unmark_non_chord_tones(layout: Layout) -> None:
    """Give every note back the colour that it had."""
    for _, head, _ in _heads(layout):
        if head.hasEditorialInformation and _OWN_COLOUR in head.editorial:
            head.editorial.pop(_FLAG, None)
            own = head.editorial.pop(_OWN_COLOUR)
            head.style.color = own if head.style.color == COLOUR else head.style.color


def _heads(layout: Layout) -> Iterator[tuple[Fraction, note.Note, int]]:
    for staff in layout.staves:
        sounding = Sounding(staff)
        for time, event in sounding.events():
            for head in heads_of(event):
                yield time, head, (head.pitch.midi + sounding.shift(time).semitones) % 12
