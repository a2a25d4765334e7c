"""The quick import of kern must give the notes and bars that music21's own gives."""

from contextlib import nullcontext

import pytest
from music21 import corpus

from music21_rnbert.adapters.score_files import kern, parse_notation
from music21_rnbert.adapters.streams import Layout, notes_of
from music21_rnbert.core.notes import Note


@pytest.fixture
def only_quickly(monkeypatch):
    """Let a failure of the quick import of kern show, rather than hand over to music21's."""
    monkeypatch.setattr(kern, "suppress", nullcontext)


def assert_both_imports_agree(path):
    full, quick = (notes_of(Layout(parse_notation(path, notes_only=way))) for way in (False, True))
    assert (quick.timeline, quick.title) == (full.timeline, full.title)
    for column in Note._fields:
        assert getattr(quick, column).tolist() == getattr(full, column).tolist()


@pytest.mark.parametrize(
    "name", ["bach/bwv277.krn", "chopin/mazurka06-2.krn", "palestrina/Agnus_01.krn"]
)
def test_kern(name, only_quickly):
    assert_both_imports_agree(corpus.getWork(name))


@pytest.mark.parametrize(
    "tokens",
    [
        "*M3/4 *MM60 4c =1 2.d =2:|!|: *k[f#] 8qa 4e *MM90 12f 12g 12a 4r ==",
        "*M2/4 = 4c *MM60 4d = *M3/4 [2.e = 2.e] ==",
        "*M4/4 =5- 1c =6a 1d =6b 1e",
        "*M3/4 4c",
    ],
)
def test_kern_bars(tokens, tmp_path, only_quickly):
    path = tmp_path / "piece.krn"
    path.write_text("\n".join(["!!!OTL: Title", "**kern", *tokens.split(), "*-"]))
    assert_both_imports_agree(path)


def test_kern_with_a_clef_that_music21_skips(tmp_path):
    path = tmp_path / "piece.krn"
    path.write_text("**kern\n*clefQ9\n4c\n*-")
    assert_both_imports_agree(path)
