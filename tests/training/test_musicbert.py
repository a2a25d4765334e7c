from fractions import Fraction

import numpy as np
import pytest
import torch

from music21_rnbert.core.errors import ModelError, OptionError
from music21_rnbert.model.checkpoints import load_model, read_checkpoint
from music21_rnbert.numerics import octuple
from music21_rnbert.numerics.octuple import Field
from music21_rnbert.pipeline.analyze import analyze
from music21_rnbert.training import train
from music21_rnbert.training.data import load_dataset
from music21_rnbert.training.musicbert.pretraining import mask_bars
from music21_rnbert.training.musicbert.targets import TASKS, LabelledPiece, Targets, choose_labels
from music21_rnbert.training.musicbert.windows import WindowSampler
from music21_rnbert.training.recipes import load_recipe
from tests import fairseq_mocks as mocks
from tests.scores import notes_from

pytestmark = pytest.mark.filterwarnings("ignore:the new model does worse")
TINY = {"layers": 1, "width": 48, "heads": 2, "feed_forward": 32, "window": 32, "batch": 4}


def sliced(notes):
    return octuple.salami_slice(notes, join_tremolos=False)


@pytest.fixture(scope="module")
def small(pieces, tmp_path_factory):
    steps = {"pre-train.steps": 10, "fine-tune.steps": 150, "warmup": 5, "learning_rate": 0.01}
    settings = TINY | steps | {"scored_rows": 64, "augment": False}
    output = tmp_path_factory.mktemp("musicbert") / "small"
    return train(
        pieces, output, recipe="musicbert-cpu", settings=settings, device="cpu", quiet=True
    )


def test_masking_hides_a_field_throughout_a_bar_in_musicberts_shares():
    values = np.zeros((1024, 8), dtype=int)
    values[:, Field.BAR] = np.arange(1024) // 4
    ids = octuple.frame([octuple.to_ids(values)] * 40 + [octuple.to_ids(values[:8])])
    corrupted, chosen = mask_bars(ids, 0.15, np.random.default_rng(0))
    assert not chosen[ids < 4].any()
    assert (corrupted == ids)[~chosen].all()
    bars = chosen[:40, 1:-1].reshape(40, 256, 4, 8)
    assert (bars == bars[:, :, :1]).all()
    assert bars.mean() == pytest.approx(0.15, abs=0.01)
    assert bars.all(-1).mean() < 0.001
    assert (corrupted[chosen] == 1236).mean() == pytest.approx(0.8, abs=0.02)
    assert (corrupted == ids)[chosen].mean() == pytest.approx(0.1, abs=0.02)


def test_windows_come_in_twelve_keys_and_move_towards_the_mean_note_length():
    quick, slow = (sliced(notes_from((0, length, 60))) for length in (Fraction(1, 4), 2))
    sampler = WindowSampler([quick, slow], [1, 1], 10, augment=True)
    ids, windows = sampler.draw(400, np.random.default_rng(0))
    notes = ids[:, 1] - octuple.OFFSETS
    assert notes[:, Field.PITCH].tolist() == [60 + window.shift for window in windows]
    assert {window.shift for window in windows} == set(range(-5, 7))
    kinds = {
        (w.piece, *note[[Field.DURATION, Field.METRE]])
        for w, note in zip(windows, notes, strict=True)
    }
    four_four, four_two, four_eight = 9, 5, 17
    assert kinds == {(0, 4, four_four), (0, 8, four_two), (1, 24, four_four), (1, 16, four_eight)}
    assert notes[:, Field.BAR].min() < 20 < 235 < notes[:, Field.BAR].max() < 256


def test_targets_follow_a_transposition(pieces):
    data = load_dataset(pieces)
    example = next(each for each in [*data.train, *data.valid] if each.notes.title == "in-C")
    piece = LabelledPiece(sliced(example.notes), example.analysis)
    labels, _ = choose_labels([piece], 1)
    # Bar 6 is ii6, F A D; a tone higher, that is G B E in D major.
    ids = Targets(piece, labels).ids(slice(16, 19), shift=2)
    names = {task: [labels[task][n - 4] for n in ids[:, i]] for i, task in enumerate(TASKS)}
    assert names.pop("chord_factors") == ["third", "fifth", "root"]
    assert {task: set(each) for task, each in names.items()} == {
        "key": {"2M"},
        "key_pc": {"2"},
        "mode": {"M"},
        "degree": {"_II_I"},
        "quality": {"m"},
        "inversion": {"1"},
        "root_pc": {"4"},
        "bass_pcs": {"7"},
        "chord_tone": {"yes"},
        "harmony_onset": {"yes"},
    }


def test_the_small_recipe_learns_its_training_pieces(small, pieces):
    learnt = next(path for path in pieces.glob("*.krn") if path.stem not in small.held_out)
    for model in (small.model, load_model(small.model, "cpu").using("unconditioned")):
        analysis = analyze(learnt, model=model)
        assert " ".join(label.figure for label in analysis) == "I IV V7 I vi ii6 V7 I"
        assert {f"in-{label.key}" for label in analysis} == {learnt.stem}


def test_a_network_that_is_only_pretrained_says_so(small):
    with pytest.raises(ModelError, match="only pre-trained"):
        load_model(small.model / "stages" / "pre-train.safetensors", "cpu")


def test_a_trained_model_is_tuned_further_with_its_own_heads(small, pieces, tmp_path):
    options = {"start_from": small.model, "device": "cpu", "quiet": True}
    settings = {"steps": 1, "learning_rate": 0, "window": 32}
    report = train(pieces, tmp_path, recipe="musicbert-fine-tune", settings=settings, **options)
    assert report.before == pytest.approx(small.after, abs=0.01)
    before, after = (read_checkpoint(each.model).tensors for each in (small, report))
    assert before.keys() == after.keys()
    assert all(torch.equal(before[name], after[name]) for name in before)


def test_the_papers_recipe_starts_from_a_published_checkpoint(pieces, tmp_path, rnbert):
    tensors = mocks.musicbert_tensors()
    mocks.save_as_fairseq(tensors, tmp_path / "base.pt")
    settings = ["steps=2", "warmup=1", "trained_layers=1", "key_width=8", "learning_rate=0.01"]
    status, printed, _ = rnbert(
        *("train", pieces, "-o", tmp_path / "out", "--recipe", "musicbert-rnbert"),
        *("--start-from", tmp_path / "base.pt", *(f"--set={each}" for each in settings)),
    )
    assert (status, printed.count("note accuracy")) == (0, 4)
    networks = load_model(tmp_path / "out", "cpu").networks
    assert len(set(networks.values())) == len(networks) == 4
    assert [len(networks[role].classes[role]) for role in ("conditioned", "unconditioned")] == [
        7,
        9,
    ]
    for network in networks.values():
        kept = [
            torch.equal(
                layer.expand.weight.half(), tensors[f"{mocks.ENCODER}.layers.{n}.fc1.weight"]
            )
            for n, layer in enumerate(network.encoder.layers)
        ]
        assert kept == [True, False]


def test_the_named_recipes_have_the_papers_settings():
    (pretraining,) = load_recipe("musicbert")
    schedule = pretraining.schedule
    assert pretraining.settings.batch * schedule.accumulate == 256
    assert (schedule.steps, schedule.warmup, schedule.learning_rate) == (125_000, 25_000, 5e-4)
    stages = {stage.name: stage for stage in load_recipe("musicbert-rnbert")}
    assert [stages[name].schedule.steps for name in ("key", "conditioned")] == [25_000, 50_000]
    schedule, settings = stages["conditioned"].schedule, stages["conditioned"].settings
    assert (schedule.warmup, schedule.learning_rate, schedule.clip) == (2500, 2.5e-4, 0)
    assert (settings.batch, settings.window, settings.trained_layers) == (4, 1000, 3)


@pytest.mark.parametrize(
    ("recipe", "options", "message"),
    [
        ("musicbert-rnbert", {}, "start_from="),
        ("musicbert-rnbert", {"start_from": "compact"}, "is a compact model"),
        ("musicbert-cpu", {"settings": {"models": "chords"}}, "expected some of key"),
        ("musicbert-cpu", {"settings": {"extra_tasks": "mood"}}, "no task 'mood'"),
        ("musicbert-cpu", {"settings": {"heads": 5}}, "multiple of 5"),
        ("musicbert-cpu", {"settings": {"width": 32}}, "musical initialisation needs"),
        ("musicbert-cpu", {"settings": {"window": 300}}, "at most 256"),
    ],
)
def test_bad_settings_are_named(pieces, tmp_path, recipe, options, message):
    with pytest.raises((OptionError, ModelError), match=message):
        train(pieces, tmp_path, recipe=recipe, quiet=True, **options)


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_training_on_a_gpu_in_mixed_precision(pieces, tmp_path, precision):
    settings = TINY | {"steps": 150, "warmup": 5, "learning_rate": 0.01, "augment": False}
    settings |= {"precision": precision}
    report = train(pieces, tmp_path, recipe="musicbert-cpu", settings=settings, device="cuda")
    learnt = next(path for path in pieces.glob("*.krn") if path.stem not in report.held_out)
    figures = [label.figure for label in analyze(learnt, model=tmp_path, device="cuda")]
    assert " ".join(figures) == "I IV V7 I vi ii6 V7 I"
