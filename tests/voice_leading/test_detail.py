from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import music21_rnbert
from music21_rnbert.annotate.numerals import NumeralMaker
from music21_rnbert.core.analysis import Annotator
from music21_rnbert.core.errors import OptionError
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.label import Author, Mark
from music21_rnbert.core.notes import UNSPELLED
from music21_rnbert.core.pitch import note_name, pitch_class
from music21_rnbert.core.timeline import Span
from music21_rnbert.numerics.decoding import decode
from music21_rnbert.pipeline.models import DEFAULT_MODEL, load_model
from music21_rnbert.pipeline.scores import open_piece
from music21_rnbert.voice_leading import add_detail
from tests.voice_leading.exercises import exercise

I, IV, V, V7 = "C3 G3 E4 C5", "F3 A3 F4 C5", "G2 G3 D4 B4", "G2 G3 F4 B4"  # noqa: E741
TO_G = (
    f"{I}, B2 G3 D4 D5, {I}, A2 A3 E4 C5, D3 B3 G4 B4, D3 C4 F#4 A4, G2 B3 D4 G4*",
    "C: I V6 I vi G: Cad64 V7 I",
)
TONIC_PEDAL = (
    "D3 A3 F#4 D5, D3 A3 F#4 C5, D3 B3 G4 B4, D3 G3 E4 C#5, D3 F#3 F#4 D5***",
    "D: I V7/IV IV64 viio64 I",
)
FOUR_THREE = f"{I}, {IV}, G2 G3 D4 C5, {V}, {I}***", "C: I IV V _ I"
CHANGES = {
    "4-3": (*FOUR_THREE, "I IV V[no3][add4] V I"),
    "9-8": (f"{I}*, G2 B3 G4 D5*, C3 G3 E4 D5*, {I}*", "C: I V I _", "I V I[add9] I"),
    "7-6": (
        f"{I}, A2 A3 F4 C5, D3 D4 F4 C5, D3 D4 F4 B4, {I}***",
        "C: I IV6 viio6 _ I",
        "I IV6 viio6[no1][add2] viio6 I",
    ),
    "2-3 in the bass": (
        "C3 G4 E5*, C3 A4 E5*, C3 G4 D5*, B2 G4 D5*, C3 G4 E5***",
        "C: I vi6 V6 _ I",
        "I vi6 V6[no3][add4] V6 I",
    ),
    "minor ninth": (
        "C3 G3 E-4 G4, F2 A-3 C4 A-4, G2 B3 F4 A-4*, C3 C4 E-4 G4***",
        "c: i iv V7 i",
        "i iv V9 i",
    ),
    "a passing note is none": (
        f"{I}, C3 G3 E4 D5, C3 G3 E4 E5*, F3 A3 C4 F5***",
        "C: I _ _ IV",
        "I IV",
    ),
}


def finished(chords, numerals, detail="normal"):
    return add_detail(*exercise(chords, numerals), detail=detail)


def figures(analysis):
    return " ".join(label.figure for label in analysis)


def pivots(analysis):
    both = (each for each in analysis if each.pivot)
    return [f"{replace(e, harmony=e.pivot).figure} = {e.key}: {e.figure}" for e in both]


def cadences(analysis):
    marks = sorted((*map(Mark.of, analysis), *analysis.marks))
    return [(mark.time, mark.cadence) for mark in marks if mark.cadence]


def heard(source, detail="normal", change=lambda prediction: prediction):
    """Through the shipped model."""
    notes = source if hasattr(source, "onset") else open_piece(source).notes
    [prediction] = map(change, load_model(DEFAULT_MODEL, "cpu").predict([notes]))
    analysis = decode(prediction, Annotator("a model", automatic=True))
    return add_detail(analysis, notes, prediction, detail)


@pytest.mark.parametrize(
    ("chords", "numerals", "expected"),
    [
        (*TO_G, ["vi = G: ii"]),
        (TO_G[0], "C: I V6 I G: ii Cad64 V7 I", ["vi = G: ii"]),
        (
            "A2 A3 E4 C5, E3 G#3 E4 B4, A2 A3 E4 C5, D3 A3 F4 D5, G2 B3 F4 D5, C3 C4 E4 C5",
            "a: i V i iv C: V7 I",
            ["iv = C: ii"],
        ),
        # No chord of C major is in E major.
        (f"{I}, {V}, {I}, B2 F#3 D#4 B4, E3 G#3 E4 B4", "C: I V I E: V I", []),
        # A change of mode is no modulation.
        (f"{I}, {IV}, {V}, C3 G3 E-4 C5", "C: I IV c: V i", []),
    ],
)
def test_the_common_chord_is_written_in_both_keys(chords, numerals, expected):
    assert pivots(finished(chords, numerals)) == expected


def test_the_textbook_modulation_from_its_score(awkward):
    analysis = music21_rnbert.analyze(awkward / "faults" / "pivot.musicxml")
    assert figures(analysis) == "I V6 I ii Cad64 V7 I"
    assert pivots(analysis) == ["vi = G: ii"]


def test_a_new_key_after_a_cadence_is_direct():
    chords = f"{I}, {V7}, {I}*, D3 A3 F#4 C5, G2 B3 G4 B4"
    analysis = finished(chords, "C: I V7 I G: V7 I")
    assert not pivots(analysis)
    assert cadences(analysis) == [(2, "PAC"), (5, "IAC")]


def test_a_cadence_in_the_dominant_is_no_half_cadence_at_home():
    chords = f"{TO_G[0]}, F3 B3 D4 G4, E3 C4 E4 G4, {V7}, {I}*"
    analysis = finished(chords, "C: I V6 I vi G: Cad64 V7 C: V V42 I6 V7 I")
    assert str(analysis[6]) == "m2 b3 G: I"
    assert cadences(analysis) == [(6, "PAC"), (11, "PAC")]


def test_a_pivot_does_not_move_a_key_that_a_person_gave():
    analysis, notes = exercise(*TO_G)
    labels = [replace(each, author=Author.MODEL_IN_PERSONS_KEY) for each in analysis[:4]]
    result = add_detail(replace(analysis, labels=[*labels, *analysis[4:]]), notes)
    assert [each.key for each in result] == [each.key for each in analysis]


def test_inversions_over_a_tonic_pedal_count_from_the_lowest_other_note(awkward):
    for analysis in finished(*TONIC_PEDAL), heard(awkward / "faults" / "pedal.musicxml"):
        assert [note_name(label.pedal) for label in analysis] == ["D"] * 5
        assert figures(analysis) == "I V7/IV IV6 viio64 I"


def test_chords_over_a_tonic_pedal_make_no_cadence():
    assert not cadences(finished(*TONIC_PEDAL))


def test_a_dominant_pedal():
    chords = f"{I}, {IV}, {V}, G2 G3 E4 C5, G2 A3 F#4 C5, {V}, {V7}*, {I}***"
    analysis = finished(chords, "C: I IV V I64 viio6/V V V7 I")
    assert [label.pedal for label in analysis] == [None, None, 1, 1, 1, 1, 1, None]


@pytest.mark.parametrize(
    ("chords", "numerals"),
    [
        (f"{I}, C3 A3 F4 C5, {I}", "C: I IV64 I"),
        (f"{I}, {IV}, G2 G3 E4 C5, {V}, {V7}, {I}", "C: I IV Cad64 V V7 I"),
    ],
)
def test_a_six_four_is_no_pedal(chords, numerals):
    analysis = finished(chords, numerals)
    assert {label.pedal for label in analysis} == {None}
    assert f"C: {figures(analysis)}" == numerals


@pytest.mark.parametrize("name", CHANGES)
def test_full_detail(name):
    chords, numerals, expected = CHANGES[name]
    assert figures(finished(chords, numerals, "full")) == expected
    assert not any(label.chord.added for label in finished(chords, numerals))


@pytest.mark.parametrize(
    ("name", "expected"), [("sus43", "I IV V[no3][add4] V I"), ("V9", "I IV V9 I")]
)
def test_full_detail_from_a_score(awkward, name, expected):
    assert figures(heard(awkward / "faults" / f"{name}.musicxml", "full")) == expected


@pytest.mark.filterwarnings("ignore:jams.*the sandbox keeps them whole")
@pytest.mark.parametrize("suffix", ["rntxt", "tsv", "jams"])
@pytest.mark.parametrize("case", [TONIC_PEDAL, *CHANGES.values()])
def test_pedals_and_changes_are_read_back(tmp_path, case, suffix):
    analysis = finished(*case[:2], "full")
    again = music21_rnbert.read(music21_rnbert.write(analysis, tmp_path / f"a.{suffix}"))
    assert [(e.start, e.harmony, e.pedal) for e in again] == [
        (e.start, e.harmony, e.pedal) for e in analysis
    ]


@pytest.mark.parametrize("name", CHANGES)
def test_changes_make_music21_numerals(name):
    for label in finished(*CHANGES[name][:2], "full"):
        numeral = NumeralMaker().numeral(label.harmony)
        assert set(numeral.pitchClasses) == set(map(pitch_class, label.chord.tones))
        assert numeral.bass().pitchClass == pitch_class(label.chord.bass)


@pytest.mark.parametrize(
    ("chords", "numerals", "expected"),
    [
        (f"{I}, {IV}, {V7}, {I}", "C: I IV V7 I", [(3, "PAC")]),
        (f"{I}, {IV}, G2 B3 G4 D5, C3 C4 G4 E5", "C: I IV V I", [(3, "IAC")]),
        (f"{I}, {IV}, B2 G3 F4 D5, {I}", "C: I IV V65 I", [(3, "IAC")]),
        (f"{I}, E3 G3 E4 C5, F3 A3 D4 D5, {V}", "C: I I6 ii6 V", [(3, "HC")]),
        ("A2 A3 E4 C5, F2 A3 D4 A4, E2 G#3 E4 B4*", "a: i iv6 V", [(2, "HC")]),
        (f"{I}, {IV}, {V7}, A2 E3 E4 C5", "C: I IV V7 vi", [(3, "DC")]),
        (f"{I}, A2 A3 E4 C5, {IV}, {I}", "C: I vi IV I", [(3, "PC")]),
        (
            f"{I}, {IV}, {V}*, {I}, F3 A3 D4 D5, G2 G3 E4 C5, {V7}, {I}***",
            "C: I IV V I ii6 Cad64 V7 I",
            [(2, "HC"), (8, "PAC")],
        ),
        (f"{I}, {IV}, {V}*, {I}***", "C: I IV V I", [(4, "PAC")]),
        (f"{V}*, {V7}*", "C: V V7", []),
        (f"{I}, E3 G3 E4 C5, {I}*", "C: I I6 I", []),
    ],
)
def test_cadences_as_the_textbook_names_them(chords, numerals, expected):
    analysis, notes = exercise(chords, numerals)
    assert cadences(add_detail(analysis, notes)) == expected
    if expected:
        assert cadences(heard(notes)) == expected


def test_a_chorale_has_a_cadence_at_each_fermata():
    # BWV 269, "Aus meines Herzens Grunde", opens with a half and a perfect cadence.
    analysis = heard("corpus:bach/bwv269")
    found = [(label.bar, label.cadence) for label in analysis if label.cadence]
    assert found[:2] == [(4, "HC"), (7, "PAC")]
    assert found[-1] == (21, "PAC")


@pytest.mark.parametrize("outputs", ["none", "untrained"])
def test_a_model_needs_no_cadence_outputs(outputs):
    def change(prediction):
        flat = np.full_like(prediction.cadences, 1 / 7)
        return replace(prediction, cadences=None if outputs == "none" else flat, phrase_ends=None)

    found = cadences(heard("corpus:bach/bwv269", change=change))
    assert found[-1][1] == "PAC"
    assert 4 <= len(found) <= 8  # it has six phrases


def test_no_cadence_while_one_chord_has_sounded(shared):
    notes = open_piece(shared / "samples/scores/beethoven-op57-1/score.mxl").notes
    assert all(time > notes.timeline.offset(3) for time, _ in cadences(heard(notes)))


@pytest.mark.parametrize("case", [TO_G, TONIC_PEDAL, FOUR_THREE])
def test_a_persons_labels_stay_as_they_are(case):
    analysis, notes = exercise(*case, author=Author.PERSON)
    assert add_detail(analysis, notes, detail="full") == analysis


def test_the_parts_of_a_label_keep_its_author():
    analysis, notes = exercise(*FOUR_THREE, author=Author.MODEL_IN_PERSONS_KEY)
    result = add_detail(analysis, notes, detail="full")
    assert [label.author for label in result] == [Author.MODEL_IN_PERSONS_KEY] * 5


@pytest.mark.parametrize("case", [TO_G, TONIC_PEDAL, FOUR_THREE])
def test_seconds_and_unspelled_notes_give_the_same(case):
    analysis, notes = exercise(*case)
    played = replace(notes, tpc=np.full(len(notes), UNSPELLED), metred=False)

    def in_seconds(labels):
        return [replace(e, span=Span(e.start / 2, e.end / 2), timeline=None) for e in labels]

    result = add_detail(
        replace(analysis, labels=in_seconds(analysis), timeline=None), played, detail="full"
    )
    assert list(result) == in_seconds(add_detail(analysis, notes, detail="full"))


def test_gaps_and_labels_without_a_chord_are_left_alone():
    analysis, notes = exercise(f"{I}, {IV}, {V}, {I}", "C: I NC V I")
    short = replace(analysis[2], span=Span(Fraction(2), Fraction(5, 2)))
    labels = analysis[1], short
    assert add_detail(replace(analysis, labels=labels), notes, detail="full").labels == labels
    assert labels[0].key == Key(0)


def test_analyze_takes_the_detail_and_leaves_pins_alone(awkward):
    score = awkward / "faults" / "sus43.musicxml"
    assert figures(music21_rnbert.analyze(score)) == "I IV V I"
    assert figures(music21_rnbert.analyze(score, detail="full")) == "I IV V[no3][add4] V I"
    assert figures(music21_rnbert.analyze(score, detail="full", pins=["m1 b3 V"])) == "I IV V I"


def test_an_unknown_detail_is_refused():
    with pytest.raises(OptionError, match="expected normal or full"):
        finished(I, "C: I", "fine")
