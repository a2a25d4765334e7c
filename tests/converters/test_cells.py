import pytest
from hypothesis import given
from hypothesis import strategies as st

from music21_rnbert.converters.cells import as_text_cell, from_text_cell


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t1"])
def test_a_formula_is_guarded(text):
    assert as_text_cell(text) == "'" + text


@pytest.mark.parametrize("text", ["", "Clara Schumann", "'Tis", "a=b"])
def test_other_text_is_left_alone(text):
    assert as_text_cell(text) == text


@given(st.text(alphabet="'=+a \t"))
def test_the_guard_comes_off_again(text):
    assert from_text_cell(as_text_cell(text)) == text
