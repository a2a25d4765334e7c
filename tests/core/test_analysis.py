from dataclasses import replace
from fractions import Fraction

import pytest

from music21_rnbert import (
    Analysis,
    Annotator,
    Chord,
    Harmony,
    Key,
    Label,
    Quality,
    RnbertError,
    Span,
)
from tests.scores import plain_timeline


def label(start, end, key, root, quality=Quality.MAJOR):
    return Label(
        Span(Fraction(start), Fraction(end)), Harmony(Key.parse(key), Chord(root, quality))
    )


@pytest.fixture
def analysis():
    labels = [
        label(0, 2, "C", 0),
        label(2, 6, "G", 2, Quality.DOMINANT_SEVENTH),
        label(8, 12, "G", 1),
    ]
    return Analysis(labels, plain_timeline(3), Annotator("<b>Example</b>"), title="Study")


def test_labels_know_their_bar_beat_and_pitches(analysis):
    assert [(each.bar, each.beat, str(each.key), each.figure) for each in analysis] == [
        (1, 1, "C", "I"),
        (1, 3, "G", "V7"),
        (3, 1, "G", "I"),
    ]
    assert analysis[1].pitch_names == ("D", "F#", "A", "C")


def test_what_is_in_force(analysis):
    assert analysis.at(2, 2).figure == "V7"
    assert analysis.at(2, 3) is None
    assert [str(each.key) for each in analysis.key_changes] == ["C", "G"]


def test_prints_bar_by_bar(analysis):
    assert str(analysis).splitlines()[1:] == ["m1     C: I  b3 G: V7", "m3     I"]


def test_html_keeps_names_as_text(analysis):
    assert "&lt;b&gt;Example" in analysis._repr_html_()
    assert "V7" in analysis._repr_html_()


def test_table(analysis):
    row = analysis.to_dataframe().iloc[1]
    assert (row.bar, row.beat, row.root, row.quality) == (1, 3, "D", "dominant seventh")
    assert (row.start_seconds, row.end_seconds) == (1, 3)


def test_overlaps_are_refused(analysis):
    with pytest.raises(RnbertError, match="starts before"):
        replace(analysis, labels=[label(0, 3, "C", 0), label(2, 4, "C", 1)])
