"""Edits as the page asks for them, and what they leave in the file."""

import random
from base64 import b64decode
from contextlib import suppress

import mido
import pytest

import music21_rnbert
from music21_rnbert.core.errors import RnbertError
from music21_rnbert.core.label import Author
from music21_rnbert.core.notes import to_ticks
from music21_rnbert.editor import answers
from music21_rnbert.editor.following import persons_part
from tests.editing import persons

OWN = "Analyst: Clara\nTime Signature: 4/4\nm1 C: I\nm2 IV\nm3 V7\nm4 I\n"


def edit(editor, name, time=0, to=48, text=""):
    """Times are in quarter notes."""
    asked = {"time": to_ticks(time), "to": to_ticks(to), "text": text}
    answer = answers.edit(editor, asked | {"edit": name, "revision": editor.session.revision})
    assert "error" not in answer
    return editor.session.analysis


def content(analysis):
    labels = [(each.span, each.harmony, each.pivot, each.pedal, each.author) for each in analysis]
    own = [(each.cadence, each.phrase) for each in analysis if each.author is Author.PERSON]
    return labels, own, {k: v for k, v in analysis.metadata.items() if k.startswith("Note")}


def test_a_new_draft_is_saved_at_once_and_is_the_models(open_song, saved):
    open_song()
    assert music21_rnbert.read(saved).at(2).figure == "IV"
    assert persons(saved) == []


def test_a_persons_chord_does_not_grow_over_the_models(open_song, saved):
    editor = open_song()
    edit(editor, "chord", 2, text="I6")
    edit(editor, "accept", 0, 2)
    analysis = edit(editor, "release", 2, 4)
    assert (analysis.at(1).end, analysis.at(1, 3).author) == (2, Author.MODEL)
    assert edit(editor, "accept", 2, 4).at(1).end == 4
    assert persons(saved) == ["m1 b1 C: I"]


@pytest.mark.parametrize(
    ("typed", "pivot", "reading"),
    [
        ("G: ii", None, "G: ii"),
        ("vi G: ii", "C", "G: ii"),
        ("F: iii = G:ii", "F", "G: ii"),
        (" B♭ : vii ", None, "Bb: vii"),
    ],
)
def test_typing(open_song, saved, typed, pivot, reading):
    edit(open_song(), "chord", 16, text=typed)
    label = music21_rnbert.read(saved).at(5)
    assert (label.pivot and str(label.pivot.key), str(label)) == (pivot, f"m5 b1 {reading}")


@pytest.mark.parametrize(
    ("name", "asked", "message"),
    [
        ("chord", {"text": "V8"}, "'V8' is not a Roman numeral"),
        ("chord", {"text": "V I"}, "Type one chord"),
        ("chord", {"text": "H: V"}, "'H' is not a key"),
        ("chord", {"text": "I C: I"}, "two different keys"),
        ("chord", {"time": 48, "text": "I"}, "not in the piece"),
        ("move", {"time": 4, "to": 0}, "no time"),
        ("delete", {}, "No other chord"),
        ("pivot", {}, "key does not change"),
        ("sign", {"text": "Clara"}, "still the model's"),
        ("undo", {}, "nothing to undo"),
        ("format", {}, "no edit"),
    ],
)
def test_a_slip_is_named_and_changes_nothing(open_song, saved, name, asked, message):
    editor = open_song()
    before = saved.read_bytes()
    with pytest.raises(RnbertError, match=message):
        edit(editor, name, **asked)
    assert (saved.read_bytes(), editor.session.revision) == (before, 0)


def test_a_key_leaves_the_chords_to_the_model(open_song, saved):
    edit(open_song(), "key", 16, 28, "G major")
    passage = [music21_rnbert.read(saved).at(bar) for bar in (5, 6, 7)]
    assert [f"{each.key}: {each.figure}" for each in passage] == ["G: ii", "G: V7", "G: I"]
    assert {each.author for each in passage} == {Author.MODEL_IN_PERSONS_KEY}


def test_a_key_is_offered_to_the_end_of_the_phrase(open_song, tmp_path):
    (mine := tmp_path / "mine.rntxt").write_text(f"{OWN}m5 vi\nm6 V7/V\nm7 V ||\nm8 V7\n")
    details = answers.details(open_song(mine), {"time": to_ticks(16)})
    assert details["keyUntil"] == to_ticks(28)
    assert details["nearKeys"] == ["C", "G", "F", "a", "e", "d", "c"]


def test_any_edits_survive_a_restart_and_can_be_undone(open_song, saved):
    editor, choose = open_song(), random.Random(16)
    texts = {
        "chord": ["V65", "G: I", "ii a: iv", "NC", "Ger65"],
        "key": ["G", "a"],
        "pedal": ["G", "C", ""],
        "cadence": ["HC", "PAC", ""],
        "note": ["see m3: V", "", "Pedal: none\nm4 I"],
    }
    names = [*texts, "accept", "release", "delete", "move", "pivot", "phraseEnd"]
    first = saved.read_bytes()
    for _ in range(60):
        name, time = choose.choice(names), choose.randrange(44)
        with suppress(RnbertError):
            text = choose.choice(texts.get(name, [""]))
            analysis = edit(editor, name, time, time + choose.randint(1, 4), text)
            assert content(music21_rnbert.read(saved)) == content(analysis)
    last = saved.read_bytes()
    assert editor.session.revision > 40
    assert content(open_song().session.analysis) == content(editor.session.analysis)
    while editor.session.can_undo:
        edit(editor, "undo")
    assert saved.read_bytes() == first
    while editor.session.can_redo:
        edit(editor, "redo")
    assert saved.read_bytes() == last


def test_a_named_analysis_gains_only_what_its_author_accepts(open_song, tmp_path):
    mine = tmp_path / "mine.rntxt"
    mine.write_text(OWN)
    editor = open_song(mine)
    assert mine.read_text() == OWN
    assert editor.session.analysis.at(5).author is Author.MODEL
    edit(editor, "chord", 36, text="C: IV")
    expected = ["m1 b1 C: I", "m2 b1 C: IV", "m3 b1 C: V7", "m4 b1 C: I", "m10 b1 C: IV"]
    analysis = music21_rnbert.read(mine)
    assert (analysis.annotator.name, list(map(str, analysis))) == ("Clara", expected)
    assert persons(open_song(mine).session.analysis) == expected
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mine.rntxt", "song.musicxml"]


def test_a_file_that_cannot_be_kept_whole_is_copied_first(open_song, tmp_path):
    mine = tmp_path / "mine.rntxt"
    mine.write_text(f"{OWN}this remark has no name\n")
    editor = open_song(mine)
    assert "mine.rntxt.orig" in editor.session.notices[-1]
    edit(editor, "chord", 4, text="ii6")
    assert (tmp_path / "mine.rntxt.orig").read_text().endswith("this remark has no name\n")


def test_copied_bars_are_not_written_out_without_a_copy_of_the_file(open_song, tmp_path):
    (mine := tmp_path / "mine.rntxt").write_text(typed := f"{OWN}m9-12 = m1-4\n")
    editor = open_song(mine)
    assert "mine.rntxt.orig" in editor.session.notices[-1]
    edit(editor, "chord", 4, text="ii6")
    edit(open_song(mine), "chord", 4, text="ii65")
    assert [path.read_text() for path in tmp_path.glob("*.orig*")] == [typed]


def test_an_analysts_slow_beats_stay(open_song, tmp_path):
    (tune := tmp_path / "tune.abc").write_text(
        "X:1\nM:3/8\nL:1/8\nK:C\n[CEG]3|[F,CA]2[G,DB]|[CEc]3|[G,DB]3|[CEc]3|]\n"
    )
    (mine := tmp_path / "mine.rntxt").write_text(
        "Analyst: Clara\nTime Signature: slow 3/8\nm1 C: I\nm2 IV b3 V\nm3 I\n"
    )
    editor = open_song(mine, score=tune)
    edit(editor, "chord", 1.5, 3, "ii6")
    assert "Time Signature: slow 3/8\nm1 C: I\nm2 ii6 b3 V\nm3 I\n" in mine.read_text()
    assert answers.details(editor, {"time": to_ticks(2.5)})["place"] == "Bar 2, beat 3"


def test_a_file_that_has_gone_is_named_and_saved_again(open_song, saved):
    editor = open_song()
    saved.unlink()
    assert "song.rntxt is gone" in answers.state(editor, {"revision": 0})["state"]["notices"][0]
    edit(editor, "chord", 4, text="ii6")
    assert (persons(saved), editor.session.notices) == (["m2 b1 C: ii6"], [])


def test_another_format_is_continued_beside_it(open_song, tmp_path):
    (tmp_path / "own.rntxt").write_text(OWN)
    jams = music21_rnbert.write(music21_rnbert.read(tmp_path / "own.rntxt"), tmp_path / "a.jams")
    before = jams.read_bytes()
    edit(open_song(jams), "chord", 4, text="ii6")
    analysis = music21_rnbert.read(tmp_path / "a.rntxt")
    assert (analysis.annotator.name, analysis.at(2).figure, len(analysis)) == ("Clara", "ii6", 4)
    assert jams.read_bytes() == before


def test_an_edit_never_overwrites_a_change_on_disk(open_song, saved):
    editor = open_song()
    saved.write_text(theirs := saved.read_text().replace("m2 IV", "m2 ii6"))
    answer = answers.edit(editor, {"edit": "chord", "time": 0, "text": "vi6", "revision": 0})
    assert "changed in another tab or on disk" in answer["error"]
    assert saved.read_text() == theirs
    edit(editor, "chord", 0, text="vi6")
    assert persons(saved) == ["m1 b1 C: vi6", "m2 b1 C: ii6"]


def test_a_failed_save_changes_nothing(open_song, tmp_path):
    (folder := tmp_path / "stick").mkdir()
    editor = open_song(folder / "mine.rntxt")
    folder.rename(tmp_path / "unplugged")
    answers.state(editor, {})  # as the page does every second
    with pytest.raises(RnbertError, match="does not exist"):
        edit(editor, "chord", 0, text="vi6")
    assert persons(editor.session.analysis) == []


@pytest.mark.parametrize("suffix", [".rntxt", ".harmonies.tsv", ".jams", ".musicxml"])
def test_exports_have_the_edits_of_an_earlier_day(open_song, tmp_path, suffix):
    editor = open_song()
    edit(editor, "chord", 4, text="ii6")
    edit(editor, "cadence", 12, text="IAC")
    exported = answers.export(open_song(), {"suffix": suffix})
    (path := tmp_path / f"out-{exported['name']}").write_bytes(b64decode(exported["content"]))
    analysis = music21_rnbert.read(path)
    assert persons(analysis) == ["m2 b1 C: ii6", "m4 b1 C: I"]
    assert analysis.at(4).cadence == "IAC"


def test_signing_makes_it_a_persons(open_song, saved):
    editor = open_song()
    edit(editor, "accept")
    analysis = edit(editor, "sign", text="Clara")
    assert music21_rnbert.read(saved).annotator == music21_rnbert.Annotator("Clara")
    assert persons_part(edit(editor, "release", 4, 8)).at(2) is None
    assert len(music21_rnbert.read(saved)) == len(analysis) - 1


def test_a_forgotten_key_is_found_and_mended(open_song, tmp_path):
    mine = tmp_path / "mine.rntxt"
    mine.write_text(f"{OWN}m5 ii\nm6 V7\nm7 I\nm8 C: V7\nm9 I\nm10 IV\nm11 V7\nm12 I\n")
    editor = open_song(mine)
    [finding] = answers.work_left(editor, {})["findings"]
    answers.edit(editor, finding | {"time": finding["start"], "to": finding["end"], "revision": 0})
    assert persons(mine)[4:8] == ["m5 b1 G: ii", "m6 b1 G: V7", "m7 b1 G: I", "m8 b1 C: V7"]


def test_a_lead_sheet_keeps_its_chords(open_song, tmp_path):
    tune = tmp_path / "tune.abc"
    tune.write_text('X:1\nM:4/4\nL:1/1\nK:C\n"C"G|"Am"E|"G7"G|"C"E|]\n')
    analysis = edit(open_song(score=tune), "chord", 0, 4, "C: I6")
    assert [each.figure for each in analysis] == ["I6", "vi", "V7", "I"]


def test_the_sound_of_a_label_and_of_the_notes(open_song):
    editor = open_song()
    chord = answers.spelling(editor, {"time": 0, "text": "V65"})
    assert (chord["tones"].split()[0], chord["pitches"]) == ("B", [47, 59, 62, 65, 67])
    assert answers.sound(editor, {})["notes"][:2] == [[0, 0.5, 48], [0, 0.5, 55]]


def test_a_performance_needs_its_beats(open_song, tmp_path):
    choose, played = random.Random(1), mido.MidiFile()
    track = played.add_track()
    for pitch in [60, 64, 67, 65] * 20:
        track.append(mido.Message("note_on", note=pitch, time=choose.randint(7, 90)))
        track.append(mido.Message("note_off", note=pitch, time=choose.randint(200, 500)))
    played.save(path := tmp_path / "played.mid")
    with pytest.raises(RnbertError, match="a performance has no bars"):
        open_song(score=path)
    assert not path.with_suffix(".rntxt").exists()
