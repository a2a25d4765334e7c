"""Files keep whose each label is, and a label that was edited in one is a person's."""

import csv
import json
from dataclasses import replace
from fractions import Fraction

import pytest
from music21 import converter

from music21_rnbert.converters import dcml, jams, romantext, table
from music21_rnbert.converters.base import Losses
from music21_rnbert.core.analysis import MODEL_RECORD, Annotator
from music21_rnbert.core.errors import RnbertWarning
from music21_rnbert.core.label import Author, Variant

MODEL, PERSON, IN_KEY = Author.MODEL, Author.PERSON, Author.MODEL_IN_PERSONS_KEY
AUTHORS = [MODEL, MODEL, MODEL, PERSON, IN_KEY, MODEL]


@pytest.fixture
def draft(tmp_path):
    path = tmp_path / "draft.rntxt"
    path.write_text("m1 C: I b3 IV\nm2 V7 b3 vi\nm3 G: V\nm4 I ||\n")
    (analysis,) = romantext.read(path)
    labels = [
        replace(label, author=author, confidence=None if author is PERSON else 0.5)
        for label, author in zip(analysis, AUTHORS, strict=True)
    ]
    return replace(analysis, labels=labels, annotator=Annotator("music21_rnbert 1", automatic=True))


def _through(module, text, tmp_path):
    (path := tmp_path / "saved").write_text(text, encoding="utf-8")
    return module.read(path)[0]


def _authors(analysis):
    assert all((label.author is PERSON) == (label.confidence is None) for label in analysis)
    return [label.author for label in analysis]


def test_jams_keeps_authors_and_variants(draft, tmp_path):
    draft = replace(draft, variants=(Variant("A", (replace(draft[3], span=draft[0].span),)),))
    assert _through(jams, jams.write([draft], Losses()), tmp_path) == draft


def test_jams_of_version_1_tells_authors_by_confidence(draft, tmp_path):
    labels = [replace(each, author=PERSON, confidence=each.confidence or 1.0) for each in draft]
    text = jams.write([replace(draft, labels=labels)], Losses())
    back = _through(jams, text.replace('"version": 2', '"version": 1'), tmp_path)
    assert _authors(back) == [MODEL, MODEL, MODEL, PERSON, MODEL, MODEL]


@pytest.mark.parametrize("grown", [1.0, 0.5], ids=["in bars", "in seconds"])
def test_an_observation_that_changed_or_grew_is_a_persons(draft, tmp_path, grown):
    document = json.loads(jams.write([draft], Losses()))
    numerals = document["annotations"][0]["data"]
    numerals[-1]["value"]["chord"] = "vi"
    numerals[0]["duration"] += grown
    del numerals[1]
    with pytest.warns(RnbertWarning, match="edited"):
        back = _through(jams, json.dumps(document), tmp_path)
    assert _authors(back) == [PERSON, MODEL, PERSON, IN_KEY, PERSON]


def _retyped(rows):
    rows[1]["label"] = "ii6"
    return rows


def _inserted(rows):
    return [*rows, rows[4] | {"label": "V7", "mc_onset": "1/2", "mn_onset": "1/2"}]


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (list, AUTHORS),
        (lambda rows: sorted(rows, key=lambda row: row["label"]), AUTHORS),
        (lambda rows: rows[1:], AUTHORS[1:]),
        (lambda rows: [rows[0], *rows[2:]], [PERSON, *AUTHORS[2:]]),
        (_retyped, [MODEL, PERSON, *AUTHORS[2:]]),
        (_inserted, [*AUTHORS[:5], PERSON, MODEL]),
    ],
    ids=["untouched", "sorted", "first deleted", "grown", "retyped", "inserted"],
)
def test_a_table_tells_the_models_rows(draft, tmp_path, edit, expected):
    rows = edit(list(csv.DictReader(dcml.write([draft], Losses()).splitlines(), delimiter="\t")))
    text = "\n".join(map("\t".join, [rows[0], *(row.values() for row in rows)]))
    assert _authors(_through(dcml, text, tmp_path)) == expected


def test_the_flat_table_names_authors(draft):
    rows = csv.DictReader(table.write([draft], Losses()).splitlines())
    assert [row["author"] for row in rows] == AUTHORS


def test_romantext_ends_with_the_record_and_reads_it_anywhere(draft, tmp_path):
    record = "1:" + "aB+/=" * 60_000
    text = romantext.write([replace(draft, metadata={MODEL_RECORD: record})], Losses())
    assert text.endswith(f"m4 I ||\n\nModel record: {record}\n")
    assert len(converter.parse(text, format="romantext")["RomanNumeral"]) == 6
    back = _through(romantext, f"{text}m5 V\n", tmp_path)
    assert back.metadata == {MODEL_RECORD: record}
    assert back[-1].start == Fraction(16)
