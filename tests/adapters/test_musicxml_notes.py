"""The quick import must give the notes and bars that music21's own gives."""

from pathlib import Path

import pytest
from music21 import corpus
from music21.musicxml import testPrimitive

from music21_rnbert.adapters.score_files import parse_notation
from music21_rnbert.adapters.streams import Layout, notes_of
from music21_rnbert.core.notes import Note

DATA = Path(__file__).parent.parent / "data"


def assert_both_imports_agree(path):
    full, quick = (notes_of(Layout(parse_notation(path, notes_only=way))) for way in (False, True))
    assert (quick.timeline, quick.title) == (full.timeline, full.title)
    for column in Note._fields:
        assert getattr(quick, column).tolist() == getattr(full, column).tolist()


@pytest.mark.parametrize("path", sorted(DATA.glob("*.musicxml")), ids=lambda path: path.stem)
def test_awkward_scores(path):
    assert_both_imports_agree(path)


def test_a_piano_piece_with_endings():
    assert_both_imports_agree(corpus.getWork("joplin/maple_leaf_rag"))


@pytest.mark.parametrize(
    "name", ["directions31a", "metronomeMarks31c", "spanners33a", "tremoloTest", "pianoStaff43a"]
)
def test_markings_of_every_kind(name, tmp_path):
    path = tmp_path / "score.musicxml"
    path.write_text(getattr(testPrimitive, name), encoding="utf-8")
    assert_both_imports_agree(path)
