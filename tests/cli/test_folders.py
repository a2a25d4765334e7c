"""`convert`, `check` and `agreement` on folders."""

import json
from dataclasses import replace

import pytest

from music21_rnbert import read, write
from music21_rnbert.core.analysis import Annotator
from tests.scores import CADENCE, part_of

RIGHT = "Time Signature: 4/4\nm1 C: I\nm2 IV\nm3 V7\nm4 I\n"
SLIP = RIGHT.replace("IV", "iii")


@pytest.fixture
def folder(tmp_path):
    """Fills a folder; a file without text is a score of I IV V7 I."""

    def fill(name, files):
        for file, text in files.items():
            path = tmp_path / name / file
            path.parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                part_of(*CADENCE).write("musicxml", path)
            else:
                path.write_text(text)
        return tmp_path / name

    return fill


def listing(place):
    return sorted(each.relative_to(place).as_posix() for each in place.rglob("*.*"))


def figures(path):
    return [label.figure for label in read(path)]


def test_convert_keeps_the_structure_and_goes_past_a_bad_file(rnbert, folder, tmp_path):
    files = {"a.rntxt": "m1 C: I\nm2 nonsense\n", "op1/b.rntxt": RIGHT, "README.txt": "Read me"}
    source = folder("in", files | {"c.rntxt": RIGHT, "c.txt": SLIP, "plain.musicxml": None})
    status, out, err = rnbert("convert", source, tmp_path / "out", "--to", "jams")
    assert (status, out) == (1, f"3 written to {tmp_path / 'out'}, 1 failed.\n")
    assert err.startswith(f"error: {source / 'a.rntxt'}:2")
    assert listing(tmp_path / "out") == ["c.rntxt.jams", "c.txt.jams", "op1/b.jams"]
    assert figures(tmp_path / "out/c.txt.jams") == ["I", "iii", "V7", "I"]


def test_convert_replaces_a_result_only_when_asked(rnbert, folder):
    source = folder("in", {"a.rntxt": RIGHT, "out/a.rntxt": SLIP})
    status, _, err = rnbert("convert", source, source / "out")
    assert (status, (source / "out/a.rntxt").read_text()) == (1, SLIP)
    assert "--force" in err
    assert rnbert("convert", source, source / "out", "--force")[0] == 0
    assert listing(source) == ["a.rntxt", "out/a.rntxt"]
    assert figures(source / "out/a.rntxt")[1] == "IV"


def test_convert_never_replaces_an_input(rnbert, folder):
    source = folder("in", {"a.rntxt": RIGHT, "a.txt": SLIP})
    status, _, err = rnbert("convert", source, source, "--force")
    assert (status, (source / "a.rntxt").read_text()) == (1, RIGHT)
    assert "also an input" in err


def test_a_folder_goes_under_its_scores_and_comes_back(rnbert, folder, tmp_path):
    source, scores = folder("in", {"a.rntxt": SLIP}), folder("scores", {"a.musicxml": None})
    labelled, back = tmp_path / "labelled", tmp_path / "back"
    assert rnbert("convert", source, labelled, "--to", "musicxml", "--score", scores)[0] == 0
    assert rnbert("convert", labelled, back)[0] == 0
    assert figures(back / "a.rntxt") == ["I", "iii", "V7", "I"]
    assert f"{labelled / 'a.musicxml'}: 1 probable slip" in rnbert("check", labelled)[1]


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("convert IN", "name one for the results"),
        ("convert IN x.jams", "a file's name"),
        ("convert IN out --to pdf", "cannot write format"),
        ("convert IN out --beats b.txt", "one score"),
        ("check IN", "no score of any"),
        ("check IN --threshold 7", "the threshold is 7"),
        ("check IN a.rntxt", "two folders"),
    ],
)
def test_a_mistake_in_the_command_is_one_error(rnbert, folder, monkeypatch, words, reason):
    monkeypatch.chdir(folder("IN", {"a.rntxt": RIGHT, "b.rntxt": RIGHT}).parent)
    status, _, err = rnbert(*words.split())
    assert (status, err.count("\n")) == (2, 1)
    assert reason in err


def test_check_goes_through_a_folder(rnbert, folder):
    files = {"a.rntxt": RIGHT, "b.rntxt": SLIP, "b_automatic.rntxt": SLIP, "lone.rntxt": RIGHT}
    source = folder("in", files | {"a.musicxml": None, "b.musicxml": None})
    status, out, _ = rnbert("check", source)
    assert status == 1
    assert out.startswith(f"{source / 'b.rntxt'}:3: m2 b1")
    assert "1 probable slip in 2 files; 0 failed. Left out 1 without a score" in out

    (source / "a.musicxml").write_text("<score")
    status, out, err = rnbert("check", source, "--json")
    result = json.loads(out)
    assert (status, list(result["failed"])) == (2, [str(source / "a.rntxt")])
    assert "a.musicxml" in err
    assert [len(each["findings"]) for each in result["checked"]] == [1]


def test_check_matches_two_folders_by_name(rnbert, folder):
    scores = folder("scores", {"a.musicxml": None, "b.musicxml": None})
    status, out, _ = rnbert("check", scores, folder("mine", {"b.rntxt": RIGHT}))
    assert (status, out) == (0, "0 probable slips in 1 file; 0 failed.\n")


@pytest.fixture
def chorale(folder):
    """Two readings of a chorale's opening, as When in Rome has them, and no score."""
    opening = "Time Signature: 3/4\nm0 b3 G: I\nm1 b2 IV6 b3 V6\nm2 I b2 V b3 vi\nm3 IV b3 I\n"
    remote = json.dumps({"remote_score_music21": "bach/bwv269.mxl"})
    readings = {"analysis.txt": opening, "analysis_B.txt": opening.replace("V6", "V65")}
    return folder("001", readings | {"remote.json": remote})


def test_agreement_follows_remote_json_to_music21s_corpus(rnbert, chorale):
    status, out, err = rnbert("agreement", chorale, "--model", "compact", "--include-trained")
    assert status == 0, err
    assert "compact against a person" in out


@pytest.mark.parametrize("text", ["{", '{"remote_score_music21": "nobody/nothing.mxl"}'])
def test_a_remote_json_that_leads_nowhere_is_named(rnbert, chorale, text):
    (chorale / "remote.json").write_text(text)
    status, _, err = rnbert("agreement", chorale)
    assert status == 0
    assert "remote.json is not followed" in err


def test_agreement_prints_five_measures_unless_asked_for_all(rnbert, chorale):
    def measures(*flags):
        table = rnbert("agreement", chorale, *flags)[1].split("\n\n")[1]
        return [row.split()[0] for row in table.splitlines()[1:]]

    assert measures() == ["key", "degree", "inversion", "numeral", "root"]
    assert {*measures(), "quality", "tetrads_inv"} < set(measures("--all-measures"))
    assert "--all-measures shows" in rnbert("agreement", chorale)[1]


@pytest.mark.parametrize("text", ["", "m1 C: I\nm2 nonsense\n"])
def test_agreement_names_a_lone_file_that_cannot_be_read(rnbert, folder, text):
    source = folder("in", {"a.rntxt": RIGHT, "a_B.txt": SLIP, "lone.rntxt": text})
    status, out, err = rnbert("agreement", source)
    assert status == 0
    assert f"lone is left out: {source / 'lone.rntxt'}" in err
    assert "fewer than two" not in out + err


@pytest.mark.parametrize(
    ("names", "tags"),
    [(["Ann Lee", "Bo"], ["Ann-Lee", "Bo"]), (["a/b", "A b"], ["a-b_1", "A-b_2"])],
)
def test_convert_gives_each_annotator_a_file(rnbert, folder, tmp_path, names, tags):
    texts = folder("texts", {"1.rntxt": RIGHT, "2.rntxt": SLIP})
    both = [
        replace(read(path), annotator=Annotator(name))
        for path, name in zip(sorted(texts.iterdir()), names, strict=True)
    ]
    source, out = folder("in", {"README.txt": ""}), tmp_path / "out"
    write(both, source / "song.jams")
    assert rnbert("convert", source, out)[:2] == (0, f"2 written to {out}, 0 failed.\n")
    assert [figures(out / f"song/analysis_{tag}.rntxt")[1] for tag in tags] == ["IV", "iii"]
    assert rnbert("agreement", out)[0] == 0
    assert "--force" in rnbert("convert", source, out)[2]
