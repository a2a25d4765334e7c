import pytest

from music21_rnbert.core.errors import AnalysisError
from music21_rnbert.evaluation import consensus, disagreements
from tests.evaluation.written import chords, numerals


def readings(analysis):
    return [(label.start, f"{label.key}: {label.figure}") for label in analysis]


def test_the_majority_wins_and_its_share_is_the_confidence():
    people = [numerals(text) for text in ("C: I6 IV V I", "C: I ii V I", "C: I IV V7 I")]
    result = consensus(people)
    assert readings(result) == [(0, "C: I"), (1, "C: IV"), (2, "C: V"), (3, "C: I")]
    assert [label.confidence for label in result] == pytest.approx([2 / 3, 2 / 3, 2 / 3, 1])
    assert result[0].alternatives[0].harmony == people[0][0].harmony
    assert result.annotator.automatic


def test_only_a_rival_reading_of_the_whole_span_is_an_alternative():
    result = consensus([numerals("C: Cad64 V V I I"), numerals("C: I64 V V7 I6 I6")])
    assert [len(label.alternatives) for label in result] == [0, 0, 1]


def test_a_tie_goes_to_the_label_nearest_the_others():
    assert readings(consensus([*map(numerals, ("G: I", "C: V7", "C: V"))])) == [(0, "C: V")]


def test_gaps_unknown_chords_and_models_have_no_vote():
    model = chords("D D D D D", automatic=True)
    result = consensus([chords("C - X - X"), chords("C G F - X"), model, model])
    assert [(label.start, label.text) for label in result] == [
        (0, "C"),
        (1, "G"),
        (2, "F"),
        (4, "X"),
    ]


def test_copies_share_one_vote():
    copy = numerals("C: I6 V I I")
    people = [copy, copy, copy, numerals("C: I V7 I I"), numerals("C: I V I6 I")]
    assert readings(consensus(people))[0] == (0, "C: I")


def test_a_consensus_needs_one_piece_and_two_people():
    with pytest.raises(AnalysisError, match="single annotator"):
        consensus([numerals("C: I")])
    with pytest.raises(AnalysisError, match="of one piece"):
        consensus({"a": [], "b": []})


@pytest.mark.parametrize(
    ("one", "other", "kind"),
    [
        ("C: I ii I", "C: I F: vi C: I", "key"),
        ("C: I V/V I", "C: I G: V C: I", "tonicization"),
        ("C: I ii I", "C: I IV I", "root"),
        ("C: I V I", "C: I V7 I", "quality"),
        ("C: I V I", "C: I V6 I", "inversion"),
        ("C: I I V", "C: I V V", "timing"),
        ("C: I V V", "C: I I V", "timing"),
    ],
)
def test_the_kinds_of_disagreement(one, other, kind):
    table = disagreements([numerals(one), numerals(other)])
    assert table[["bar", "beat", "length", "kind"]].to_numpy().tolist() == [["1", 2, 1, kind]]


def test_a_disagreement_is_listed_in_each_of_its_bars():
    table = disagreements([numerals("C: I I I V V I", "a"), numerals("C: I I I V6 V6 I", "b")])
    assert table[["bar", "beat", "label", "other_label"]].to_numpy().tolist() == [
        ["1", 4, "C: V", "C: V6"],
        ["2", 1, "C: V", "C: V6"],
    ]


def test_dialect_and_silence_are_not_listed():
    assert disagreements([numerals("C: Cad64 V I"), numerals("C: I64 V -")]).empty


def test_recordings_are_listed_by_second():
    table = disagreements([chords("C C:maj/2 C:7 N Db X"), chords("C C C C C# G")])
    assert table[["start", "kind"]].to_numpy().tolist() == [
        [1, "inversion"],
        [2, "quality"],
        [3, "root"],
    ]
    assert table.bar.isna().all()
