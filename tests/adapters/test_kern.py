import pytest
from music21 import converter

from music21_rnbert.core.errors import ScoreError
from music21_rnbert.core.notes import to_quarters
from music21_rnbert.pipeline.scores import load_score, load_scores, open_stream

TWICE_SPLIT = "**kern;*M2/4;=1;*^;4c,4e;*,*^;4d,4f,4a;*,*v,*v;=2,=2;2c,2g;*v,*v;=3;2c;==;*-"


@pytest.fixture
def kern(tmp_path):
    """Lines are parted by semicolons here, and spines by commas."""

    def write(text):
        path = tmp_path / "piece.krn"
        path.write_text(text.replace(";", "\n").replace(",", "\t"))
        return path

    return write


def heard(source):
    notes = load_score(source)
    return sorted(zip(map(to_quarters, notes.onset), notes.pitch.tolist(), strict=True))


def test_a_spine_split_twice_keeps_every_note(kern, tmp_path):
    expected = [(0, 60), (0, 64), (1, 62), (1, 65), (1, 69), (2, 60), (2, 67), (4, 60)]
    assert heard(kern(TWICE_SPLIT)) == expected
    exported = open_stream(kern(TWICE_SPLIT)).write("musicxml", tmp_path / "piece.musicxml")
    assert heard(converter.parse(exported)) == expected


def test_a_voice_that_enters_in_a_pickup_under_a_held_note(kern):
    path = kern("**kern,**kern;*M3/4,*M3/4;4C,2g;*,*^;4D,.,4f;*,*v,*v;=1,=1;2.C,2.e;*-,*-")
    assert heard(path) == [(0, 48), (0, 67), (1, 50), (1, 65), (2, 48), (2, 64)]


def test_exchanged_spines_keep_their_staves(kern):
    notes = load_score(kern("**kern,**kern;=1,=1;1C,1e;*x,*x;=2,=2;1f,1D;*-,*-"))
    assert notes.where(notes.part == notes.part[0]).pitch.tolist() == [48, 50]


def test_an_appoggiatura_keeps_its_time(kern):
    assert heard(kern("**kern;*M2/4;=1;4Pd;4pc;=2;2c;*-")) == [(0, 62), (1, 60), (2, 60)]


def test_a_template_is_no_title(kern):
    assert load_score(kern("!!!title: No. @{PC#};**kern;1c;*-")).title == ""


def test_several_pieces(kern):
    path = kern("!!!OTL: One;**kern;1c;*-;!! between;**kern;1d;*-;!! end")
    assert load_scores(path)[0].title == "One"
    assert [each.pitch.tolist() for each in load_scores(path)] == [[60], [62]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("**kern;4c;4x;*-", "line 3: '4x' is not a note"),
        ("**kern,**kern;4c,4e;4d 4f;*-,*-", "line 3: expected 2 spines"),
    ],
)
def test_mistakes_name_their_line(kern, text, message):
    with pytest.raises(ScoreError, match=message):
        load_score(kern(text))
