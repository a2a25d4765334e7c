import math
import subprocess
import sys
import warnings
from dataclasses import replace
from fractions import Fraction

import mir_eval
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from music21_rnbert import read
from music21_rnbert.core.errors import AlignmentError
from music21_rnbert.core.timeline import Measure, Timeline
from music21_rnbert.evaluation import MIREX_RULES, Rule, accuracy, compare, pairwise
from tests.evaluation.written import chords, notes, numerals

PARTS = ["key", "degree", "quality", "inversion", "numeral"]


def scores(*arguments, **options):
    return compare(*arguments, **options).score


@pytest.mark.parametrize(
    ("reference", "estimate", "expected"),
    [
        ("C: V", "C: V", [1, 1, 1, 1, 1]),
        ("C: V", "C: V6", [1, 1, 1, 0, 0]),
        ("C: V", "C: V7", [1, 1, 0, 1, 0]),
        ("C: V", "C: IV", [1, 0, 1, 1, 0]),
        ("C: V", "c: V", [0, 1, 1, 1, 0]),
        ("C: V", "G: I", [0, 0, 1, 1, 0]),
        ("C: V/V", "C: V", [1, 0, 1, 1, 0]),
        ("C#: V", "Db: V", [1, 1, 1, 1, 1]),
        ("C: Cad64", "C: I64", [1, 1, 1, 1, 1]),
        ("c: N6", "c: bII6", [1, 1, 1, 1, 1]),
        ("C: V/V/V", "C: V/II", [1, 1, 1, 1, 1]),
        ("c: Ger65", "c: It6", [1, 1, 1, 1, 1]),
        ("c: Ger65", "c: Fr43", [1, 1, 1, 0, 0]),
    ],
)
def test_the_parts_of_a_numeral(reference, estimate, expected):
    assert scores(numerals(reference), numerals(estimate))[PARTS].tolist() == expected


@pytest.mark.parametrize(
    ("one", "other", "forgiven"),
    [
        ("C: V7/V", "G: V7", True),
        ("C: V", "G: I", True),
        ("C: ii6/V", "G: ii6", True),
        ("C: viio7/vi vi", "a: viio7 i", True),
        ("C: V/V", "F: V/ii", True),
        ("C: V7/V", "G: V65", False),
        ("C: ii", "F: vi", False),
        ("C: V", "c: V", False),
        ("C: I", "G: I", False),
    ],
)
def test_a_modulation_may_be_read_as_a_tonicization(one, other, forgiven):
    for pair in ((one, other), (other, one)):
        found = scores(*map(numerals, pair))
        assert (found["numeral"], found["numeral_lenient"]) == (0, forgiven)


def test_dialect_is_no_disagreement(awkward):
    one, other = (read(awkward / f"minor-six-seven.{end}") for end in ("rntxt", "harmonies.tsv"))
    assert set(scores(one, other).dropna()) == {1}


def test_numerals_match_their_chords_on_the_mirex_measures():
    found = scores(numerals("C: V V65/V"), numerals("G: I V65"))
    assert set(found[[rule.name for rule in MIREX_RULES]]) == {1}


def test_chord_symbols_say_nothing_about_keys():
    symbols = chords("C:maj G:7", times=[0, 0.5, 1])
    for found in (scores(numerals("C: I V7"), symbols), scores(symbols, numerals("C: I V7"))):
        assert found[["key", "degree", "numeral"]].isna().all()
        assert found["tetrads_inv"] == 1


def test_nothing_comparable_is_missing():
    found = scores(chords("B:dim"), chords("B:dim"))
    assert found["root"] == 1
    assert math.isnan(found["majmin"])
    assert scores(chords("X X"), chords("C:maj C:maj")).isna().all()
    assert scores(chords(""), chords("")).isna().all()


def test_a_gap_in_the_reference_is_left_out_and_one_in_the_estimate_is_wrong():
    whole, part = numerals("C: I V I IV"), numerals("C: I IV - -")
    assert scores(part, whole)["numeral"] == 1 / 2
    assert scores(whole, part)["numeral"] == 1 / 4
    assert scores(whole, part, partial=True)["numeral"] == 1 / 2


def test_with_notes_rests_are_left_out_and_slices_counted():
    reference, estimate = numerals("C: I I V V"), numerals("C: I I IV IV")
    quavers = [(2, 0.5, 67), (2.5, 0.5, 71)]
    found = compare(reference, estimate, notes(reference.timeline, (0, 2, 60), *quavers))
    assert found.loc["numeral"].tolist() == pytest.approx([2 / 3, 2, 3])
    assert found.loc["numeral_per_slice"].tolist() == pytest.approx([1 / 3, 1, 3])
    assert math.isnan(scores(reference, estimate)["numeral_per_slice"])


def test_pooling_weighs_pieces_by_length():
    right, wrong = numerals("C: I V I"), numerals("C: I")
    cases = [(right, right, None), (wrong, numerals("C: V"), None)]
    assert accuracy(cases).score["numeral"] == 3 / 4
    assert accuracy([]).score.isna().all()


def test_bars_are_lined_up_before_scoring():
    whole = numerals("C: - - - V I IV ii V I vi IV V")
    upbeat = Measure(Fraction(0), Fraction(1), 1, lead=Fraction(3))
    later = [replace(each, start=each.start - 3) for each in whole.timeline.measures[1:]]
    labels = numerals("C: V I IV ii V I vi IV V").labels
    pickup = replace(whole, labels=labels, timeline=Timeline((upbeat, *later)))
    assert scores(pickup, whole)["numeral"] == 1
    with pytest.raises(AlignmentError, match="does not fit"):
        compare(whole, numerals("F#: " + "I V " * 8))


def test_pairs_are_of_people_where_both_annotated():
    a, b = chords("C G F C", "a"), chords("- G D X", "b")
    table = pairwise({"song": [a, b, chords("C G F C", "program", automatic=True)]})
    assert table[table.measure == "root"].to_dict("records") == [
        {"piece": "song", "reference": "a", "estimate": "b", "measure": "root"}
        | {"score": 0.5, "matched": 1, "counted": 2}
    ]


def test_a_rule_of_ones_own():
    bass = Rule("bass", lambda harmony: harmony.chord and harmony.chord.bass)
    assert scores(numerals("C: I6 V"), numerals("C: iii IV"), rules=[bass])["bass"] == 1 / 2


def test_the_rules_load_no_heavy_library():
    heavy = "{'pandas', 'scipy', 'torch', 'matplotlib', 'mir_eval'}"
    code = f"import sys, music21_rnbert.evaluation; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


_SHORTHANDS = sorted(set(mir_eval.chord.QUALITIES) - {""})
_TONES = ["", "", "", "(9)", "(b7)", "(*3)", "(*5,b9)", "(4)", "(#5)", "(*1)", "(b3,13)", "(#7)"]
_BASSES = ["", "", "", "/3", "/b3", "/5", "/b7", "/2", "/#4", "/9"]
_LABELS = st.sampled_from(["N", "X", "C:(3,5)", "C:(b3,b5,6)", "C"]) | st.builds(
    "{}:{}{}{}".format,
    *map(st.sampled_from, (["C", "B#", "Db", "C#", "E", "A"], _SHORTHANDS, _TONES, _BASSES)),
)


@st.composite
def _tracks(draw):
    pool, tracks = draw(st.lists(_LABELS, min_size=1, max_size=4)), []
    for _ in range(2):
        labels = draw(st.lists(st.sampled_from(pool), min_size=1, max_size=8))
        steps = draw(st.lists(st.integers(3, 9), min_size=len(labels), max_size=len(labels)))
        tracks.append((labels, np.cumsum([draw(st.integers(0, 2)), *steps]) / 3))
    return tracks


@settings(max_examples=250)
@given(_tracks())
def test_scores_equal_those_of_mir_eval(tracks):
    theirs = [each for labels, t in tracks for each in (np.c_[t[:-1], t[1:]], list(labels))]
    with warnings.catch_warnings(action="ignore"):
        try:
            expected = mir_eval.chord.evaluate(*theirs)
        except ValueError:  # its own trimming leaves an empty interval where two boundaries meet
            return
    found = scores(*(chords(" ".join(labels), times=list(t)) for labels, t in tracks))
    if set(tracks[0][0]) == {"X"}:
        assert found.isna().all()
    else:
        assert found[list(expected)].fillna(0).to_dict() == pytest.approx(expected, abs=1e-9)
