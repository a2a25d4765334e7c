from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import torch

from music21_rnbert.core.errors import ModelError
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.label import Mark
from music21_rnbert.model.checkpoints import load_model
from music21_rnbert.model.compact import CHORDAL_WEIGHTS, WEIGHTS
from music21_rnbert.model.compact.features import Voice
from music21_rnbert.numerics.slicing import slice_notes
from music21_rnbert.training import train
from music21_rnbert.training.compact.batches import Batches
from music21_rnbert.training.compact.prepared_examples import prepare_examples
from music21_rnbert.training.compact.settings import Settings
from music21_rnbert.training.compact.targets import UNKNOWN, Target, common_numerals, slice_targets
from music21_rnbert.training.data import load_dataset
from music21_rnbert.training.optimizers import Muon


@pytest.fixture(scope="module")
def examples(pieces):
    return load_dataset(pieces).train


def test_gaps_and_unused_marks_teach_nothing(examples):
    notes, analysis = examples[0].notes, examples[0].analysis
    partial = replace(analysis, labels=analysis[1:4], marks=(Mark(Fraction(12), "PAC"),))
    targets = slice_targets(slice_notes(notes), partial, {})
    assert (targets[[0, 4, 5, 6, 7]] == UNKNOWN).all()
    assert targets[1:4, Target.KEY].tolist() == [analysis[0].key.index] * 3
    assert targets[1:4, Target.CHORD_CHANGE].tolist() == [1, 1, 1]
    assert targets[1:4, Target.CADENCE].tolist() == [0, 0, 1]
    assert (targets[:, [Target.NUMERAL, Target.PHRASE_END]] == UNKNOWN).all()


def test_transposing_keeps_pitch_spelling_and_label_together(examples):
    vocabulary = common_numerals(example.analysis for example in examples)
    settings = Settings(window=32, batch=64, masking=0)
    prepared_examples = prepare_examples(examples, (), (), vocabulary, settings)
    batch = Batches(prepared_examples, (), settings, torch.device("cpu")).draw(
        np.random.default_rng(0)
    )
    live = batch.weight > 0
    bass, targets = batch.rows.voices[live][:, 0], batch.targets[live]
    above_tonic = torch.tensor([each.in_key(Key(0)).chord.bass for each in vocabulary])
    expected = (targets[:, Target.KEY] + 7 * above_tonic[targets[:, Target.NUMERAL]]) % 12
    assert torch.equal(bass[:, Voice.PITCH] % 12, expected)
    assert torch.equal(bass[:, Voice.SPELLING] * 7 % 12, expected)
    assert len(targets[:, Target.KEY].unique()) == 12


@pytest.mark.filterwarnings("ignore:the new model does worse")
def test_fine_tuning_adds_the_numerals_that_a_model_lacks(pieces, make_folder, tmp_path):
    tiny = {"width": 64, "layers": 1, "window": 16, "steps": 1}
    first = train(pieces, tmp_path / "a", recipe="compact-cpu", settings=tiny, quiet=True).model
    habit = make_folder("I IV V7 I vi IV V I")
    second = train(habit, tmp_path / "b", start_from=first, settings=tiny, quiet=True).model
    old, new = load_model(first).vocabulary, load_model(second).vocabulary
    assert new[:-1] == old
    assert (new[-1].root, new[-1].quality) == (1, "M")


@pytest.mark.filterwarnings("ignore:the new model does worse")
@pytest.mark.parametrize(("role", "equivariant"), [("start", False), ("teachers", True)])
def test_a_checkpoint_of_format_1_can_be_trained_on_or_teach(pieces, tmp_path, role, equivariant):
    old = Path(__file__).parents[1] / "released" / "checkpoint-1.safetensors"
    tiny = {"width": 64, "layers": 1, "window": 16, "steps": 2, role: str(old)}
    new = load_model(train(pieces, tmp_path / "a", recipe="compact-cpu", settings=tiny).model)
    assert new.network.shape.equivariant == equivariant
    assert new.vocabulary[:3] == load_model(old).vocabulary


@pytest.mark.skipif(not hasattr(torch.optim, "Muon"), reason="needs torch's own Muon")
@pytest.mark.parametrize("shape", [(8, 24), (24, 8)])
def test_muon_agrees_with_torchs(shape):
    generator = torch.Generator().manual_seed(0)
    ours, theirs = (torch.nn.Parameter(torch.ones(shape)) for _ in range(2))
    optimizers = (
        Muon([ours], 0.1),
        torch.optim.Muon([theirs], 0.1, 0.1, adjust_lr_fn="match_rms_adamw"),
    )
    optimizers[0].param_groups[0]["lr"] = 0.1
    for _ in range(3):
        ours.grad = torch.randn(shape, generator=generator)
        theirs.grad = ours.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    torch.testing.assert_close(ours, theirs, atol=3e-3, rtol=0)


@pytest.mark.filterwarnings("ignore:the new model does worse")
def test_a_blend_is_the_mean_of_the_trained_weights_and_the_others(pieces, tmp_path):
    def weights(name, blend):
        settings = {"steps": 2, "warmup": 0, "learning_rate": 0.01, "blend": blend}
        report = train(pieces, tmp_path / name, settings=settings | {"window": 16}, quiet=True)
        return load_model(report.model).network.embedding.notes

    start, moved = load_model(WEIGHTS).network.embedding.notes, weights("alone", [])
    assert (moved - start).abs().max() > 0.005
    # Checkpoints are rounded to fp16.
    assert torch.allclose(weights("both", ["compact"] * 2), (2 * start + moved) / 3, atol=5e-4)


def test_another_kind_of_network_cannot_be_blended(pieces, tmp_path):
    settings = {"width": 64, "layers": 1, "steps": 1, "blend": "compact"}
    with pytest.raises(ModelError, match="cannot be blended with this network"):
        train(pieces, tmp_path / "a", recipe="compact-cpu", settings=settings, quiet=True)


@pytest.mark.filterwarnings("ignore:the new model does worse")
def test_the_chordal_recipe_runs_on_a_folder_of_block_chords(pieces, tmp_path):
    settings = {"window": 16, "steps": 2, "batch": 1}
    report = train(pieces, tmp_path / "a", recipe="compact-chordal", settings=settings, quiet=True)
    assert [each.name for each in report.stages] == ["first", "second", "third", "fourth"]
    assert "chordal numeral accuracy" in str(report)


def test_the_chordal_recipe_refuses_a_folder_of_melodies(tmp_path):
    for name, bar in {"up": "2c\n2e", "down": "2e\n2c"}.items():
        (tmp_path / f"{name}.krn").write_text(f"**kern\n*M4/4\n=1\n{bar}\n==\n*-\n")
        (tmp_path / f"{name}.rntxt").write_text("Analyst: Example\nm1 C: I\n")
    with pytest.raises(ModelError, match="there is no chordal piece to learn from"):
        train(tmp_path, tmp_path / "a", recipe="compact-chordal", quiet=True)


@pytest.mark.filterwarnings("ignore:the new model does worse")
def test_a_training_can_start_from_the_chordal_network(pieces, tmp_path):
    settings = {"steps": 1, "learning_rate": 0, "window": 16}
    report = train(pieces, tmp_path / "a", settings=settings, start_from="compact-chordal")
    ours, start = (load_model(each).network for each in (report.model, CHORDAL_WEIGHTS))
    assert ours.shape.chordal
    assert torch.equal(ours.embedding.notes, start.embedding.notes)
