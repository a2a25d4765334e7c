import pytest
from music21 import instrument, key

from music21_rnbert.core.harmony import Key
from music21_rnbert.pipeline.scores import load_score
from tests.scores import part_of


def part_in(signature, bar=1):
    part = part_of()
    part.measure(bar).insert(0, signature)
    return part


@pytest.mark.parametrize(
    ("signature", "bar", "stated"),
    [
        (key.Key("e"), 1, "e"),
        (key.Key("D", "dorian"), 1, "d"),
        (key.KeySignature(1), 1, None),
        (key.Key("G"), 3, None),
    ],
)
def test_a_stream_and_its_musicxml_state_the_opening_key(tmp_path, signature, bar, stated):
    part = part_in(signature, bar)
    for source in (part, part.write("musicxml", tmp_path / "part.musicxml")):
        assert load_score(source).stated_key == (stated and Key.parse(stated))


def test_it_is_at_sounding_pitch():
    part = part_in(key.Key("D"))
    part.insert(0, instrument.Clarinet())
    part.atSoundingPitch = False
    assert load_score(part).stated_key == Key.parse("C")


@pytest.mark.parametrize(
    ("name", "text", "stated"),
    [
        ("a.krn", "**kern\n*k[f#]\n*e:\n*M4/4\n=1\n1e\n*-\n", "e"),
        ("a.krn", "**kern\n*k[f#]\n*M4/4\n=1\n1e\n*-\n", None),
        ("a.abc", "X:1\nL:1/4\nK:F#m\nFGAB|\n", "f#"),
        ("a.abc", "X:1\nL:1/4\nK:Bb\nFGAB|\n", "Bb"),
        ("a.abc", "X:1\nL:1/4\nK:A Mixolydian\nFGAB|\n", "A"),
        ("a.abc", "X:1\nL:1/4\nK:none\nFGAB|\n", None),
    ],
)
def test_kern_and_abc_state_theirs(tmp_path, name, text, stated):
    (tmp_path / name).write_text(text)
    assert load_score(tmp_path / name).stated_key == (stated and Key.parse(stated))


@pytest.mark.parametrize(
    ("signature", "stated"), [(key.KeySignature(0), None), (key.Key("a"), "a")]
)
def test_the_models_own_signatures_state_nothing(signature, stated):
    part = part_in(signature)
    part.analyze("rnbert", key_signatures=True)
    assert load_score(part).stated_key == (stated and Key.parse(stated))
