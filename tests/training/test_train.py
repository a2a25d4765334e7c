from itertools import count

import pytest
import torch

from music21_rnbert import analyze, load_model
from music21_rnbert.core.errors import ModelError, OutputError, RnbertWarning
from music21_rnbert.model.checkpoints import read_checkpoint
from music21_rnbert.training import loop, run, train
from music21_rnbert.training.compact.objective import CompactObjective

TINY = {"width": 64, "layers": 1, "window": 24, "batch": 2, "steps": 6, "warmup": 2, "dropout": 0.1}


def train_tiny(pieces, output, recipe="compact-cpu", settings=None, **options):
    options = {"device": "cpu", "quiet": True} | options
    return train(pieces, output, recipe=recipe, settings=TINY | (settings or {}), **options)


def same_weights(first, second):
    first, second = read_checkpoint(first).tensors, read_checkpoint(second).tensors
    return all(torch.equal(first[name], second[name]) for name in first)


def figures(path, model):
    return " ".join(label.figure for label in analyze(path, model=model))


@pytest.mark.parametrize(
    "device",
    [
        "cpu",
        pytest.param(
            "cuda",
            marks=[
                pytest.mark.gpu,
                pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device"),
            ],
        ),
    ],
)
def test_a_model_trained_from_nothing_labels_a_held_out_piece(pieces, tmp_path, device):
    settings = {"steps": 200, "batch": 4, "dropout": 0, "learning_rate": 0.01}
    report = train_tiny(pieces, tmp_path / "model", settings=settings, device=device)
    assert report.before is None
    assert report.after > 0.7
    assert [path.name for path in report.model.iterdir()] == ["model.safetensors"]
    assert figures(pieces / f"{report.held_out[0]}.krn", report.model).startswith("I IV V7")


def test_fine_tuning_learns_an_analysts_habit(make_folder, tmp_path, rnbert):
    habit = "I IV V I vi ii6 V I"
    folder, model = make_folder(habit), tmp_path / "mine"
    settings = ["steps=12", "window=32", "batch=2", "warmup=1", "learning_rate=3e-4"]
    status, out, err = rnbert("train", folder, "-o", model, *(f"--set={each}" for each in settings))
    assert status == 0
    # The shipped model writes V7 in two bars of eight.
    assert "on 1 held-out piece: 0.750 before, 1.000 after 12 steps" in out
    assert "step 12, loss" in err
    assert figures(folder / "in-C.krn", model) == habit


@pytest.mark.filterwarnings("ignore:the new model does worse")
def test_a_held_out_piece_that_compact_has_seen_is_named(pieces, tmp_path, monkeypatch):
    monkeypatch.setattr(run, "was_trained_on", lambda notes: True)
    with pytest.warns(RnbertWarning, match="trained on 1 of the held-out pieces, such as in-"):
        train_tiny(pieces, tmp_path / "model", "fine-tune", {"steps": 1})


def test_the_seed_alone_decides_and_the_callers_is_left_alone(pieces, tmp_path):
    state = torch.get_rng_state()
    first = train_tiny(pieces, tmp_path / "a").model
    assert torch.equal(torch.get_rng_state(), state)
    torch.rand(1)
    assert same_weights(first, train_tiny(pieces, tmp_path / "b").model)
    assert not same_weights(first, train_tiny(pieces, tmp_path / "c", seed=1).model)


def interrupt(monkeypatch, *, at_step):
    loss, steps = CompactObjective.loss, count(1)

    def interrupted(self, random):
        if next(steps) == at_step:
            raise KeyboardInterrupt
        return loss(self, random)

    monkeypatch.setattr(CompactObjective, "loss", interrupted)
    return steps


def test_teachers_and_student_resume_to_the_very_same_weights(pieces, tmp_path, monkeypatch):
    whole = train_tiny(pieces, tmp_path / "whole", "compact")
    assert [stage.name for stage in whole.stages][-3:] == ["draft", "student", "broaden"]
    steps, broken = interrupt(monkeypatch, at_step=10), tmp_path / "broken"
    with pytest.raises(KeyboardInterrupt):
        train_tiny(pieces, broken, "compact")
    with pytest.raises(OutputError, match=r"unfinished.*`resume=True`"):
        train_tiny(pieces, broken, "compact")
    with pytest.raises(ModelError, match=r"student\.batch has changed"):
        train_tiny(pieces, broken, "compact", {"student.batch": 3}, resume=True)
    train_tiny(pieces, broken, "compact", resume=True)
    assert next(steps) == 4 * 6 + 2  # only the interrupted step was drawn twice
    assert same_weights(whole.model, broken)
    untaught = train_tiny(pieces, tmp_path / "untaught", "compact", {"teachers": ""})
    assert not same_weights(whole.model, untaught.model)


def test_an_old_model_lasts_until_the_new_one_is_complete(pieces, tmp_path, monkeypatch):
    file = train_tiny(pieces, tmp_path / "model").model / "model.safetensors"
    old = file.read_bytes()
    for options in ({}, {"resume": True}):
        with pytest.raises(OutputError, match="already holds a model"):
            train_tiny(pieces, file.parent, **options)
    interrupt(monkeypatch, at_step=3)
    with pytest.raises(KeyboardInterrupt):
        train_tiny(pieces, file.parent, seed=1, overwrite=True)
    assert file.read_bytes() == old
    train_tiny(pieces, file.parent, seed=1, resume=True)
    assert file.read_bytes() != old


def test_an_unfinished_training_needs_its_own_labels_and_is_no_model(
    pieces, make_folder, tmp_path, monkeypatch
):
    interrupt(monkeypatch, at_step=2)
    with pytest.raises(KeyboardInterrupt):
        train_tiny(pieces, tmp_path / "model")
    with pytest.raises(ModelError, match=r"unfinished training.*`resume=True`"):
        load_model(tmp_path / "model")
    with pytest.raises(ModelError, match="the training data has changed"):
        train_tiny(make_folder("I IV V I vi ii6 V I"), tmp_path / "model", resume=True)


def test_resuming_is_offered_only_if_something_was_saved(pieces, tmp_path, monkeypatch, capsys):
    def interrupted(self):
        raise KeyboardInterrupt

    monkeypatch.setattr(CompactObjective, "validate", interrupted)
    with pytest.raises(KeyboardInterrupt):
        train_tiny(pieces, tmp_path / "model", quiet=False)
    monkeypatch.undo()
    assert "Nothing was saved" in capsys.readouterr().err
    with pytest.warns(RnbertWarning, match="no training to resume"):
        train_tiny(pieces, tmp_path / "model", resume=True)


@pytest.mark.filterwarnings("ignore:This piece shows too little")
def test_analyses_name_the_model_but_not_its_path(pieces, tmp_path):
    folder = train_tiny(pieces, tmp_path / "mine").model
    for model in (folder, folder / "model.safetensors"):
        assert analyze(pieces / "in-C.krn", model=model).annotator.name.endswith(", model mine")


def test_held_out_pieces_that_are_all_the_pieces_are_named(pieces, tmp_path):
    with pytest.raises(ModelError, match=r"every piece in .* is also in"):
        train_tiny(pieces, tmp_path / "model", valid=pieces)


def test_the_best_validation_is_kept(pieces, tmp_path, monkeypatch):
    scores, kept = iter([0.2, 0.6, 0.4]), []

    def validate(self):
        kept.append(self.network.numeral_output.bias.detach().half())
        return next(scores)

    monkeypatch.setattr(CompactObjective, "validate", validate)
    report = train_tiny(pieces, tmp_path / "model", settings={"validate_every": 2})
    assert (report.after, report.stages[0].best_step) == (0.6, 4)
    assert torch.equal(read_checkpoint(report.model).tensors["numeral_output.bias"], kept[1])


def test_the_stages_share_a_time_limit(pieces, tmp_path, monkeypatch):
    clock, loss = [0], CompactObjective.loss

    def ten_seconds_a_step(self, random):
        clock[0] += 10
        return loss(self, random)

    monkeypatch.setattr(CompactObjective, "loss", ten_seconds_a_step)
    monkeypatch.setattr(loop, "monotonic", lambda: clock[0])
    report = train_tiny(pieces, tmp_path / "model", "compact", {"steps": 1000}, minutes=2)
    assert [stage.steps for stage in report.stages] == [3, 3, 3, 3]


@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_mixed_precision_stays_close_to_full(pieces, tmp_path, precision):
    def weights(name):
        report = train_tiny(pieces, tmp_path / name, settings={"precision": name, "dropout": 0})
        return read_checkpoint(report.model).tensors["embedding.notes"].float()

    assert 0 < (weights(precision) - weights("fp32")).abs().mean() < 2e-3


def test_a_run_that_diverges_stops_and_writes_no_model(pieces, tmp_path):
    with pytest.raises(ModelError, match="lower learning_rate"):
        train_tiny(pieces, tmp_path / "model", settings={"learning_rate": 1e30})
    assert not (tmp_path / "model" / "model.safetensors").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "steps"], "expected NAME=VALUE"),
        (["--set", "step=5"], "(did you mean steps?); expected accumulate, "),
        (["--recipe", "fast"], "no recipe 'fast'"),
        (["--start-from", "nowhere"], "no weights 'nowhere'"),
        (["--recipe", "compact", "--set", "student.teachers=nobody"], "no weights 'nobody'"),
        (["--device", "tpu"], "unknown"),
        (["--minutes", "0"], "more than 0"),
        (["--seed", "-1"], "0 or more"),
    ],
)
def test_a_bad_option_is_one_line_and_writes_nothing(pieces, tmp_path, rnbert, arguments, message):
    status, out, err = rnbert("train", pieces, "-o", tmp_path / "model", "-q", *arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert not list(tmp_path.iterdir())
