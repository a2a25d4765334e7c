from pathlib import Path

from music21_rnbert import analyze
from music21_rnbert.core.lists import as_list
from tests.scores import part_of


def test_things_that_can_be_iterated_may_still_be_one():
    for one in ("m1 I", Path("a.rntxt"), part_of(), analyze(part_of())):
        assert as_list(one) == as_list([one]) == as_list((one,)) == [one]


def test_pins_from_a_generator_all_hold():
    analysis = analyze(part_of(), pins=(f"m{bar} F:" for bar in (1, 2)))
    assert [str(analysis.at(bar).key) for bar in (1, 2)] == ["F", "F"]
