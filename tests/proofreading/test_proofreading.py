"""Textbook progressions with slips put in, read by the bundled model."""

from dataclasses import replace
from fractions import Fraction

import pytest
from music21.pitch import Pitch

from music21_rnbert import Analysis, Key, Span, load_model
from music21_rnbert.core.errors import AlignmentError
from music21_rnbert.core.label import Alternative
from music21_rnbert.core.notation.harte import parse_harte
from music21_rnbert.core.notation.roman_figures import parse_figure
from music21_rnbert.core.pitch import parse_note
from music21_rnbert.proofreading import proofread
from tests.evaluation.written import bars, numerals
from tests.scores import notes_from

# A chord a beat: two bars in C, two in G, and two in C again.
MUSIC = """
C3 G3 E4 C5, B2 G3 D4 D5, C3 G3 E4 C5, A2 A3 E4 C5,
F3 A3 D4 D5, G3 G3 E4 C5, G3 F4 D4 B4, C3 G3 E4 C5,
F#3 A3 D4 C5, G3 B3 D4 B4, E3 B3 E4 G4, C3 A3 E4 A4,
D3 A3 F#4 C5, G2 B3 G4 D5, D3 A3 F#4 A4, G2 B3 D4 G4,
F3 B3 D4 G4, E3 C4 G4 C5, F3 C4 F4 A4, D3 A3 F4 D5,
G3 C4 E4 C5, G3 B3 D4 G4, G2 B3 F4 D5, C3 G3 E4 C5
"""
OPENING = "C: I V6 I vi ii6 Cad64 V7 I"
MIDDLE = "V65 I vi ii6 V7 I V I"
CLOSE = "V42 I6 IV ii Cad64 V V7 I"
RIGHT = f"{OPENING} G: {MIDDLE} C: {CLOSE}"


def predict(music, transposition=0):
    chords = [chord.split() for chord in music.split(",")]
    rows = [
        (beat, 1, Pitch(name).midi + transposition, parse_note(name[:-1]) + 7 * transposition)
        for beat, chord in enumerate(chords)
        for name in chord
    ]
    return next(load_model().predict([notes_from(*rows, bars=-(-len(chords) // 4))]))


@pytest.fixture(scope="module")
def prediction():
    return predict(MUSIC)


def summary(result):
    return [(str(each.position), each.kind, each.suggestion) for each in result]


def changed(analysis, row, **fields):
    labels = list(analysis)
    labels[row] = replace(labels[row], **fields)
    return replace(analysis, labels=labels)


@pytest.mark.parametrize(
    "text",
    [
        RIGHT,
        f"{OPENING} V65/V V iii vi6 V7/V V V/V V {CLOSE}",
        RIGHT.replace("Cad64", "I64"),
        RIGHT.replace("Cad64", "V"),
        RIGHT.replace("V7", "V"),
        RIGHT.replace("V6 ", "V65 "),
        RIGHT.replace("I vi", "- -"),
    ],
    ids=["right", "tonicized", "I64", "V", "no seventh", "added seventh", "gaps"],
)
def test_another_opinion_is_no_slip(prediction, text):
    assert summary(proofread(numerals(text), prediction)) == []


@pytest.mark.parametrize(
    ("right", "wrong", "expected", "words"),
    [
        ("I6 IV", "I6 VI", ("m5 b3", "chord", "IV"), "the music has F and C, and no C# or E"),
        ("IV ii", "IV II", ("m5 b4", "quality", "ii"), "II in C major is D F# A"),
        ("V42", "V43", ("m5 b1", "inversion", "V42"), "has D in the bass, but the bass here is F"),
        ("I6 IV", "I64 IV", ("m5 b2", "inversion", "I6"), "try I6 (first inversion)"),
    ],
)
def test_a_wrong_chord_is_named_and_mended(prediction, right, wrong, expected, words):
    result = proofread(numerals(RIGHT.replace(right, wrong)), prediction)
    assert summary(result) == [expected]
    assert words in result[0].message


def test_a_forgotten_key_change_is_one_finding(prediction):
    [finding] = proofread(numerals(RIGHT.replace("G: ", "")), prediction)
    assert summary([finding]) == [("m3 b1", "key", "G:")]
    assert len(finding.labels) == 8
    assert finding.message.endswith("add a key change here, and return to C major at m5 b1")


def test_a_slip_under_a_forgotten_key_change_is_read_in_the_right_key(prediction):
    text = f"{OPENING} G: {MIDDLE} {CLOSE.replace('ii', 'II')}"
    result = proofread(numerals(text), prediction)
    assert summary(result) == [("m5 b1", "key", "C:"), ("m5 b4", "quality", "ii")]


def test_a_wrong_key_name_is_told_from_a_missing_one(prediction):
    [finding] = proofread(numerals(RIGHT.replace("G:", "D:")), prediction)
    assert "in G major, not in D major; write G: for D:" in finding.message


def test_a_key_in_the_wrong_case_is_one_finding(prediction):
    [finding] = proofread(numerals(RIGHT.replace("C: V42", "c: V42")), prediction)
    assert (finding.bar, len(finding.labels)) == ("5", 8)
    assert finding.message.endswith("write C: for c: here")


def test_minor_figures_under_a_major_key_are_told_from_mixture():
    minor = "A2 E3 C4 A4, D3 F3 D4 A4, E3 E4 G#4 B4, A2 E4 A4 C5"
    result = proofread(numerals("A: i iv V i i iv V i"), predict(f"{minor}, {minor}"))
    assert summary(result) == [("m1 b1", "key", "a:")]
    mixed = predict(f"{minor.replace(' C', ' C#')}, {minor.replace(' C', ' C#')}")
    assert summary(proofread(numerals("A: I iv V I I iv V I"), mixed)) == []


def test_a_repeat_that_only_the_analysis_writes_out_is_a_remark(prediction):
    result = proofread(numerals(f"{RIGHT} {OPENING} G: {MIDDLE}"), prediction)
    assert summary(result) == []
    assert "left out bars 7-10, a repeat" in str(result)


def test_an_analysis_in_the_wrong_key_throughout_is_not_another_piece():
    result = proofread(numerals(RIGHT), predict(MUSIC, transposition=-1))
    assert [each.suggestion for each in result] == ["Cb:", "Gb:", "Cb:"]


def test_a_chord_that_lacks_its_bass_and_its_third_is_likelier_wrong_than_right():
    music = "C3 G3 E4 C5, C3 A3 F4 C5, G2 B3 F4 D5, C3 G3 E4 C5"
    result = proofread(numerals("C: I Cad64 V7 I"), predict(music), threshold=0.5)
    assert summary(result) == [("m1 b2", "chord", "IV64")]


def test_a_pedal_is_no_slip():
    music = "C3 G3 E4 C5, C3 A3 F4 C5, C3 B3 F4 G4 D5, C3 G3 E4 C5"
    analysis = numerals("C: I IV V7 I")
    over_c = replace(analysis, labels=[replace(label, pedal=0) for label in analysis])
    assert summary(proofread(over_c, predict(music))) == []


def test_a_variant_that_the_analyst_gives_is_no_slip(prediction):
    analysis = numerals(RIGHT.replace("IV ii", "IV II"))
    variant = Alternative(parse_figure("ii", Key(0)))
    assert summary(proofread(changed(analysis, 19, alternatives=(variant,)), prediction)) == []


def test_chord_symbols_get_chord_symbols(prediction):
    analysis = changed(numerals(RIGHT), 19, harmony=parse_harte("D:maj"), text="D:maj")
    assert summary(proofread(analysis, prediction)) == [("m5 b4", "quality", "D:min")]


def test_bars_out_of_step_are_a_finding_and_the_chords_are_checked_in_place(prediction):
    analysis = numerals(RIGHT.replace("IV ii", "IV II"))
    late = [replace(each, span=Span(each.start + 4, each.end + 4)) for each in analysis]
    result = proofread(Analysis(late, bars(7)), prediction)
    assert summary(result) == [("m1 b1", "bars", ""), ("m5 b4", "quality", "ii")]
    assert "moved bars 2-7 to bars 1-6" in result[0].message


def test_bars_beyond_the_score_are_a_finding(prediction):
    [finding] = proofread(numerals(f"{RIGHT} IV V V I"), prediction)
    assert (finding.kind, finding.bar) == ("bars", "6")
    assert "left out bar 7" in finding.message


def test_another_piece_is_an_error(prediction):
    other = numerals("eb: i N6 V i VI iv V7 VI III VII i v iv6 V i6 iiø7 V7 i iv i V VI V i")
    with pytest.raises(AlignmentError, match="different pieces"):
        proofread(other, prediction)


def test_a_label_in_a_rest_is_left_alone():
    music = "C3 G3 E4 C5, G2 G3 D4 B4, C3 G3 E4 C5,"
    assert summary(proofread(numerals("C: I V I bII"), predict(music))) == []


def test_the_threshold_leaves_the_surer_findings(prediction):
    analysis = numerals(RIGHT.replace("IV ii", "IV II").replace("I6", "I"))
    result = proofread(analysis, prediction, 0.01)
    low, high = sorted(each.probability for each in result)[-2:]
    assert [f.probability for f in proofread(analysis, prediction, (low + high) / 2)] == [high]


def test_text_table_and_html(prediction):
    analysis = changed(numerals(RIGHT.replace("IV ii", "IV II")), 19, text="<b>II", line=9)
    result = proofread(replace(analysis, source="mine.txt"), prediction)
    assert str(result).startswith("mine.txt:9: m5 b4: <b>II in C major")
    assert str(result).endswith("1 probable slip in 24 labels.")
    assert "&lt;b&gt;II" in result._repr_html_()
    assert "try ii" in result._repr_html_()
    [row] = result.to_dataframe().itertuples()
    assert (row.bar, row.beat, row.line, row.suggestion) == ("5", Fraction(4), 9, "ii")


def test_a_clean_result_has_the_same_columns(prediction):
    result = proofread(numerals(RIGHT), prediction)
    assert str(result) == "No probable slips in 24 labels."
    assert result.to_dataframe().empty
    assert "suggestion" in result.to_dataframe()
