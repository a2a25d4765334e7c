"""Small scores and analyses built in code."""

from fractions import Fraction

from music21 import chord, meter, stream

from music21_rnbert.core.notes import Note, Notes, to_ticks
from music21_rnbert.core.timeline import Measure, Metre, Timeline

CADENCE = ("C3 G3 C4 E4", "F3 A3 C4 F4", "G3 B3 D4 F4", "C3 G3 C4 E4")


def part_of(*bars, time="4/4"):
    """A Part with one whole-bar chord for each string of pitches."""
    part = stream.Part()
    for number, pitches in enumerate(bars or CADENCE, 1):
        measure = stream.Measure(number=number)
        signature = meter.TimeSignature(time)
        if number == 1:
            measure.timeSignature = signature
        measure.append(chord.Chord(pitches, quarterLength=signature.barDuration.quarterLength))
        part.append(measure)
    return part


def plain_timeline(bars, metre=Metre()):  # noqa: B008
    length = metre.bar_length
    return Timeline(tuple(Measure(i * length, length, i + 1, metre) for i in range(bars)))


def notes_from(*rows, bars=2):
    """Notes from rows of (onset, length, pitch, ...) in quarter notes."""
    notes = [Note(to_ticks(Fraction(on)), to_ticks(Fraction(ql)), *rest) for on, ql, *rest in rows]
    return Notes.from_rows(notes, plain_timeline(bars))
