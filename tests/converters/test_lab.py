from collections import Counter
from fractions import Fraction

import pytest

from music21_rnbert.converters import lab
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.chord import Chord, Quality
from music21_rnbert.core.errors import FormatError, RnbertWarning
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Label
from music21_rnbert.core.tempo import TempoMap
from music21_rnbert.core.timeline import Measure, Span, Timeline


@pytest.fixture
def read(tmp_path):
    def read_lab(text):
        path = tmp_path / "song.lab"
        path.write_bytes(text.encode())
        (analysis,) = lab.read(path)
        return [(float(label.start), float(label.end), label.text) for label in analysis]

    return read_lab


@pytest.mark.parametrize(
    "text",
    [
        "0 1.5 N\n1.5 3 C:7(b9,#11)\n",
        "\ufeff0.0\t1.5\tN\r\n\r\n1.5\t3.0\tC:7(b9,#11)\r\n\r\n",
        "0.0 1.5000000000001 N\r1.5 3e0 C:7(b9,#11)",
        "0.0 1.499 N\n1.5 3 C:7(b9,#11)\n",
        "1.5 3 C:7(b9,#11)\n0 1.5 N\n",
        'take1.wav, 1979\nstart,end,chord\n0,1.5,N\n1.5,3,"C:7(b9,#11)"\n,,\n',
        "0;1,5;N;\n1,5;3;C:7(b9,#11);\n",
        "# from Audacity\n0,000\t1,500\tN\n\\\t100,0\t200,0\n1,500\t3,000\tC:7(b9,#11)\n",
    ],
)
def test_files_as_people_save_them_read_alike(read, text):
    assert read(text) == [(0, 1.5, "N"), (1.5, 3, "C:7(b9,#11)")]


def test_gaps_and_repeated_chords_are_kept(read):
    assert read("0 1 C\n1 2 C\n5 6 G\n") == [(0, 1, "C"), (1, 2, "C"), (5, 6, "G")]


def test_a_real_overlap_is_cut_and_reported(read):
    with pytest.warns(RnbertWarning, match="1 label.* cut short.*line 1"):
        assert read("0 3 C\n2 4 G\n") == [(0, 2, "C"), (2, 4, "G")]


def test_a_label_without_length_is_reported(read):
    with pytest.warns(RnbertWarning, match="no length.*line 2"):
        assert read("0 2 C\n2 2 F\n2 4 G\n") == [(0, 2, "C"), (2, 4, "G")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "holds no chords"),
        ("0 1 C\n1 2 Gm7\n", r"song.lab:2: 'Gm7' is not a chord"),
        ("0 1 C\n1 G\n", "song.lab:2: expected a start, an end and a chord"),
        ("0 1 C\nl 2 G\n", "song.lab:2: expected a time"),
        ("O.0 1.0 C\n1 2 G\n", "song.lab:1: expected a time"),
        ("#REF!\t1\tC\n1\t2\tG\n", "song.lab:1: expected a time"),
        ("2 1 C\n", "line 1 runs from 2 to 1"),
        ("0 1e999 C\n", "line 1 runs from 0 to inf"),
        ("0 1 C\n0 1 G\n", "lines 1 and 2 both start at 0"),
    ],
)
def test_mistakes_are_named_with_their_line(read, text, message):
    with pytest.raises(FormatError, match=message):
        read(text)


def test_numerals_are_written_as_symbols_in_seconds():
    one, three = Fraction(1), Fraction(3)
    timeline = Timeline((Measure(Fraction(0), Fraction(4), 1),), TempoMap.from_tempos([(0, 30)]))
    dominant = Harmony(Key(-1), Chord(0, Quality.DOMINANT_SEVENTH, 1))
    analysis = Analysis([Label(Span(one, three), dominant, "V65", cadence="HC")], timeline)
    losses = Counter()
    assert lab.write([analysis], losses) == "2.0\t6.0\tC:7/3\n"
    assert losses == {
        "keys and numerals left out": 1,
        "bar positions left out": 1,
        "cadence marks left out": 1,
    }


def test_symbols_keep_their_authors_wording(tmp_path):
    path = tmp_path / "song.lab"
    path.write_text("0.0\t0.1\tBb\n0.1\t2.5\tC:(3,5,b7)\n")
    losses = Counter()
    assert lab.write(lab.read(path), losses) == path.read_text()
    assert not losses


def test_a_label_too_short_to_be_read_back_is_not_written(read):
    instant, harmony = Fraction(1, 10**9), Harmony(None, Chord(0, Quality.MAJOR))
    short, long = Label(Span(1 - instant, 1), harmony), Label(Span(1, 2), harmony)
    losses = Counter()
    assert read(lab.write([Analysis([short, long], None)], losses)) == [(1, 2, "C:maj")]
    assert losses == {"labels too short to time left out": 1}
    with pytest.raises(FormatError, match="only labels too short"):
        lab.write([Analysis([short], None)], losses)
