"""What people do to a labelled file in MuseScore comes back as exactly that."""

import re
from xml.etree import ElementTree

import pytest

from music21_rnbert import RnbertWarning, analyze, read, read_all
from tests import mscx
from tests.labelled_scores.test_files import bars, retype, texts

CHORDS = {
    "I": "C3 E4 G4 C5",
    "IV": "F3 F4 A4 C5",
    "V7": "G3 F4 B4 D5",
    "vi": "A3 E4 A4 C5",
    "ii6": "F3 D4 A4 D5",
}
FIGURES = ["I", "IV", "V7", "I", "vi", "ii6", "V7", "I", "IV", "ii6", "V7", "I"]
SECTION = mscx.tag("LayoutBreak", mscx.tags(subtype="section"))


def measures(figures, last=""):
    music = [mscx.chord(CHORDS[each], "whole") for each in figures]
    music[0] = mscx.metre(4, 4) + music[0]
    return "".join(map(mscx.bar, music[:-1])) + mscx.bar(music[-1], more=last)


@pytest.fixture
def labelled(rnbert, tmp_path):
    def label(staff=None):
        (tmp_path / "song.mscx").write_text(mscx.score(staff or measures(FIGURES)))
        assert rnbert("analyze", tmp_path / "song.mscx", "-o", tmp_path / "a.mscx")[0] == 0
        return tmp_path / "a.mscx"

    return label


def edit_bars(path, change):
    root = ElementTree.parse(path).getroot()
    change(root.find("Score/Staff"))
    path.write_bytes(ElementTree.tostring(root))


def insert_bar(staff, index=2):
    staff.insert(index, ElementTree.XML(mscx.bar(mscx.rest("whole"))))


def edits(analysis):
    return [str(each) for each in analysis if each.author == "person"]


@pytest.mark.parametrize(
    ("change", "edit"),
    [
        (insert_bar, "m6 b1 C: IV6"),
        (lambda staff: insert_bar(staff, 5), "m5 b1 C: IV6"),
        (lambda staff: staff.remove(staff[1]), "m4 b1 C: IV6"),
        (lambda staff: staff.remove(staff[3]), "m4 b1 C: IV6"),
        (lambda staff: (staff.remove(staff[9]), insert_bar(staff, 1)), "m6 b1 C: IV6"),
    ],
)
def test_bars_that_come_or_go_leave_each_label_its_author(labelled, change, edit):
    path = labelled()
    retype(path, ">vi<", ">IV6<")
    edit_bars(path, change)
    assert edits(read(path)) == [edit]


def test_a_key_outlasts_the_bar_that_it_was_printed_in(rnbert, labelled, tmp_path):
    path, again = labelled(), tmp_path / "again.mscx"
    edit_bars(path, lambda staff: staff[1].find("voice").insert(0, staff[0].find("voice/TimeSig")))
    edit_bars(path, lambda staff: staff.remove(staff[0]))
    retype(path, ">IV<", ">ii65<")
    rnbert("analyze", path, "-o", again)
    assert texts(again)[:2] == ["C: ii65", "V7"]


def test_labels_that_are_moved_without_their_music_are_the_users(labelled):
    def move_on(staff):
        voices = staff.findall("Measure/voice")
        for voice, following in zip(voices[-2:0:-1], voices[:1:-1], strict=True):
            if (own := following.find("Harmony")) is not None:
                following.remove(own)
            following.insert(0, voice.find("Harmony"))
            voice.remove(voice.find("Harmony"))

    path = labelled()
    edit_bars(path, move_on)
    assert [each.author for each in read(path)] == ["person"] * 11


def test_a_transposed_score_takes_its_labels_along(rnbert, labelled, tmp_path):
    def up_a_tone(staff):
        for each in (*staff.iter("pitch"), *staff.iter("tpc")):
            each.text = str(int(each.text) + 2)
        staff.find("Measure/voice").insert(0, ElementTree.XML(signature))

    signature = mscx.tag("KeySig", mscx.tags(accidental=2))
    path, again = labelled(), tmp_path / "again.mscx"
    retype(path, ">vi<", ">IV6<")
    retype(path, ">C: I<", ">C: I[no5]<")
    edit_bars(path, up_a_tone)
    with pytest.warns(RnbertWarning, match="transposed.*starting in D"):
        assert edits(read(path)) == ["m1 b1 D: I[no5]", "m5 b1 D: IV6"]
    rnbert("analyze", path, "-o", again)
    assert texts(again)[:5] == ["D: I[no5]", "IV", "V7", "I", "IV6"]


def test_a_new_key_signature_alone_is_no_transposition(labelled):
    path = labelled()
    retype(path, "<TimeSig>", mscx.tag("KeySig", mscx.tags(accidental=1)) + "<TimeSig>")
    assert {(str(each.key), each.author) for each in read(path)} == {("C", "model")}


def test_a_correction_typed_as_a_chord_symbol_joins_the_draft(rnbert, labelled, tmp_path):
    def add(staff):
        typed = mscx.step("-1/2"), mscx.tag("Harmony", mscx.tags(name="ii6"))
        staff[1].find("voice").extend(map(ElementTree.XML, typed))

    path, again = labelled(), tmp_path / "again.mscx"
    edit_bars(path, add)
    rnbert("analyze", path, "-o", again)
    assert edits(read(path)) == edits(read(again)) == ["m2 b3 C: ii6"]


def test_several_pieces_keep_their_own_records(rnbert, labelled, tmp_path):
    title = mscx.tag("VBox", mscx.tag("Text", mscx.tags(style="Title", text="Second")))
    path = labelled(measures(FIGURES[:4], SECTION) + title + measures(FIGURES))
    retype(path, ">vi<", ">IV6<")
    edit_bars(path, insert_bar)
    assert list(map(edits, read_all(path))) == [[], ["m5 b1 C: IV6"]]
    assert rnbert("convert", path, tmp_path / "x.rntxt")[0] == 0
    assert [len(read(tmp_path / f"x-{number}.rntxt")) for number in (1, 2)] == [4, 12]
    assert "holds 2 pieces" in rnbert("check", path)[2]


@pytest.mark.parametrize(
    ("given", "saved"), [(".mscx", ".mscx"), (".musicxml", ".mscx"), (".musicxml", ".musicxml")]
)
def test_through_musescore_and_back(rnbert, awkward, tmp_path, given, saved):
    """The bass holds one note under Cad64 and V7."""
    score = awkward / "faults" / "held-bass.musicxml"
    if given == ".mscx":
        score = mscx.saved_by_musescore(score, tmp_path / "score.mscx")
    labelled, again = tmp_path / f"labelled{given}", tmp_path / f"again{saved}"
    rnbert("analyze", score, "-o", labelled)
    path = mscx.saved_by_musescore(labelled, tmp_path / f"saved{saved}")
    assert rnbert("convert", path)[1] == rnbert("convert", labelled)[1]
    assert edits(read(path)) == []

    path.write_text(re.sub(r'(?<=[">])V7(?=["<])', "V9", path.read_text()))
    path.write_text(re.sub(r'(?<=[">])I(?=["<])', "I[add9]", path.read_text()))
    rnbert("analyze", path, "-o", again)
    for each in (path, again):
        assert rnbert("convert", each, tmp_path / "x.rntxt", "--force")[0] == 0
        assert bars((tmp_path / "x.rntxt").read_text()) == ["m1 C: I", "m2 Cad64 b2 V9 b3 I[add9]"]
        assert edits(read(tmp_path / "x.rntxt")) == ["m2 b2 C: V9", "m2 b3 C: I[add9]"]


def test_a_label_that_the_export_moved_goes_back_even_if_it_is_alone(rnbert, awkward, tmp_path):
    (draft := tmp_path / "draft.rntxt").write_text("m1 C: I\nm2 b2 V7 b3 I\n")
    labelled = tmp_path / "labelled.musicxml"
    rnbert("convert", draft, labelled, "--score", awkward / "faults" / "held-bass.musicxml")
    exported = mscx.saved_by_musescore(labelled, tmp_path / "exported.musicxml")
    assert [each.start for each in read(exported)] == [0, 5, 6]


def test_equal_labels_that_the_export_put_together_all_come_back(rnbert, awkward, tmp_path):
    (draft := tmp_path / "draft.rntxt").write_text("m1 C: I\nm2 V7 b1.5 Cad64 b2 V7 b3 I\n")
    labelled = tmp_path / "labelled.musicxml"
    rnbert("convert", draft, labelled, "--score", awkward / "faults" / "held-bass.musicxml")
    exported = mscx.saved_by_musescore(labelled, tmp_path / "exported.musicxml")
    assert [each.start for each in read(exported)] == [0, 4, 4.5, 5, 6]


def test_what_was_typed_for_the_numeral_font_is_read_from_an_export(rnbert, awkward, tmp_path):
    score = mscx.saved_by_musescore(awkward / "faults" / "held-bass.musicxml", tmp_path / "a.mscx")
    rnbert("analyze", score, "-o", labelled := tmp_path / "labelled.mscx")
    retype(labelled, ">V7<", ">vii07[n\\o3]<")
    exported = mscx.saved_by_musescore(labelled, tmp_path / "exported.musicxml")
    assert "viiø7[no3]" in texts(exported)


@pytest.mark.filterwarnings("ignore:every label in the score is yours")
def test_labels_on_one_beat_go_back_to_where_they_fit(rnbert, awkward, tmp_path):
    source, copy = awkward / "faults" / "retyped-in-musescore.musicxml", tmp_path / "x.musicxml"
    assert "V9 on m2 b2" in rnbert("analyze", source, "-o", copy)[2]
    assert texts(copy) == ["C: I", "Cad64", "V9", "I"]
    assert [(each.start, each.author) for each in analyze(copy)] == [
        (start, "person") for start in (0, 4, 5, 6)
    ]


def test_two_readings_of_one_chord_stay_on_their_beat(tmp_path):
    typed = "".join(
        mscx.tag("Harmony", mscx.tags(harmonyType=1, name=text)) for text in ("C: I", "vi65")
    )
    music = mscx.metre(4, 4) + typed + mscx.chord(CHORDS["I"], "half") * 2
    (tmp_path / "a.mscx").write_text(mscx.score(mscx.bar(music)))
    [label] = read(tmp_path / "a.mscx")
    assert (label.figure, label.alternatives[0].figure) == ("I", "vi65")
