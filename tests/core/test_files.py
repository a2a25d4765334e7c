import pytest

from music21_rnbert import RnbertError
from music21_rnbert.core.files import atomic_path, read_text, write_text


def test_nothing_is_overwritten_unasked(tmp_path):
    path = tmp_path / "mine.txt"
    path.write_text("mine")
    with pytest.raises(RnbertError, match="already exists"):
        write_text(path, "new", overwrite=False)
    assert path.read_text() == "mine"
    write_text(path, "new", overwrite=True)
    assert path.read_text() == "new"


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    path = tmp_path / "mine.txt"
    path.write_text("mine")

    def fail_halfway():
        with atomic_path(path, overwrite=True) as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail_halfway()
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "mine"


def test_byte_order_mark_and_line_ends(tmp_path):
    path = tmp_path / "windows.txt"
    path.write_bytes(b"\xef\xbb\xbfa\r\nb\rc")
    assert read_text(path) == "a\nb\nc"
