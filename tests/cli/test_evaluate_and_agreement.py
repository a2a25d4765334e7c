import json
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from music21_rnbert import RnbertWarning, read, write
from music21_rnbert.pipeline.measuring import inputs
from music21_rnbert.pipeline.measuring.agreement import agreement
from music21_rnbert.pipeline.measuring.evaluate import evaluate

UPBEAT = "Time Signature: 3/4\nm0 b3 a: V\nm1 i\nm2 {} b3 {}\nm3 i\n"
OTHER_PIECE = "Time Signature: 3/4\nm1 Eb: I\nm2 IV\nm3 V7\nm4 I\nm5 ii\nm6 V\nm7 I\n"


@pytest.fixture
def as_json(rnbert):
    def run(*arguments):
        status, out, err = rnbert(*arguments, "--json")
        assert status == 0, err
        return json.loads(out)

    return run


@pytest.fixture
def refusal(rnbert):
    def run(*arguments):
        status, out, err = rnbert(*arguments)
        assert (status, out) == (2, "")
        return err

    return run


@pytest.fixture
def piece(awkward, tmp_path):
    """Ten quarter notes, nine in the score. Ben departs from Ann for one, Cy for two others."""
    folder = tmp_path / "upbeat"
    folder.mkdir()
    shutil.copy(awkward / "pickup-numbered-1.musicxml", folder / "score.musicxml")
    for tag, name, figures in [("", "Ann", "iv V"), ("_B", "Ben", "iv V7"), ("_C", "Cy", "iv6 V")]:
        text = f"Analyst: {name}\n{UPBEAT.format(*figures.split())}"
        (folder / f"analysis{tag}.txt").write_text(text)
    return folder


def by_reference(found, measure):
    return {pair["reference"]: pair["scores"][measure] for pair in found["pairs"]}


def test_unknown_chords_give_no_score_and_stay_out_of_the_mean(as_json, awkward):
    found = as_json("evaluate", awkward / "unknown-chords.jams", "--annotator", "estimate")
    assert by_reference(found, "root") == {"a": pytest.approx(2 / 3), "b": None}
    assert found["scores"]["root"] == pytest.approx(2 / 3)
    assert found["scores"]["key"] is None


def test_a_partial_annotator_counts_where_they_annotated(as_json, awkward):
    file = awkward / "partial-annotator.jams"
    found = as_json("evaluate", file, file, "--annotator", "estimate")
    assert by_reference(found, "root") == {"a": 1, "b": 1 / 2}
    assert found["scores"]["root"] == 3 / 4


def test_the_estimate_among_several_must_be_named(refusal, awkward):
    assert "--annotator" in refusal("evaluate", awkward / "partial-annotator.jams")


@pytest.mark.filterwarnings("ignore::music21_rnbert.RnbertWarning")
@pytest.mark.parametrize("suffix", ["rntxt", "harmonies.tsv", "jams", "lab"])
def test_formats_may_be_mixed(as_json, awkward, tmp_path, suffix):
    source = awkward / "minor-six-seven.rntxt"
    scores = as_json("evaluate", write(read(source), tmp_path / f"x.{suffix}"), source)["scores"]
    assert set(scores.values()) == {1, None}
    assert scores["numeral"] == (None if suffix == "lab" else 1)


def test_a_score_is_analysed_first(as_json, piece):
    found = as_json("evaluate", piece / "score.musicxml", piece / "analysis.txt")
    assert found["pairs"][0]["estimate"] == "compact"
    assert found["scores"]["key"] == found["scores"]["key_per_slice"] == 1


def test_folders_are_matched_piece_by_piece(rnbert, tmp_path):
    for name, text in {
        "ours/one.rntxt": UPBEAT.format("iv", "V"),
        "ours/two.rntxt": OTHER_PIECE,
        "ours/three.rntxt": OTHER_PIECE,
        "theirs/one.txt": UPBEAT.format("iv", "V7"),
        "theirs/two.txt": OTHER_PIECE,
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    _, out, err = rnbert("evaluate", tmp_path / "ours", tmp_path / "theirs", "--json")
    assert json.loads(out)["scores"]["numeral"] == pytest.approx(30 / 31)
    assert "three is left out" in err
    with pytest.warns(RnbertWarning, match="three is left out"):
        found = agreement(tmp_path / "ours", tmp_path / "theirs")
    assert found.summary.pairwise["numeral"] == pytest.approx(30 / 31)
    assert list(found.skipped) == ["three"]


def test_agreement_in_a_folder_and_among_its_files(as_json, piece):
    (piece / "analysis_automatic.rntxt").write_text(UPBEAT.format("iv", "V"))
    for paths in ([piece], sorted(piece.iterdir())):
        found = as_json("agreement", *paths)
        assert found["pieces"][0]["people"] == ["Ann", "Ben", "Cy"]
        assert found["pairwise"]["numeral"] == pytest.approx((8 + 7 + 6) / 27)
        assert found["ceiling"] == found["pairwise"]
        assert found["alpha"].keys() == found["pairwise"].keys()
        (model,) = found["models"].values()
        assert model["scores"]["numeral"] == pytest.approx((9 + 8 + 7) / 27)


def test_complete_pieces_in_two_folders_stay_apart(as_json, piece):
    other = shutil.copytree(piece, piece.with_name("again"))
    assert [each["piece"] for each in as_json("agreement", piece, other)["pieces"]] == [
        "upbeat",
        "again",
    ]


def test_the_model_joins_in_unless_it_trained_on_the_piece(rnbert, as_json, piece, monkeypatch):
    assert as_json("agreement", piece, "--model", "compact")["models"]["compact"]["pieces"] == 1
    monkeypatch.setattr(inputs, "was_trained_on", lambda notes: True)
    found = as_json("agreement", piece, "--model", "compact")
    assert (found["models"], found["pieces"][0]["trained"]) == ({}, True)
    assert as_json("agreement", piece, "--model", "compact", "--include-trained")["models"]
    assert "trained on this music" in rnbert("evaluate", piece, piece)[2]


def test_the_consensus_is_exported_and_never_overwrites(rnbert, refusal, piece, tmp_path):
    target = tmp_path / "vote.rntxt"
    assert rnbert("agreement", piece, "--consensus", target)[0] == 0
    assert [label.figure for label in read(target)] == ["V", "i", "iv", "V", "i"]
    assert read(target).annotator.automatic
    assert "already exists" in refusal("agreement", piece, "--consensus", target)
    rnbert("agreement", piece, "--consensus", tmp_path / "votes", "--to", "jams")
    assert len(read(tmp_path / "votes" / "upbeat.jams")) == 5


def test_disagreements_are_listed_by_bar(rnbert, piece, tmp_path):
    (piece / "analysis_C.txt").write_text("Analyst: =1+1\n" + UPBEAT.format("iv", "V"))
    files = sorted(piece.glob("*.txt"))
    assert "m2 b3 quality a: V | a: V7" in " ".join(
        rnbert("agreement", *files, "--disagreements", "-")[1].split()
    )
    rnbert("agreement", *files, "--disagreements", tmp_path / "list.csv")
    assert pd.read_csv(tmp_path / "list.csv").other.tolist() == ["Ben", "'=1+1"]


def test_the_report(rnbert, refusal, piece, tmp_path):
    (piece / "analysis_C.txt").write_text("Analyst: <script>\n" + UPBEAT.format("iv6", "V"))
    folder = tmp_path / "report"
    assert rnbert("agreement", piece, "--report", folder)[0] == 0
    page = (folder / "index.html").read_text()
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    assert all(f'src="{each.name}"' in page for each in folder.glob("*.png"))
    assert (folder / "agreement-by-measure.png").is_file()
    assert "already exists" in refusal("agreement", piece, "--report", folder)


def test_refusals_name_the_cause(refusal, as_json, piece, tmp_path):
    ann, other = piece / "analysis.txt", tmp_path / "other.rntxt"
    other.write_text(OTHER_PIECE)
    assert "single annotator (Ann)" in refusal("agreement", ann)
    assert "single annotator (Ann)" in refusal("agreement", ann, ann)
    assert "does not fit" in refusal("agreement", ann, other)
    assert "does not fit" in refusal("evaluate", other, ann)
    assert "does not fit the score" in refusal("evaluate", piece / "score.musicxml", other)
    assert "no reference" in refusal("evaluate", ann)
    assert "no such file" in refusal("evaluate", ann, tmp_path / "missing.txt")
    assert "needs the notes" in refusal("agreement", *piece.glob("*.txt"), "--model", "compact")
    assert as_json("evaluate", other, ann, "--no-check", "--partial")["scores"]["key"] == 0


def test_a_score_may_be_named_from_music21s_corpus(rnbert, tmp_path):
    name, files = "corpus:bach/bwv269", [tmp_path / "ann.txt", tmp_path / "ben.txt"]
    for file in files:
        file.write_text("Time Signature: 3/4\nm0 b3 G: I\nm1 b2 IV6 b3 V6\nm2 I b2 V b3 vi\n")
    assert rnbert("evaluate", name, files[0])[0] == 0
    assert agreement(name, *files).pieces[0].notes is not None


@pytest.mark.filterwarnings("ignore:.*moved bars")
def test_scores_may_lie_in_a_folder_of_their_own(piece, tmp_path):
    for folder, file in [
        ("ann", "analysis.txt"),
        ("ben", "analysis_B.txt"),
        ("s", "score.musicxml"),
    ]:
        (tmp_path / folder).mkdir()
        for name in "xy":
            shutil.copy(piece / file, (tmp_path / folder / name).with_suffix((piece / file).suffix))
    ann, ben, scores = tmp_path / "ann", tmp_path / "ben", tmp_path / "s"
    assert [len(each.notes) > 0 for each in agreement(ann, ben, score=scores).pieces] == [True] * 2
    for job in (agreement, evaluate):
        assert job(ann / "x.txt", ben / "x.txt", score=scores).pieces[0].notes is not None


def test_a_models_disagreements_are_listed_too(rnbert, piece):
    out = rnbert("agreement", piece, "--model", "compact", "--disagreements", "-")[1]
    assert "Ann | Ben" in out
    assert " | compact" in out


def test_the_output_says_when_the_model_made_the_estimate(rnbert, piece):
    for estimate, expected in [("score.musicxml", True), ("analysis_B.txt", False)]:
        out = rnbert("evaluate", piece / estimate, piece / "analysis.txt")[1]
        assert ("The model analysed the score" in out) == expected


def test_a_line_of_credits_is_cut_to_a_name(rnbert, piece):
    credits = "Ben Lee, with his students. See https://example.org/ben"
    (piece / "analysis_B.txt").write_text(f"Analyst: {credits}\n{UPBEAT.format('iv', 'V')}")
    out = rnbert("evaluate", piece / "analysis.txt", piece / "analysis_B.txt")[1]
    assert out.startswith("Ann against Ben Lee.")


def test_a_draft_that_still_counts_as_automatic_is_named(refusal, piece):
    draft = piece / "draft.rntxt"
    draft.write_text("Analyst: Di (automatic analysis)\n" + UPBEAT.format("iv", "V"))
    message = refusal("agreement", piece / "analysis.txt", draft)
    assert f"{draft}, replace the whole Analyst line" in message


def test_movements_are_not_taken_for_annotators(refusal, tmp_path):
    file = tmp_path / "sonata.rntxt"
    file.write_text(f"Movement: 1\n{OTHER_PIECE}Movement: 2\n{OTHER_PIECE}")
    assert "2 movements" in refusal("agreement", file)


def test_training_pieces_are_left_out_of_a_folders_scores(rnbert, piece, awkward, monkeypatch):
    for name in ("voltas.musicxml", "voltas.harmonies.tsv"):
        shutil.copy(awkward / name, piece.parent)
    monkeypatch.setattr(inputs, "was_trained_on", lambda notes: notes.timeline.end < 10)
    found = json.loads(rnbert("evaluate", piece.parent, piece.parent, "--json")[1])
    assert [pair["piece"] for pair in found["pairs"]] == ["voltas"]
    assert found["skipped"] == {"upbeat": "the model trained on it"}


def test_analyses_serve_in_place_of_paths(piece):
    ann, ben = read(piece / "analysis.txt"), read(piece / "analysis_B.txt")
    assert evaluate(ben, [ann]).scores["numeral"] == 0.9
    assert agreement(ann, piece / "analysis_B.txt").summary.pairwise["numeral"] == 0.9


def test_torch_is_not_loaded_without_a_model(piece):
    code = (
        "import sys; from music21_rnbert.pipeline.measuring import agreement, evaluate, outputs;"
        "p = sys.argv[1]; agreement.agreement(p).to_json();"
        "evaluate.evaluate(p + '/analysis.txt', p).to_json(); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code, piece], text=True) == "False\n"


@pytest.mark.parametrize(
    ("command", "option"), [("evaluate", "--disagreements"), ("agreement", "--consensus")]
)
def test_an_input_is_never_replaced(rnbert, awkward, tmp_path, command, option):
    mine = shutil.copy(awkward / "minor-six-seven.rntxt", tmp_path)
    other = awkward / "minor-six-seven.harmonies.tsv"
    status, _, errors = rnbert(command, mine, other, option, mine, "--force")
    assert (status, "is also the input" in errors) == (2, True)
