"""The main job, as a user of music21 meets it."""

import copy
import subprocess
import sys
from fractions import Fraction
from xml.etree import ElementTree

import pytest
from music21 import (
    bar,
    braille,
    chord,
    converter,
    corpus,
    expressions,
    harmony,
    key,
    midi,
    roman,
    stream,
)
from music21.musicxml.m21ToXml import GeneralObjectExporter

import music21_rnbert
from music21_rnbert import KeyChange, RnbertError
from tests.scores import CADENCE, part_of


@pytest.fixture
def chorale():
    return corpus.parse("bach/bwv66.6")


@pytest.fixture
def parse(awkward):
    return lambda name: converter.parse(awkward / name, forceSource=True)


def figures(music):
    return [each.figure for each in music.recurse().getElementsByClass(roman.RomanNumeral)]


def midi_bytes(music):
    return midi.translate.streamToMidiFile(music).writestr()


def musicxml(music):
    return GeneralObjectExporter(music).parse().decode()


def test_numerals_stand_where_the_analysis_says(chorale):
    analysis = chorale.analyze("rnbert")
    numerals = list(chorale.parts[-1][roman.RomanNumeral])
    assert len(numerals) == len(analysis) > 20
    for numeral, label in zip(numerals, analysis, strict=True):
        assert (numeral.measureNumber, numeral.beat) == (label.bar, label.beat)
        assert numeral.getOffsetInHierarchy(chorale) == label.start
        assert {p.name.replace("-", "b") for p in numeral.pitches} == set(label.pitch_names)
        assert numeral.getContextByClass(KeyChange).key == numeral.key
    assert (numerals[0].root().name, numerals[-1].root().name) == ("A", "F#")


def test_the_music_is_unharmed(chorale):
    def facts():
        notes = [(n.nameWithOctave, n.offset, n.quarterLength) for n in chorale.flatten().notes]
        engraved = ElementTree.fromstring(musicxml(chorale))
        printed = [
            ElementTree.tostring(e).split()
            for e in engraved.iter()
            if e.tag in ("note", "key") and e.get("print-object") != "no"
        ]
        chords = [each.pitches for each in chorale.chordify()[chord.Chord]]
        others = [str(chorale.analyze(name)) for name in ("key", "ambitus", "r")]
        return notes, chorale.highestTime, printed, chords, others, midi_bytes(chorale)

    before = facts()
    chorale.analyze("rnbert")
    assert facts() == before


def test_a_second_call_replaces_ours_and_keeps_a_persons():
    part = part_of()
    own = roman.RomanNumeral("vi", "e-")
    part.measure(2).insert(0, own)
    first, second = part.analyze("rnbert"), part.analyze("rnbert")
    assert first == second
    assert sorted(figures(part)) == sorted(["I", "IV", "V7", "I", "vi"])
    assert len(part[KeyChange]) == 1
    assert any(each is own for each in part.recurse())


def test_nothing_changes_when_asked_not_to(chorale):
    before = list(chorale.recurse())
    assert chorale.analyze("rnbert", inPlace=False) == music21_rnbert.analyze(chorale)
    assert list(chorale.recurse()) == before


def test_a_mistyped_option_is_an_error(chorale):
    with pytest.raises(RnbertError, match=r"no option 'inplace'; expected .*inPlace"):
        chorale.analyze("rnbert", inplace=False)
    assert not figures(chorale)


def test_every_kind_of_stream():
    bare = stream.Stream([chord.Chord(each, quarterLength=4) for each in CADENCE])
    measure = stream.Measure([chord.Chord(each) for each in CADENCE])
    for music in (bare, measure, part_of(), stream.Score([part_of()])):
        length = music.highestTime
        music.analyze("rnbert")
        assert figures(music) == ["I", "IV", "V7", "I"]
        assert music.highestTime == length
        assert 'text="V7"' in musicxml(music)


def test_each_score_of_an_opus_is_analysed_alone():
    opus = stream.Opus([stream.Score([part_of().transpose(step)]) for step in ("P1", "M2")])
    assert [str(each[0].key) for each in opus.analyze("rnbert")] == ["C", "D"]
    assert [score[KeyChange].first().content for score in opus.scores] == ["C:", "D:"]


@pytest.mark.parametrize(("step", "name"), [("A1", "C#"), ("m2", "Db"), ("d1", "Cb"), ("-m2", "B")])
def test_keys_are_spelled_as_the_notes_are(step, name):
    assert str(music21_rnbert.analyze(part_of().transpose(step))[0].key) == name


def test_transposing_moves_keys_and_numerals():
    part = part_of()
    part.analyze("rnbert")
    moved = part.transpose("m3")
    assert [(each.content, each.key.name) for each in moved[KeyChange]] == [("Eb:", "E- major")]
    assert [each.root().name for each in moved[roman.RomanNumeral]] == ["E-", "A-", "B-", "E-"]
    assert part[KeyChange].first().content == "C:"
    assert str(music21_rnbert.analyses_in(moved)[0][2]) == "m3 b1 Eb: V7"


def test_labels_survive_copying_and_freezing():
    part = part_of()
    part.analyze("rnbert")
    for twin in (copy.deepcopy(part), converter.thawStr(converter.freezeStr(part))):
        twin.analyze("rnbert")
        assert figures(twin) == ["I", "IV", "V7", "I"]


def test_transposing_instruments_stay_at_written_pitch(parse):
    score = parse("transposing.musicxml")
    written = [each.nameWithOctave for each in score.recurse().notes]
    analysis = score.analyze("rnbert")
    assert [(str(each.key), each.figure) for each in analysis] == [
        ("Eb", figure) for figure in ("I", "IV", "V7", "I")
    ]
    assert [each.nameWithOctave for each in score.recurse().notes] == written
    assert {each.key.name for each in score.toSoundingPitch()[roman.RomanNumeral]} == {"E- major"}


def test_chord_symbols_that_miss_the_notes_stay_and_are_not_heard(parse):
    score = parse("chord-symbols.musicxml")
    symbols = [each.figure for each in score[harmony.ChordSymbol]]
    analysis = score.analyze("rnbert")
    assert (str(analysis[0].key), figures(score)) == ("G", ["I", "IV", "V7", "I"])
    assert score.analyze("rnbert") == analysis
    assert [each.figure for each in score[harmony.ChordSymbol]] == symbols


def test_true_key_signatures_on_request_and_back_again(parse):
    score = parse("transposing.musicxml")
    before = [[each.sharps for each in part[key.KeySignature]] for part in score.parts]
    score.analyze("rnbert", key_signatures=True)
    written_keys = [part[key.Key].first().tonic.name for part in score.parts]
    assert written_keys == ["E-", "F", "B-", "E-"]
    score.analyze("rnbert")
    assert [[each.sharps for each in part[key.KeySignature]] for part in score.parts] == before


def test_musicxml_shows_whole_figures_and_reads_back(parse, awkward, tmp_path):
    score = parse("triplet-voices.musicxml")
    (tmp_path / "mine.rntxt").write_text("m1 C: I b2.33 V6 b3.67 V/IV\nm2 b3 V7\nm3 I\n")
    music21_rnbert.insert(music21_rnbert.read(tmp_path / "mine.rntxt"), score)
    again = converter.parseData(musicxml(score))
    numerals = again.parts[-1].flatten()[roman.RomanNumeral]
    assert [(each.figure, each.offset) for each in numerals] == [
        ("I", 0),
        ("V6", Fraction(4, 3)),
        ("V/IV", Fraction(8, 3)),
        ("V7", 6),
        ("I", 8),
    ]
    assert 'text="V/IV"' in musicxml(again)
    assert again.highestTime == score.highestTime


def test_a_persons_inserted_analysis_outlives_the_models(parse, awkward):
    score = parse("pickup-numbered-1.musicxml")
    with pytest.warns(music21_rnbert.RnbertWarning):
        music21_rnbert.insert(music21_rnbert.read(awkward / "pickup-numbered-1.rntxt"), score)
    score.analyze("rnbert")
    score.analyze("rnbert")
    [theirs] = music21_rnbert.analyses_in(score, "Example")
    assert [each.start for each in theirs] == [0, 1, 4, 6, 7]
    assert len(music21_rnbert.analyses_in(score)) == 2


@pytest.mark.parametrize(
    ("name", "suffix"), [("romantext", "rntxt"), ("dcml", "tsv"), ("jams", "jams")]
)
def test_score_write_exports_the_labels_with_the_users_edits(tmp_path, name, suffix):
    score = stream.Score([part_of(), part_of()])
    score.analyze("rnbert")
    score[roman.RomanNumeral][1].figure = "ii6"
    path = score.write(name, tmp_path / f"out.{suffix}")
    assert [each.figure for each in music21_rnbert.read(path)] == ["I", "ii6", "V7", "I"]
    with pytest.raises(RnbertError, match="already exists"):
        score.write(name, path)
    assert music21_rnbert.read(score.write(name))[0].bar == 1


def test_a_persons_own_numerals_export_with_music21s_pitches(tmp_path):
    part = part_of()
    for number, figure in enumerate(["i", "#vi", "bVII", "V7"], 1):
        part.measure(number).insert(0, roman.RomanNumeral(figure, "c"))
    [analysis] = music21_rnbert.analyses_in(part)
    assert [each.pitch_names[0] for each in analysis] == ["C", "A#", "Bbb", "G"]


def test_other_peoples_numerals_are_exported_as_before():
    part = stream.Part([roman.RomanNumeral("V", "C")])
    assert musicxml(part).count("<pitch>") == 3
    assert midi_bytes(part) != midi_bytes(stream.Part())


def test_import_loads_neither_torch_nor_jams():
    code = "import sys, music21_rnbert; print({'torch', 'jams', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_suspension_in_the_bass_is_the_numerals_bass(tmp_path):
    part = part_of("C3 G3 C4 E4", "A#2 G3 D4", "C3 G3 C4 E4")
    (tmp_path / "mine.rntxt").write_text("m1 C: I\nm2 V6[no3][add#2]\nm3 I\n")
    music21_rnbert.insert(music21_rnbert.read(tmp_path / "mine.rntxt"), part)
    numeral = part[roman.RomanNumeral][1]
    assert (numeral.bass().name, {each.name for each in numeral.pitches}) == (
        "A#",
        {"A#", "G", "D"},
    )


def test_analysing_an_exported_score_does_not_print_the_labels_twice():
    part = part_of()
    part.measure(1).insert(0, expressions.TextExpression("dolce"))
    part.analyze("rnbert")
    again = converter.parseData(musicxml(part))
    again.analyze("rnbert")
    root = ElementTree.fromstring(musicxml(again))
    assert [each.text for each in root.iter("words")] == ["dolce"]
    assert [each.get("text") for each in root.iter("kind")] == ["C: I", "IV", "V7", "I"]


def test_signatures_given_back_after_a_transposition_are_transposed():
    part = part_of()
    part.measure(1).insert(0, key.KeySignature(0))
    part.analyze("rnbert", key_signatures=True)
    moved = part.transpose("M2")
    moved.analyze("rnbert")
    assert [each.sharps for each in moved[key.KeySignature]] == [2]


def test_new_signatures_bring_the_accidentals_that_they_need():
    part = converter.parseData(musicxml(part_of())).parts[0]
    part.analyze("rnbert", key_signatures=True, pins="m2-2 G:")
    second = ElementTree.fromstring(musicxml(part)).find("part/measure[@number='2']")
    shown = [
        each.findtext("pitch/step") for each in second.iter("note") if each.findtext("accidental")
    ]
    assert shown == ["F", "F"]
    assert all(each.accidental is None for each in part.measure(2).notes[0].pitches)


def test_analysing_an_excerpt_leaves_the_signatures_of_the_whole(chorale):
    chorale.analyze("rnbert", key_signatures=True)
    before = [each.sharps for each in chorale[key.KeySignature]]
    chorale.measures(4, 5).analyze("rnbert")
    assert [each.sharps for each in chorale[key.KeySignature]] == before


@pytest.mark.parametrize("semitones", [6, -1])
def test_a_transposition_by_semitones_is_no_edit(chorale, semitones):
    chorale.analyze("rnbert")
    assert all(each.confidence < 1 for each in chorale.transpose(semitones).analyze("rnbert"))


def test_a_transposed_analysis_keeps_no_stale_key(parse, tmp_path):
    score = parse("voltas.musicxml")
    (tmp_path / "mine.rntxt").write_text(
        "Global key: F\nTime Signature: 2/4\nm1 F: I\nm2 NC\nm3 V\nm5 I"
    )
    music21_rnbert.insert(music21_rnbert.read(tmp_path / "mine.rntxt"), score)
    moved = score.transpose("M2")
    assert {str(each.key) for each in music21_rnbert.analyses_in(moved)[0]} == {"G"}
    assert "\tG.I\t" in moved.write("dcml").read_text()


def test_nameless_analyses_go_by_their_files_and_are_printed_once(tmp_path):
    part = part_of()
    for name, figure in (("a.rntxt", "V"), ("b.rntxt", "V7")):
        (tmp_path / name).write_text(f"m1 C: I\nm2 IV\nm3 {figure}\nm4 I\n")
        music21_rnbert.insert(music21_rnbert.read(tmp_path / name), part)
    assert [each.annotator.name for each in music21_rnbert.analyses_in(part)] == [
        "a.rntxt",
        "b.rntxt",
    ]
    again = converter.parseData(musicxml(part))
    music21_rnbert.insert(music21_rnbert.read(tmp_path / "b.rntxt"), again)
    assert musicxml(again).count('text="IV"') == 2


def test_a_draft_from_a_file_gives_way_but_for_its_corrections(tmp_path):
    part = part_of()
    path = music21_rnbert.write(music21_rnbert.analyze(part, pins="m1-4 F:"), tmp_path / "a.rntxt")
    music21_rnbert.insert(music21_rnbert.read(path), part)
    assert str(part.analyze("rnbert")[0].key) == "F"
    assert str(part.analyze("rnbert", keep_edits=False)[0].key) == "C"


def test_braille_is_as_before(chorale):
    before = braille.translate.objectToBraille(chorale.parts[3])
    chorale.analyze("rnbert")
    assert braille.translate.objectToBraille(chorale.parts[3]) == before


@pytest.mark.parametrize("repeated", [False, True])
def test_midi_export_is_as_before_and_copies_no_more(monkeypatch, repeated):
    score = stream.Score([part_of(), part_of()])
    for part in score.parts if repeated else ():
        part.measure(3).rightBarline = bar.Repeat("end")
    score.parts[1].measure(2).notes[0].quarterLength = 1  # a numeral will stand after its end
    copies, deepcopy = [], chord.Chord.__deepcopy__

    def counting(original, memo=None):
        copies.append(type(original))
        return deepcopy(original, memo)

    def export():
        copies.clear()
        return midi_bytes(score), copies.count(chord.Chord)

    monkeypatch.setattr(chord.Chord, "__deepcopy__", counting)
    before = export()
    analysis = score.analyze("rnbert", pins="m2 b4 IV64")
    assert export() == before
    assert figures(score) == figures(score.transpose("P1")) == [each.figure for each in analysis]


def test_a_label_outside_the_measures_is_not_played():
    part = part_of()
    before = midi_bytes(part)
    part.analyze("rnbert")
    part.insert(0, copy.deepcopy(part[roman.RomanNumeral][1]))
    assert midi_bytes(part) == before
