"""Streams that music21 has parsed or made from others are read right, or the user is told."""

import gc
from copy import deepcopy

import pytest
from music21 import clef, converter, corpus, note, stream

from music21_rnbert import RnbertError
from music21_rnbert.core.errors import RnbertWarning
from music21_rnbert.pipeline.scores import load_score, load_scores
from tests.musicxml_text import heard, notes, score, setting

# A flute on C, a clarinet in B flat on E and a horn in F on G.
KEY = "<key><fifths>{}</fifths></key>"
TRANSPOSE = "<transpose><diatonic>{}</diatonic><chromatic>{}</chromatic></transpose>"
WINDS = score(
    [setting(KEY.format(0)) + "C5:4"],
    [setting(KEY.format(2) + TRANSPOSE.format(-1, -2)) + "F#4:4"],
    [setting(KEY.format(1) + TRANSPOSE.format(-4, -7)) + "D4:4"],
)
CUED = score(["C5:4", "D5:4"], ["C3:4", notes("B2:4").replace("<pitch>", "<cue/><pitch>")])


@pytest.fixture
def parsed(tmp_path):
    def parse(text, name="score.musicxml"):
        (tmp_path / name).write_text(text)
        return converter.parse(tmp_path / name, forceSource=True)

    return parse


def test_an_excerpt_keeps_a_change_of_instrument(parsed):
    in_b_flat, in_a = (setting(TRANSPOSE.format(*shift)) for shift in ((-1, -2), (-2, -3)))
    excerpt = parsed(score([in_b_flat + "C5:4", "C5:4", in_a + "C5:4"])).measures(2, 3)
    gc.collect()
    assert load_score(excerpt).pitch.tolist() == [70, 69]


@pytest.mark.parametrize(
    "derive",
    [
        lambda s: s.flatten(),
        lambda s: deepcopy(s.flatten()),
        lambda s: s.flatten().notes.stream(),
        lambda s: s.flatten().makeMeasures(),
        lambda s: s.flatten().toSoundingPitch(),
        lambda s: s.flatten().augmentOrDiminish(2),
        lambda s: s.implode(),
        lambda s: s.implode().toSoundingPitch(),
        lambda s: s.partsToVoices([[2, 1, 0]]),
        lambda s: s.voicesToParts(),
        lambda s: s.measures(1, 1).flatten(),
        lambda s: s.stripTies().flatten(),
        lambda s: s.toSoundingPitch().flatten(),
        lambda s: s.toSoundingPitch().implode(),
        lambda s: s.toSoundingPitch().chordify(),
        lambda s: stream.Score([part.flatten().notes.stream() for part in s.parts]),
    ],
)
def test_a_derived_score_is_at_sounding_pitch(parsed, derive):
    whole = parsed(WINDS)
    found = load_score(derive(whole))
    assert heard(found) == "0:55 0:64 0:72"
    assert found.timeline.measures[0].key_signature in (0, None)


@pytest.mark.parametrize(
    "derive",
    [
        lambda s: s.chordify(),
        lambda s: s.chordify().flatten(),
        lambda s: s.implode().chordify(),
        lambda s: s.flatten().chordify(),
        lambda s: s.flatten().transpose(2),
    ],
)
def test_a_score_that_has_lost_its_instruments_is_refused(parsed, derive):
    whole = parsed(WINDS)
    with pytest.raises(RnbertError, match=r"toSoundingPitch\(\)"):
        load_score(derive(whole))


@pytest.mark.parametrize("method", ["chordify", "voicesToParts"])
def test_it_is_refused_when_the_original_is_gone_too(parsed, method):
    derived = getattr(parsed(WINDS), method)()
    gc.collect()
    with pytest.raises(RnbertError, match="SoundingPitch"):
        load_score(derived)


def test_drums_stay_out_of_a_flattened_score(parsed):
    whole = parsed(score(["C5:4"], ["F4:4"]))
    whole.parts[1].measure(1).insert(0, clef.PercussionClef())
    assert heard(load_score(whole.flatten())) == "0:72"


def test_cue_notes_are_taken_from_the_file(parsed):
    whole = parsed(CUED)
    assert heard(load_score(whole)) == heard(load_score(whole.flatten())) == "0:48 0:72 4:74"
    assert heard(load_score(whole.parts[1])) == "0:48"


def test_what_music21_read_right_gives_no_warning(parsed):
    whole = parsed(CUED)
    assert heard(load_score(whole.parts[0].transpose(2))) == "0:74 4:76"
    assert heard(load_score(whole.measures(1, 1))) == "0:48 0:72"


def test_a_changed_note_is_kept_and_the_misread_bar_is_named(parsed):
    whole = parsed(CUED)
    whole[note.Note].first().pitch.name = "E"
    with pytest.warns(RnbertWarning, match=r"bar 2: music21 has misread score\.musicxml"):
        assert heard(load_score(whole)) == "0:48 0:76 4:47 4:74"
    whole.parts[1].measure(2).notes[0].pitch.nameWithOctave = "D5"
    assert heard(load_score(whole)) == "0:48 0:76 4:74 4:74"


def test_a_repeat_bar_sign_is_taken_from_the_file(parsed):
    sign = setting('<measure-style><measure-repeat type="start">1</measure-repeat></measure-style>')
    assert heard(load_score(parsed(score(["C4:4", sign + "r:4"])))) == "0:60 4:60"


@pytest.mark.filterwarnings("ignore:.*is a single line")
def test_abc_voices_that_music21_puts_in_a_row_are_named(awkward):
    with pytest.warns(RnbertWarning, match=r"music21 has misread two-voices\.abc"):
        converter.parse(awkward / "faults/two-voices.abc", forceSource=True).analyze("rnbert")


def test_each_tune_of_a_book_is_checked_against_its_own_text(parsed):
    tune = "X:{}\nM:2/4\nL:1/4\nK:C\n{}|G2|G2|]\n\n"
    book = parsed(tune.format(3, "CD") + tune.format(7, "^FF"), "book.abc")
    assert [each.pitch[:2].tolist() for each in load_scores(book)] == [[60, 62], [66, 66]]


def test_kern_that_music21_reads_right_may_be_changed_freely():
    chorale = corpus.parse("bach/bwv277.krn")
    assert (load_score(chorale.transpose(2)).pitch == load_score(chorale).pitch + 2).all()
