"""Small analyses from a line of text. `-` is a step that is not annotated."""

from fractions import Fraction

from music21_rnbert import Analysis, Annotator, Key, Label, Span
from music21_rnbert.core.notation.harte import parse_harte
from music21_rnbert.core.notation.roman_figures import parse_figure
from music21_rnbert.core.notes import Note, Notes, to_ticks
from music21_rnbert.core.timeline import Measure, Timeline


def bars(count):
    return Timeline(tuple(Measure(Fraction(4 * n), Fraction(4), n + 1) for n in range(count)))


def chords(text, name="", times=None, automatic=False):
    """Harte labels, a second each or between the given times."""
    words = text.split()
    times = [Fraction(time) for time in times or range(len(words) + 1)]
    labels = [
        Label(Span(times[i], times[i + 1]), parse_harte(word), word)
        for i, word in enumerate(words)
        if word != "-"
    ]
    return Analysis(labels, None, Annotator(name, automatic))


def numerals(text, name="", automatic=False):
    """Keys and RomanText figures, a quarter note each, in 4/4."""
    labels, key, time = [], None, Fraction(0)
    for word in text.split():
        if word.endswith(":"):
            key = Key.parse(word[:-1])
            continue
        if word != "-":
            labels.append(Label(Span(time, time + 1), parse_figure(word, key), word))
        time += 1
    return Analysis(labels, bars(-(-time // 4)), Annotator(name, automatic))


def notes(timeline, *rows):
    """(onset, length, MIDI pitch) in quarter notes."""
    made = [Note(to_ticks(onset), to_ticks(length), pitch) for onset, length, pitch in rows]
    return Notes.from_rows(made, timeline)
