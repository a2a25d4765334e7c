from dataclasses import replace

import numpy as np
import pytest
import torch
from music21 import corpus

from music21_rnbert.adapters.corpus import ScoreCollection
from music21_rnbert.adapters.corpus_writer import write_collection
from music21_rnbert.core.errors import ModelError, OptionError
from music21_rnbert.core.harmony import Key
from music21_rnbert.model.compact.features import Voice
from music21_rnbert.numerics.prediction import CADENCES
from music21_rnbert.pipeline.models import load_model
from music21_rnbert.pipeline.scores import load_score
from music21_rnbert.training import train
from music21_rnbert.training.compact.batches import Batches
from music21_rnbert.training.compact.prepared_examples import prepare_examples
from music21_rnbert.training.compact.settings import Settings
from music21_rnbert.training.compact.targets import UNKNOWN, Target
from music21_rnbert.training.data import Dataset, Example, load_dataset, with_unlabelled
from tests.scores import part_of

TINY = {"width": 64, "layers": 1, "window": 16, "steps": 2}


@pytest.fixture(scope="module")
def examples(pieces):
    return load_dataset(pieces).train


@pytest.fixture(scope="module")
def teacher():
    return load_model("compact", "cpu")


@pytest.fixture(scope="module")
def chorales():
    return {name: load_score(corpus.parse(f"bach/{name}")) for name in ("bwv66.6", "bwv269")}


@pytest.fixture(scope="module")
def collection(chorales, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scores") / "collection"
    write_collection(folder, chorales, overwrite=False)
    return folder


def prepared_from(examples, unlabelled, teacher, vocabulary=None, **settings):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        vocabulary = vocabulary or teacher.vocabulary
        return list(
            prepare_examples(examples, unlabelled, [teacher], vocabulary, Settings(**settings))
        )


def test_teachers_label_a_bare_cadence_in_the_students_own_classes(examples, teacher):
    vocabulary = teacher.vocabulary[::-1]
    *labelled, bare = prepared_from(
        examples, [load_score(part_of())], teacher, vocabulary, teacher_share=0
    )
    assert (bare.targets == UNKNOWN).all()
    assert bare.teacher_targets.keys.argmax(1).tolist() == [Key(0).index] * 4
    pairs = zip(bare.teacher_targets.numerals[:, 0], bare.teacher_targets.key, strict=True)
    roots = [(vocabulary[n].tonicized + vocabulary[n].root) * 7 + key for n, key in pairs]
    assert [root % 12 for root in roots] == [0, 5, 7, 0]
    assert not any(each.teacher_targets.chances.any() for each in labelled)


def test_teachers_mark_cadences_where_nobody_has(examples, teacher, chorales):
    *_, bare, variant = prepared_from(examples, [chorales["bwv269"]], teacher, textures=0.2)
    perfect = bare.teacher_targets.events[:, CADENCES.index("PAC")]
    # The chorale ends with a perfect cadence, and does not begin with one.
    assert perfect[0] < 0.1 < perfect[-1]
    assert not variant.teacher_targets.events.any()


def test_a_teacher_that_never_learnt_cadences_teaches_none(pieces, examples, tmp_path):
    report = train(pieces, tmp_path / "new", recipe="compact-cpu", settings=TINY, quiet=True)
    for each in prepared_from(examples, (), load_model(report.model, "cpu")):
        assert each.teacher_targets.chances.any()
        assert not each.teacher_targets.events.any()


def test_each_kind_of_music_gets_its_share_of_the_draws(examples, teacher, chorales):
    prepared_examples = prepared_from(examples, [*chorales.values()], teacher, unlabelled_share=0.3)
    mass = [each.weight * each.taught.sum() for each in prepared_examples]
    assert (sum(mass[:-2]), sum(mass[-2:])) == pytest.approx((0.7, 0.3))


def test_teacher_targets_are_transposed_with_the_notes(examples, teacher):
    settings = Settings(window=32, batch=64, masking=0)
    batches = Batches(prepared_from(examples, (), teacher), (), settings, torch.device("cpu"))
    batch = batches.draw(np.random.default_rng(0))
    first_bar = (batch.weight > 0) & (batch.piece != batch.piece.roll(1, 1))
    first_bar[:, 0] = False
    tonic = batch.rows.voices[first_bar][:, 0, Voice.PITCH] % 12
    assert len(tonic.unique()) == 12
    assert torch.equal(batch.taught.key[first_bar], tonic)
    assert torch.equal(batch.taught.keys[first_bar].argmax(-1), tonic)


def test_another_texture_keeps_each_chord_and_one_change_for_it(examples, teacher):
    prepared_examples = prepared_from(list(examples) * 5, (), teacher, textures=0.25)
    originals, variants = prepared_examples[::2], prepared_examples[1::2]
    assert any(len(each.features) > 8 for each in variants)
    for original, variant in zip(originals, variants, strict=True):
        changes = variant.targets[variant.targets[:, Target.CHORD_CHANGE] == 1]
        assert changes[:, :2].tolist() == original.targets[:, :2].tolist()
        assert variant.weight * len(variant.features) == pytest.approx(original.weight * 8 / 3)


def test_a_held_out_piece_is_not_learnt_from_without_its_labels(examples, chorales, collection):
    held = chorales["bwv269"]
    higher = Example(replace(held, pitch=held.pitch + 2, tpc=held.tpc + 2), examples[0].analysis)
    data = with_unlabelled(Dataset(examples, [higher]), ScoreCollection(collection), [])
    assert [notes.title for notes in data.unlabelled] == ["bwv66.6"]
    both = [higher, replace(higher, notes=chorales["bwv66.6"])]
    with pytest.raises(ModelError, match="every score shares music"):
        with_unlabelled(Dataset(examples, both), ScoreCollection(collection), [])


def test_unlabelled_scores_change_what_is_learnt_and_need_a_teacher(pieces, collection, tmp_path):
    def weights(name, settings, **options):
        options |= {"recipe": "compact-cpu", "settings": TINY | settings, "quiet": True}
        return load_model(train(pieces, tmp_path / name, **options).model).network.embedding.notes

    taught = {"teachers": "compact"}
    assert not torch.equal(weights("a", taught), weights("b", taught, unlabelled=collection))
    with pytest.raises(OptionError, match="expected teachers"):
        weights("c", {}, unlabelled=collection)


@pytest.mark.filterwarnings("ignore:the new model does worse")
def test_stages_trained_alone_give_the_model_of_the_whole_recipe(pieces, tmp_path, monkeypatch):
    def weights(output, **options):
        report = train(pieces, output, recipe="compact", settings=TINY, quiet=True, **options)
        return load_model(report.model).network.embedding.notes

    monkeypatch.chdir(tmp_path)
    with pytest.raises(OptionError, match="no stage 'pupil'; expected teacher, draft"):
        weights("pupil", stage="pupil")
    with pytest.raises(OptionError, match="`stage='draft'` `output='draft'`"):
        weights("student", stage="student")
    stages = ("teacher", "draft", "student", "broaden")
    *_, student, last = (weights(name, stage=name) for name in stages)
    assert torch.equal(last, weights("whole"))
    assert not torch.equal(student, weights("other", stage="student", start_from="teacher"))
