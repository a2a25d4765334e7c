"""Scores with chord symbols. The expected numerals come from theory."""

import re
from pathlib import Path

import pytest
from music21 import chord, converter, corpus, harmony, instrument, note, roman, stream

from music21_rnbert import RnbertWarning, analyze, read, search, write
from music21_rnbert.core.analysis import CAUTION
from music21_rnbert.core.errors import ScoreError
from music21_rnbert.core.label import Author
from music21_rnbert.core.pitch import note_name
from music21_rnbert.pipeline.file_to_file import analyze_file
from music21_rnbert.pipeline.options import Options
from music21_rnbert.pipeline.scores import open_piece
from tests import mscx

BOOK = Path(__file__).parents[1] / "data/lead-sheets/tunes.abc"
TUNES = re.findall(r"^X:.*?\n\n|^X:.*", BOOK.read_text("utf-8"), re.MULTILINE | re.DOTALL)
SONG = '"C"E2 G2|"Am7"c2 A2|"F"A2 c2|"G7"B2 d2|"C"e2 c2|"D7"A2 ^F2|"G7"G2 B2|"C"c4|]'
SONG_NUMERALS = "C: I vi7 IV V7 I V7/V V7 I"


def numerals(analysis):
    changes = analysis.key_changes
    return " ".join(f"{e.key}: " * (e in changes) + e.figure for e in analysis)


@pytest.fixture
def abc(tmp_path):
    def save(music, key="C"):
        header = "" if music.startswith("X:") else f"X:1\nK:{key}\n"
        path = tmp_path / "tune.abc"
        path.write_text(f"M:4/4\nL:1/4\n{header}{music}\n", "utf-8")
        return path

    return save


def copy_of(path, name, **options):
    analyze_file(path, path.with_name(name), None, Options(**options), overwrite=False)
    return path.with_name(name)


def staff(bars):
    """Each bar is a symbol or None, and its pitches."""
    part = stream.Part()
    for number, (symbol, pitches) in enumerate(bars, 1):
        measure = stream.Measure(number=number)
        if symbol:
            measure.insert(0, harmony.ChordSymbol(symbol))
        measure.insert(0, chord.Chord(pitches, type="whole") if pitches else note.Rest(4))
        part.append(measure)
    return part


@pytest.mark.parametrize("name", ["berlinAlexandersRagtime", "fosterBrownHair"])
def test_the_lead_sheets_of_music21(name):
    score = corpus.parse(name)
    printed = [
        (each.getOffsetInHierarchy(score), each.root().name.replace("-", "b"))
        for each in score[harmony.ChordSymbol]
    ]
    for analysis in (analyze(f"corpus:{name}"), score.analyze("rnbert"), score.analyze("rnbert")):
        assert [(each.start, note_name(each.chord.root)) for each in analysis] == printed
        assert str(analysis[0].key) == "F"
        assert {each.author for each in analysis} == {Author.MODEL}
        assert CAUTION not in analysis.metadata
    assert len(score[roman.RomanNumeral]) == len(printed)


@pytest.mark.parametrize("tune", TUNES, ids=lambda tune: re.search("T:(.*)", tune)[1])
def test_tunes_in_many_styles(abc, tune):
    assert numerals(analyze(abc(tune))) == re.search("N:(.*)", tune)[1]


def test_a_tune_of_the_nottingham_collection():
    first = analyze("corpus:nottingham-dataset/reelsa-c.abc")[0]
    assert first.main_key.tonic == first[-1].chord.root
    assert first[-1].figure in ("I", "i")


@pytest.mark.parametrize(
    ("symbol", "pitches"),
    [
        ("Bbmaj7", "Bb D F A"),
        ("F♯m7♭5", "F# A C E"),
        ("CΔ7", "C E G B"),
        ("G7#5", "G B D# F"),
        ("G7-9", "G B D F Ab"),
        ("C6/9", "C E G A D"),
        ("C69", "C E G A D"),
        ("Dsus", "D G A"),
        ("A7sus4", "A D E G"),
        ("H7", "B D# F# A"),
        ("Hm", "B D F#"),
        ("G/H", "B G D"),
        ("Am/g", "G A C E"),
        ("D/f+", "F# D A"),
        ("D/Gb", "F# D A"),
        ("F/G", "G F A C"),
        ("G(Em)", "G B D"),
        ("Cm(maj7)", "C Eb G B"),
    ],
)
def test_symbols_as_typed_in_abc(abc, symbol, pitches):
    [found] = open_piece(abc(f'"{symbol}"C4|')).chord_symbols()
    assert " ".join(map(note_name, found.chord.tones)) == pitches


@pytest.mark.parametrize("text", ["Fine", "D.C.", "Coda", "^A", "End", "Bridge", "(G)", "V7"])
def test_words_in_abc_are_no_symbols(abc, text):
    assert not open_piece(abc(f'"{text}"C4|')).chord_symbols()


@pytest.mark.parametrize(
    ("symbol", "pitches"),
    [("Cm7b5", "C Eb Gb Bb"), ("C7sus4", "C F G Bb"), ("Cadd9", "C E G D"), ("C7/E", "E C G Bb")],
)
def test_symbols_made_in_music21(symbol, pitches):
    [found] = open_piece(staff([(symbol, "C5")])).chord_symbols()
    assert " ".join(map(note_name, found.chord.tones)) == pitches


def test_an_unknown_symbol_is_named_and_ends_the_one_before(abc):
    with pytest.warns(RnbertWarning, match="bar 4: a chord symbol of an unknown kind"):
        analysis = analyze(abc(SONG.replace('"G7"B2', '"G7xyz"B2')))
    assert analysis.at(3).end == 12
    assert analysis.at(4) is not None


@pytest.mark.parametrize("text", ["c", "am", "f#7", "Fis", "Es"])
def test_words_that_may_be_a_chord_are_named_with_their_bar(abc, text):
    with pytest.warns(RnbertWarning, match=f'"{text}" in bar 3: taken as words'):
        open_piece(abc(SONG.replace('"F"', f'"{text}"')))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("text", ["^c", "fine", "dim.", "a tempo", "ff", "Hold"])
def test_plain_words_among_symbols_get_no_warning(abc, text):
    assert len(open_piece(abc(SONG.replace('"F"', f'"{text}"'))).chord_symbols()) == 7


def test_b_beside_h_may_be_meant_as_b_flat(abc):
    with pytest.warns(RnbertWarning, match="both H and B are read as B natural"):
        open_piece(abc('"H7"B4|"B"_B4|'))


def test_symbols_can_be_ignored(abc):
    with pytest.warns(RnbertWarning, match="single line"):
        ignored, bare = (
            numerals(analyze(abc(SONG), chord_symbols=False)),
            numerals(analyze(abc(re.sub('".*?"', "", SONG)))),
        )
    assert ignored == bare != SONG_NUMERALS


def test_pins_and_keys_win(abc):
    assert numerals(analyze(abc(SONG), pins="m3 ii6")) == "C: I vi7 ii6 V7 I V7/V V7 I"
    assert numerals(analyze(abc(SONG), pins="m4 b3 V65")) == "C: I vi7 IV V7 V65 I V7/V V7 I"
    in_g = analyze(abc(SONG), key="G")
    assert [in_g.at(bar).figure for bar in (1, 2, 6)] == ["IV", "ii7", "V7"]
    assert {each.author for each in in_g} == {Author.MODEL_IN_PERSONS_KEY}
    held = analyze(abc(SONG), pins="m6 G:").at(6)
    assert (str(held.key), held.figure) == ("G", "V7")


def test_an_edit_wins_and_the_rest_stays_the_models(abc):
    score = converter.parse(copy_of(abc(SONG), "copy.musicxml"))
    assert numerals(score.analyze("rnbert")) == SONG_NUMERALS
    score[roman.RomanNumeral][2].figure = "ii6"
    again = score.analyze("rnbert")
    assert numerals(again) == "C: I vi7 ii6 V7 I V7/V V7 I"
    assert [each.bar for each in again if each.author is Author.PERSON] == [3]


@pytest.mark.filterwarnings("ignore:jams cannot express")
@pytest.mark.parametrize("suffix", [".rntxt", ".tsv", ".jams", ".musicxml"])
@pytest.mark.parametrize("number", [0, 9])
def test_the_labels_come_back_as_the_models(abc, suffix, number):
    path = abc(TUNES[number])
    back = read(copy_of(path, f"copy{suffix}"))
    assert numerals(back) == numerals(analyze(path))
    assert {each.author for each in back} == {Author.MODEL}


def test_a_labelled_copy_has_its_own_notes_and_symbols(abc):
    path = abc(TUNES[9])
    first = copy_of(path, "first.musicxml", non_chord_tones=True, cadences=True)
    second = copy_of(first, "second.musicxml")
    before, after = open_piece(path), open_piece(second)
    assert after.notes.pitch.tolist() == before.notes.pitch.tolist()
    assert after.chord_symbols() == before.chord_symbols()
    assert numerals(analyze(second)) == numerals(analyze(path))


def test_our_own_nc_is_no_symbol(abc):
    copy = copy_of(copy_of(abc(SONG), "plain.musicxml"), "nc.musicxml", pins="m3 NC")
    assert 'text="NC"' in copy.read_text("utf-8")
    for source in (copy, converter.parse(copy)):
        assert numerals(analyze(source, keep_edits=False)) == SONG_NUMERALS


@pytest.mark.filterwarnings("ignore:jams cannot express")
def test_a_foreign_bass_is_kept(abc, tmp_path):
    analysis = analyze(abc(SONG.replace('"F"', '"F/G"')))
    assert analysis.at(3).pitch_names == ("G", "F", "A", "C")
    write(analysis, tmp_path / "song.jams")
    assert read(tmp_path / "song.jams").at(3).pitch_names == ("G", "F", "A", "C")


def test_a_ninth_over_a_foreign_bass_stays_the_models(abc):
    with pytest.warns(RnbertWarning, match="bass notes outside the chord"):
        copy = copy_of(abc(SONG.replace('"F"', '"Fmaj9/G"')), "copy.rntxt")
    assert read(copy).at(3).author is Author.MODEL


def test_a_seventh_in_the_bass_makes_a_seventh_chord(abc):
    tune = '"C"E4|"C/Bb"G4|"F/A"F4|"G/F"D4|"C/E"C4|]'
    assert numerals(analyze(abc(tune))) == "C: I V42/IV IV6 V42 I6"


def test_symbols_in_musescore(tmp_path):
    song = (15, "", "B4"), (14, "6", "C5"), (16, "7sus4", "A4"), (15, "", "G4")  # C is 14
    bars = "".join(
        mscx.bar(mscx.tag("Harmony", mscx.tags(root=root, name=name)) + mscx.chord(top, "whole"))
        for root, name, top in song
    )
    (path := tmp_path / "song.mscx").write_text(mscx.score(bars), "utf-8")
    for source in (path, copy_of(path, "copy.mscx")):
        assert numerals(analyze(source)) == "G: I IV[add6] V7[no3][add4] I"


@pytest.mark.parametrize(("last", "cadence"), [("C", "PAC"), ("E", "IAC"), ("z", "")])
def test_the_tune_names_the_cadence(abc, last, cadence):
    analysis = analyze(abc(f'"C"E4|"F"F4|"G7"D4|"C"{last}4|]'))
    assert analysis[-1].cadence == cadence


def test_symbols_in_mei(tmp_path):
    bars = "".join(
        f'<measure n="{n}"><staff n="1"><layer><note pname="{step}" oct="5" dur="1"/></layer>'
        f'</staff><harm staff="1" tstamp="1">{symbol}</harm></measure>'
        for n, (symbol, step) in enumerate(zip(("Am", "Dm6", "E7", "Am"), "cdba", strict=True), 1)
    )
    (path := tmp_path / "song.mei").write_text(
        '<mei xmlns="http://www.music-encoding.org/ns/mei"><music><body><mdiv><score>'
        '<scoreDef meter.count="4" meter.unit="4"><staffGrp><staffDef n="1" lines="5"/></staffGrp>'
        f"</scoreDef><section>{bars}</section></score></mdiv></body></music></mei>"
    )
    for source in (path, copy_of(path, "copy.musicxml")):
        assert numerals(analyze(source, keep_edits=False)) == "a: i iv[add6] V7 i"


def test_full_detail_and_pedals_alter_no_printed_chord(abc):
    tune = '"C"E4|"F/C"A4|"G/C"B4|"C"F2 E2|"G"c2 B2|"C"c4|]'
    tones = [" ".join(each.pitch_names) for each in analyze(abc(tune), detail="full")]
    assert tones == ["C E G", "C F A", "C G B D", "C E G", "G B D", "C E G"]


@pytest.mark.filterwarnings("ignore:.*single line")
def test_two_stray_symbols_are_not_the_harmony(abc):
    bare = "C E G E|F A c A|G B d B|c G E C|" * 4
    strays = bare.replace("F A", '"Dm7"F A', 1).replace("G B", '"G9"G B', 1)
    assert numerals(analyze(abc(strays))) == numerals(analyze(abc(bare)))


def test_the_model_goes_on_where_the_symbols_break_off(abc):
    analysis = analyze(abc(SONG.rstrip("]") + "C E G E|F A c A|G B d B|c G E C|" * 3))
    assert [analysis.at(bar).figure for bar in (2, 6, 14, 15)] == ["vi7", "V7/V", "IV", "V"]


def test_a_second_ending_goes_on_from_before_the_first(abc):
    analysis = analyze(abc('|:"C"E4|"G7"D4|"C"C4|1 "G7"D4:|2 C4|]'))
    assert analysis[-1].figure == "I"


def test_symbols_for_a_capo_are_set_aside(abc):
    tune = '"G"A c e c|"C"d f a f|"D7"e g b g|"G"a e c A|]'
    with pytest.warns(RnbertWarning) as caught:
        analysis = analyze(abc(tune, "A"))
    assert "only 2 semitone" in str(caught[0].message)
    assert str(analysis[0].key) == "A"


def test_a_piano_part_gives_the_inversions_that_guitar_symbols_omit():
    voice = staff([("C", "E5"), ("G", "D5"), ("Am7", "C5"), ("G7", "B4"), ("C", "C5")])
    played = ["C3 G3 E4", "B2 G3 D4", "A2 A3 E4", "G2 F3 D4", "C3 G3 E4"]
    score = stream.Score([voice, staff([(None, each) for each in played])])
    assert numerals(analyze(score)) == "C: I V6 vi7 V7 I"


def test_symbols_of_a_transposing_part_sound_with_it():
    part = staff([("D", "F#4"), ("G", "G4"), ("A7", "E4"), ("D", "D4")])
    part.insert(0, instrument.Clarinet())
    part.atSoundingPitch = False
    assert numerals(analyze(part)) == "C: I IV V7 I"


@pytest.mark.parametrize(("symbol", "has", "lacks"), [("G13b9", "Ab", "A"), ("G13#11", "C#", "C")])
def test_an_altered_tone_replaces_the_plain_one(abc, symbol, has, lacks):
    tones = analyze(abc(f'"C"E4|"F"F4|"{symbol}"D4|"C"C4|]'))[2].pitch_names
    assert has in tones
    assert lacks not in tones


def test_cadd9_is_no_cadential_six_four(abc):
    path = abc('"Cadd9"E4|"F"F4|"G7"D4|"C"C4|]')
    for source in (path, copy_of(path, "copy.musicxml")):
        assert numerals(analyze(source, keep_edits=False)) == "C: I[add9] IV V7 I"


def test_a_labelled_sheet_comes_back_from_musescore(abc):
    labelled = copy_of(abc('G|"Cadd9"E4|"F"F4|"N.C."z4|"G7"D4|"C"C4|]'), "copy.musicxml")
    saved = mscx.saved_by_musescore(labelled, labelled.with_suffix(".mscz"))
    exported = mscx.saved_by_musescore(saved, saved.with_name("exported.musicxml"))
    drafts = (analyze(each, keep_edits=False) for each in (saved, exported))
    for analysis in (read(saved), *drafts):
        assert numerals(analysis) == "C: I[add9] IV NC V7 I"
        assert [each.position.measure.number for each in analysis] == [1, 2, 3, 4, 5]


def test_a_chart_is_searched_reported_and_read_back(abc, rnbert):
    path = abc('"Gm"z4|"Cm"z4|"D7"z4|"Gm"z4|]', "Gm")
    assert [each.chords for each in search("iv V i", path)] == ["iv V7 i"]
    assert "V7" in rnbert("doubts", path)[1]
    labelled = copy_of(path, "c.musicxml")
    assert numerals(read(labelled)) == "g: i iv V7 i"
    pytest.importorskip("verovio", reason="needs the `report` extra")
    assert rnbert("report", path, "-o", path.with_name("page.html"))[0] == 0


def test_a_chart_without_notes(abc):
    path = abc('"Gm"z4|"Cm"z4|"D7"z4|"Gm"z4|]', "Gm")
    chart = staff([(each, None) for each in ("Gm", "Cm", "D7", "Gm")])
    for analysis in (analyze(path), analyze(copy_of(path, "c.musicxml")), chart.analyze("rnbert")):
        assert numerals(analysis) == "g: i iv V7 i"
        assert not any(each.cadence for each in analysis)
    with pytest.raises(ScoreError, match="only rests"):
        analyze(path, chord_symbols=False)
