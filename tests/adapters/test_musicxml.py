"""Whatever holds notes or takes time in MusicXML is honoured, or named with its bar."""

from zipfile import ZipFile

import pytest

from music21_rnbert import RnbertError, analyze
from music21_rnbert.adapters.score_files import parse_notation
from music21_rnbert.core.errors import RnbertWarning
from music21_rnbert.core.notes import to_quarters
from music21_rnbert.labelled_scores.export import musicxml_of
from music21_rnbert.pipeline.scores import load_score
from tests.musicxml_text import backup, heard, notes, score, setting, time

LOWER = "<staff>2</staff>"
TWO_STAVES = setting("<staves>2</staves>")


@pytest.fixture(params=["path", "stream"])
def read(request, tmp_path):
    """The notes of a score, straight from its file or by way of our stream."""

    def read(*parts, header="", text=None):
        path = tmp_path / "score.musicxml"
        path.write_text(text or score(*parts, header=header))
        return load_score(path if request.param == "path" else parse_notation(path))

    return read


def sign(tag, kind="start", inside="", staff=""):
    number = f' number="{staff}"' if staff else ""
    return setting(f'<measure-style{number}><{tag} type="{kind}">{inside}</{tag}></measure-style>')


def transpose(steps, semitones, more="", attributes=""):
    interval = f"<diatonic>{steps}</diatonic><chromatic>{semitones}</chromatic>{more}"
    return setting(f"<transpose{attributes}>{interval}</transpose>")


def bars(found):
    return [(str(m.metre), m.lead, m.length) for m in found.timeline.measures]


def test_cue_notes_are_silent(awkward):
    analysis = analyze(awkward / "faults/cue-notes.musicxml")
    assert " ".join(label.figure for label in analysis) == "I IV ii6 V7 vi IV V7 I"


def test_a_cue_chord_is_silent_and_takes_its_time(read):
    cue = notes("D4:2").replace("<pitch>", "<cue/><pitch>")
    assert heard(read([cue + "+F4:2 C4:2"])) == "2:60"


def test_small_notes_sound(read):
    assert heard(read([notes("D4:4", '<type size="cue">whole</type>')])) == "0:62"


def test_old_musescore_calls_every_small_note_a_cue(read):
    program = "<identification><encoding><software>MuseScore 3.2.3</software></encoding>"
    cue = notes("D4:4").replace("<pitch>", "<cue/><pitch>")
    with pytest.warns(RnbertWarning, match="bar 2: small notes are analysed"):
        assert heard(read(["C4:4", cue], header=program + "</identification>")) == "0:60 4:62"


def test_a_note_counts_if_it_is_seen_or_heard(read):
    hidden, muted = ' print-object="no"', ' dynamics="0.00"'
    marked = [notes("C4:4", "", each) for each in (hidden, hidden + muted, muted)]
    with pytest.warns(RnbertWarning, match="bar 3: .* muted"):
        assert heard(read(marked)) == "0:60 8:60"


@pytest.mark.parametrize("kind", ["ossia", "cue"])
def test_an_ossia_staff_is_silent(read, kind):
    details = setting(f'<staff-details number="2"><staff-type>{kind}</staff-type></staff-details>')
    assert (
        heard(read([TWO_STAVES + details + "C4:4" + backup(4) + notes("C#4:4", LOWER)])) == "0:60"
    )


def test_a_local_metre_gives_way_to_the_one_that_the_bars_fill(awkward):
    assert set(bars(load_score(awkward / "faults/local-metre.musicxml"))) == {("3/4", 0, 3)}


def test_a_local_metre_on_one_staff_of_a_part_with_an_upbeat(read):
    metres = setting(time(9, 8, ' number="1"') + time(3, 4, ' number="2"') + "<staves>2</staves>")
    bar = [f"C5:{n}" + backup(n) + notes(f"C3:{n}", LOWER) for n in (1, 3, 3)]
    assert bars(read([metres + bar[0], *bar[1:]])) == [("3/4", 2, 1), ("3/4", 0, 3), ("3/4", 0, 3)]


def test_metres_of_different_lengths_are_named(read):
    with pytest.warns(RnbertWarning, match="bars 1, 2: .* different lengths"):
        read([setting(time(3, 4)) + "C4:3", "C4:3"], [setting(time(2, 4)) + "E4:2", "E4:2"])


def test_composite_metres_are_summed(read):
    mixed = time(3, 8).replace("</time>", "<beats>2</beats><beat-type>4</beat-type></time>")
    found = read([setting(time("3+2", 8)) + "C4:2.5", setting(mixed) + "C4:3.5"])
    assert bars(found) == [("5/8", 0, 2.5), ("7/8", 0, 3.5)]


def test_each_bar_senza_misura_is_whole(read):
    found = read([setting("<time><senza-misura/></time>") + "C4:2", "D4:7", "E4:2", "F4:2"])
    assert bars(found) == [("2/4", 0, 2), ("7/4", 0, 7), ("2/4", 0, 2), ("2/4", 0, 2)]


def test_a_sign_that_repeats_two_bars(read):
    start, stop = sign("measure-repeat", inside="2"), sign("measure-repeat", "stop")
    found = read(["C4:4", "D4:4", start + "r:4", "", stop + "r:4", "E4:4"])
    assert heard(found) == "0:60 4:62 8:60 12:62 20:64"


def test_a_repeat_bar_sign_on_one_staff_after_a_change_of_divisions(read):
    first = TWO_STAVES + "C5:4" + backup(4) + notes("C3:2 G3:2", LOWER)
    signs = setting("<divisions>2</divisions>") + sign("measure-repeat", inside="1", staff=2)
    found = read([first, signs + "D5:8" + backup(8) + notes("r:8", LOWER)])
    assert heard(found) == "0:48 0:72 2:55 4:48 4:74 6:55"


def test_a_repeat_bar_sign_in_the_first_bar_is_named(read):
    with pytest.warns(RnbertWarning, match="bar 1: a repeat sign"):
        assert heard(read([sign("measure-repeat") + "r:4", "C4:4"])) == "4:60"


def test_repeat_beat_signs(read):
    start, stop = sign("beat-repeat"), sign("beat-repeat", "stop")
    found = read(["r:2 C4:0.5 E4:0.5" + start + "r:1", "r:1" + stop + "r:2 G4:1"])
    assert heard(found) == "2:60 5/2:64 3:60 7/2:64 4:60 9/2:64 7:67"


def test_slash_notation_is_named(read):
    with pytest.warns(RnbertWarning, match="bar 2: slashes"):
        found = read(["C4:4", sign("slash") + "B4:2 B4:2", sign("slash", "stop") + "D4:4"])
    assert heard(found) == "0:60 8:62"


@pytest.mark.parametrize("written", [["r:4", "r:4", "r:4"], ["r:4"], ["r:12"]])
def test_a_rest_of_three_bars(read, written):
    rest = setting("<measure-style><multiple-rest>3</multiple-rest></measure-style>")
    text = score([rest + written[0], *written[1:], "C4:4"])
    text = text.replace(f'number="{len(written) + 1}"', 'number="4"')
    assert heard(read(text=text)) == "12:60"


def test_each_staff_has_its_own_transposition(read):
    signs = transpose(-1, -2, attributes=' number="1"') + transpose(-4, -7, "", ' number="2"')
    found = read([TWO_STAVES + signs + "F#4:4" + backup(4) + notes("G4:4", LOWER)])
    assert (heard(found), found.tpc.tolist()) == ("0:60 0:64", [0, 4])


def test_a_transposition_starts_where_it_stands(read):
    assert heard(read(["C4:2" + transpose(-1, -2) + "C4:2", "C4:4"])) == "0:60 2:58 4:58"


def test_a_clarinet_does_not_transpose_until_it_is_told(read):
    clarinet = '<midi-instrument id="I"><midi-program>72</midi-program></midi-instrument>'
    text = score(["C4:4", transpose(-2, -3) + "C4:4"]).replace("<part-name/>", clarinet)
    assert heard(read(text=text)) == "0:60 4:57"


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ("<octave-change>-1</octave-change>", "0:46"),
        ("<double/>", "0:46 0:58"),
        ('<double above="yes"/>', "0:58 0:70"),
    ],
)
@pytest.mark.parametrize("diatonic", ["", "<diatonic>-1</diatonic>"])
def test_octaves_and_doublings(read, diatonic, more, expected):
    signs = setting(f"<transpose>{diatonic}<chromatic>-2</chromatic>{more}</transpose>")
    found = read([signs + "C4:4"])
    assert (heard(found), set(found.tpc.tolist())) == (expected, {-2})


def test_both_chords_of_a_tremolo_sound_throughout(read):
    mark = '<notations><ornaments><tremolo type="{}">3</tremolo></ornaments></notations>'
    first, second = notes("C3:2", mark.format("start")), notes("G3:2", mark.format("stop"))
    found = read([first + "+E3:2" + second])
    assert (heard(found), set(map(to_quarters, found.duration))) == ("0:48 0:52 0:55", {4})


def test_a_forward_takes_time_at_the_end_of_a_bar_too(read):
    forward = "<forward><duration>1</duration></forward>"
    assert heard(read([forward + "C4:2" + forward, "D4:4"])) == "1:60 4:62"


def test_an_upbeat_in_which_most_parts_have_a_whole_bar_rest(read):
    rest = notes("r:1").replace("<rest/>", '<rest measure="yes"/>')
    found = read(["G4:1", "C5:4"], [rest, "E4:4"], [rest, "C4:4"])
    assert (heard(found), bars(found)[0]) == ("0:67 1:60 1:64 1:72", ("4/4", 3, 1))


def test_a_whole_rest_fills_a_bar_of_any_length(read):
    assert heard(read([setting(time(3, 4)) + "C4:3", "r:4", "D4:3"])) == "0:60 6:62"


def test_entities_are_refused(read):
    with pytest.raises(RnbertError, match="entities"):
        read(text='<!DOCTYPE score-partwise [<!ENTITY a "C">]>' + score(["C4:4"]))


def test_a_marking_beyond_the_bar_line_does_not_move_it(read):
    words = "<direction><direction-type><words>rit.</words></direction-type><offset>6</offset>"
    assert heard(read([words + "</direction>C4:4", "D4:4"])) == "0:60 4:62"


def test_a_chord_with_a_marking_inside_and_notes_of_two_lengths(read):
    words = "<direction><direction-type><words>p</words></direction-type></direction>"
    found = read(["C4:2" + words + "+E4:2 D4:2 +F4:1"])
    assert heard(found) == "0:60 0:64 2:62 2:65"
    assert list(map(to_quarters, found.duration[found.pitch == 65])) == [1]


@pytest.mark.parametrize(
    ("bar", "remark"),
    [
        (notes("C#4:4").replace(">1</alter", ">0.5</alter"), "microtones"),
        (notes("C4:4", "<notehead>slash</notehead>"), "slashes"),
        ("<note><duration>4</duration></note>", "a note has no <pitch>"),
        (notes("C4:4").replace("<duration>4</duration>", ""), "a note has no <duration>"),
        (
            notes(
                "C4:4",
                "<notations><technical><harmonic><artificial/></harmonic></technical></notations>",
            ),
            "artificial harmonics",
        ),
    ],
)
def test_doubtful_notes_are_named(read, bar, remark):
    with pytest.warns(RnbertWarning, match=f"bar 2: {remark}"):
        read(["C4:4", bar])


def test_a_part_that_is_not_listed(read):
    assert (
        heard(read(text=score(["C4:4"], ["E4:4"]).replace('<part id="P1"', '<part id="X"')))
        == "0:60 0:64"
    )


@pytest.mark.parametrize("name", ["rootfile.mxl", "timewise.musicxml"])
def test_the_right_score_is_found(awkward, name):
    assert heard(load_score(awkward / "faults" / name)) == "0:60"


def test_an_archive_that_does_not_say_which_score_is_meant(tmp_path):
    with ZipFile(tmp_path / "two.mxl", "w") as archive:
        archive.writestr("a.xml", score(["C4:4"]))
        archive.writestr("b.xml", score(["D4:4"]))
    with pytest.raises(RnbertError, match=r"holds a\.xml, b\.xml"):
        load_score(tmp_path / "two.mxl")


def test_an_opus_names_its_scores(read):
    opus = '<opus xmlns:xlink="http://www.w3.org/1999/xlink"><score xlink:href="i.xml"/></opus>'
    with pytest.raises(RnbertError, match=r"opus.*i\.xml"):
        read(text=opus)


def test_an_untitled_score_stays_so(awkward, tmp_path):
    music = parse_notation(awkward / "faults/timewise.musicxml")
    (tmp_path / "ours.musicxml").write_bytes(musicxml_of(music))
    assert "Music21" not in (tmp_path / "ours.musicxml").read_text()
    theirs = load_score(music.write("musicxml", tmp_path / "theirs.musicxml"))
    assert (theirs.title, theirs.composer) == ("", "")


def test_a_composer_in_latin_1_is_refused_by_encoding(awkward):
    with pytest.raises(RnbertError, match="line 1 is not UTF-8"):
        load_score(awkward / "faults/latin1.krn")


def test_a_catalogue_note_in_latin_1_does_no_harm(tmp_path):
    (tmp_path / "mass.krn").write_bytes("!!!ASW: Lhéritier\n**kern\n4c\n*-\n".encode("latin-1"))
    assert heard(load_score(tmp_path / "mass.krn")) == "0:60"
