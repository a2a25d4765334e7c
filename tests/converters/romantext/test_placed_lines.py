"""Cadences and gaps, which have lines of their own."""

from fractions import Fraction

from music21 import converter, roman

import music21_rnbert
from music21_rnbert.core.label import Mark

TEXT = """Time Signature: 3/4
m1 C: I b3 V
Not analysed: m2 b1
m2 NC
Cadence: HC m3 b1
Cadence: PAC m3 b2.5
m3 V b3 NC
"""


def read(folder, text):
    (folder / "in.rntxt").write_text(text)
    return music21_rnbert.read(folder / "in.rntxt")


def test_they_are_read_and_written_again(tmp_path):
    analysis = read(tmp_path, TEXT)
    assert (analysis.at(2), analysis.at(3).cadence, analysis.at(3, 3).figure) == (None, "HC", "NC")
    assert (analysis.marks, analysis.metadata) == ((Mark(Fraction(15, 2), "PAC"),), {})
    assert music21_rnbert.write(analysis, tmp_path / "out.rntxt").read_text() == TEXT


def test_music21_takes_them_for_comments():
    score = converter.parse(TEXT, format="romantext")
    assert [each.figure for each in score[roman.RomanNumeral]] == ["I", "V", "V"]


def test_a_line_that_names_no_place_stays_a_comment(tmp_path):
    analysis = read(tmp_path, "m1 C: V\nCadence: rather weak\ncadence: IAC m9\nm2 I\n")
    assert sorted(analysis.metadata.values()) == ["IAC m9", "rather weak"]


def test_a_chord_typed_into_a_gap_counts(tmp_path):
    assert read(tmp_path, TEXT.replace("m2 NC", "m2 vi")).at(2).figure == "vi"
