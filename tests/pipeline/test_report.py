from dataclasses import replace

import pytest
from music21 import chord, corpus, instrument, key, note, roman, stream

from music21_rnbert import RnbertError, RnbertWarning, analyze, insert, read, report, write
from music21_rnbert.adapters.score_files import parse_notation
from music21_rnbert.core.errors import AlignmentError, OptionError, OutputError, ScoreError
from music21_rnbert.core.label import Alternative
from music21_rnbert.page import engraver
from tests.pages import MARKUP, RIGHT, left, numerals, of_class, parse, romantext, text, tip, tune
from tests.scores import CADENCE, part_of

MEI = """<mei xmlns="http://www.music-encoding.org/ns/mei" meiversion="5.0"
xmlns:xlink="http://www.w3.org/1999/xlink"><music><body><mdiv><score>
<scoreDef meter.count="4" meter.unit="4"><staffGrp>
<staffDef n="1" lines="5" clef.shape="G" clef.line="2"/></staffGrp></scoreDef><section>
<measure n="1"><staff n="1"><layer n="1">
<note pname="c" oct="4" dur="4" color="url(file:///picture.svg)"/>
<note pname="d" oct="4" dur="4"/><note pname="e" oct="4" dur="4"/><note pname="g" oct="4" dur="4"/>
</layer></staff><dir staff="1" tstamp="1">dolce<fig><svg xmlns="http://www.w3.org/2000/svg">
<script>document.title='hit'</script><image href="picture.png"/><rect onclick="hit()"/></svg></fig>
</dir></measure></section></score></mdiv></body></music></mei>"""


def page_of(*arguments, **options):
    return parse(report(*arguments, **{"model": None} | options).html)


def outside(page):
    return [each.get("data-outside") for each in page.iter("g") if each.get("data-outside")]


def note_places(page):
    """The x of the whole, half and black noteheads."""
    font = notehead_outlines()
    heads = {f"#{each.get('id')}" for each in page.iter("path") if each.get("d") in font}
    places = (float(each.get("x")) for each in page.iter("use") if each.get("href") in heads)
    return sorted({engraver.LEFT_MARGIN + x for x in places})


def notehead_outlines():
    folder = engraver.verovio_folder() / "data" / "Leipzig"
    glyphs = (parse((folder / f"E0A{digit}.xml").read_text()) for digit in "234")
    return {next(glyph.iter("path")).get("d") for glyph in glyphs}


def test_each_analyst_has_a_named_row_and_the_model_comes_last(tmp_path):
    ann = romantext(tmp_path, RIGHT, "Ann Lee, with students")
    rows = numerals(page_of(part_of(), [ann, ann.source], model="compact"))
    assert list(rows) == ["1. Ann Lee", "2. Ann Lee", "Model"]
    assert rows["1. Ann Lee"] == ["C:I", "IV", "V7", "I"]


@pytest.mark.parametrize("as_stream", [False, True])
def test_numerals_stand_under_triplets_and_within_held_notes(awkward, as_stream):
    score = awkward / "triplet-voices.musicxml"
    page = page_of(parse_notation(score) if as_stream else score, awkward / "triplet-voices.rntxt")
    heads = note_places(page)
    # The whole note and the triplet halves of bar 1, then beats 1 and 3 of bar 2, then bar 3.
    first, second, third, dominant, last = map(left, of_class(page, "label"))
    for place in (first, second, third, dominant, last):
        assert min(abs(place - head) for head in heads) < 100
    assert len([head for head in heads if third + 300 < head < dominant - 300]) == 1


def test_a_change_in_the_middle_of_a_note_lies_between_the_notes(tmp_path):
    page = page_of(tune("2/2 g1 c1"), romantext(tmp_path, "m1 C: I b2 V\nm2 I", time="2/2"))
    (first, last), places = note_places(page), [left(each) for each in of_class(page, "label")]
    assert places[0] == pytest.approx(first, abs=100)
    assert first + 500 < places[1] < last - 500
    assert places[2] == pytest.approx(last, abs=100)


@pytest.mark.parametrize(
    ("score", "bars"),
    [
        ("voltas.musicxml", ["1", "2", "3", "4", "5"]),
        ("split-bar.krn", ["0", "1", "2", "", "3", "4"]),
    ],
)
def test_endings_pickups_and_split_bars(awkward, score, bars):
    page = page_of(awkward / score, model="compact", grain="finest")
    assert [text(bar) for bar in of_class(page, "bar")] == bars
    heads = note_places(page)
    for label in of_class(page, "label"):
        assert min(abs(left(label) - head) for head in heads) < 100


def test_dialect_is_no_disagreement(tmp_path):
    score = part_of("C3 E4 G4", "G3 C4 E4", "G3 B3 D4 F4", "C3 E4 G4")
    one = romantext(tmp_path, "m1 C: I\nm2 I64\nm3 V7\nm4 I")
    other = romantext(tmp_path, "m1 C: I b3 I\nm2 Cad64\nm3 V7\nm4 I", "Ben")
    assert not of_class(page_of(score, one, other).find("body/main"), "disputed")


def test_the_odd_one_out_is_shaded_from_where_it_differs(tmp_path):
    right = [romantext(tmp_path, RIGHT, name) for name in ("Ann", "Ben")]
    odd = romantext(tmp_path, RIGHT.replace("V7", "V7 b3 V"), "Cy")
    page = page_of(part_of(), *right, odd)
    lanes = of_class(page, "lane")
    assert [len(of_class(lane, "disputed")) for lane in lanes] == [0, 0, 1]
    triad = of_class(lanes[2], "label")[3]
    assert left(of_class(lanes[2], "disputed")[0]) == left(triad)
    assert "V7Ann, Ben (quality)" in text(tip(page, triad))


def test_doubt_alternatives_and_cadences(tmp_path):
    plain = romantext(tmp_path, RIGHT)
    other = (Alternative(plain[0].harmony, 0.15),)
    labels = [
        replace(label, confidence=confidence, alternatives=other)
        for label, confidence in zip(plain, (0.9, 0.4, 0.2, 0.5), strict=True)
    ]
    labels[3] = replace(labels[3], cadence="PAC")
    page = page_of(part_of(), replace(plain, labels=labels))
    assert numerals(page)["Ann"] == ["C:I", "IV?", "V7??", "I"]
    assert [text(link) for link in of_class(page, "doubts")[0].iter("a")] == ["m3 20%", "m2 40%"]
    cells = of_class(page, "label")
    assert [text(each) for each in tip(page, cells[1]).iter("p")] == ["C:IV40%", "or C:I15%"]
    [cadence] = of_class(page.find("body/main"), "cadence")
    assert (text(cadence), left(cadence)) == ("PAC", left(cells[3]))


def test_keys_link_to_the_bars_where_they_start(tmp_path):
    page = page_of(part_of(), romantext(tmp_path, "m1 C: I\nm2 IV F: I\nm3 C: V7\nm4 I"))
    assert numerals(page)["Ann"] == ["C:I", "IV = F:I", "C:V7", "I"]
    bars = {f"#{bar.get('id')}": text(bar) for bar in of_class(page, "bar")}
    links = page.find(".//nav[@id='keys']/div").iter("a")
    assert [text(link) + bars[link.get("href")] for link in links] == ["C1", "F2", "C3"]


def test_non_chord_tones_are_marked_for_each_row_at_sounding_pitch(tmp_path):
    clarinet = stream.Part([instrument.Clarinet(), *map(note.Note, ("D", "E", "F#", "A"))])
    clarinet.atSoundingPitch = False
    score = stream.Score([clarinet.makeMeasures(), part_of("C3 E3 G3")])
    one, other = romantext(tmp_path, "m1 C: I"), romantext(tmp_path, "m1 C: I[add9]", "Ben")
    assert outside(page_of(score, one, other)) == ["0"]  # the sounding D


def test_numerals_in_a_stream_are_rows_and_the_stream_is_not_changed(tmp_path):
    score = stream.Score([part_of()])
    ann = romantext(tmp_path, RIGHT)
    insert(ann, score, non_chord_tones=True, key_signatures=True)
    score.parts[0].measure(1).insert(2, roman.RomanNumeral("I", key.Key("C"), quarterLength=0))
    score.analyze("rnbert", pins=["m2 F: I"])
    before = [(id(each), each.offset, each.hasStyleInformation) for each in score.recurse()]
    page = page_of(score, ann, model="compact")
    assert [(id(each), each.offset, each.hasStyleInformation) for each in score.recurse()] == before
    assert list(numerals(page)) == ["Ann", "Analyst", "Model"]
    assert "F:I" in numerals(page)["Model"]
    assert not any("IV" in text(svg) for svg in page.iter("svg"))


def test_the_model_runs_again_only_when_it_is_steered():
    draft = analyze(part_of())
    assert list(numerals(page_of(part_of(), draft, model="compact"))) == ["Model"]
    rows = numerals(page_of(part_of(), draft, model="compact", pins="m1-4 F:"))
    assert rows["2. Model"][0].startswith("F:V")


def test_an_analysis_is_aligned_first(awkward):
    with pytest.warns(RnbertWarning, match="bar"):
        page = page_of(awkward / "pickup-numbered-1.musicxml", awkward / "pickup-numbered-1.rntxt")
    assert len(of_class(page, "label")) == len(read(awkward / "pickup-numbered-1.rntxt"))
    with pytest.raises(AlignmentError):
        report(corpus.parse("bwv66.6"), awkward / "minor-six-seven.rntxt", model=None)


def test_a_draft_that_lacks_a_key_change_is_shown_with_a_warning(tmp_path):
    in_e = ("E3 G#3 B3", "A2 C#4 E4", "B2 D#4 F#4 A4", "E3 G#3 B3")
    figures = ["I", "IV", "V7", "I"] * 6
    body = "\n".join(f"m{n} {'C: ' * (n == 1)}{each}" for n, each in enumerate(figures, 1))
    score, draft = part_of(*CADENCE * 4, *in_e * 2), romantext(tmp_path, body)
    with pytest.raises(AlignmentError, match="rnbert check"):
        insert(draft, score)
    with pytest.warns(RnbertWarning, match="rnbert check"):
        assert numerals(page_of(score, draft))["Ann"] == ["C:I", *figures[1:]]


def test_a_saved_draft_goes_by_its_file_and_its_chords_ring_the_notes(tmp_path):
    draft = write(analyze(part_of()), tmp_path / "edited.rntxt")
    page = page_of(part_of(), draft, model="compact")
    assert list(numerals(page)) == ["edited", "Model"]
    assert text(next(page.iter("option"))) == "edited"


def test_text_from_files_stays_text(tmp_path):
    score = tune("4/4 c2 e2", MARKUP)
    score.metadata.composer = score.parts[0].partName = MARKUP
    score.recurse().notes[0].lyric = MARKUP
    analysis = romantext(tmp_path, "m1 C: I", MARKUP)
    analysis = replace(analysis, labels=[replace(analysis[0], text=MARKUP, cadence=MARKUP)])
    made = report(score, analysis, model=None)
    page = parse(made.html)
    assert not list(page.iter("img"))
    assert len(list(page.iter("script"))) == 1
    assert text(page.find("head/title")) == MARKUP
    for name in ("credits", "cadences"):
        assert MARKUP in text(of_class(page, name)[0])
    assert f"written {MARKUP}" in text(tip(page, of_class(page, "label")[0]))
    assert "<img" not in made.html
    assert MARKUP in text(of_class(page, "system")[0].find("svg"))
    frame = parse(made._repr_html_()).find("iframe")
    assert (frame.get("srcdoc"), frame.get("sandbox")) == (made.html, "allow-scripts")


def test_mei_brings_its_notes_but_no_scripts_or_pictures(tmp_path):
    (tmp_path / "tune.mei").write_text(MEI)
    html = report(tmp_path / "tune.mei", romantext(tmp_path, "m1 C: I"), model=None).html
    assert outside(parse(html)) == ["0"]
    assert "dolce" in html
    assert not any(word in html for word in ("picture.", "'hit'", "hit()", "http:"))


def test_a_musescore_file_has_its_numerals_under_its_notes(awkward):
    page = page_of(awkward / "cadence.mscx", model="compact")
    heads, labels = note_places(page), of_class(page, "label")
    assert labels
    for label in labels:
        assert min(abs(left(label) - head) for head in heads) < 226  # a notehead's width


def test_abc_with_a_rest_of_several_bars(tmp_path):
    (tmp_path / "tune.abc").write_text("X:1\nT:Air\nM:4/4\nL:1/4\nK:C\nCEGc|z4|z4|GBdB|c4|]\n")
    page = page_of(tmp_path / "tune.abc", model="compact")
    assert len(of_class(page, "bar")) == 5


def test_a_rest_of_several_bars_is_written_out(tmp_path):
    rest = "<note><rest measure='yes'/><duration>4</duration></note>"
    whole = "<note><pitch><step>C</step><octave>5</octave></pitch><duration>4</duration></note>"
    (tmp_path / "rests.xml").write_text(
        "<score-partwise><part-list><score-part id='P'><part-name/></score-part></part-list>"
        "<part id='P'><measure number='1'><attributes><divisions>1</divisions><time><beats>4"
        "</beats><beat-type>4</beat-type></time><measure-style><multiple-rest>2</multiple-rest>"
        f"</measure-style></attributes>{rest}</measure><measure number='2'>{rest}</measure>"
        f"<measure number='3'>{whole}</measure></part></score-partwise>"
    )
    page = page_of(tmp_path / "rests.xml", romantext(tmp_path, "m1 C: I\nm2 V\nm3 I"))
    pairs = zip(of_class(page, "bar"), of_class(page, "label"), strict=True)
    places = [left(each) for pair in pairs for each in pair]
    assert places == sorted(places)


@pytest.mark.parametrize("kind", [stream.Stream, stream.Part, stream.Measure, stream.Voice])
def test_streams_without_bars_or_parts(kind):
    music = kind([chord.Chord("C4 E4 G4", quarterLength=3), chord.Chord("G3 B3 D4", type="half")])
    assert numerals(page_of(music, model="compact"))["Model"]


def test_refusals(awkward, tmp_path):
    with pytest.raises(RnbertError, match="MIDI has no notation"):
        report(awkward / "no-metre.mid")
    with pytest.raises(ScoreError, match="holds 2 pieces"):
        report(stream.Opus([tune("c1"), tune("d1")]))
    with pytest.raises(OptionError, match="nothing to show"):
        report(part_of(), model=None)
    with pytest.raises(OptionError, match="model is left out"):
        report(part_of(), romantext(tmp_path, RIGHT), model=None, pins="m1 C: I")
    with pytest.raises(OptionError, match="got int"):
        report(part_of(), 3)


def test_without_verovio_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(engraver, "find_spec", lambda _: None)
    with pytest.raises(RnbertError, match=r'pip install "\.\[report\]"'):
        report(part_of())


def test_write_replaces_nothing_unasked(tmp_path):
    made = report(part_of(), romantext(tmp_path, RIGHT), model=None)
    path = made.write(tmp_path / "page.html")
    assert path.read_text(encoding="utf-8") == made.html
    with pytest.raises(OutputError, match="already exists"):
        made.write(path)
    assert made.write(path, overwrite=True) == path


def test_chord_symbols_in_seconds_take_a_row(tmp_path):
    (tmp_path / "chords.lab").write_text("0 2 C:maj\n2 4 F:maj\n4 6 G:7\n6 8 C:maj\n")
    page = page_of(part_of(), tmp_path / "chords.lab", romantext(tmp_path, RIGHT))
    assert numerals(page)["chords"] == ["C:maj", "F:maj", "G:7", "C:maj"]
    assert not of_class(page.find("body/main"), "disputed")


def test_a_crash_of_verovio_is_an_error_that_names_the_score(awkward, monkeypatch):
    def crash(command, **_):
        raise engraver.subprocess.CalledProcessError(-11, command, stderr=b"")

    monkeypatch.setattr(engraver.subprocess, "run", crash)
    with pytest.raises(ScoreError, match=r"voltas.musicxml: Verovio cannot .* \(it crashed\)"):
        report(awkward / "voltas.musicxml")


def test_a_chord_symbol_is_engraved_as_it_was_typed(tmp_path):
    path = tmp_path / "tune.abc"
    path.write_text('X:1\nM:4/4\nL:1/4\nK:A\n"A"c2 e2|"Dadd9"F2 A2|"E7sus4"A2 "E7"G2|"A"A4|]\n')
    html = report(path).html
    assert "Dadd9<" in html
    assert "(add9)" not in html
