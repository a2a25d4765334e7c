from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from music21 import corpus

from music21_rnbert.core.analysis import Annotator
from music21_rnbert.core.errors import OptionError
from music21_rnbert.core.notes import UNSPELLED
from music21_rnbert.core.timeline import Measure, Metre, Timeline
from music21_rnbert.model import compact
from music21_rnbert.model.compact import model as compact_model
from music21_rnbert.model.compact.features import describe
from music21_rnbert.numerics.decoding import Decoder, best_keys, decode
from music21_rnbert.numerics.prediction import CADENCES
from music21_rnbert.pipeline.models import load_model
from music21_rnbert.pipeline.scores import load_score
from tests.scores import CADENCE, notes_from, part_of


@pytest.fixture(scope="module")
def model():
    return load_model("compact", "cpu")


@pytest.fixture(scope="module")
def general():
    """One network for every piece, for the tests that reach into it."""
    return load_model(compact.WEIGHTS, "cpu")


@pytest.fixture(scope="module")
def cadence():
    return load_score(part_of(*CADENCE))


@pytest.fixture(scope="module")
def chorale():
    return load_score(corpus.parse("bach/bwv66.6"))


def figures(model, notes, **options):
    (prediction,) = model.predict([notes], **options)
    return [f"{label.key}: {label.figure}" for label in decode(prediction, Annotator())]


def test_a_cadence_with_or_without_spelling_and_metre(model, cadence):
    unspelled = replace(cadence, tpc=np.full_like(cadence.tpc, UNSPELLED))
    for notes in (cadence, unspelled, replace(unspelled, metred=False)):
        assert figures(model, notes) == ["C: I", "C: IV", "C: V7", "C: I"]


def test_a_piece_longer_than_a_window(model):
    chords = [(48, 55, 64), (53, 57, 60), (55, 59, 65), (48, 55, 64)] * 40
    rows = [
        (4 * bar + n, 1, pitch)
        for bar, chord in enumerate(chords)
        for n in range(4)
        for pitch in chord
    ]
    expected = ["C: I", *["C: IV", "C: V7", "C: I"] * 40]
    assert figures(model, notes_from(*rows, bars=len(chords))) == expected


def test_a_long_piece_comes_out_the_same_a_few_windows_at_a_time(general, chorale, monkeypatch):
    monkeypatch.setattr(general.network, "shape", replace(general.network.shape, window=8))
    in_runs = [each.keys for each in general.predict([chorale, chorale])]
    monkeypatch.setattr(compact_model, "_RUN", 1000)
    (at_once,) = general.predict([chorale])
    np.testing.assert_allclose(in_runs, [at_once.keys] * 2, atol=1e-3)


def test_the_shortlist_is_the_top_of_the_full_scores(model, chorale):
    (prediction,) = model.predict([chorale])
    slices = np.array([0, 0, 7, 30, 40])
    keys = np.array([9, 18, 4, 23, prediction.keys[40].argmax()])
    numerals, probabilities = prediction.shortlist(slices, keys, 3)
    for row, (index, key) in enumerate(zip(slices, keys, strict=True)):
        full = np.exp(prediction.numerals(np.full(len(prediction.slices), key))[index])
        assert numerals[row].tolist() == np.argsort(-full)[:3].tolist()
        np.testing.assert_allclose(probabilities[row], full[numerals[row]], rtol=1e-3)


def test_a_model_without_a_shortlist_gives_the_same_labels(model, chorale):
    (prediction,) = model.predict([chorale])
    quick, slow = (
        decode(p, Annotator()) for p in (prediction, replace(prediction, shortlist=None))
    )
    assert list(map(str, quick)) == list(map(str, slow))
    assert [x.confidence for x in quick] == pytest.approx([x.confidence for x in slow], abs=1e-3)


def test_probabilities_add_up(model, chorale):
    (prediction,) = model.predict([chorale])
    numerals = prediction.numerals(best_keys(prediction))
    assert numerals.shape == (len(prediction.slices), len(model.vocabulary))
    for probabilities in (np.exp(prediction.keys), np.exp(numerals), prediction.cadences):
        np.testing.assert_allclose(probabilities.sum(1), 1, atol=1e-4)


def test_a_chorale_that_closes_with_v_i_ends_its_phrase_with_an_authentic_cadence(model):
    (prediction,) = model.predict([load_score(corpus.parse("bach/bwv269"))])
    assert CADENCES[prediction.cadences[-1, 1:].argmax() + 1] == "PAC"
    assert prediction.phrase_ends[-1] > np.median(prediction.phrase_ends)


def test_a_style_changes_the_odds_and_a_wrong_one_is_refused_at_once(model, cadence):
    (plain,), (styled,) = model.predict([cadence]), model.predict([cadence], style="dcml")
    assert not np.allclose(plain.keys, styled.keys)
    with pytest.raises(OptionError, match=r"no style 'mine'.*tymoczko"):
        model.predict([cadence], style="mine")


@settings(max_examples=25)
@given(
    rows=st.lists(
        st.tuples(
            st.fractions(0, 40, max_denominator=7),
            st.sampled_from([Fraction(1, 256), Fraction(1, 3), 1, 600]),
            st.integers(-12, 150),
            st.integers(-60, 60) | st.just(UNSPELLED),
        ),
        min_size=1,
        max_size=6,
    ),
    metre=st.builds(Metre, st.integers(1, 300), st.sampled_from([1, 2, 3, 8, 10, 128, 1024])),
    signature=st.none() | st.integers(-30, 30),
)
def test_any_metre_pitch_and_spelling_is_safe(model, rows, metre, signature):
    measure = Measure(Fraction(0), Fraction(640), 1, metre, key_signature=signature)
    (prediction,) = model.predict([replace(notes_from(*rows), timeline=Timeline((measure,)))])
    assert np.isfinite(prediction.numerals(best_keys(prediction))).all()


def test_results_repeat_in_any_company_and_in_threads(model, chorale, cadence):
    def keys(pieces):
        return list(model.predict(pieces))[-1].keys

    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(keys, [[chorale], [cadence, chorale], [chorale, chorale]])
    assert all(np.array_equal(first, other) for other in others)


def test_pieces_that_share_batches_as_on_a_gpu_keep_their_labels(
    general, chorale, cadence, monkeypatch
):
    pieces = [cadence, chorale, cadence]
    alone = [decode(each, Annotator()) for each in general.predict(pieces)]
    monkeypatch.setattr(general, "shared_rows", 10_000)
    passes, heads = [], general.network.heads
    monkeypatch.setattr(general.network, "heads", lambda x: passes.append(len(x)) or heads(x))
    predictions = list(general.predict(pieces))
    assert passes == [sum(len(each.slices) for each in predictions)]
    for prediction, expected in zip(predictions, alone, strict=True):
        assert list(map(str, decode(prediction, Annotator()))) == list(map(str, expected))


def test_padding_changes_nothing(model, chorale, cadence):
    pieces = map(describe, (chorale, cadence))
    windows = [compact_model._Window(each.inputs, slice(0, len(each))) for each in pieces]
    with torch.inference_mode():
        padded, alone = model._encode(windows, 0)[1], model._encode(windows[1:], 0)[0]
    torch.testing.assert_close(padded, alone, atol=1e-4, rtol=0)


def test_the_callers_torch_settings_neither_change_nor_matter(model, cadence):
    (expected,) = model.predict([cadence])
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    torch.set_default_dtype(torch.float64)
    try:
        with torch.autocast("cpu"):
            predictions = compact.SOURCE.load("cpu").predict([cadence, cadence])
            np.testing.assert_array_equal(next(predictions).keys, expected.keys)
            assert torch.is_grad_enabled()
    finally:
        torch.set_default_dtype(torch.float32)
    assert torch.equal(torch.get_rng_state(), state)
    assert torch.get_num_threads() == threads


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_a_gpu_gives_the_cpus_labels(model, chorale):
    works = ["mozart/k155/movement1", "schumann_clara/polonaise_op1n1", "joplin/maple_leaf_rag"]
    pieces = [chorale, *(load_score(corpus.parse(work)) for work in works)]

    def labels(predictions):
        keys = [best_keys(each) for each in predictions]
        pairs = zip(predictions, keys, strict=True)
        numerals = [Decoder(each).search(key_path=path).numeral for each, path in pairs]
        return np.stack([np.concatenate(keys), np.concatenate(numerals)])

    on_cpu = list(model.predict(pieces))
    on_gpu = list(load_model("compact", "cuda").predict(pieces))
    lengths = np.concatenate([each.slices.length for each in on_cpu])
    assert np.average((labels(on_cpu) == labels(on_gpu)).all(0), weights=lengths) >= 0.99
