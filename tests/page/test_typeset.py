import pytest

from music21_rnbert import Key
from music21_rnbert.core.notation.roman_figures import parse_figure
from music21_rnbert.page import typeset
from tests.pages import parse, text


@pytest.mark.parametrize(
    ("figure", "printed", "raised", "stacked"),
    [
        ("V65/bVI", "V65/♭VI", [], ["6", "5"]),
        ("viiø7", "viiø7", ["ø", "7"], []),
        ("#ivo6", "♯ivo6", ["o", "6"], []),
        ("It6", "It6", ["6"], []),
        ("I[no5][addb6]", "I[no5 add♭6]", ["[no5 add♭6]"], []),
    ],
)
def test_figures(figure, printed, raised, stacked):
    element = parse(f"<p>{typeset.figure(parse_figure(figure, Key(0))).html}</p>")
    assert text(element) == printed
    assert [each.text for each in element.iter("sup")] == raised
    assert [each.text for each in element.iter("i")] == stacked


def test_b_flat_minor_keeps_its_letter():
    assert typeset.key_name(Key.parse("bb")) == "b♭"
    assert typeset.key_in_words(Key.parse("b")) == "B minor"
