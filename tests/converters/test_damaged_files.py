"""What fuzzing has found. A damaged file is refused, or else it can be written and read again."""

import json
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from fractions import Fraction

import pytest

from music21_rnbert import read, write
from music21_rnbert.core.errors import FormatError, OptionError
from music21_rnbert.core.timeline import Measure, Span, Timeline

pytestmark = pytest.mark.filterwarnings("ignore::music21_rnbert.core.errors.RnbertWarning")


@pytest.fixture
def analysis_of(tmp_path):
    def parse(text):
        (tmp_path / "given.rntxt").write_text(text)
        return read(tmp_path / "given.rntxt")

    return parse


def test_a_bar_too_long_for_a_time_signature_is_not_written(analysis_of, tmp_path):
    with pytest.raises(FormatError, match="bar 1 would need the time signature 2997/8"):
        write(analysis_of("Time Signature: 6/8\nm1 C: I b999 V"), tmp_path / "out.rntxt")


def test_a_cell_too_long_to_read_is_not_written(analysis_of, tmp_path):
    analysis = analysis_of("m1 C: I")
    timeline = Timeline(tuple(Measure(Fraction(n), Fraction(1), n + 1) for n in range(4000)))
    label = replace(analysis[0], span=Span(Fraction(0), timeline.end))
    with pytest.raises(FormatError, match="4,000 irregular bars"):
        write(replace(analysis, labels=[label], timeline=timeline), tmp_path / "out.tsv")


def test_half_a_character_in_jams(awkward, tmp_path):
    document = json.loads((awkward / "unknown-chords.jams").read_text())
    document["file_metadata"]["title"] = "\ud800"
    (tmp_path / "half.jams").write_text(json.dumps(document))
    with pytest.raises(FormatError, match="half of a character"):
        read(tmp_path / "half.jams")


def places(node, route=()):
    """The way to each value in a JSON document; of a list's items only the first."""
    if isinstance(node, dict | list):
        for step in node if isinstance(node, dict) else range(len(node))[:1]:
            yield (*route, step)
            yield from places(node[step], (*route, step))


@pytest.mark.parametrize("value", [None, -1, 10**30, float("nan"), "x", [[1]]])
def test_any_value_anywhere_in_the_jams_sandbox(analysis_of, tmp_path, value):
    given = analysis_of("Key Signature: 1\nm1a ||: C: V7[no5][add4]/V || b3 I\nm1var1 ii")
    whole = json.loads(write(given, tmp_path / "whole.jams").read_text())
    route = ("annotations", 0, "sandbox", "music21_rnbert")
    refused = 0
    for place in places(whole["annotations"][0]["sandbox"]["music21_rnbert"], route):
        home = document = deepcopy(whole)
        for step in place[:-1]:
            home = home[step]
        home[place[-1]] = value
        (tmp_path / "damaged.jams").write_text(json.dumps(document))
        try:
            analysis = read(tmp_path / "damaged.jams")
        except (FormatError, OptionError):  # the latter if its annotations now make two analyses
            refused += 1
            continue
        for suffix in (".rntxt", ".tsv"):
            path = None
            with suppress(FormatError):
                path = write(analysis, tmp_path / f"out{suffix}", overwrite=True)
            assert path is None or len(read(path)), place
    assert refused


def test_dcml_offsets_past_the_limit(tmp_path):
    header = "mc\tmn\tquarterbeats\tmc_onset\ttimesig\tlabel\n1\t1\t0\t0\t4/4\tC.I\n"
    for row in ("2\t2\t999999999\t0\t4/4\tV", "2\t2\t4\t999999999\t4/4\tV"):
        (tmp_path / "far.tsv").write_text(header + row)
        with pytest.raises(FormatError, match=r"far.tsv.*past the limit"):
            read(tmp_path / "far.tsv")


def test_any_whole_number_for_an_ending_survives_jams(tmp_path):
    table = "mc\tmn\tvolta\tmc_onset\ttimesig\tlabel\n1\t1\t1000\t0\t4/4\tC.I"
    (tmp_path / "odd.tsv").write_text(table)
    again = read(write(read(tmp_path / "odd.tsv"), tmp_path / "odd.jams"))
    assert again.timeline.measures[0].ending == 1000


def test_a_label_too_short_for_the_clock_survives_jams(analysis_of, tmp_path):
    given = analysis_of("m1 C: I b1.999999999.5 ii b2 V")
    assert read(write(given, tmp_path / "short.jams")).labels == given.labels


def test_a_sum_too_large_for_a_time_signature(analysis_of):
    with pytest.raises(FormatError, match=r":1: .* more than 999"):
        analysis_of("Time Signature: 3+999/8\nm1 C: I")


def test_a_confidence_that_is_no_number_is_dropped(tmp_path):
    data = [{"time": 0, "duration": 1, "value": "C", "confidence": float("nan")}]
    document = {"annotations": [{"namespace": "chord", "data": data}]}
    (tmp_path / "nan.jams").write_text(json.dumps(document))
    again = read(write(read(tmp_path / "nan.jams"), tmp_path / "again.jams"))
    assert again[0].confidence is None


def test_no_labels_make_no_lab_file(analysis_of, tmp_path):
    with pytest.raises(FormatError, match="no labels"):
        write(replace(analysis_of("m1 C: I"), labels=[]), tmp_path / "empty.lab")
