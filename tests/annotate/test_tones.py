import pytest
from music21 import converter, note, stream

import music21_rnbert


def named(tmp_path, tune, numerals):
    score = stream.Score([converter.parse(f"tinyNotation: 4/4 {tune}")])
    (tmp_path / "a.rntxt").write_text(f"Time Signature: 4/4\n{numerals}\n")
    music21_rnbert.insert(music21_rnbert.read(tmp_path / "a.rntxt"), score, non_chord_tones=True)
    notes = (each for each in score[note.Note] if each.editorial.get("nonChordTone"))
    return [f"{each.name} {each.editorial.nonChordTone}" for each in notes]


@pytest.mark.parametrize(
    ("tune", "numerals", "expected"),
    [
        ("c4 d e2", "m1 C: I", ["D passing"]),
        ("g4 a b c'", "m1 C: I", ["A passing", "B passing"]),
        ("e4 f e2", "m1 C: I", ["F neighbour"]),
        ("c4 f e2", "m1 C: I", ["F appoggiatura"]),
        ("c4 f8 f e2", "m1 C: I", ["F appoggiatura", "F appoggiatura"]),
        ("e4 f d2", "m1 C: I b3 V", ["F escape"]),
        ("d4. c8 c2", "m1 C: V b3 I", ["C anticipation"]),
        ("c'2~ c'4 b", "m1 C: I b3 V", ["C suspension"]),
        ("c'2 c'4 b", "m1 C: I b3 V", ["C suspension"]),
        ("g4 c'2 b4", "m1 C: I b3 V", ["C suspension"]),
        ("c'2~ c'4 b", "m1 C: I b3 V[no3][add4] b4 V", ["C suspension"]),
        ("c4 c c2", "m1 C: I b2 V b3 I", ["C pedal"]),
        ("C1", "m1 C: I b2 V b3 I", ["C pedal"]),
        ("c4 a e2", "m1 C: I", ["A other"]),
        ("g4 b a' f'", "m1 C: V9", []),
    ],
)
def test_non_chord_tones_have_the_textbooks_names(tmp_path, tune, numerals, expected):
    assert named(tmp_path, tune, numerals) == expected
