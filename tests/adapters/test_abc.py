"""Expected notes follow the ABC standard, version 2.1."""

from fractions import Fraction
from pathlib import Path

import pytest
from music21 import converter

from music21_rnbert.adapters.score_files import parse_notation
from music21_rnbert.core.errors import RnbertWarning, ScoreError
from music21_rnbert.core.notes import to_quarters
from music21_rnbert.core.pitch import note_name
from music21_rnbert.labelled_scores.export import musicxml_of
from music21_rnbert.pipeline.scores import load_score, load_scores

FAULTS = Path(__file__).parents[1] / "data" / "faults"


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
    (tmp_path / "tune.musicxml").write_bytes(musicxml_of(parse_notation(path)))
    again = converter.parse(tmp_path / "tune.musicxml")
    assert (onsets(again), names(again), bars(again)) == (onsets(path), names(path), bars(path))


def test_a_book_keeps_its_order_and_survives_a_bad_tune(tmp_path):
    path = tmp_path / "book.abc"
    path.write_text("L:1/1\n\nX:2\nK:C\nC|\n\nX:3\nK:H\nD|\n\nX:1\nK:C\nE|\n\nX:1\nK:C\nF|\n")
    with pytest.warns(RnbertWarning, match="1 of 4 tunes left out; tune X:3: line 8: K:H"):
        pieces = load_scores(path)
    assert [(each.pitch[0], each.timeline.end) for each in pieces] == [(60, 4), (64, 4), (65, 4)]


@pytest.mark.parametrize("body", ["C/0 |", "C0 |", "[M:x] C |", "z4 |", "(&C4|D4&E4|F4&)|"])
def test_mistakes_name_their_line(tune, body):
    with pytest.raises(ScoreError, match=r"tune.abc: tune X:1: line \d"):
        load_score(tune(body))


def pitches(path):
    return load_score(path).pitch.tolist()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("voice-name.abc", [72, 74, 76, 77]),
        ("late-clef.abc", [72, 74, 76, 77, 79, 81, 83, 84, 48, 50, 52, 53]),
        ("text-block.abc", [60, 62, 64, 65, 67, 69, 71, 72]),
    ],
)
def test_names_clefs_and_text_move_no_notes(name, expected):
    assert pitches(FAULTS / name) == expected


SOUNDING = [
    ("%%MIDI transpose -12\nK:C -8va\nc4|", [60]),
    ("%%MIDI transpose -24\nK:C bass\nc4|", [48]),
    ('V:1 name="A perc -8 transpose=3" snm="2 bass"\nc4|', [72]),
    ("c4|[K:transpose=-2]c4|[K:transpose=0]c4|", [72, 70, 72]),
    ("c2[K:clef=treble-8]c2|[K:clef=treble]c4|", [72, 60, 72]),
    ("[K:octave=-1]c4|[K:clef=treble+8]c4|", [60, 72]),
    ("V:1 clef=bass octave=0\nc4|", [72]),
    ("c4|[K:clef=perc]d4|[K:clef=treble]e4|", [72, 76]),
    ("c4|\n%%MIDI transpose -12\nc4|\n%%MIDI rtranspose 2\nc4|", [72, 60, 62]),
    ("V:1\nc4|\nV:2\n%%MIDI channel 10\nD4|", [72]),
    ("[K:G]F4|\nV:2\nf4|", [66, 77]),
    ("V:1\n+:transpose=2\nc4|\nw:a\n+:bad face", [74]),
    ("c4|\nw:| a bad face\ns:| !f! C", [72]),
    ("c4|\n%%beginps\n/a {b} def\n\nX:2\n%%endps\nd4|", [72, 74]),
    ("!D.C. al fine!c4 [r:a bad face]|", [72]),
    ("m:~G3 = GAG\n~G3 ~G|", [67, 69, 67, 67]),
    ("m:~n2 = o/n/m/n/\n~c2 ~B,2|", [74, 72, 71, 72, 60, 59, 57, 59]),
    ('U:t = !trill!\nU:W = "^a bad face"\ntc2 Wd2|', [72, 74]),
    ("^F G F G :| F4 |]", [66, 67, 66, 67, 65]),
]


@pytest.mark.parametrize(("body", "expected"), SOUNDING)
def test_what_moves_notes_acts_from_where_it_stands(tune, body, expected):
    assert pitches(tune(body)) == expected


@pytest.mark.parametrize(
    ("body", "message", "expected"),
    [
        ("c4|\nPlay a bad chord\nd4|", "line 7: this is left out as text", [72, 74]),
        ("c4|\n\nA bad cafe", "line 8: this follows an empty line", [72]),
        ("c4|d4| Fine", "line 6: 'Fine' is not understood", [72, 74]),
        ("^/c4|", r"line 6: '\^/' is not understood", [72]),
        ("c4|/|", "line 6: '/' is not understood", [72]),
        ("c4|\n%%begintext\nd4|", "line 7: %%begintext has no", [72]),
        ("c4|\n%%abc-include more.abh", "line 7: the directive abc-include", [72]),
        ("%%transpose 2\nc4|", "line 6: the directive transpose", [72]),
        ("V:1 sound=c_B\nc4|", "line 6: sound= is not followed", [72]),
        ("!8va(!c4!8va)!|", r"line 6: the notes under !8va\(!", [72]),
        ("c2{d e2|f4|", "line 6: a { is not closed", [72, 77]),
        ("c4|[K:bass]c4|", "line 6: this bass clef", [72, 48]),
        ("P:A\nV:1\nc4|\nP:B\nV:1\nd4|\nV:2\nG4|", "line 13: this voice enters", [67, 72, 74]),
    ],
)
def test_what_is_not_followed_is_named(tune, body, message, expected):
    with pytest.warns(RnbertWarning, match=f"tune.abc: {message}"):
        assert pitches(tune(body)) == expected


def test_repeated_parts_stay_folded_and_another_order_is_named(tune):
    body = "P:A\nC4|\nP:B\nD4|"
    assert names(tune(body, "P:(A2B)2\nL:1/4\nK:C")) == "C D"
    with pytest.warns(RnbertWarning, match="line 3: the parts are read as written"):
        assert names(tune(body, "P:BA\nL:1/4\nK:C")) == "C D"


def test_long_and_nested_tuplets(tune):
    assert onsets(tune("(10:4:2CD z16/5|E")) == "0 2/5 4"
    assert onsets(tune("(3:2:5C(3D/E/F/G A2|")) == "0 2/3 8/9 10/9 4/3 2"


def test_a_directive_under_a_declared_voice_is_for_that_voice(tune):
    assert pitches(tune("[V:1]c4|\n[V:2]D4|", "L:1/4\nV:1\nV:2\n%%MIDI channel 10\nK:C")) == [72]


def test_the_file_header_holds_for_every_tune(tmp_path):
    header = "C:Anon\n%%propagate-accidentals not\n%%MIDI transpose 12\nm:~C = ^C\n"
    (tmp_path / "book.abc").write_text(header + "\nX:1\nK:C\n~CC|\n\nX:2\nK:C\n~CC|\n")
    pieces = load_scores(tmp_path / "book.abc")
    assert [(each.composer, each.pitch.tolist()) for each in pieces] == [("Anon", [73, 72])] * 2


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("%%MIDI nobarlines\n^F F |\n%%MIDI barlines\n^F F |", "F# F F# F#"),
        ("V:1\n%%MIDI nobarlines\n^F F |\nV:2\nz2 ^C C |", "F# F C# C"),
        ("C2 ^F2 & z F G2 |", "C F F# G"),
    ],
)
def test_accidentals_reach_as_far_as_in_abc2midi(tune, body, expected):
    assert sorted(names(tune(body)).split()) == sorted(expected.split())


def test_music_without_bar_lines_may_close_with_one(tune):
    assert bars(tune("%%MIDI nobarlines\nC4 D4 E4 |")) == "1 2 3"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("%%MIDI ratio 2 1\nC>D E<F | G>>A B2 |", "0 4/3 2 8/3 4 23/4 6"),
        ("C3 F>|G A3 |", "0 3 (4) 9/2 5"),
        ("C3 F|>G A3 |", "0 3 (4) 9/2 5"),
        ("C3 F<|G A3 |", "0 3 7/2 (4) 5"),
        ("C2 D/ F>|G A3 B/ |", "0 2 5/2 4 9/2 15/2"),
        ("C2 {d>e} F2 | G4 |", "0 2 4"),
    ],
)
def test_broken_rhythms_leave_the_bars_whole(tune, body, expected):
    """Tied notes are in brackets."""
    notes = load_score(tune(body))
    starts = zip(map(to_quarters, notes.onset), notes.tied, strict=True)
    assert " ".join(f"({start})" if tied else str(start) for start, tied in starts) == expected
    assert [bar.start for bar in notes.timeline.measures] == [0, 4]
