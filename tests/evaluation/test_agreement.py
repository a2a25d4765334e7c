import json
import math

import numpy as np
import pytest

from music21_rnbert import agreement, evaluate
from music21_rnbert.core.errors import AlignmentError, AnalysisError, RnbertWarning
from music21_rnbert.evaluation import Agreement, Piece, Rule, alpha, ceiling, near_copies
from music21_rnbert.evaluation.reliability import nominal_alpha
from tests.evaluation.written import chords, numerals


def test_alpha_of_krippendorffs_own_example():
    """Four observers and twelve units with missing data, in "Computing Alpha-Reliability"."""
    rows = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    ratings = np.array([[-1 if cell == "." else int(cell) for cell in row] for row in rows])
    assert nominal_alpha(ratings, np.ones(12)) == pytest.approx(0.743, abs=0.0005)


def test_alpha_counts_beats_and_needs_two_classes():
    # 8 values, 2 of 4 units split: 1 - 7 * 4 / (64 - 6**2 - 2**2)
    table = alpha([numerals("C: I I V I"), numerals("C: I V I I")]).set_index("measure").alpha
    assert table["numeral"] == pytest.approx(1 - 28 / 24)
    assert math.isnan(table["key"])


def test_alpha_without_shared_beats_is_by_time():
    one, other = chords("C G", times=[0, 30, 40]), chords("C G", times=[0, 20, 40])
    by_chance = 2 * (5 / 8) * (3 / 8)
    found = alpha([one, other]).set_index("measure").alpha["root"]
    assert found == pytest.approx(1 - 0.25 / by_chance, abs=0.002)


def test_a_near_copy_is_flagged_and_does_not_raise_the_ceiling():
    a, copy = (numerals("C: I IV V I", name) for name in ("a", "copy"))
    result = agreement([a, copy, numerals("C: I IV V7 I6", "b")])
    assert result.near_copies[["reference", "estimate"]].to_numpy().tolist() == [["a", "copy"]]
    assert result.summary.loc["numeral", ["pairwise", "ceiling"]].tolist() == [2 / 3, 1 / 2]
    assert agreement([a, copy]).to_dict()["ceiling"]["numeral"] is None


def test_agreeing_on_one_easy_song_is_not_copying():
    easy = [chords("C G", "a"), chords("C G", "b")]
    assert len(near_copies({"easy": easy})) == 1
    assert near_copies({"easy": easy, "hard": [chords("C G", "b"), chords("C D", "a")]}).empty


def test_scores_are_pooled_and_recordings_are_not():
    long, short = ("I V " * 3, "I V " * 2 + "I V7"), ("I V", "I V7")
    scores = {str(i): [numerals(f"C: {t}") for t in pair] for i, pair in enumerate((long, short))}
    assert ceiling(scores).ceiling["numeral"] == 6 / 8
    assert ceiling(scores, pooled=False).ceiling["numeral"] == pytest.approx((5 / 6 + 1 / 2) / 2)
    songs = {"long": [chords("C G C G"), chords("C G C F")], "short": [chords("C"), chords("F")]}
    assert ceiling(songs).ceiling["root"] == 3 / 8


def test_the_interval_is_over_pieces():
    songs = {str(i): [chords("C C"), chords("C G" if i % 2 else "G G")] for i in range(100)}
    row = ceiling(songs).loc["root"]
    error = 0.25 / math.sqrt(100)
    assert [row.low, row.high] == pytest.approx(
        [0.25 - 1.96 * error, 0.25 + 1.96 * error], abs=0.006
    )
    assert math.isnan(ceiling({"one": songs["1"]}).low["root"])


def _with_model(name, model_text, trained=()):
    people = [numerals("C: I IV V I I V I I", "a"), numerals("C: I ii V7 I - - - -", "b")]
    return Piece(name, [*people, numerals(model_text, "m", True)], trained=frozenset(trained))


def test_a_model_is_judged_where_the_people_are():
    result = Agreement([_with_model("piece", "C: I IV V7 I I6 V7 I6 I6")])
    row = result.models.set_index("measure").loc["numeral"]
    assert row[["score", "people", "gap"]].tolist() == [3 / 4, 1 / 2, 1 / 4]
    assert row["any"] == 4 / 8
    assert result.summary.ceiling["numeral"] == 1 / 2
    assert set(result.models_by_person.reference) == {"a", "b"}


def test_training_pieces_are_left_out_of_the_models_figures_only():
    pieces = [
        _with_model("new", "C: I6 IV V I I V I I"),
        _with_model("seen", "C: I IV V I I V I I", trained=["m"]),
    ]
    found = Agreement(pieces).to_dict()
    assert [piece["trained"] for piece in found["pieces"]] == [False, True]
    assert (found["models"]["m"]["pieces"], found["models"]["m"]["scores"]["numeral"]) == (1, 0.5)
    assert Agreement(pieces, include_trained=True).to_dict()["models"]["m"]["pieces"] == 2
    assert Agreement(pieces[1:]).to_dict()["models"] == {}


def test_one_person_is_refused_even_beside_a_model():
    with pytest.raises(AnalysisError, match=r"single annotator \(a\); automatic analyses do not"):
        agreement([numerals("C: I V", "a"), numerals("C: I V", "m", automatic=True)])


def test_a_rule_of_ones_own_replaces_the_others():
    bass = Rule("bass", lambda harmony: harmony.chord and harmony.chord.bass)
    a, b = numerals("C: I IV V I", "a"), numerals("C: I ii6 V I6", "b")
    assert evaluate(a, b, rules=[bass]).scores["bass"] == 3 / 4
    assert list(agreement(a, b, rules=[bass]).alphas.measure) == ["bass"]


def test_different_pieces_are_refused():
    one, other = numerals("C: " + "I IV V I " * 4), numerals("f#: " + "i i iv6 V7 V7 " * 3 + "i")
    with pytest.raises(AlignmentError, match="different pieces"):
        agreement([one, other])
    with pytest.raises(AlignmentError, match="different pieces"):
        evaluate(one, other)


def test_a_recording_on_another_clock_is_pointed_out():
    song = "C G A:min F C E:min D:min G Bb Eb Ab Db F# B E A D G C F"
    early = chords(song, times=range(0, 61, 3))
    late = chords(f"N {song}", times=[0, *range(6, 61, 3), 60.1, 60.2])
    with pytest.warns(RnbertWarning, match="6 s earlier"):
        assert evaluate(late, early).scores["root"] < 0.2


def test_a_bad_estimate_of_a_recording_is_scored_with_a_warning():
    reference = chords("C G F C G F")
    with pytest.warns(RnbertWarning, match="scored as they stand"):
        assert evaluate(chords("Db Ab Gb Db Ab Gb"), reference).scores["root"] == 0
    with pytest.raises(AlignmentError):
        evaluate(chords("Db Ab Gb Db Ab Gb Db Ab"), reference)


def test_people_who_never_meet_have_no_figures():
    one, other = chords("C G - -", "a"), chords("- - C G", "b")
    result = agreement([one, other])
    assert set(json.loads(result.to_json())["pairwise"].values()) == {None}
    assert "nothing can be compared" in str(result)


def test_an_evaluation_gives_the_mean_any_and_the_ceiling():
    references = [numerals("C: I IV V I", "a"), numerals("C: I ii V7 I", "b")]
    row = evaluate(numerals("C: I IV V7 I6"), references).summary.loc["numeral"]
    assert row[["score", "any", "ceiling"]].tolist() == [1 / 2, 3 / 4, 1 / 2]


def test_a_short_estimate_is_pointed_out():
    short, whole = numerals("C: I IV - -"), numerals("C: I IV V I")
    with pytest.warns(RnbertWarning, match="labels 50%"):
        assert evaluate(short, whole).scores["numeral"] == 1 / 2
    assert evaluate(short, whole, partial=True).scores["numeral"] == 1


def test_names_stay_text_in_a_notebook():
    people = [numerals("C: I V", "<b>"), numerals("C: I V7", "c"), numerals("C: I6 V7", "d")]
    page = agreement(people)._repr_html_()
    assert "&lt;b&gt;" in page
    assert "<b>" not in page
