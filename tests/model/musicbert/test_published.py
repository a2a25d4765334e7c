import os
import subprocess
import sys

import huggingface_hub
import pytest
import torch
from huggingface_hub.errors import LocalEntryNotFoundError

from music21_rnbert.core.errors import ModelError
from music21_rnbert.model.checkpoints import load_model
from music21_rnbert.model.musicbert import SOURCE
from tests import fairseq_mocks as mocks
from tests.fairseq_mocks import CONDITIONED_FILE, KEY_FILE, save_as_fairseq
from tests.scores import part_of


def key_tensors():
    return mocks.musicbert_tensors(1, [len(mocks.KEYS)])


def same_weights(one, other):
    pairs = zip(one.state_dict().values(), other.state_dict().values(), strict=True)
    return all(torch.equal(*pair) for pair in pairs)


def test_naming_the_model_does_not_import_torch():
    code = "import sys, music21_rnbert.model.musicbert; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_named_model_is_the_hubs_files(published, monkeypatch):
    asked = []

    def download(repository, name):
        asked.append((repository, name))
        return str(published / name)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    model = SOURCE.load("cpu")
    assert (model.name, list(model.networks)) == ("musicbert", ["key", "conditioned", "onset"])
    assert set(asked) == {("msailor/rnbert_weights", file.name) for file in published.iterdir()}


def test_a_failed_download_names_the_cause_and_the_alternatives(monkeypatch):
    def refuse(*_):
        raise LocalEntryNotFoundError("Check your connection") from OSError("403 Forbidden.\nMore")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    with pytest.raises(ModelError, match=r"rnbert_weights.*403 Forbidden\. .*folder.*compact"):
        part_of().analyze("rnbert", model="musicbert")


def test_older_files_load(folder, model):
    tensors = {
        name.replace("multitask", "multitarget"): tensor.float()
        for name, tensor in mocks.conditioned_tensors().items()
    }
    tensors[f"{mocks.ENCODER}.version"] = torch.tensor([2.0])
    save_as_fairseq(tensors, folder / CONDITIONED_FILE, _use_new_zipfile_serialization=False)
    loaded = load_model(folder, "cpu")
    assert same_weights(loaded.networks["conditioned"], model.networks["conditioned"])


def test_label_files_as_an_editor_may_save_them(folder, model):
    for name, labels in mocks.LABEL_FILES.items():
        (folder / name).write_bytes("\r\n".join([*labels, "", "<mask>", ""]).encode("utf-8-sig"))
    assert load_model(folder, "cpu").labels == model.labels


def test_the_onset_model_may_be_left_out(folder):
    for file in folder.glob("onset_*"):
        file.unlink()
    assert list(load_model(folder, "cpu").networks) == ["key", "conditioned"]


@pytest.mark.parametrize("zipped", [True, False])
def test_a_hostile_file_runs_nothing(folder, zipped):
    class Hostile:
        def __reduce__(self):
            return os.makedirs, (str(folder / "ran"),)

    saved = {"model": key_tensors(), "cfg": Hostile()}
    torch.save(saved, folder / KEY_FILE, _use_new_zipfile_serialization=zipped)
    with pytest.raises(ModelError, match=r"would run os\.makedirs; nothing was run"):
        load_model(folder, "cpu")
    assert not (folder / "ran").exists()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data[:-1],
        lambda data: b"",
        lambda data: b"version https://git-lfs.github.com/spec/v1\n",
        lambda data: b"<!DOCTYPE html>",
    ],
)
def test_a_file_that_is_cut_off_or_no_checkpoint(folder, spoil):
    (folder / KEY_FILE).write_bytes(spoil((folder / KEY_FILE).read_bytes()))
    with pytest.raises(ModelError, match=f"{KEY_FILE}: this is not a checkpoint, or it is cut off"):
        load_model(folder, "cpu")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({f"{mocks.ENCODER}.embed_positions.weight": None}, "some other network"),
        ({f"{mocks.ENCODER}.layers.1.fc2.bias": None}, "damaged"),
        ({f"{mocks.ENCODER}.layers.1.fc2.bias": torch.zeros(3)}, "damaged"),
        ({f"{mocks.SINGLE}.dense.bias": torch.full((mocks.WIDTH,), torch.nan)}, "not numbers"),
        ({f"{mocks.SINGLE}.dense.bias": torch.zeros(1).expand(10**12)}, "not a checkpoint"),
        ({f"{mocks.SINGLE}.out_proj.bias": None}, "not the key model"),
        ({f"{mocks.SINGLE}.out_proj.bias": torch.zeros(6)}, "2 classes.*label file lists 24"),
        ({"encoder.combine_projection.weight": torch.zeros(1)}, "variant of RNBert"),
    ],
)
def test_a_wrong_checkpoint(folder, changes, message):
    tensors = {name: each for name, each in (key_tensors() | changes).items() if each is not None}
    save_as_fairseq(tensors, folder / KEY_FILE)
    with pytest.raises(ModelError, match=f"{KEY_FILE}: .*{message}"):
        load_model(folder, "cpu")


def test_a_torch_file_that_is_not_fairseqs(folder):
    torch.save([torch.zeros(1)], folder / KEY_FILE)
    with pytest.raises(ModelError, match="written by fairseq"):
        load_model(folder, "cpu")


@pytest.mark.parametrize(("name", "labels"), mocks.LABEL_FILES.items())
def test_a_label_file_with_other_labels(folder, name, labels):
    (folder / name).write_text("other 1\n" * len(labels))
    with pytest.raises(ModelError, match="label"):
        load_model(folder, "cpu")


def test_missing_and_surplus_files_are_named(folder):
    with pytest.raises(ModelError, match="give their folder"):
        load_model(folder / KEY_FILE, "cpu")
    (folder / "key_vocab_39958320.txt").unlink()
    with pytest.raises(ModelError, match=r"lacks a file.*key_vocab\*\.txt"):
        load_model(folder, "cpu")
    (folder / "key_checkpoint_2.pt").touch()
    with pytest.raises(ModelError, match=f"has key_checkpoint_2.pt and {KEY_FILE}"):
        load_model(folder, "cpu")
