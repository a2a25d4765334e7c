"""Which files are taken for scores, and where their outputs go."""

import json
import shutil

import pytest
from music21 import converter, roman

import music21_rnbert
from music21_rnbert.batch import analyze_folder
from music21_rnbert.batch.plan import plan

pytestmark = pytest.mark.usefixtures("analysed")
TUNE = "[CEG]|[FAc]|[GBd]|[CEG]"


def test_the_structure_is_kept_and_other_files_are_passed_over(rnbert, scores, out, listing):
    scores.add("a.krn", "Bach/No. 1.KRN", ".git/b.krn", "Bach/._No. 1.KRN")
    scores.add("a.rntxt", "Bach/analysis.txt", "notes.tsv", "README.md", text="m1 C: I")
    (scores.folder / "Bach" / "circle").symlink_to(scores.folder)
    status, printed, err = rnbert("analyze", scores.folder, "-o", out)
    assert (status, err) == (0, "")
    assert printed.startswith("2 scores: 2 analysed.")
    assert listing(out) == ["Bach/No. 1.rntxt", "a.rntxt"]
    assert [each.figure for each in music21_rnbert.read(out / "a.rntxt")] == ["I", "IV", "V", "I"]


@pytest.mark.parametrize(
    ("format", "suffix"), [("romantext", "rntxt"), ("dcml", "tsv"), ("JAMS", "jams")]
)
def test_an_output_is_that_of_the_file_alone(rnbert, scores, out, tmp_path, format, suffix):
    score, alone = scores.add("a.krn"), tmp_path / f"alone.{suffix}"
    assert rnbert("analyze", scores.folder, "-o", out, "--to", format, "--grain", "fine")[0] == 0
    assert rnbert("analyze", score, "-o", alone, "--grain", "fine")[0] == 0
    assert (out / f"a.{suffix}").read_bytes() == alone.read_bytes()


@pytest.mark.parametrize("format", ["musicxml", "mxl"])
@pytest.mark.parametrize("place", [".", "labelled"])
def test_labelled_scores_are_not_taken_for_scores_next_time(scores, format, place):
    scores.add("a.krn")
    [outcome] = analyze_folder(scores.folder, scores.folder / place, format=format)
    labelled = converter.parse(outcome.outputs[0], forceSource=True)
    assert [each.figure for each in labelled[roman.RomanNumeral]] == ["I", "IV", "V", "I"]
    assert len(analyze_folder(scores.folder, scores.folder / place, format=format)) == 1
    assert len(analyze_folder(scores.folder, scores.folder / "elsewhere")) == 1


def test_an_input_is_never_replaced(rnbert, scores, awkward):
    score = shutil.copy(awkward / "voltas.musicxml", scores.add("a.krn").with_name("v.musicxml"))
    arguments = scores.folder, "-o", scores.folder, "--to", "musicxml", "--force"
    status, printed, _ = rnbert("analyze", *arguments)
    assert status == 1
    assert "is also an input" in printed
    assert score.read_bytes() == (awkward / "voltas.musicxml").read_bytes()


def targets(tmp_path, names, **options):
    entries = plan([tmp_path / name for name in names], tmp_path, ".rntxt", **options)
    by_score = {entry.score: entry for entry in entries}
    return [by_score[tmp_path / name].target for name in names]


def test_namesakes_keep_their_suffixes(tmp_path):
    names = ["a.krn", "a.mxl", "b.krn", "c/a.krn"]
    expected = ["a.krn.rntxt", "a.mxl.rntxt", "b.rntxt", "c/a.rntxt"]
    assert targets(tmp_path, names, when_in_rome=False) == expected


@pytest.mark.parametrize("when_in_rome", [False, True])
def test_no_two_scores_share_an_output_in_any_letter_case(tmp_path, when_in_rome):
    names = ["a.krn", "A.krn", "a.KRN", "a.mxl", "a.krn.xml", "a/score.mxl", "A/score.mxl"]
    found = targets(tmp_path, names, when_in_rome=when_in_rome)
    assert len({each.casefold() for each in found}) == len(names)


@pytest.mark.usefixtures("moody")
def test_each_piece_of_a_file_has_its_own_output(rnbert, scores, out, listing):
    book = scores.add_tunes("a.abc", TUNE, TUNE, TUNE)
    book.write_text(book.read_text().replace("T:t2", "T:bug"))
    scores.add_tunes("b.abc", TUNE, TUNE)
    scores.add("b-1.krn")
    status, printed, _ = rnbert("analyze", scores.folder, "-o", out, "--to", "moody")
    assert status == 1
    assert "a.abc: piece 2 of 3: " in printed
    expected = ["a-1", "a-3", "b-1", "b.abc-1", "b.abc-2"]
    assert listing(out) == [f"{name}.moody" for name in expected]


def test_when_in_rome(scores, out, listing):
    scores.add("Op1/1/score.krn", "Op1/1/analysis_on_score.krn", "Op1/2/song.krn", "x.krn", "y.krn")
    scores.add("Op1/2/analysis.txt", text="m1 C: I")
    scores.add_tunes("Op1/1/score.abc", TUNE)
    scores.add_tunes("book.abc", TUNE, TUNE)
    analyze_folder(scores.folder, out, when_in_rome=True)
    folders = ["Op1/1", "Op1/2", "book/1", "book/2", "x", "y"]
    assert listing(out) == [
        "Op1/1/analysis_abc_automatic.rntxt",
        *(f"{each}/analysis_automatic.rntxt" for each in folders),
    ]


def test_bad_files_are_logged_and_stop_nothing(rnbert, scores, out, listing):
    scores.add("good.krn")
    scores.add("empty.mxl", text="")
    scores.add("sub/junk.musicxml", text="<junk")
    (scores.folder / "gone.krn").symlink_to("nowhere")
    status, printed, err = rnbert("analyze", scores.folder, "-o", out)
    assert (status, err, listing(out)) == (1, "", ["good.rntxt"])
    assert f"failed: {scores.folder / 'empty.mxl'}: the file is empty" in printed
    assert "4 scores: 1 analysed, 3 failed." in printed
    lines = map(json.loads, (out / "rnbert-log.jsonl").read_text().splitlines())
    log = {line.pop("score"): line for line in lines}
    assert log.pop("good.krn") == {
        "version": 1,
        "status": "written",
        "outputs": ["good.rntxt"],
        "error": None,
        "warnings": [],
    }
    assert sorted(log) == ["empty.mxl", "gone.krn", "sub/junk.musicxml"]
    assert all(line["status"] == "failed" and line["error"] for line in log.values())


def test_a_progress_bar_on_a_terminal(rnbert, scores, out, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    scores.add("a.krn", "b.krn")
    assert "2 of 2 scores" in rnbert("analyze", scores.folder, "-o", out)[2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("scores", "with -o"),
        ("scores -o out.rntxt", "expected a folder"),
        ("scores/empty -o out", "no scores"),
        ("scores -o out --to pdf", "musicxml"),
        ("scores -o out --cadences", "--to musicxml"),
        ("scores -o out --pin x", "--pin goes with one score"),
        ("scores -o out --jobs 0", "1 or more"),
        ("scores -o out --time-limit 0", "more than 0"),
        ("scores -o out --model compakt", "no model 'compakt'"),
        ("scores -o out --grain rough", "no grain"),
        ("scores -o out --scheduler=", "is empty"),
        ("scores/a.krn --when-in-rome", "goes with a folder"),
        ("scores/a.krn --to musicxml", "needs an output file"),
    ],
)
def test_mistakes_get_one_line(rnbert, scores, out, monkeypatch, arguments, message):
    (scores.add("a.krn").parent / "empty").mkdir()
    monkeypatch.chdir(out.parent)
    status, printed, err = rnbert("analyze", *arguments.split())
    assert (status, printed, err.count("\n")) == (2, "", 1)
    assert message in err
    assert not out.exists()
