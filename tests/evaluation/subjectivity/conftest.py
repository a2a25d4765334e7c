from fractions import Fraction

import pytest

from music21_rnbert.core.analysis import Analysis, Annotator
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.label import Label
from music21_rnbert.core.notation.harte import parse_harte
from music21_rnbert.core.notation.roman_figures import parse_figure
from music21_rnbert.core.timeline import Measure, Span, Timeline


def _analysis(name, labels, step, timeline, automatic, metadata):
    spans = (Span(step * place, step * (place + 1)) for place in range(len(labels)))
    labels = [Label(span, *label) for span, label in zip(spans, labels, strict=True) if label]
    return Analysis(labels, timeline, Annotator(name, automatic), metadata=metadata)


@pytest.fixture
def chords():
    """Chord symbols, one a second. A `-` is a second that is not annotated."""

    def make(name, text, automatic=False, **metadata):
        labels = [None if word == "-" else (parse_harte(word), word) for word in text.split()]
        return _analysis(name, labels, Fraction(1), None, automatic, metadata)

    return make


@pytest.fixture
def numerals():
    """Numerals such as `C:V6`, one in each bar of 4/4."""

    def make(name, text, **metadata):
        words = [word.split(":") for word in text.split()]
        labels = [(parse_figure(figure, Key.parse(key)), figure) for key, figure in words]
        bars = (Measure(Fraction(4 * bar), Fraction(4), bar + 1) for bar in range(len(labels)))
        return _analysis(name, labels, Fraction(4), Timeline(tuple(bars)), False, metadata)

    return make
