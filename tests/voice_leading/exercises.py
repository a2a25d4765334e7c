"""Block chords with their numerals, as a model might have decoded them."""

from fractions import Fraction

from music21 import pitch

from music21_rnbert.adapters.streams.values import tpc_of
from music21_rnbert.core.analysis import Analysis, Annotator
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.label import Author, Label
from music21_rnbert.core.notation.roman_figures import parse_figure
from music21_rnbert.core.timeline import Span
from tests.scores import notes_from


def exercise(chords, numerals, author=Author.MODEL):
    """Commas part the chords, which last a quarter, or two with `*`. `_` holds the last numeral."""
    rows, spans, time = [], [], Fraction(0)
    for chord in chords.split(","):
        length = 1 + chord.count("*")
        pitches = map(pitch.Pitch, chord.replace("*", "").split())
        rows += [(time, length, each.midi, tpc_of(each)) for each in pitches]
        spans.append(Span(time, time + length))
        time += length
    notes = notes_from(*rows, bars=-(-time // 4))
    labels, key, left = [], None, iter(spans)
    for word in numerals.split():
        if word.endswith(":"):
            key = Key.parse(word[:-1])
        elif word == "_":
            last = labels.pop()
            labels.append(Label(Span(last.start, next(left).end), last.harmony, author=author))
        else:
            labels.append(Label(next(left), parse_figure(word, key), word, author=author))
    return Analysis(labels, notes.timeline, Annotator("a model", automatic=True)), notes
