import json
from dataclasses import replace

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import save_file

from music21_rnbert.core.chord import Quality
from music21_rnbert.core.errors import ModelError, OutputError
from music21_rnbert.core.harmony import Numeral
from music21_rnbert.model.checkpoints import load_model, read_checkpoint, save_checkpoint
from music21_rnbert.model.compact.model import build_network, to_checkpoint
from music21_rnbert.model.compact.network import Shape

VOCABULARY = (Numeral(0, False, 0, Quality.MAJOR, 0), Numeral(1, True, 1, Quality.GERMAN, 3))


@pytest.fixture(scope="module")
def checkpoint():
    return to_checkpoint(build_network(Shape(64, 1, 16, ("mine",)), VOCABULARY))


@pytest.fixture
def file(checkpoint, tmp_path):
    save_checkpoint(checkpoint, tmp_path / "model.safetensors")
    return tmp_path / "model.safetensors"


def rewrite(file, **changes):
    with safe_open(file, "pt") as opened:
        header = json.loads(opened.metadata()["music21_rnbert"])
    save_file(
        read_checkpoint(file).tensors,
        other := file.with_name("other"),
        {"music21_rnbert": json.dumps(header | changes)},
    )
    return other


def test_a_model_comes_back_from_a_file_or_its_folder(checkpoint, file):
    for path in (file, file.parent):
        model = load_model(path, "cpu")
        assert (model.vocabulary, model.styles) == (VOCABULARY, ("mine",))
        torch.testing.assert_close(
            model.network.state_dict(), checkpoint.tensors, rtol=1e-3, atol=1e-6
        )


def test_a_file_is_not_replaced_unasked(checkpoint, file):
    with pytest.raises(OutputError, match="already exists"):
        save_checkpoint(checkpoint, file)


def test_loading_draws_no_random_numbers(file):
    before = torch.get_rng_state()
    load_model(file, "cpu")
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.parametrize("kept", [0, 4, 100, -1])
def test_a_cut_off_file(file, kept):
    file.write_bytes(file.read_bytes()[:kept])
    with pytest.raises(ModelError, match="not a checkpoint, or it is cut off"):
        load_model(file)


def test_another_programs_weights(tmp_path):
    save_file({"weight": torch.ones(1)}, tmp_path / "other.safetensors")
    with pytest.raises(ModelError, match="some other program"):
        load_model(tmp_path / "other.safetensors")


def test_a_folder_without_a_model(tmp_path):
    with pytest.raises(ModelError, match=r"model\.safetensors: there is no such file"):
        load_model(tmp_path)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 4}, "newer release"),
        ({"architecture": "os"}, "newer release"),
        ({"version": "one"}, "damaged"),
        ({"vocabulary": [[0, False, 0, "M", 3, False]] * 2}, "damaged"),
        ({"vocabulary": []}, "damaged"),
        ({"settings": {"width": 64 * 10**6, "layers": 1, "window": 16}}, "do not fit"),
        ({"settings": {"width": 64, "layers": 10**9, "window": 16}}, "do not fit"),
        ({"settings": {"width": 64, "layers": 1, "window": 0, "styles": ["mine"]}}, "do not fit"),
        ({"settings": {}}, "do not fit"),
    ],
)
def test_a_wrong_description(file, changes, message):
    with pytest.raises(ModelError, match=message):
        load_model(rewrite(file, **changes))


def test_weights_that_are_not_numbers(checkpoint, tmp_path):
    tensors = {**checkpoint.tensors, "norm.bias": torch.full((64,), torch.nan)}
    save_checkpoint(replace(checkpoint, tensors=tensors), tmp_path / "model.safetensors")
    with pytest.raises(ModelError, match="not numbers"):
        load_model(tmp_path)
