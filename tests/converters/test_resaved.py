"""Files that a spreadsheet or a slip of the fingers has changed."""

import csv
import json

import pytest

from music21_rnbert.converters import dcml, jams, table
from music21_rnbert.converters.base import Losses
from music21_rnbert.core.errors import FormatError, RnbertWarning

ROW = {"mc": "1", "mn": "1", "quarterbeats": "0", "mc_onset": "0", "timesig": "3/4", "label": "C.I"}


@pytest.mark.parametrize("column", ["mc_onset", "timesig", "quarterbeats"])
@pytest.mark.parametrize(
    "date",
    [
        *("2-Jan", "Jan-32", "02. Jan", "02-févr.", "01.02.2027", "01.02.", "2027-01-02", "1/2/27"),
        *("2027-01-02 00:00:00", "Jan 2, 2027", "1月2日", "46389", "46389.0", "11689"),
    ],
)
def test_fractions_that_became_dates(tmp_path, column, date):
    rows = [ROW, ROW.values(), (ROW | {"mc": "2", "mn": "2", column: date}).values()]
    (path := tmp_path / "a.tsv").write_text("\n".join(map("\t".join, rows)), encoding="utf-8")
    with pytest.raises(FormatError, match=rf"a.tsv:3: {column} is .* into dates"):
        dcml.read(path)


@pytest.mark.parametrize("delimiter", ",;")
def test_a_dcml_table_saved_as_csv(awkward, tmp_path, delimiter):
    (analysis,) = dcml.read(awkward / "minor-six-seven.harmonies.tsv")
    rows = csv.reader(dcml.write([analysis], Losses()).splitlines(), delimiter="\t")
    with (path := tmp_path / "a.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    assert dcml.read(path) == [analysis]


def test_the_flat_table_is_told_from_dcml(awkward, tmp_path):
    analyses = dcml.read(awkward / "minor-six-seven.harmonies.tsv")
    (path := tmp_path / "a.csv").write_text(table.write(analyses, Losses()), encoding="utf-8")
    with pytest.raises(FormatError, match="flat table, which is for writing only"):
        dcml.read(path)


@pytest.mark.parametrize(
    ("namespace", "outcome", "names"),
    [("chords", "read as chord", "ab"), ("Chord-Harte", "read as", "ab"), ("harmony", "left", "a")],
)
def test_a_mistyped_namespace(tmp_path, namespace, outcome, names):
    annotations = [
        {
            "namespace": space,
            "annotation_metadata": {"annotator": {"name": name}},
            "data": [{"time": 0, "duration": 1, "value": "C:maj"}],
        }
        for name, space in (("a", "chord"), ("b", namespace), ("c", "segment_open"))
    ]
    (path := tmp_path / "a.jams").write_text(json.dumps({"annotations": annotations}))
    with pytest.warns(RnbertWarning, match=f"of annotator b is {outcome}"):
        assert [each.annotator.name for each in jams.read(path)] == list(names)
