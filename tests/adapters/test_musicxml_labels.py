"""Labels go into a MusicXML file and come out again, and nothing else in it changes."""

import os
import shutil
import subprocess
from fractions import Fraction
from io import BytesIO
from xml.etree.ElementTree import canonicalize, fromstring, parse
from zipfile import ZipFile

import pytest
from music21 import converter

from music21_rnbert import RnbertError
from music21_rnbert.adapters.score_files.musicxml import read_labels, with_labels
from music21_rnbert.adapters.score_files.musicxml.files import xml_of
from music21_rnbert.core.errors import RnbertWarning
from music21_rnbert.core.printed_label import PrintedLabel
from music21_rnbert.pipeline.scores import load_score
from tests.musicxml_text import TEST_SUITE, heard, notes, score, setting

PROGRESSION = ["I", "IV", "ii6", "V7", "vi", "IV", "V7", "I"]


def label(measure, offset, text, row="1"):
    return PrintedLabel(measure, Fraction(offset), text, row)


CADENCE = [label(0, 0, "C: I"), label(1, 0, "Cad64"), label(1, 1, "V7"), label(1, 2, "I")]
SECOND = [label(0, 0, "C: I", "2"), label(1, 0, "V(64)", "2"), label(1, 2, "viiø7/V", "2")]


@pytest.fixture
def saved(tmp_path):
    def save(content, name="labelled.musicxml"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def held_bass(awkward):
    return awkward / "faults/held-bass.musicxml"


def texts(path):
    return [each.text for each in read_labels(path)[0]]


def places(labels):
    return sorted(each[:4] for each in labels)


@pytest.mark.parametrize("path", TEST_SUITE, ids=lambda path: path.stem)
def test_taking_labels_out_gives_the_input_again(path, saved):
    ours = [label(0, 0, 'f#: viiø7 <&">', "8"), label(0, 0, "V", "9")]
    labelled = saved(with_labels(path, ours, "a <record>"), path.name)
    found, record = read_labels(labelled)
    assert (set(found), record) == ({*ours, *read_labels(path)[0]}, "a <record>")
    assert xml_of(with_labels(labelled, [], "", ours)) == xml_of(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "iso-8859-1"])
def test_comments_encoding_and_line_ends_stay(saved, encoding):
    decoy = "<!-- é <note><duration>1</duration></note> -->"
    name = encoding.removesuffix("-sig")
    text = f'<?xml version="1.0" encoding="{name}"?>' + score([decoy + "C4:4", "D4:4"])
    original = text.replace("><", ">\r\n  <").encode(encoding)
    labelled = saved(with_labels(original, CADENCE + SECOND, "record"))
    assert places(read_labels(labelled)[0]) == places(CADENCE + SECOND)
    assert with_labels(labelled, [], "", CADENCE + SECOND) == original


def test_an_archive_keeps_its_other_members(awkward):
    path = awkward / "faults/rootfile.mxl"
    before, after = ZipFile(path), ZipFile(BytesIO(with_labels(path, CADENCE[:1])))
    assert after.namelist() == before.namelist()
    assert [n for n in after.namelist() if after.read(n) != before.read(n)] == ["score.musicxml"]


def test_the_suffix_chooses_the_kind_of_file(awkward, held_bass):
    assert with_labels(awkward / "faults/rootfile.mxl", [], suffix=".xml").startswith(b"<")
    assert xml_of(with_labels(held_bass, [], suffix=".mxl")) == held_bass.read_bytes()


def test_a_timewise_score_stays_so(awkward, saved):
    labelled = saved(with_labels(awkward / "faults/timewise.musicxml", CADENCE[:1]))
    assert (parse(labelled).getroot().tag, texts(labelled)) == ("score-timewise", ["C: I"])


def test_a_label_between_divisions_makes_them_finer(saved):
    ours = [label(0, "1/3", "I"), label(1, "5/2", "V")]
    labelled = saved(with_labels(score(["C4:1 D4:3", "E4:4"]).encode(), ours))
    assert parse(labelled).findtext(".//divisions") == "6"
    assert (read_labels(labelled)[0], heard(load_score(labelled))) == (ours, "0:60 1:62 4:64")


def test_a_label_in_an_empty_measure(saved):
    text = score(["C4:4", ""]).replace('"2"></measure>', '"2"/>')
    labelled = saved(with_labels(text.encode(), CADENCE))
    assert read_labels(labelled)[0] == CADENCE
    assert canonicalize(with_labels(labelled, [], "", CADENCE).decode()) == canonicalize(text)


def test_bars_that_a_long_rest_skips_are_counted(saved):
    rest = setting("<measure-style><multiple-rest>3</multiple-rest></measure-style>")
    text = score([rest + "r:4", "C4:4"]).replace('number="2"', 'number="4"')
    with pytest.warns(RnbertWarning, match="no place for V in measure 2"):
        labelled = with_labels(text.encode(), [label(1, 0, "V"), label(3, 0, "I")])
    assert fromstring(labelled).find("*/*[@number='4']/harmony") is not None
    assert read_labels(saved(labelled))[0] == [label(3, 0, "I")]


def test_no_note_of_a_long_bar_moves(awkward, saved):
    path = awkward / "long-bar.musicxml"
    labelled = saved(with_labels(path, [label(1, 5, "V")]))
    assert heard(load_score(labelled)) == heard(load_score(path))
    assert read_labels(labelled)[0] == [label(1, 5, "V")]


def test_only_the_named_labels_are_replaced(held_bass, saved):
    first = saved(with_labels(held_bass, CADENCE + SECOND, "old"))
    new = [*CADENCE[:2], label(1, 1, "V9")]
    found, record = read_labels(saved(with_labels(first, new, "new", CADENCE)))
    assert (places(found), record) == (places(new + SECOND), "new")


def test_a_row_must_be_a_number(held_bass):
    with pytest.raises(RnbertError, match="row 'top'"):
        with_labels(held_bass, [label(0, 0, "I", "top")])


@pytest.mark.filterwarnings("ignore:the record of who wrote")
def test_music21_opens_and_exports_a_labelled_file(held_bass, saved, tmp_path):
    labelled = saved(with_labels(held_bass, CADENCE + SECOND, "record"))
    again = converter.parse(labelled, forceSource=True).write("musicxml", tmp_path / "again.xml")
    found, record = read_labels(again)
    assert (places(found), record) == (places(CADENCE + SECOND), "record")
    assert heard(load_score(again)) == heard(load_score(held_bass))


@pytest.fixture
def saved_by_musescore(held_bass, saved, tmp_path):
    if not shutil.which("musescore3"):
        pytest.skip("needs MuseScore 3")

    def save(labels, name):
        command = ["musescore3", "-o", tmp_path / name, saved(with_labels(held_bass, labels, "r"))]
        headless = os.environ | {"QT_QPA_PLATFORM": "offscreen", "HOME": str(tmp_path)}
        subprocess.run(command, env=headless, check=True, timeout=120, capture_output=True)
        return tmp_path / name

    return save


def test_musescore_puts_a_label_under_a_held_note_on_its_beat(saved_by_musescore):
    bar = (
        parse(saved_by_musescore(CADENCE, "a.mscx"))
        .findall("Score/Staff")[-1]
        .findall("Measure")[1]
    )
    beat, beats = 1, {}
    for each in bar.find("voice"):
        beats[each.findtext("name")] = beat
        beat += {"half": 2, "quarter": 1}.get(each.findtext("durationType"), 0)
        beat += 4 * Fraction(each.findtext("fractions", "0"))
    assert [beats[text] for text in ("Cad64", "V7", "I")] == [1, 2, 3]


def test_musescores_own_export_keeps_the_rows_and_the_record(saved_by_musescore):
    on_notes = [each for each in CADENCE + SECOND if each.text != "V7"]
    found, record = read_labels(saved_by_musescore(on_notes, "a.musicxml"))
    assert (places(found), record) == (places(on_notes), "r")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("numeral-elements", PROGRESSION),
        ("own-numeral", ["ii7"]),
        ("own-numeral-figbass", ["V65"]),
        ("retyped-in-musescore", ["C: I", "V(64)", "V9", "I"]),
    ],
)
def test_peoples_numerals_are_read_and_stay(awkward, saved, name, expected):
    path = awkward / f"faults/{name}.musicxml"
    assert texts(path) == expected
    assert {each.row for each in read_labels(path)[0]} == {"1"}
    labelled = saved(with_labels(path, SECOND[:1], "record"))
    assert set(read_labels(labelled)[0]) == {*read_labels(path)[0], *SECOND[:1]}
    assert with_labels(labelled, [], "", SECOND[:1]) == path.read_bytes()


def test_labels_that_musescore_saved_as_words_can_be_replaced(awkward, saved):
    path = awkward / "faults/retyped-in-musescore.musicxml"
    old = read_labels(path)[0]
    assert texts(saved(with_labels(path, CADENCE, "", old))) == ["C: I", "Cad64", "V7", "I"]


def numeral(degree, kind, more="", inside=""):
    root = f"<numeral-root>{degree}</numeral-root>"
    return f"<numeral>{root}{inside}</numeral><kind>{kind}</kind>{more}"


KEY = (
    "<numeral-key><numeral-fifths>-3</numeral-fifths>"
    "<numeral-mode>minor</numeral-mode></numeral-key>"
)


@pytest.mark.parametrize(
    ("written", "text"),
    [
        (numeral(7, "half-diminished", "<inversion>2</inversion>"), "viiø43"),
        (numeral(6, "major", inside="<numeral-alter>-1</numeral-alter>"), "bVI"),
        (numeral(4, "dominant"), "IVd7"),
        (numeral(5, "dominant") + numeral(2, "minor"), "V7/ii"),
        (numeral(6, "German"), "Ger65"),
        (numeral(1, "minor", inside=KEY), "c: i"),
        ('<function>Bb.I64</function><kind text="">none</kind>', "Bb.I64"),
        ("<function>V</function><kind>dominant</kind><inversion>3</inversion>", "V42"),
        ('<root><root-step text="">C</root-step></root><kind text=".c.i{">none</kind>', ".c.i{"),
        ('<root><root-step>B</root-step></root><kind text="II6">other</kind>', "bII6"),
        ('<root><root-step>G</root-step></root><kind text="er">other</kind>', "Ger"),
    ],
)
def test_the_text_of_a_harmony(saved, written, text):
    assert texts(saved(score([f"<harmony>{written}</harmony>C4:4"]))) == [text]


def test_a_verse_of_numerals_is_read_whole_and_a_verse_of_words_is_not(saved):
    verse = '<lyric number="{}"><text>{}</text></lyric>'
    pairs = zip(["I", "vow", "to", "thee"], ["C: I", "V65", "oops", "vi G: ii"], strict=True)
    bar = "".join(notes("C4:1", verse.format(1, a) + verse.format(2, b)) for a, b in pairs)
    found = read_labels(saved(score([bar])))[0]
    assert [(each.offset, each.text) for each in found] == [
        *enumerate(["C: I", "V65", "oops", "vi G: ii"])
    ]
    assert {each.kind for each in found} == {"lyric"}


def test_chord_symbols_and_string_numbers_are_not_labels(awkward, saved):
    words = "<direction><direction-type><words>III</words></direction-type></direction>"
    assert not texts(saved(score([words + "C4:4"])))
    assert not texts(awkward / "chord-symbols.musicxml")
