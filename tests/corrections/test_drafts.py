"""Corrections that are made in a text editor, a spreadsheet or a JAMS tool."""

import csv
import json

import pytest

from music21_rnbert import Author, RnbertError, RnbertWarning, analyze, read, write
from tests.scores import part_of


@pytest.fixture(scope="module")
def draft():
    analysis = analyze(part_of())
    assert [each.figure for each in analysis] == ["I", "IV", "V7", "I"]
    return analysis


@pytest.fixture
def edited_table(draft, tmp_path):
    def edit(changes, everywhere=None):
        write(draft, path := tmp_path / "draft.tsv")
        rows = list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))
        rows = [row | (everywhere or {}) for row in rows]
        rows[1] |= changes
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[1]), delimiter="\t")
            writer.writeheader()
            writer.writerows(rows)
        return read(path)

    return edit


@pytest.fixture
def edited_jams(draft, tmp_path):
    def edit(**values):
        write(draft, path := tmp_path / "draft.jams")
        document = json.loads(path.read_text())
        tracks = {each["namespace"]: each["data"] for each in document["annotations"]}
        for namespace, (index, value) in values.items():
            tracks[namespace][index]["value"] = value
        path.write_text(json.dumps(document))
        with pytest.warns(RnbertWarning, match="were edited"):
            return read(path)

    return edit


@pytest.mark.parametrize(
    "pins",
    [
        "m1 C: I\nm2 IV F: I\nm2var1 ii6",
        "m1 C: I\nm2 F: I\nm2var1 ii6",
        ["m1 C: I", "m2 IV F: I\nm2var1 ii6"],
        ["m1-4 C:", "m2var1 ii6"],
    ],
)
def test_a_pinned_variant_opens_in_the_key_at_the_bar_line(pins):
    (variant,) = analyze(part_of(), pins=pins).variants
    assert set(variant.labels[0].pitch_names) == {"D", "F", "A"}


@pytest.mark.parametrize("pedal", ["C m1 b1 m2 b3", "C m1 m2 (implied)"])
def test_a_pinned_pedal_keeps_what_its_labels_cannot_say(pedal):
    notes = analyze(part_of(), pins=f"Pedal: {pedal}").metadata
    assert notes["Note at m1"] == f"pedal as written: {pedal}"


@pytest.mark.parametrize("changes", [{"chord": "ii6"}, {"cadence": "HC"}, {"phraseend": "{"}])
def test_an_edit_beside_the_label_of_a_table_is_named(edited_table, changes):
    with pytest.warns(RnbertWarning, match=f"tsv:3: the edit to {next(iter(changes))} is not read"):
        edited_table(changes)


def test_a_column_of_comments_becomes_notes(edited_table):
    assert edited_table({"Comment": "or ii6?"}).metadata["Note at m2"] == "or ii6?"


def test_a_signed_table_is_the_persons(edited_table):
    signed = edited_table({}, {"annotator": "Example", "automatic": ""})
    assert {(each.author, each.confidence) for each in signed} == {(Author.PERSON, None)}


def test_edits_to_different_tracks_of_jams_all_count(edited_jams):
    numeral = {"tonic": "C", "chord": "vi6", "mode": "major"}
    edited = edited_jams(chord=(1, "D:min/b3"), chord_roman=(3, numeral))
    assert [each.figure for each in edited] == ["I", "ii6", "V7", "vi6"]
    assert [each.author.value for each in edited] == ["model", "person", "model", "person"]


def test_a_new_key_in_jams_leaves_the_chords_to_the_model(edited_jams):
    edited = edited_jams(key_mode=(0, "F:major"))
    assert [each.figure for each in edited[:2]] == ["V", "I"]
    assert {each.author for each in edited} == {Author.MODEL_IN_PERSONS_KEY}


def test_write_says_why_an_analysis_cannot_become_a_score(draft, tmp_path):
    with pytest.raises(RnbertError, match="an analysis has no notes"):
        write(draft, tmp_path / "labelled.musicxml")
