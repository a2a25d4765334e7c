"""Files as a release wrote them. They are never rewritten; a new version adds its own."""

import json
import shutil
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import music21_rnbert
from music21_rnbert.adapters.corpus import Corpus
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


@pytest.mark.parametrize(("version", "style"), [(1, "example"), (2, None), (3, None)])
def test_a_stored_checkpoint_gives_what_its_release_gave(awkward, version, style):
    """Its weights are random; the JSON beside it holds what its release made of them."""
    path = Path(__file__).with_name(f"checkpoint-{version}.safetensors")
    expected = json.loads(path.with_suffix(".json").read_text())
    notes = load_score(awkward / "triplet-voices.musicxml")
    (prediction,) = load_model(path, "cpu").predict([notes], style=style)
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


def test_a_stored_corpus_has_its_analysis(awkward):
    corpus = Corpus(Path(__file__).with_name("corpus-1"))
    [entry] = corpus.entries
    score = awkward / "triplet-voices.musicxml"
    written = music21_rnbert.read(score.with_suffix(".rntxt"), score=score)
    assert list(map(str, corpus.analysis(entry))) == list(map(str, written))
    assert corpus.notes(entry.score).pitch.tolist() == load_score(score).pitch.tolist()


def test_a_stored_folder_run_goes_on_and_keeps_an_edited_output(awkward, tmp_path):
    out = shutil.copytree(Path(__file__).with_name("folder-1"), tmp_path / "out")
    (scores := tmp_path / "s").mkdir()
    for name in "ab":
        shutil.copy(awkward / "triplet-voices.musicxml", scores / f"{name}.musicxml")
    (out / "b.rntxt").write_text("m1 C: I6\n")
    summary = music21_rnbert.analyze_folder(scores, out, jobs=1, progress=False)
    assert [each.status for each in summary] == ["written", "kept"]
    assert (out / "b.rntxt").read_text() == "m1 C: I6\n"


def test_evaluation_json_keeps_its_fields(awkward):
    stored = json.loads(Path(__file__).with_name("evaluation-1.json").read_text())
    analysis = music21_rnbert.read(awkward / "triplet-voices.rntxt")
    now = json.loads(music21_rnbert.evaluate(analysis, analysis).to_json())
    assert now.keys() >= stored.keys()
    assert (now["version"], now["scores"]) == (stored["version"], stored["scores"])
