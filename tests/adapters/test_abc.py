"""Expected notes follow the ABC standard, version 2.1."""

from fractions import Fraction

import pytest
from music21 import converter

from music21_rnbert.core.errors import RnbertWarning, ScoreError
from music21_rnbert.core.notes import to_quarters
from music21_rnbert.core.pitch import note_name
from music21_rnbert.pipeline.musicxml import write_musicxml
from music21_rnbert.pipeline.scores import load_score, load_scores, open_stream


@pytest.fixture
def tune(tmp_path):
    def write(body, header="M:4/4\nL:1/4\nK:C"):
        path = tmp_path / "tune.abc"
        path.write_text(f"X:1\nT:Tune\n{header}\n{body}\n")
        return path

    return write


def names(path):
    return " ".join(map(note_name, load_score(path).tpc))


def onsets(path):
    return " ".join(str(to_quarters(each)) for each in load_score(path).onset)


def bars(path):
    measures = load_score(path).timeline.measures
    return " ".join(each.name + (f"+{each.lead}" if each.lead else "") for each in measures)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("^F G F f | F4 |", "F# G F# F# F"),
        ("%%propagate-accidentals octave\n^F G F f | F4 |", "F# G F# F F"),
        ("^F2 [DF]2 | [D_B]2 B2 |", "F# D F# D Bb Bb"),
        ("z2 ^F2- | F2 F2 |", "F# F# F"),
        ("F4 | [K:D] F4 |\nK:F\nB4 |", "F F# Bb"),
        ('HC ">1"D !trill!E ~F | {ga}G4 |', "C D E F G"),
        ("^F G F G F4 |]", "F# G F G F"),
        ("C4 |\nw:a bad face\n\nD4 |\n\nCollected in a cafe\n", "C D"),
    ],
)
def test_pitches(tune, body, expected):
    assert names(tune(body)) == expected


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("Bb", "F C Bb Eb"),
        ("F#m", "F# C# B E"),
        ("E Dorian", "F# C# B E"),
        ("Aloc", "F C Bb Eb"),
        ("D =c _e", "F# C B Eb"),
        ("D exp _b", "F C Bb E"),
        ("G clef=bass", "F# C B E"),
        ("bass", "F C B E"),
    ],
)
def test_keys(tune, key, expected):
    assert names(tune("FCBE|", f"L:1/4\nK:{key}")) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("C>D E<F | G", "0 3/2 2 5/2 4"),
        ("(3CDE (3:2:2F/G | A", "0 2/3 4/3 2 7/3 3"),
        ("C3/2 D// E/4 x F | Z2 | G", "0 3/2 7/4 3 12"),
        ("C [L:1/8] D E | F", "0 1 3/2 2"),
        ("C2 D2 & E4 | F", "0 0 2 4"),
    ],
)
def test_rhythms(tune, body, expected):
    assert onsets(tune(body)) == expected


def test_the_unit_follows_from_the_metre(tune):
    assert onsets(tune("CD|", "M:2/4\nK:C")) == "0 1/4"
    assert onsets(tune("CD|", "M:3/4\nK:C")) == "0 1/2"


@pytest.mark.parametrize(
    "body",
    [
        "V:S\ne4 |\nV:B\nC4 |\nV:S\nd4 |\nV:B\nG,4 |",
        "[V:1] e4 |\n[V:2] C4 |\n[V:1] d4 |\n[V:2] G,4 |",
        "V:1 transpose=-2\n^f4 | e4 |\nV:2 clef=treble-8\nc4 | G4 |",
    ],
)
def test_voices_sound_together(tune, body):
    path = tune(body)
    assert (onsets(path), load_score(path).pitch.tolist()) == ("0 0 4 4", [60, 76, 55, 74])


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("C4 | D4 | E4 |]", "1 2 3"),
        ("G | C4 | D3 :: G | E4 | C3 :|", "0+3 1 2 2+3 3 4"),
        ("C4 | D4 || G | E4 |]", "1 2 2a+3 3"),
        ("G |: C4 |1 D4 :|2 E3 || G | C4 |]", "0+3 1 2 3 3+3 4"),
        ("G | C2 | D2 | E4 |]", "0+3 1 2+2 3"),
        ("C4 | D6 | E4 |]", "1 2 3"),
    ],
)
def test_bars(tune, body, expected):
    assert bars(tune(body)) == expected


@pytest.mark.parametrize("body", ["C4 | D4 | E4 |]", "G | C4 | D3 :: G | E4 | C3 :|"])
def test_music21s_parse_gets_the_same_bar_names(tune, body):
    assert bars(converter.parse(tune(body), forceSource=True)) == bars(tune(body))


def test_endings_and_tempo(tune):
    timeline = load_score(
        tune("C4 |1 D4 | E4 :|2 F4 | G4 |]", "M:C\nL:1/4\nQ:1/2=30\nK:C")
    ).timeline
    assert [each.ending for each in timeline.measures] == [None, 1, 1, 2, 2]
    assert timeline.tempo.to_seconds(Fraction(4)) == 4


def test_the_stream_can_be_exported(tune, tmp_path):
    path = tune('G | "C"(3(CDE) {d}c2- | c2 [EG]2 & C4 |1 ^F3 :|2 HG3 |]')
    write_musicxml(open_stream(path), tmp_path / "tune.musicxml", overwrite=False)
    again = converter.parse(tmp_path / "tune.musicxml")
    assert (onsets(again), names(again), bars(again)) == (onsets(path), names(path), bars(path))


def test_a_book_keeps_its_order_and_survives_a_bad_tune(tmp_path):
    path = tmp_path / "book.abc"
    path.write_text("L:1/1\n\nX:2\nK:C\nC|\n\nX:3\nK:H\nD|\n\nX:1\nK:C\nE|\n\nX:1\nK:C\nF|\n")
    with pytest.warns(RnbertWarning, match="1 of 4 tunes left out; tune X:3: line 8: K:H"):
        pieces = load_scores(path)
    assert [(each.pitch[0], each.timeline.end) for each in pieces] == [(60, 4), (64, 4), (65, 4)]


@pytest.mark.parametrize("body", ["C/0 |", "C0 |", "[M:x] C |", "z4 |"])
def test_mistakes_name_their_line(tune, body):
    with pytest.raises(ScoreError, match=r"tune.abc: tune X:1: line \d"):
        load_score(tune(body))
