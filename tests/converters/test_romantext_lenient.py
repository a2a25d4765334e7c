"""RomanText with its slips kept, as the report reads it."""

import pytest

from music21_rnbert import RnbertWarning, read
from music21_rnbert.converters import romantext
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.label import UnreadText


@pytest.mark.parametrize("typed", ["V6-5", "V6-5 G: I", "V G: I6-5", "V V6-5"])
def test_only_a_lenient_reading_keeps_a_slip(tmp_path, typed):
    path = tmp_path / "slip.rntxt"
    path.write_text(f"m1 C: I b3 {typed}\nm2 I\n")
    with pytest.raises(FormatError, match="6-5"):
        read(path)
    with pytest.warns(RnbertWarning, match=r"slip.rntxt:1: [VI]6-5 is kept as typed"):
        [analysis] = romantext.read(path, lenient=True)
    assert [label.printed for label in analysis] == ["I", typed, "I"]
    assert isinstance(analysis[1].text, UnreadText)
    assert analysis[1].chord is None


def test_each_slip_is_named_even_in_a_variant(tmp_path):
    path = tmp_path / "slips.rntxt"
    path.write_text("m1 C: I b3 V6-5\nm1var1 I b3 Vx\n")
    with pytest.warns(RnbertWarning) as caught:
        romantext.read(path, lenient=True)
    assert [str(each.message).split()[1] for each in caught] == ["V6-5", "Vx"]


def test_a_mistyped_key_is_still_an_error(tmp_path):
    path = tmp_path / "key.rntxt"
    path.write_text("m1 C: I b3 Gm: i\n")
    with pytest.raises(FormatError, match="not a key"):
        romantext.read(path, lenient=True)
