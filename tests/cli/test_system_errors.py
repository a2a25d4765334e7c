"""What the system refuses is one line and status 2, and what is printed is UTF-8."""

import errno
import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from music21_rnbert import (
    RnbertError,
    RnbertWarning,
    analyze,
    analyze_folder,
    benchmark,
    check,
    evaluate,
    load_model,
    read,
    report,
    write,
)
from music21_rnbert.cli import corpus_script
from music21_rnbert.cli.main import main
from music21_rnbert.corpus_building.unlabelled import find_score_files
from music21_rnbert.training import train

LONG = "x" * 300
SCORE, ANALYSIS = "triplet-voices.musicxml", "triplet-voices.rntxt"


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_piece(awkward, tmp_path, monkeypatch):
    for name in SCORE, ANALYSIS, "faults/dvorak.rntxt":
        shutil.copy(awkward / name, tmp_path)
    monkeypatch.chdir(tmp_path)


def status_of(function, *arguments):
    with pytest.raises(SystemExit) as stop:
        function(*arguments)
    return stop.value.code or 0


def windows_stream(monkeypatch, name):
    stream = io.TextIOWrapper(io.BytesIO(), encoding="cp1252", write_through=True)
    monkeypatch.setattr(sys, name, stream)
    return stream


def test_a_printed_analysis_is_utf8_and_reads_back(monkeypatch):
    output = windows_stream(monkeypatch, "stdout")
    assert status_of(main, ["convert", "dvorak.rntxt", "--to", "romantext"]) == 0
    Path("printed.rntxt").write_bytes(output.buffer.getvalue())
    printed = read("printed.rntxt")
    assert (printed.title, [each.figure for each in printed]) == ("Dvořák", ["iiø7"])


def test_a_corpus_scripts_error_is_utf8(monkeypatch):
    errors = windows_stream(monkeypatch, "stderr")
    monkeypatch.setattr(sys, "argv", ["collect", "Dvořák", "out", "--apart-from", "."])
    assert status_of(corpus_script.collect, None) == 2
    assert "Dvořák" in errors.buffer.getvalue().decode()


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EPIPE])
@pytest.mark.parametrize("buffered", [True, False])
@pytest.mark.parametrize("command", ["--help", "formats", "convert dvorak.rntxt --to dcml"])
def test_standard_output_that_fails(command, buffered, code, monkeypatch, capsys):
    class Failing(io.BytesIO):
        def write(self, data):
            raise OSError(code, os.strerror(code))

    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", io.TextIOWrapper(Failing(), write_through=not buffered))
        assert status_of(main, command.split()) == 2
    expected = f"error: standard output cannot be written: {os.strerror(code)}\n"
    assert capsys.readouterr().err == expected


def test_standard_output_that_was_never_open(rnbert, monkeypatch):
    monkeypatch.setattr(sys, "stdout", None)
    assert rnbert("formats") == (2, "", "error: standard output cannot be written: it is closed\n")
    assert rnbert("convert", ANALYSIS, "copy.rntxt")[0] == 0


def test_python_adds_no_complaint_of_its_own_about_a_closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    program = "from music21_rnbert.cli.main import main; main(['--version'])"
    done = subprocess.run([sys.executable, "-c", program], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert done.returncode == 2
    assert done.stderr.startswith(b"error: standard output cannot be written")
    assert len(done.stderr.splitlines()) == 1


@pytest.mark.parametrize(
    "command",
    [
        f"analyze {LONG}.musicxml",
        f"analyze {SCORE} -o {LONG}.rntxt",
        f"analyze {SCORE} --model {LONG}",
        f"analyze . -o {LONG}",
        f"agreement {LONG} {ANALYSIS}",
        f"benchmark {LONG}",
        f"check {LONG}.musicxml {ANALYSIS}",
        f"convert {ANALYSIS} {LONG}.tsv",
        f"doubts {LONG}.musicxml",
        f"evaluate {LONG} {ANALYSIS}",
        f"report {SCORE} -o {LONG}.html",
        f"train {LONG} -o model",
    ],
    ids=lambda command: command.replace(LONG, "LONG"),
)
def test_an_overlong_name(rnbert, command):
    status, _, errors = rnbert(*command.split())
    assert (status, errors[:7], errors.count("\n")) == (2, "error: ", 1)
    assert LONG in errors


@pytest.mark.parametrize(
    "call",
    [
        lambda: write(read(ANALYSIS), f"{LONG}.tsv"),
        lambda: evaluate(LONG, ANALYSIS),
        lambda: analyze(f"{LONG}.musicxml"),
        lambda: analyze(SCORE, pins=[LONG]),
        lambda: load_model(LONG),
        lambda: check(f"{LONG}.musicxml", ANALYSIS),
        lambda: report(f"{LONG}.musicxml"),
        lambda: benchmark(LONG),
        lambda: train(LONG, "model"),
        lambda: analyze_folder(LONG, "out"),
        lambda: analyze_folder(".", LONG),
    ],
)
def test_an_overlong_name_in_python(call):
    with pytest.raises(RnbertError, match=LONG):
        call()


def test_a_full_disk_keeps_the_old_file(rnbert, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = {path: path.read_bytes() for path in Path().iterdir()}
    monkeypatch.setattr(Path, "write_bytes", full)
    status, _, errors = rnbert("convert", ANALYSIS, "dvorak.rntxt", "--force")
    assert status == 2
    assert errors == "error: dvorak.rntxt: cannot be written: No space left on device\n"
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.fixture
def unreadable(monkeypatch):
    """A subfolder that may be listed but not entered. Root ignores modes, so this is a mock."""
    folder = Path("private")
    folder.mkdir()
    shutil.copy(SCORE, folder)
    real = os.stat

    def stat(path, **options):
        if f"private{os.sep}" in str(path):
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return real(path, **options)

    monkeypatch.setattr(os, "stat", stat)
    return folder


def test_an_unreadable_subfolder_is_named(unreadable):
    with pytest.raises(RnbertError, match="private: cannot be read: Permission denied"):
        evaluate(".", ANALYSIS)
    with pytest.warns(RnbertWarning, match="1 of 2 scores failed"):
        (failure,) = analyze_folder(".", "out", jobs=1).failed
    assert (failure.score, failure.error) == (unreadable, "cannot be read: Permission denied")


def test_collecting_scores_names_an_unreadable_subfolder(unreadable):
    with pytest.raises(RnbertError, match=r"private.*Permission denied"):
        find_score_files([Path()])
