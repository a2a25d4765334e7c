import subprocess
import sys
from dataclasses import replace

import pytest
from music21 import converter, expressions

import music21_rnbert


def test_romantext_goes_to_standard_output(rnbert, awkward):
    status, out, err = rnbert("analyze", awkward / "split-bar.krn")
    assert (status, err) == (0, "")
    assert "m0 b3 D: I" in out
    assert "m2 I b3 :|| ||: vi\n" in out


@pytest.mark.parametrize("suffix", ["rntxt", "tsv", "jams"])
def test_every_output_reads_back(rnbert, awkward, tmp_path, suffix):
    output = tmp_path / f"out.{suffix}"
    assert rnbert("analyze", awkward / "voltas.musicxml", "-o", output)[0] == 0
    analysis = music21_rnbert.read(output)
    assert [each.figure for each in analysis] == ["I", "IV", "V", "V7", "I"]
    assert analysis.annotator.automatic


@pytest.mark.parametrize("suffix", ["musicxml", "mxl"])
def test_a_labelled_score(rnbert, awkward, tmp_path, suffix):
    output = tmp_path / f"out.{suffix}"
    assert rnbert("analyze", awkward / "chord-symbols.musicxml", "-o", output)[0] == 0
    score = converter.parse(output, forceSource=True)
    assert [each.content for each in score[expressions.TextExpression]] == ["G:"]
    assert [each.figure for each in score["RomanNumeral"]] == ["I", "IV", "V7", "I"]
    assert len(score["ChordSymbol"]) == 4
    assert list(tmp_path.iterdir()) == [output]


def test_an_existing_file_needs_force_and_the_input_is_never_replaced(rnbert, awkward, tmp_path):
    score, output = tmp_path / "in.musicxml", tmp_path / "out.rntxt"
    score.write_bytes((awkward / "voltas.musicxml").read_bytes())
    output.write_text("mine")
    status, _, err = rnbert("analyze", score, "-o", output)
    assert (status, output.read_text()) == (2, "mine")
    assert "--force" in err
    assert rnbert("analyze", score, "-o", output, "--force")[0] == 0
    assert "is also the input" in rnbert("analyze", score, "-o", score, "--force")[2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["analyze", "missing.mxl"], "missing.mxl: no such file"),
        (["analyze", "long-bar.rntxt"], "not a score"),
        (["analyze", "voltas.musicxml", "-o", "x.pdf"], "unknown suffix"),
        (["analyze", "voltas.musicxml", "--model", "compakt"], "no model 'compakt'"),
        (["convert", "voltas.musicxml"], "a score without Roman numerals"),
        (["convert", "long-bar.rntxt", "x.musicxml"], "--score"),
        (["convert", "partial-annotator.jams", "x.lab"], "--annotator"),
        (["analyze", "voltas.musicxml", "-o", "x.mxl", "--beats", "b.txt"], "with a MIDI file"),
        (["doubts", "unknown-chords.jams", "--pin", "m1 V"], "--pin goes with a score"),
        (["doubts", "voltas.musicxml", "--annotator", "other"], "goes with an analysis"),
        (["agreement", "partial-annotator.jams", "--to", "jams"], "needs --consensus"),
    ],
)
def test_mistakes_get_one_line(rnbert, awkward, monkeypatch, arguments, message):
    monkeypatch.chdir(awkward)
    status, out, err = rnbert(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_convert_never_replaces_its_beat_file(rnbert, awkward, tmp_path):
    beats = tmp_path / "beats.csv"
    beats.write_text("0.5\n1.0\n")
    inputs = ["--score", awkward / "no-metre.mid", "--beats", beats]
    status, _, err = rnbert("convert", awkward / "long-bar.rntxt", beats, *inputs, "--force")
    assert (status, beats.read_text()) == (2, "0.5\n1.0\n")
    assert "is also the input" in err


def test_convert_puts_a_persons_analysis_under_the_score(rnbert, awkward, tmp_path):
    source, score = awkward / "long-bar.rntxt", awkward / "long-bar.musicxml"
    assert rnbert("convert", source, tmp_path / "out.musicxml", "--score", score)[0] == 0
    assert 'text="Cad64"' in (tmp_path / "out.musicxml").read_text()


def test_help_and_convert_never_load_torch(awkward, tmp_path):
    code = f"""
import contextlib, sys
from music21_rnbert.cli.main import main
source = {str(awkward / "voltas.harmonies.tsv")!r}
for arguments in ["--help"], ["models"], ["convert", source], ["evaluate", source, source]:
    with contextlib.suppress(SystemExit):
        main(arguments)
print("torch" in sys.modules)"""
    out = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "m3b V7" in out
    assert out.endswith("False\n")


def test_a_split_bar_from_kern_is_not_filled_with_rests(rnbert, awkward, tmp_path):
    output = tmp_path / "out.musicxml"
    assert rnbert("analyze", awkward / "split-bar.krn", "-o", output)[0] == 0
    score = converter.parse(output, forceSource=True)
    assert score.highestTime == 12
    assert [each.number for each in score.parts[0]["Measure"]] == [0, 1, 2, 2, 3, 4]


def test_doubts_picks_one_of_several_annotators(rnbert, awkward, tmp_path):
    draft = music21_rnbert.analyze(awkward / "voltas.musicxml")
    other = replace(draft, labels=draft.labels[:1], annotator=music21_rnbert.Annotator("other"))
    path = music21_rnbert.write([draft, other], tmp_path / "two.jams")
    status, _, error = rnbert("doubts", path)
    assert status == 2
    assert "choose one with --annotator" in error
    status, out, _ = rnbert("doubts", path, "--annotator", "other")
    assert (status, out.splitlines()) == (0, list(map(str, other.doubtful_bars(below=1))))


def test_a_silent_piece_stops_the_others_neither_alone_nor_in_a_folder(rnbert, tmp_path):
    (tmp_path / "in").mkdir()
    score = tmp_path / "in" / "two.krn"
    score.write_text("**kern\n1c 1e 1g\n*-\n**kern\n1r\n*-\n")
    _, _, errors = rnbert("analyze", score, "-o", tmp_path / "two.rntxt")
    assert "piece 2 of 2: the score has only rests" in errors
    _, out, _ = rnbert("analyze", score.parent, "-o", tmp_path / "out", "--jobs", 1)
    assert "piece 2 of 2: the score has only rests" in out
    assert (tmp_path / "two-1.rntxt").read_text() == (tmp_path / "out/two-1.rntxt").read_text()


@pytest.mark.parametrize("command", ["analyze", "doubts", "report"])
def test_every_command_that_runs_the_model_can_drop_edits(rnbert, command):
    assert "--drop-edits" in rnbert(command, "--help")[1]
