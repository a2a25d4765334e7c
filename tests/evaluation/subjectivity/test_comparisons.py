"""References and their clocks, significance tests, and personalisation."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from music21_rnbert.core.analysis import Annotator
from music21_rnbert.core.errors import AlignmentError, AnalysisError, RnbertWarning
from music21_rnbert.core.timeline import Span
from music21_rnbert.evaluation import pairwise
from music21_rnbert.evaluation import subjectivity as sj

ROOTS = ["C", "Db", "D", "Eb", "E", "F", "Gb", "G", "Ab", "A", "Bb", "B"]


def song(shift=0):
    steps = np.random.default_rng(0).integers(12, size=120)
    return " ".join(f"{ROOTS[(step + shift) % 12]}:maj" for step in steps)


def scores_of(table, measure):
    return list(table[table["measure"] == measure]["score"])


def test_a_known_clock_and_each_persons_pitch_are_recovered(chords):
    stretch, offset = Fraction("1.01"), Fraction("-2.5")
    reference = chords("reference", song())
    spans = (Span(*((t - offset) / stretch for t in (x.start, x.end))) for x in reference)
    reference = replace(
        reference, labels=[replace(x, span=s) for x, s in zip(reference, spans, strict=True)]
    )
    people = [chords("a", song()), chords("flat", song(-1)), chords("c", song())]
    table = sj.reference_agreement({"s": people}, {"s": reference}, search=sj.ClockSearch())
    rows = table.query("measure == 'majmin'").set_index("estimate")
    assert rows["shift"].to_dict() == {"a": 0, "flat": -1, "c": 0}
    np.testing.assert_allclose(rows[["stretch", "offset", "score"]], [[1.01, -2.5, 1]] * 3)


def test_a_clock_that_changes_nothing_stays_put(chords):
    assert sj.ClockSearch().fit(chords("r", "C:maj C:maj"), [chords("a", "F:maj")]) == [(1, 0, 0)]


def test_silence_is_left_out_unless_the_recordings_differ(chords):
    pieces = {"s": [chords("a", "C:maj G:maj"), chords("model", "C:maj", automatic=True)]}
    references = {"s": chords("r", "C:maj G:maj F:maj N")}
    assert scores_of(sj.reference_agreement(pieces, references), "root") == [1]
    still = sj.ClockSearch(stretches=[1], offsets=[0], shifts=[0])
    assert scores_of(sj.reference_agreement(pieces, references, search=still), "root") == [0.75]


def test_numerals_are_scored_on_their_keys_too_and_never_stretched(numerals):
    pieces, references = {"s": [numerals("a", "C:I G:I")]}, {"s": numerals("r", "C:I C:V")}
    table = sj.reference_agreement(pieces, references)
    assert (scores_of(table, "root"), scores_of(table, "numeral")) == ([1], [0.5])
    with pytest.raises(AlignmentError, match="has bars"):
        sj.reference_agreement(pieces, references, search=sj.ClockSearch())


def test_a_reference_of_other_music_is_refused(numerals):
    ours, other = (" ".join(f"{key}:{f}" for f in ["I", "IV", "V", "I"] * 8) for key in ("C", "F#"))
    with pytest.raises(AlignmentError):
        sj.reference_agreement({"s": [numerals("a", ours)]}, {"s": numerals("r", other)})


def test_a_models_clock_is_never_fitted(chords):
    automatic = replace(chords("r", "C:maj"), annotator=Annotator("model", automatic=True))
    with pytest.raises(AlignmentError, match="model is automatic"):
        sj.ClockSearch().fit(automatic, [chords("a", "C:maj")])


def test_missing_references_are_named(chords):
    pieces = {"one": [chords("a", "C:maj")], "two": [chords("a", "C:maj")]}
    with pytest.raises(AnalysisError, match=r"no piece has a reference.*one, two"):
        sj.reference_agreement(pieces, {})
    with pytest.warns(RnbertWarning, match="no reference analysis: two"):
        table = sj.reference_agreement(pieces, {"one": chords("r", "C:maj")})
    assert set(table["piece"]) == {"one"}


def table_of(**measures):
    rows = [
        (str(piece), "a", "b", measure, score)
        for measure, scores in measures.items()
        for piece, score in enumerate(scores)
    ]
    return pd.DataFrame(rows, columns=["piece", "reference", "estimate", "measure", "score"])


def test_wilcoxon_drops_zero_differences():
    scores = table_of(triads=[1] * 6, triads_inv=[0.9, 0.8, 0.7, 0.6, 0.5, 1], root=[1] * 6)
    (row,) = sj.inversion_tests(scores).to_dict("records")
    assert (row["measure"], row["count"], row["largest_drop"]) == ("triads", 6, 0.5)
    assert (row["mean_drop"], row["p"]) == pytest.approx((0.25, 2 / 2**5))
    assert sj.inversion_tests(table_of(triads=[1], triads_inv=[1]))["p"].isna().all()


def test_mann_whitney_counts_each_pair_once_and_ties_as_half():
    against = table_of(root=[0.7, 0.8, 0.9], thirds=[0.2, 0.2, np.nan])
    pairs = table_of(root=[0.1, 0.2, 0.3], thirds=[0.1, 0.2, np.nan])
    both_ways = pd.concat([pairs, pairs.assign(reference="b", estimate="a")])
    table = sj.reference_tests(against, both_ways).set_index("measure")
    assert list(table["effect_size"]) == [1, 0.75]
    assert list(table.loc["root", ["u", "p", "p_holm"]]) == pytest.approx([9, 2 / 20, 4 / 20])


def test_pieces_are_ordered_by_agreement_and_set_against_difficulty():
    scores = table_of(root=[0.9, 0.1, 0.5], thirds=[0.7, 0.1, 0.4])
    assert list(sj.by_piece(scores).columns) == ["1", "2", "0"]
    effort = pd.DataFrame({"piece": ["0", "1", "2"], "difficulty": [1, 5, 3]})
    assert sj.difficulty_correlation(scores, effort) == pytest.approx(-1)


def test_the_gap_of_the_mirex_systems_is_above_the_ceiling():
    ceiling = pd.DataFrame({"ceiling": 0.8, "low": 0.7, "high": 0.9}, index=["root"])
    table = sj.mirex_2017(ceiling).set_index(["data_set", "measure"])
    assert table["gap"]["Billboard2012", "root"] == pytest.approx(0.06)
    assert np.isnan(table["gap"]["Billboard2012", "majmin"])


def test_a_personal_vocabulary_beats_its_control_when_someone_has_a_habit(chords):
    people = {"jazz": "C:maj7 G:7 A:min7", "b": "C:maj G:maj A:min", "c": "C:maj G:maj A:min"}
    pieces = {piece: [chords(*person) for person in people.items()] for piece in "12"}
    table = sj.personalisation(pieces).query("annotator == 'jazz'")
    means = table.groupby(["measure", "vocabulary"])["score"].mean()
    assert means["tetrads"].to_dict() == {"own": 1, "others": 0}
    assert means["triads"].to_dict() == {"own": 1, "others": 1}


def test_personalisation_never_sees_the_piece_that_it_predicts(numerals):
    pieces = {key: [numerals(name, f"{key}:I") for name in "ab"] for key in "CD"}
    assert scores_of(pairwise(pieces), "root") == [1, 1]
    assert set(scores_of(sj.personalisation(pieces), "root")) == {0}


def test_a_tie_goes_to_the_commoner_label_and_silence_is_no_vote(chords):
    pieces = {
        "habit": [chords(name, "C:maj C:maj/3 C:maj/3") for name in "ab"],
        "test": [chords("a", "C:maj/3 F:min"), chords("b", "C:maj -")],
    }
    table = sj.personalisation(pieces).query("piece == 'test' and annotator == 'a'")
    assert scores_of(table, "triads_inv") == [1, 1]


def test_personalisation_needs_a_second_piece(chords):
    with pytest.raises(AnalysisError, match="also annotated another"):
        sj.personalisation([chords("a", "C:maj"), chords("b", "C:maj")])
