from fractions import Fraction as F
from zipfile import ZipFile

import pytest

from music21_rnbert.adapters.score_files.musescore import read_labels, trees_of, with_labels
from music21_rnbert.core.errors import AlignmentError, FormatError, RnbertWarning
from music21_rnbert.core.printed_label import PrintedLabel
from tests.mscx import bar, chord, saved_by_musescore, score, tag, tags

LABELS = [
    PrintedLabel(0, F(0), "C: I"),
    PrintedLabel(0, F(0), "bb: bII6", "2"),
    PrintedLabel(0, F(2), "ii6 G: viiø7/V"),
    PrintedLabel(1, F(0), "Cad64"),
    PrintedLabel(1, F(1), "V7[add4][no3]"),
    PrintedLabel(1, F(5, 3), "V7"),
    PrintedLabel(1, F(5, 3), "Ger65", "2"),
    PrintedLabel(1, F(2), "I"),
]
RECORD = 'model 1: a1b2 <c> & "d"'
WHOLE = chord("C3", "whole")


@pytest.fixture
def cadence(awkward):
    return awkward / "cadence.mscx"


@pytest.fixture
def write(tmp_path):
    def write(content, name="labelled.mscx"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


def numeral(text, more=""):
    return tag("Harmony", tags(harmonyType=1, name=text) + more)


def texts(path):
    return [(each.text, each.row, each.kind) for each in read_labels(path)[0]]


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b""])
def test_labels_come_back_and_leave_no_trace(cadence, write, line_end):
    source = write(b"\xef\xbb\xbf" + cadence.read_bytes().replace(b"\n", line_end), "source.mscx")
    path = write(with_labels(source, LABELS, RECORD))
    assert read_labels(path) == (LABELS, RECORD)
    assert with_labels(path, [], "", LABELS) == source.read_bytes()


def test_labels_are_typed_for_the_numeral_font(cadence):
    content = with_labels(cadence, LABELS).decode()
    for typed in (r"\bb: bII6", "ii6 G: vii07/V", r"V7[add4][n\o3]"):
        assert f"<harmonyType>1</harmonyType><name>{typed}</name>" in content
    assert content.index("<Harmony>") > content.rindex('<Staff id="2">')


def test_version_4_6_has_the_text_one_level_down(write):
    content = with_labels(write(score(bar(WHOLE), version="4.60")), LABELS[:1])
    assert b"<harmonyInfo><name>C: I</name></harmonyInfo>" in content
    assert read_labels(write(content))[0] == LABELS[:1]


def test_musescore_keeps_labels_rows_record_and_corrections(cadence, write, tmp_path):
    draft = write(with_labels(cadence, LABELS, RECORD, suffix=".mscz"), "draft.mscz")
    saved = saved_by_musescore(draft, tmp_path / "saved.mscx")
    assert read_labels(saved) == (LABELS, RECORD)

    retyped = saved.read_text().replace(">V7<", ">V9<").replace(">Cad64<", ">V(64)<")
    # As a version without numerals stores a typed `bVI`.
    retyped = retyped.replace("<name>Ger65</name>", tags(root=19, rootCase=1, name="VI"))
    corrected = saved_by_musescore(write(retyped), tmp_path / "corrected.mscz")
    edits = {"V7": "V9", "Cad64": "V(64)", "Ger65": "bVI"}
    expected = [each._replace(text=edits.get(each.text, each.text)) for each in LABELS]
    assert read_labels(corrected) == (expected, RECORD)

    again = write(with_labels(corrected, LABELS, "new", expected), "again.mscz")
    final = saved_by_musescore(again, tmp_path / "final.mscx")
    assert read_labels(final) == (LABELS, "new")
    music = [
        [(each.tag, each.text) for each in trees_of(path)[0].find("part").iter()]
        for path in (cadence, final)
    ]
    assert music[0] == music[1]


def test_only_the_named_labels_go_and_one_that_stays_is_untouched(write):
    dragged = numeral("I", '<offset x="1" y="5"/>')
    source = write(
        score(bar(dragged + WHOLE) + bar(numeral("V") + WHOLE) + bar(numeral("vi") + WHOLE))
    )
    tonic, dominant, _ = read_labels(source)[0]
    content = with_labels(source, [tonic, dominant._replace(text="V7")], "", [tonic, dominant])
    assert dragged.encode() in content
    assert [text for text, *_ in texts(write(content))] == ["I", "V7", "vi"]


def test_a_label_that_a_part_is_linked_to_is_emptied(write):
    source = write(score(bar(numeral("I", "<linkedMain/>") + WHOLE)))
    with pytest.warns(RnbertWarning, match="keep their old labels"):
        content = with_labels(source, [], "", read_labels(source)[0])
    assert b"<linkedMain/>" in content
    assert texts(write(content)) == []


def test_a_record_that_came_in_the_source_of_musicxml_is_read_and_cleared(write):
    source = write(score(bar(WHOLE), before=tag("metaTag", "rnbertRecord old", name="source")))
    assert read_labels(source)[1] == "old"
    assert b"old" not in with_labels(source, LABELS[:1], "new")


def test_labels_avoid_a_hidden_staff(write):
    source = write(score(bar(WHOLE), bar(WHOLE), settings=["", tags(isStaffVisible=0)]))
    content = with_labels(source, LABELS[:1])
    assert content.index(b"<Harmony>") < content.rindex(b'<Staff id="2">')


def test_other_members_are_kept_or_named(cadence, write, tmp_path):
    members = {
        "score_style.mss": b"<a/>",
        "Excerpts/1/1.mscx": b"<b/>",
        "c.mscx": cadence.read_bytes(),
    }
    with ZipFile(source := tmp_path / "source.mscz", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    labelled = write(with_labels(source, LABELS, RECORD), "labelled.mscz")
    with ZipFile(write(with_labels(labelled, [], "", LABELS), "back.mscz")) as archive:
        assert [(name, archive.read(name)) for name in archive.namelist()] == [*members.items()]
    with pytest.warns(RnbertWarning, match="to keep score_style.mss, Excerpts/1/1.mscx"):
        assert with_labels(source, [], suffix=".mscx") == cadence.read_bytes()


def test_dcml_labels_are_read_as_typed_and_lead_sheet_chords_are_not(write):
    typed = [
        tags(name=".C.I{"),
        tags(root=19, rootCase=1, name="II6"),
        tags(root=15, name=".V(64)"),
    ]
    below = "".join(bar(tag("Harmony", each) + WHOLE) for each in [*typed, tags(name="}")])
    above = bar(tag("Harmony", tags(root=17, name="m7")) + WHOLE) * 4
    path = write(score(above, below))
    assert [text for text, *_ in texts(path)] == [".C.I{", "bII6", "G.V(64)", "}"]
    assert {kind for *_, kind in texts(path)} == {"chord symbol"}
    assert [each.text for each in trees_of(path)[0].iter("root-step")] == ["A"] * 4


def test_a_verse_of_numerals_is_read_and_a_sung_one_is_not(write):
    music = "".join(
        bar(
            chord(
                "C3",
                "whole",
                tag("Lyrics", tags(text=sung)) + tag("Lyrics", tags(no=1, text=label)),
            )
        )
        for sung, label in (("I", "C: I"), ("love", "V7"), ("thee", "oops"))
    )
    row = "staff 1, verse 2"
    assert texts(write(score(music))) == [(text, row, "lyric") for text in ("C: I", "V7", "oops")]


def test_numerals_on_two_staves_are_one_analysis_unless_they_share_beats(write):
    tonic, dominant = bar(numeral("I") + WHOLE), bar(numeral("V") + WHOLE)
    one = write(score(tonic + bar(WHOLE), bar(WHOLE) + dominant))
    assert [row for _, row, _ in texts(one)] == ["1", "1"]
    assert [row for _, row, _ in texts(write(score(tonic, dominant)))] == [
        "1",
        "numerals on staff 1",
    ]


@pytest.mark.parametrize(
    ("label", "error"),
    [
        (PrintedLabel(2, F(0), "I"), AlignmentError),
        (PrintedLabel(0, F(4), "I"), AlignmentError),
        (PrintedLabel(0, F(0), "I\0"), FormatError),
    ],
)
def test_a_label_that_cannot_go_in_is_refused(cadence, label, error):
    with pytest.raises(error):
        with_labels(cadence, [label])
