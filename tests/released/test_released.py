"""Files as a release wrote them. They are never rewritten; a new version adds its own."""

import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import music21_rnbert
from music21_rnbert.pipeline.models import load_model
from music21_rnbert.pipeline.scores import load_score

STORED = sorted(Path(__file__).parent.glob("analysis-*"))


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.name)
def test_a_stored_analysis_opens_whole(path):
    analysis = music21_rnbert.read(path)
    assert (analysis.title, analysis.annotator.name) == ("Sample", "Example")
    assert [str(label) for label in analysis] == [
        "m0 b3 F: V",
        "m1 b1 F: I",
        "m1 b2.33 F: vi",
        "m1 b3 C: ii",
        "m2a b1 C: V65/V",
        "m2a b3 C: V[no3][add4]",
        "m2b b1 C: Ger65",
        "m2b b2 C: Cad64",
        "m2b b3 C: V7",
        "m3 b1 C: I",
    ]
    assert analysis[2].start == Fraction(7, 3)


@pytest.mark.parametrize("name", ["analysis-2.jams", "analysis-2.tsv"])
def test_version_2_has_authors(name):
    analysis = music21_rnbert.read(Path(__file__).with_name(name))
    assert [label.author for label in analysis] == ["model"] * 2 + ["person"] * 8


@pytest.mark.parametrize("name", ["analysis-2.jams", "analysis-2.tsv", "analysis-2.rntxt"])
def test_version_2_tells_a_models_alternatives_from_a_persons(name):
    analysis = music21_rnbert.read(Path(__file__).with_name(name))
    first, last = analysis[0].alternatives[0], analysis[-1].alternatives[0]
    assert (first.figure, last.figure) == ("V7", "vi")
    models = [x.figure for _, labels in analysis.variants for x in labels if x.author == "model"]
    assert models == ["V7"] or first.probability == 0.25


def test_a_stored_checkpoint_gives_what_its_release_gave(awkward):
    """Its weights are random; the JSON beside it holds what 0.1.0 made of them."""
    path = Path(__file__).with_name("checkpoint-1.safetensors")
    expected = json.loads(path.with_suffix(".json").read_text())
    notes = load_score(awkward / "triplet-voices.musicxml")
    (prediction,) = load_model(path, "cpu").predict([notes], style="example")
    np.testing.assert_allclose(prediction.keys[:, :2], expected["keys"], atol=1e-3)
    in_g = prediction.numerals(np.full(len(prediction.keys), 7))
    np.testing.assert_allclose(in_g, expected["numerals"], atol=1e-3)


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parent.glob("labelled-*")), ids=lambda path: path.name
)
def test_a_labelled_score_keeps_its_edit_and_gives_up_the_models_labels(path):
    analysis = music21_rnbert.analyze(path, pins="m3 V")
    assert [each.figure for each in analysis] == ["I", "ii6", "V", "I"]
    assert [each.author for each in analysis] == ["model", "person", "person", "model"]


@pytest.mark.parametrize("name", ["labelled-3.musicxml", "labelled-3.mscx", "draft-1.rntxt"])
def test_a_record_tells_the_models_labels_from_an_edit(name):
    """The model wrote I IV V7 I, and the second label was retyped."""
    analysis = music21_rnbert.read(Path(__file__).with_name(name))
    assert [each.figure for each in analysis] == ["I", "ii6", "V7", "I"]
    assert [each.author for each in analysis] == ["model", "person", "model", "model"]
