import pytest

from music21_rnbert.converters.base import Losses
from music21_rnbert.converters.romantext import FORMAT


@pytest.fixture
def read(tmp_path):
    def read_one(text, name="piece.rntxt"):
        (tmp_path / name).write_bytes(text.encode())
        (analysis,) = FORMAT.read(tmp_path / name)
        return analysis

    return read_one


@pytest.fixture
def rewritten(read):
    """The lines of a text that is read and written again, with no loss reported."""

    def rewrite(text):
        written = FORMAT.write([read(text)], losses := Losses())
        assert not losses
        return written.splitlines()

    return rewrite
