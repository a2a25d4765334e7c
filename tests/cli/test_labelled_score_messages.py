"""What the commands say about a score with numerals in it."""

import pytest

from tests.scores import CADENCE, part_of


@pytest.fixture
def labelled(rnbert, tmp_path):
    part_of(*CADENCE).write("musicxml", tmp_path / "plain.musicxml")
    rnbert("analyze", tmp_path / "plain.musicxml", "-o", tmp_path / "labelled.musicxml")
    return tmp_path / "labelled.musicxml"


def test_evaluate_says_that_the_printed_numerals_are_the_reference(rnbert, labelled):
    status, out, _ = rnbert("evaluate", labelled)
    assert status == 0
    assert "the numerals in the score are the reference" in out
    assert "not read" not in out


@pytest.mark.parametrize("pins", [[], ["--pin", "score"]])
def test_a_mistyped_label_is_named_with_its_file(rnbert, labelled, tmp_path, pins):
    labelled.write_text(labelled.read_text().replace('text="IV"', 'text="IVxq"'))
    status, _, err = rnbert("analyze", labelled, "-o", tmp_path / "x.musicxml", *pins)
    assert status != 0
    assert err.startswith(f"error: {labelled}: m2")
