"""Files as a release wrote them. They are never rewritten; a new version adds its own."""

from fractions import Fraction
from pathlib import Path

import pytest

import music21_rnbert

STORED = sorted(Path(__file__).parent.glob("analysis-*"))


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.name)
def test_a_stored_analysis_opens_whole(path):
    analysis = music21_rnbert.read(path)
    assert (analysis.title, analysis.annotator.name) == ("Sample", "Example")
    assert [str(label) for label in analysis] == [
        "m0 b3 F: V",
        "m1 b1 F: I",
        "m1 b2.33 F: vi",
        "m1 b3 C: ii",
        "m2a b1 C: V65/V",
        "m2a b3 C: V[no3][add4]",
        "m2b b1 C: Ger65",
        "m2b b2 C: Cad64",
        "m2b b3 C: V7",
        "m3 b1 C: I",
    ]
    assert analysis[2].start == Fraction(7, 3)
