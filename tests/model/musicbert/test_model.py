from dataclasses import replace

import numpy as np
import pytest
import torch
from music21 import corpus
from torch.nn import functional

from music21_rnbert.core.analysis import Annotator
from music21_rnbert.core.errors import ModelError, OptionError
from music21_rnbert.core.timeline import Metre
from music21_rnbert.model.checkpoints import from_checkpoint, load_model
from music21_rnbert.model.musicbert.labels import numeral_names
from music21_rnbert.model.musicbert.loading import to_checkpoint
from music21_rnbert.model.musicbert.model import Windowing
from music21_rnbert.numerics import octuple
from music21_rnbert.numerics.decoding import Decoder, decode
from music21_rnbert.pipeline.scores import load_score
from tests import fairseq_mocks as mocks
from tests.scores import notes_from, part_of, plain_timeline


@pytest.fixture(scope="module")
def chorale():
    return load_score(corpus.parse("bach/bwv66.6"))


def paths(prediction):
    outcome = Decoder(prediction).search()
    return np.stack([outcome.key, outcome.numeral])


def papers_labels(model, slices, length, hop):
    """The paper's steps one by one, with the heads worked out from the files' own tensors."""
    values = octuple.encode(slices)

    def note_logits(role, tensors, head, keys=None):
        def layer(name, x, norm=False):
            weight, bias = (tensors[f"{name}.{part}"].float() for part in ("weight", "bias"))
            return (
                functional.layer_norm(x, bias.shape, weight, bias) if norm else x @ weight.T + bias
            )

        joined = None
        for start in range(0, len(values) - length + hop, hop):
            ids = octuple.frame([octuple.to_ids(values[start : start + length])])
            rows = model.networks[role].encoder(torch.from_numpy(ids))[0, 1:-1].detach()
            if keys is not None:
                z = tensors["encoder.z_encoder.embedding.weight"].float()[keys[start:][:length]]
                for block in ("encoder.z_encoder.layers.0", "encoder.z_encoder.layers.1"):
                    z = functional.gelu(layer(f"{block}.2", layer(f"{block}.0", z), norm=True))
                rows = torch.cat([rows, z], 1)
            new = layer(f"{head}.out_proj", layer(f"{head}.dense", rows).tanh())[:, 4:].numpy()
            if joined is not None:
                fade = np.linspace(0, 1, len(joined) - start)[:, None]
                mixed = joined[start:] * (1 - fade) + new[: len(fade)] * fade
                new = np.concatenate([joined[:start], mixed, new[len(fade) :]])
            joined = new
        return joined

    def means(logits, groups):
        return np.array([logits[groups == each].mean(0) for each in range(groups.max() + 1)])

    def chances(role, seed, classes):
        logits = note_logits(role, mocks.musicbert_tensors(seed, [classes]), mocks.SINGLE)
        return torch.from_numpy(means(logits, slices.slice)).softmax(1).numpy()

    first, *others = np.log(chances("key", 1, 24))
    moves, best, routes = np.log(1 + 6 * np.eye(24)), first, [[key] for key in range(24)]
    for scores in others:
        routes = [[*routes[source], key] for key, source in enumerate((best + moves).argmax(1))]
        best = (best + moves).max(1) + scores
    keys = np.array(routes[best.argmax()])

    starts = (chances("onset", 3, 2)[:, 1] > 0.3) | (np.diff(keys, prepend=-1) != 0)
    chord = np.cumsum(starts) - 1
    tensors = mocks.conditioned_tensors()
    columns = [[mocks.KEYS[key] for key in keys]]
    for head, names in ((4, mocks.DEGREES), (5, mocks.INVERSIONS), (6, mocks.QUALITIES)):
        logits = note_logits(
            "conditioned", tensors, f"{mocks.MULTIPLE}.{head}", 4 + keys[slices.slice]
        )
        columns.append([names[n] for n in means(logits, chord[slices.slice]).argmax(1)[chord]])
    return list(zip(*columns, strict=True)), starts


def test_decoding_is_the_papers(model, chorale):
    (prediction,) = replace(model, windowing=Windowing(60, 15)).predict([chorale])
    found = []
    for key, index in paths(prediction).T.tolist():
        degree, inversion, quality = numeral_names(prediction.vocabulary[index], key >= 12)
        found.append((f"{key % 12}.0{'Mm'[key // 12]}", degree, f"{inversion}.0", quality))
    expected, starts = papers_labels(model, prediction.slices, 60, 15)
    assert found == expected
    assert 0.1 < starts.mean() < 0.9
    assert all(len(set(column)) > 1 for column in zip(*expected, strict=True))


def test_a_folder_of_published_files_analyses_a_score(published):
    analysis = part_of().analyze("rnbert", model=published)
    assert (analysis[0].start, analysis[-1].end) == (0, 16)


@pytest.mark.parametrize("metre", [Metre(4, 4), Metre(13, 4), Metre(5, 3)])
def test_every_bar_of_a_long_sparse_piece_is_labelled(model, metre):
    rows = [(bar * metre.bar_length, metre.bar_length, 60 + bar % 12) for bar in range(300)]
    notes = replace(notes_from(*rows), timeline=plain_timeline(300, metre))
    (prediction,) = model.predict([notes])
    assert prediction.keys.shape == (300, 24)
    assert prediction.keys.std(axis=1).min() > 0
    assert decode(prediction, Annotator())[-1].end == notes.timeline.end


def test_one_note_is_enough(model):
    (prediction,) = model.predict([notes_from((0, 1, 60))])
    assert len(decode(prediction, Annotator())) == 1


def test_batching_and_padding_change_nothing(model, chorale):
    short = replace(model, windowing=Windowing(60, 25))
    singly, together = (next(replace(short, batch_rows=n).predict([chorale])) for n in (1, 9999))
    np.testing.assert_allclose(singly.keys, together.keys, atol=1e-3)


def test_half_precision_keeps_close_to_full(model, chorale, monkeypatch):
    (full,) = model.predict([chorale])
    autocast = torch.autocast
    monkeypatch.setattr(torch, "autocast", lambda kind, dtype, enabled: autocast(kind, dtype))
    (half,) = model.predict([chorale])
    assert 0 < np.abs(half.keys - full.keys).max() < 0.1
    assert (paths(half) == paths(full)).mean() > 0.9


def test_without_the_onset_model_any_slice_may_start_a_chord(model, chorale):
    (prediction,) = model.using("key", "conditioned").predict([chorale])
    keys, numerals = paths(prediction)
    assert numerals.tolist() == prediction.numerals(keys).argmax(1).tolist()


def test_what_a_model_lacks_is_named(model, chorale):
    with pytest.raises(OptionError, match="no unconditioned model"):
        model.using("unconditioned")
    with pytest.raises(ModelError, match="needs the key and conditioned models"):
        model.using("key")
    with pytest.raises(OptionError, match="no styles"):
        model.predict([chorale], style="dcml")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda settings: settings.pop("labels"),
        lambda settings: settings["labels"]["degree"].pop(),
        lambda settings: settings["windowing"].update(hop=0),
        lambda settings: settings["windowing"].update(hop=2.5),
        lambda settings: settings["windowing"].update(length=10**6),
        lambda settings: settings["networks"][0]["size"].update(layers=10**9),
        lambda settings: settings["networks"][0]["size"].update(heads=5),
        lambda settings: settings["networks"][0].update(classes=[]),
    ],
)
def test_our_checkpoint_with_a_damaged_description_is_refused(model, spoil):
    labels = {task: list(names) for task, names in model.labels.items()}
    checkpoint = to_checkpoint(list(model.networks.values()), model.windowing, labels)
    spoil(checkpoint.settings)
    with pytest.raises(ModelError, match="damaged"):
        from_checkpoint(checkpoint, model.device)


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_a_gpu_gives_the_cpus_labels(model, published, chorale):
    works = ["mozart/k155/movement1", "schumann_clara/polonaise_op1n1", "joplin/maple_leaf_rag"]
    pieces = [chorale, *(load_score(corpus.parse(work)) for work in works)]
    on_cpu, on_gpu = (list(each.predict(pieces)) for each in (model, load_model(published, "cuda")))
    same = np.hstack(list(map(paths, on_cpu))) == np.hstack(list(map(paths, on_gpu)))
    lengths = np.concatenate([each.slices.length for each in on_cpu])
    assert np.average(same.all(0), weights=lengths) >= 0.99
