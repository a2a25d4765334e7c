"""ms3, the standard's own parser, must expand our labels to the chords that we meant."""

import csv
import json
import os
import re
import subprocess
import tarfile
import warnings
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given, settings

from music21_rnbert.converters import dcml, romantext
from music21_rnbert.converters.base import Losses
from music21_rnbert.converters.dcml.figures import closest_figure
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import FormatError, RnbertWarning
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.label import Label
from music21_rnbert.core.timeline import Measure, Span, Timeline
from music21_rnbert.pipeline.models import load_model
from tests.converters.generated import analyses

PYTHON = os.environ.get("RNBERT_MS3_PYTHON")
EVERY = int(os.environ.get("RNBERT_MS3_EVERY", "20"))
SAME_TEXT = ["globalkey", "localkey", "chord", "numeral", "form", "figbass", "changes", "cadence"]
REMARKS = re.compile("AND its replacement|many direct repetitions")
"""What ms3 says of valid labels that it finds unusual."""

pytestmark = pytest.mark.skipif(
    not PYTHON, reason="set RNBERT_MS3_PYTHON to a Python that has ms3, which is under the GPL"
)


def check(sources, folder):
    paths, losses = [folder / f"{index}.harmonies.tsv" for index in range(len(sources))], Losses()
    for analysis, path in zip(sources, paths, strict=True):
        path.write_text(dcml.write([analysis], losses), encoding="utf-8")
    command = [PYTHON, Path(__file__).with_name("ms3_oracle.py"), *paths]
    answers = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    wrong, count = [], 0
    for analysis, path, answer in zip(sources, paths, answers, strict=True):
        wrong += [text for text in answer["complaints"] if not REMARKS.search(text)]
        ours = csv.DictReader(path.read_text(encoding="utf-8").splitlines(), delimiter="\t")
        for row, theirs in zip(ours, answer["rows"], strict=True):
            if row["chord_tones"]:
                count += 1
                label = analysis.at_time(Fraction(row["quarterbeats_all_endings"]))
                if not agree(label, row, theirs):
                    wrong.append(f"{analysis.source} {label} {row['label']}: {theirs}")
    assert count == sum(bool(label.chord) for analysis in sources for label in analysis) > 0
    print(
        f"{len(sources)} tables, {count} chords, {len(wrong)} differ; {dict(losses)}",
        *wrong,
        sep="\n",
    )
    return wrong


def agree(label, row, theirs):
    tones = [label.key.tonic + tone for tone in theirs["chord_tones"] + theirs["added_tones"]]
    _, loss = closest_figure(label.harmony, label.key)
    return (
        (set(tones) == set(label.chord.tones) or "other tones" in loss)
        and (tones[0] == label.chord.bass or bool(loss))
        and row["chord_tones"] == ", ".join(map(str, theirs["chord_tones"]))
        and all(row[column] == (theirs[column] or "") for column in SAME_TEXT)
    )


def unpacked(archive, folder):
    with tarfile.open(archive) as opened:
        opened.extractall(folder, filter="data")
    return folder


def test_every_numeral_of_the_model(tmp_path):
    vocabulary = load_model("compact").vocabulary
    bars = [Measure(Fraction(4 * i), Fraction(4), i + 1) for i in range(len(vocabulary))]
    sources = [
        Analysis(
            [
                Label(Span(bar.start, bar.end), numeral.in_key(Key.parse(key)))
                for bar, numeral in zip(bars, vocabulary, strict=True)
            ],
            Timeline(tuple(bars)),
        )
        for key in ("Eb", "f#")
    ]
    assert check(sources, tmp_path) == []


def test_generated_analyses(tmp_path):
    sources = []

    @settings(max_examples=150)
    @given(analyses())
    def gather(analysis):
        sources.append(analysis)

    gather()
    assert check(sources, tmp_path) == []


def test_the_mozart_tables(shared, tmp_path):
    folder = unpacked(shared / "samples" / "dcml-mozart.tar.xz", tmp_path / "in")
    sources = [dcml.read(path)[0] for path in sorted(folder.glob("harmonies/*.tsv"))]
    assert check(sources, tmp_path) == []


def test_romantext_files(shared, tmp_path):
    folder = unpacked(shared / "samples" / "romantext-all.tar.xz", tmp_path / "in")
    sources = []
    with warnings.catch_warnings(action="ignore", category=RnbertWarning):
        for path in sorted(folder.rglob("analysis*txt"))[::EVERY]:
            with suppress(FormatError):
                sources += romantext.FORMAT.read(path)
    assert check(sources, tmp_path) == []
