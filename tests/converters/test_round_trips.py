from itertools import permutations

import pytest
from hypothesis import given

from music21_rnbert.converters import dcml, jams, romantext
from music21_rnbert.converters.base import Losses
from tests.converters.generated import analyses

FORMATS = (romantext.FORMAT, dcml.FORMAT, jams.FORMAT)
ROUTES = list(permutations(FORMATS))


def through(analysis, route, folder):
    for format in route:
        path = folder / f"step{format.suffixes[0]}"
        path.write_text(format.write([analysis], Losses()), encoding="utf-8")
        (analysis,) = format.read(path)
    return analysis


def chords(analysis):
    return [
        (
            label.position.measure.name,
            label.position.since_downbeat,
            label.span,
            label.key,
            label.chord.plain(),
            label.chord.bass,
            set(label.chord.tones),
            label.harmony.cadential,
        )
        for label in analysis
        if label.chord
    ]


def names(route):
    return "-".join(format.name for format in route)


@pytest.mark.parametrize("route", ROUTES, ids=names)
@given(analysis=analyses())
def test_chords_and_their_places_survive_every_step(analysis, route, tmp_path):
    result = analysis
    for format in route:
        result = through(result, [format], tmp_path)
        assert chords(result) == chords(analysis), format.name
        assert result.annotator.automatic == analysis.annotator.automatic, format.name


@pytest.mark.parametrize("format", [dcml.FORMAT, jams.FORMAT], ids=lambda format: format.name)
@given(analysis=analyses())
def test_bars_and_gaps_come_back_exactly(analysis, format, tmp_path):
    result = through(analysis, [format], tmp_path)
    assert result.timeline == analysis.timeline
    assert [label.span for label in result] == [label.span for label in analysis]
    assert result.annotator == analysis.annotator


@pytest.mark.parametrize("route", ROUTES, ids=names)
@pytest.mark.parametrize(
    ("name", "home"),
    [
        ("minor-six-seven.rntxt", romantext),
        ("triplet-voices.rntxt", romantext),
        ("pickup-numbered-1.rntxt", romantext),
        ("minor-six-seven.harmonies.tsv", dcml),
        ("rows-without-chord.harmonies.tsv", dcml),
        ("voltas.harmonies.tsv", dcml),
    ],
)
def test_awkward_files_survive(awkward, name, home, route, tmp_path):
    (analysis,) = home.FORMAT.read(awkward / name)
    assert chords(through(analysis, route, tmp_path)) == chords(analysis)


def test_the_two_dialects_of_minor_are_the_same_chords(awkward):
    (from_text,) = romantext.FORMAT.read(awkward / "minor-six-seven.rntxt")
    (from_table,) = dcml.FORMAT.read(awkward / "minor-six-seven.harmonies.tsv")
    assert chords(from_text) == chords(from_table)


def test_a_table_with_voltas_becomes_lettered_bars(awkward):
    text = romantext.FORMAT.write(dcml.FORMAT.read(awkward / "voltas.harmonies.tsv"), Losses())
    assert {"m3a V", "m3b V7"} <= set(text.splitlines())
