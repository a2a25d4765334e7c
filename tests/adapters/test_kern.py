from pathlib import Path

import pytest
from music21 import converter

from music21_rnbert.adapters.score_files import parse_notation
from music21_rnbert.core.errors import RnbertWarning, ScoreError
from music21_rnbert.core.notes import to_quarters
from music21_rnbert.pipeline.scores import load_score, load_scores

FAULTS = Path(__file__).parents[1] / "data" / "faults"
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
    exported = parse_notation(kern(TWICE_SPLIT)).write("musicxml", tmp_path / "piece.musicxml")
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
        ("**kern,**kern;4c,4e;=2,4f;*-,*-", "line 3: found '4f' beside '=2'"),
        ("**mens;sc;*-", r"found \*\*mens; expected a \*\*kern spine"),
    ],
)
def test_mistakes_name_their_line(kern, text, message):
    with pytest.raises(ScoreError, match=message):
        load_score(kern(text))


def spans(source):
    """Each note as pitch:onset-release, with tied notes joined."""
    notes, found = load_score(source), []
    columns = (notes.onset, notes.pitch, notes.release, notes.tied)
    for onset, pitch, release, tied in sorted(zip(*columns, strict=True)):
        if tied:
            next(each for each in found if each[::2] == [pitch, onset])[2] = release
        else:
            found.append([pitch, onset, release])
    return " ".join(f"{pitch}:{to_quarters(a)}-{to_quarters(b)}" for pitch, a, b in found)


def test_a_note_across_a_bar_line_moves_no_bar():
    path = FAULTS / "across-barline.krn"
    assert [each.start for each in load_score(path).timeline.measures] == [0, 4, 8]
    assert spans(path) == "48:0-2 60:0-4 50:2-6 62:4-8 52:6-8 55:8-12 64:8-12"


def test_an_ossia_does_not_sound():
    with pytest.warns(RnbertWarning, match=r"line 6: the other reading, \*S/ossia, is left out"):
        assert heard(FAULTS / "ossia.krn") == [(0, 60)]


SPECIFIED = {
    "held over two bar lines": (
        "**kern,**kern;*M2/4,*M2/4;=1,=1;1.C,2c;=2,=2;.,2d;=3,=3;.,2e;=4,=4;2D,2f;*-,*-",
        "48:0-6 60:0-2 62:2-4 64:4-6 50:6-8 65:6-8",
    ),
    "an inner chord across the bar line": (
        "**kern;*M2/4;=1;*^;2g,4r;.,2c 2e;=2,=2;2a,.;.,4d;*v,*v;*-",
        "67:0-2 60:1-3 64:1-3 69:2-4 62:3-4",
    ),
    "a rest across the bar line": (
        "**kern,**kern;*M2/4,*M2/4;=1,=1;2.r,2c;=2,=2;.,2d;4C,.;*-,*-",
        "60:0-2 62:2-4 48:3-4",
    ),
    "a spine added in mid-bar": (
        "**kern;*M2/4;=1;2C;=2;4D;*+;*,**kern;4E,4g;=3,=3;2F,2a;*-,*-",
        "48:0-2 50:2-3 52:3-4 67:3-4 53:4-6 69:4-6",
    ),
    "a spine that ends early": (
        "**kern,**kern;*M2/4,*M2/4;=1,=1;4C,4e;*-,*;4f;=2;2g;*-",
        "48:0-1 64:0-1 65:1-2 67:2-4",
    ),
    "voices exchanged under a held note": (
        "**kern;*M2/4;=1;*^;2g,4c;*x,*x;4d,.;*v,*v;=2;2e;*-",
        "60:0-1 67:0-2 62:1-2 64:2-4",
    ),
    "a dynamic between notes": (
        "**kern,**dynam;*M2/4,*;=1,=1;*^,*;2g,4c,p;.,.,<;.,4d,.;*v,*v,*;*-,*-",
        "60:0-1 67:0-2 62:1-2",
    ),
    "a chord of two lengths": ("**kern;*M2/4;=1;4c 2g;4d;*-", "60:0-1 67:0-2 62:1-2"),
    "a chord with one length": ("**kern;*M2/4;=1;2r c e;=2;2d;*-", "60:0-2 64:0-2 62:2-4"),
    "rational lengths": ("**kern;*M3/3%2;=1;3%2.c;3d;3%2e;*-", "60:0-4 62:4-16/3 64:16/3-8"),
    "breve and long": ("**kern;0c;00d;4e;*-", "60:0-8 62:8-24 64:24-25"),
    "a dotted triplet": ("**kern;*M2/4;=1;6.c;12d;6e;*-", "60:0-1 62:1-4/3 64:4/3-2"),
    "a tremolo": ("**kern;*M2/4;=1;*tremolo;8cL;8eJ;4d@16@;*-", "60:0-1/2 64:1/2-1 62:1-2"),
    "lengths from **recip": ("**recip,**kern;2,c;8,d;*-,*-", "60:0-2 62:2-5/2"),
    "a note without pitch": ("**kern;4Re;4R;4cTR;*-", "60:2-3"),
    "*8va is at pitch": ("**kern;*8va;4ccc;*X8va;4c;*-", "84:0-1 60:1-2"),
    "*ITr is at pitch": ("**kern,**kern;*,*Iclars;*,*ITrd1c2;=1,=1;1C,1e;*-,*-", "48:0-4 64:0-4"),
    "*Tr is at written pitch": (
        "**kern,**kern;*,*Iclars;*,*Trd1c2;=1,=1;1C,1f#;*-,*-",
        "48:0-4 64:0-4",
    ),
}


@pytest.mark.parametrize(("text", "expected"), SPECIFIED.values(), ids=SPECIFIED)
def test_notes_sound_as_humdrum_specifies(kern, text, expected):
    assert spans(kern(text)) == spans(parse_notation(kern(text))) == expected


@pytest.mark.parametrize("case", ["*ITr is at pitch", "held over two bar lines"])
def test_an_export_sounds_the_same(kern, tmp_path, case):
    text, expected = SPECIFIED[case]
    assert spans(parse_notation(kern(text)).write("musicxml", tmp_path / "a.musicxml")) == expected


@pytest.mark.parametrize(
    ("text", "message", "pitches"),
    [
        ("**kern;*^;*S/ossia,*S/sic;2d,4c;.,4e;*v,*v;4f;*-", "line 3: the other", [60, 64, 65]),
        ("**kern;*^;*S/1,*S/2;4c,4d;*S/fin,*S/fin;*v,*v;4f;*-", "line 3: the other", [60, 65]),
        ("**kern,**kern;*,*S/ossia;4c,4d;*-,*-", "line 2: the other", [60]),
        ("**kern,**pitch;4c,E4;*-,*-", r"line 1: the notes of \*\*pitch", [60]),
        ("**kern;*Trd1c2;4d;*-", "line 2: .* read in its new key", [62]),
        ("**kern;*cue;4d;*-", "line 2: the small notes", [62]),
        ("!!!filter: transpose -t M2;**kern;4d;*-", "line 1: the filter transpose", [62]),
        ("**kern,**kern;2C,4e;4D,4f;*-,*-", "line 3: the lengths", [48, 64, 65, 50]),
        ("**kern;*>[B];*>A;4c;*>B;4d;*-", "line 2: the sections are read as", [60, 62]),
    ],
)
def test_what_is_not_followed_is_named(kern, text, message, pitches):
    with pytest.warns(RnbertWarning, match=message):
        assert [pitch for _, pitch in heard(kern(text))] == pitches


def test_numbered_sections_are_endings(tmp_path):
    lines = "**kern *>[A,A1,A,A2,B] *M2/4 *>A =1 2c =2 *>A1 2d *>A2 =3:|! 2e =4 *>B 2f == *-"
    (tmp_path / "a.krn").write_text(lines.replace(" ", "\n"))
    measures = load_score(tmp_path / "a.krn").timeline.measures
    assert [(each.number, each.ending) for each in measures] == [
        (1, None),
        (2, 1),
        (3, 2),
        (4, None),
    ]


@pytest.mark.parametrize("between", ["", "!!!!SEGMENT: two.krn;"])
def test_each_segment_has_its_own_title(kern, between):
    path = kern(f"!!!OTL: One;**kern;1c;*-;{between}!!!OTL: Two;**kern;1d;*-")
    assert [each.title for each in load_scores(path)] == ["One", "Two"]
