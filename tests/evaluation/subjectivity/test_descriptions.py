"""Vocabulary, effort, chroma and the indicators, on pieces small enough to count by hand."""

import numpy as np
import pandas as pd
import pytest

from music21_rnbert.core.errors import AnalysisError, RnbertWarning
from music21_rnbert.evaluation import subjectivity as sj
from music21_rnbert.evaluation.subjectivity.chromagrams import PITCH_CLASSES
from music21_rnbert.evaluation.subjectivity.indicators import MEASURES


def test_chord_symbols_are_counted_as_written(chords):
    use = sj.label_use(
        [
            chords("a", "N C:maj C:maj/3 C#:maj G:7/3"),
            chords("b", "N C:maj C:maj Db:maj G:7/5"),
            chords("model", "F:min F:min F:min F:min F:min", automatic=True),
        ]
    )
    table = sj.vocabularies(use)
    assert table["labels"].to_dict() == {"a": 5, "b": 4, "union": 7, "shared": 2}
    assert list(table["without_bass"]) == [4, 4, 5, 3]
    assert list(table["inverted_label_share"]) == [2 / 5, 1 / 4, 3 / 7, 0]
    assert list(table["inverted_beat_share"][:3]) == [2 / 4, 1 / 4, 3 / 8]
    assert sj.vocabulary_overlap(use).to_numpy().tolist() == [[5, 2], [2, 4]]


def test_numerals_are_counted_without_their_key_or_dialect(numerals):
    use = sj.label_use([numerals("a", "C:I G:I C:V2 C:V6/V"), numerals("b", "C:I C:V C:V42 G:V6")])
    assert use.query("annotator == 'a' and label == 'I'")["beats"].item() == 8
    table = sj.vocabularies(use)
    assert list(table["labels"]) == [3, 4, 5, 2]
    assert list(table["without_bass"][:2]) == [3, 3]  # I V7 V/V, and I V V7
    assert table["inverted_beat_share"]["a"] == 0.5


@pytest.mark.parametrize("describe", [sj.label_use, sj.effort, sj.chroma])
def test_models_alone_are_not_described(chords, describe):
    with pytest.raises(AnalysisError, match="by people"):
        describe([chords("model", "C:maj", automatic=True)])


@pytest.fixture
def timed(chords):
    """Both take ten minutes more for each level of difficulty, but b starts an hour later."""
    words = ["C:maj", "D:maj", "E:maj"]
    return {
        f"song {level}": [
            chords(
                name,
                " ".join(words[:level]),
                reported_difficulty=str(level),
                reported_time=str(start + 10 * level),
            )
            for name, start in [("a", 0), ("b", 60)]
        ]
        for level in (1, 2, 3)
    }


def test_effort_is_summarised_and_correlated_for_each_person(timed):
    effort = sj.effort(timed)
    assert list(effort["length"]) == list(effort["labels"]) == [1, 1, 2, 2, 3, 3]
    summary = sj.effort_summary(effort).set_index(["quantity", "annotator"])
    assert list(summary.loc["minutes", "b"]) == [3, 80, 10, 70, 90]
    assert summary["mean"]["minutes", "all"] == 50
    lines = sj.effort_correlations(effort).query("x == 'difficulty' and y == 'minutes'")
    assert list(lines["annotator"]) == ["piece means", "a", "b"]
    expected = [[10, 30, 1], [10, 0, 1], [10, 60, 1]]
    np.testing.assert_allclose(lines[["slope", "intercept", "r"]], expected, atol=1e-9)


def test_one_kind_of_report_is_enough_for_its_own_correlation(timed):
    lines = sj.effort_correlations(sj.effort(timed).assign(minutes=np.nan))
    assert set(lines.dropna()[["x", "y"]].itertuples(index=False)) == {("difficulty", "labels")}


def test_missing_or_unreadable_reports_are_named(chords):
    with pytest.raises(AnalysisError, match="reported_time or reported_difficulty"):
        sj.effort_correlations(sj.effort([chords("a", "N")]))
    with pytest.raises(AnalysisError, match="song: reported_time of a is 'ages'"):
        sj.effort({"song": [chords("a", "N", reported_time="ages")]})


def test_chroma_has_the_bass_and_weighs_beats_by_agreement(chords):
    table = sj.chroma(
        [
            chords("a", "C:maj/b7 N A:min G:maj"),
            chords("b", "C:maj N A:min -"),
            chords("c", "C:maj C:maj X -"),
        ]
    )
    first = table[table["annotator"] == "a"]
    sounding = [set(row.index[row]) for _, row in first[PITCH_CLASSES].iterrows()]
    assert sounding == [{"C", "E", "G", "Bb"}, set(), {"A", "C", "E"}, {"G", "B", "D"}]
    np.testing.assert_allclose(first["weight"], [1, 2 / 6, 1, np.nan])
    assert list(table.groupby("annotator").size()) == [4, 3, 2]


def test_the_chroma_of_numerals_has_a_row_a_beat_whatever_the_key(numerals):
    table = sj.chroma([numerals("a", "C:V"), numerals("b", "G:I")])
    assert list(table["beat"]) == [1, 2, 3, 4] * 2
    assert table[["G", "B", "D", "weight"]].eq(1).all(axis=None)


def test_people_who_write_the_same_diminished_chord_agree(numerals):
    assert set(sj.chroma([numerals("a", "C:viio6"), numerals("b", "C:viio6")])["weight"]) == {1}


@pytest.fixture
def inputs():
    """Twenty pieces by one person, who called just one of them a 5."""
    who = {"piece": list(map(str, range(20))), "annotator": "a"}
    levels = [1] * 8 + [2] * 6 + [3] * 3 + [4] * 2 + [5]
    reports = {"minutes": 8, "difficulty": levels, "batch": np.nan}
    effort = pd.DataFrame(who | reports | {"labels": 4, "length": [100, 400] * 10})
    scores = pd.DataFrame(who | dict.fromkeys(MEASURES, 0.5) | {"root": 1.0, "mirex": 0.025})
    scores = scores.rename(columns={"annotator": "estimate"})
    return effort, scores.melt(["piece", "estimate"], var_name="measure", value_name="score")


def test_indicators_are_transformed_so_that_higher_is_harder(inputs):
    table = sj.difficulty_indicators(*inputs)
    first = table.iloc[0][["root", "mirex", "triads", "minutes", "labels", "length"]]
    assert list(first) == pytest.approx([-2.576, 1.960, 0, 3, 2, -1], abs=1e-3)
    assert table["difficulty"].value_counts().to_dict() == {1: 8, 2: 6, 3: 3, 4: 3}
    assert "batch" not in table


def test_indicators_say_what_is_missing(inputs):
    effort, scores = inputs
    with pytest.warns(RnbertWarning, match="left out 1 of 20 analyses that lack minutes"):
        assert (
            len(sj.difficulty_indicators(effort.assign(minutes=[np.nan] + [8] * 19), scores)) == 19
        )
    with pytest.raises(AnalysisError, match="no analysis has reported_difficulty"):
        sj.difficulty_indicators(effort.assign(difficulty=np.nan), scores)
    with pytest.raises(AnalysisError, match="too few pieces for a factor model"):
        sj.difficulty_indicators(effort.head(5), scores)
    with pytest.raises(AnalysisError, match="20 more lack one of mirex"):
        sj.difficulty_indicators(effort, scores.query("measure != 'mirex'"))
