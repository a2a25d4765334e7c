import csv
import io
from collections import Counter
from fractions import Fraction as F

from music21_rnbert.converters import table
from music21_rnbert.core.analysis import Analysis, Annotator
from music21_rnbert.core.chord import Chord, Quality
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Label, Mark
from music21_rnbert.core.timeline import Measure, Span, Timeline

DOMINANT = Harmony(Key(0), Chord(1, Quality.DOMINANT_SEVENTH, 1))
LABELS = [Label(Span(F(4, 3), F(4)), DOMINANT, "V65")]
TIMELINE = Timeline((Measure(F(0), F(4), 1),))


def rows(*analyses):
    text = table.write(analyses, Counter())
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


def test_each_label_of_each_analysis_has_a_row():
    barred, timed = rows(Analysis(LABELS, TIMELINE), Analysis(LABELS, None, Annotator("a, b")))
    expected = {"bar": "1", "beat": "2.333333", "end_seconds": "2.0", "pitches": "B G D F"}
    assert expected.items() <= barred.items()
    assert (timed["bar"], timed["end_seconds"], timed["annotator"]) == ("", "4.0", "a, b")


def test_users_text_is_not_a_formula():
    (row,) = rows(Analysis(LABELS, TIMELINE, Annotator("=1+1")))
    assert row["annotator"] == "'=1+1"


def test_what_has_no_column_is_counted():
    losses = Counter()
    table.write([Analysis(LABELS, TIMELINE, marks=(Mark(F(2), "HC"),))], losses)
    assert losses == {"marks between chords left out": 1}
