import shutil

import huggingface_hub
import pytest

from music21_rnbert.model.checkpoints import load_model
from tests.fairseq_mocks import write_published


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *_: pytest.fail("a download"))


@pytest.fixture(scope="session")
def published(tmp_path_factory):
    return write_published(tmp_path_factory.mktemp("published"))


@pytest.fixture
def folder(published, tmp_path):
    """A copy to spoil."""
    return shutil.copytree(published, tmp_path / "copy")


@pytest.fixture(scope="session")
def model(published):
    return load_model(published, "cpu")
