"""Labels go into the user's own file, and people's numerals come out of it."""

import re
import shutil
from fractions import Fraction
from xml.etree import ElementTree

import pytest
from music21 import converter, roman

import music21_rnbert
from music21_rnbert import RnbertError, RnbertWarning, analyze, read, read_all
from music21_rnbert.adapters.score_files import musescore, musicxml
from music21_rnbert.core.printed_label import PrintedLabel
from music21_rnbert.pipeline.scores import load_score
from tests.scores import part_of

PROGRESSION = ["I", "IV", "ii6", "V7", "vi", "IV", "V7", "I"]


@pytest.fixture(scope="module")
def faults(awkward):
    return awkward / "faults"


@pytest.fixture
def typed(tmp_path):
    """I IV V7 I in C, with a text typed under each bar."""

    def write(*texts, form="harmony", transposed="P1"):
        path = part_of().transpose(transposed).write("musicxml", tmp_path / "typed.musicxml")
        root = ElementTree.parse(path).getroot()
        for measure, text in zip(root.iter("measure"), texts, strict=False):
            note = measure.find("note")
            if text and form == "lyric":
                note.append(ElementTree.XML(f"<lyric number='1'><text>{text}</text></lyric>"))
            elif text:
                root_xml = "<root><root-step text=''>C</root-step></root>"
                xml = f"<harmony>{root_xml}<kind text='{text}'>none</kind></harmony>"
                measure.insert(list(measure).index(note), ElementTree.XML(xml))
        path.write_bytes(ElementTree.tostring(root))
        return path

    return write


def texts(path):
    format = musescore if path.suffix.startswith(".msc") else musicxml
    return [each.text for each in format.read_labels(path)[0]]


def bars(text):
    return re.findall(r"^m\d.*", text, re.MULTILINE)


def retype(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def test_numeral_elements_are_read_and_stay_as_they_are(rnbert, faults, tmp_path):
    source, copy = faults / "numeral-elements.musicxml", tmp_path / "x.musicxml"
    with pytest.warns(RnbertWarning, match="no opening key, so C is taken"):
        assert [each.figure for each in read(source)] == PROGRESSION
    assert rnbert("analyze", source, "-o", copy)[0] == 0
    harmonies = re.findall("<harmony[^>]*><numeral>.*?</harmony>", source.read_text())
    assert len(harmonies) == 8
    assert re.findall("<harmony[^>]*><numeral>.*?</harmony>", copy.read_text()) == harmonies


@pytest.mark.parametrize(
    "name", ["faults/own-numeral", "faults/own-numeral-figbass", "long-bar", "faults/held-bass"]
)
def test_nothing_but_labels_is_added(rnbert, awkward, tmp_path, name):
    source, copy = awkward / f"{name}.musicxml", tmp_path / "x.musicxml"
    rnbert("analyze", source, "-o", copy)
    ours = set(musicxml.read_labels(copy)[0]) - set(musicxml.read_labels(source)[0])
    assert ours
    assert musicxml.with_labels(copy, [], "", ours) == source.read_bytes()


@pytest.mark.parametrize(
    ("source", "typed_as"), [("voltas.musicxml", '"{}"'), ("cadence.mscx", ">{}<")]
)
def test_there_and_back(rnbert, awkward, tmp_path, source, typed_as):
    suffix = (awkward / source).suffix
    labelled, again = tmp_path / f"labelled{suffix}", tmp_path / f"again{suffix}"
    rnbert("analyze", awkward / source, "-o", labelled)
    assert rnbert("convert", labelled)[1] == rnbert("analyze", awkward / source)[1]
    second = texts(labelled)[1]
    retype(labelled, typed_as.format(second), typed_as.format("V9 HC ||"))
    rnbert("analyze", labelled, "-o", again, "--cadences")
    for path in (labelled, again):
        [edit] = [each for each in read(path) if each.author == "person"]
        assert (edit.figure, edit.cadence, edit.phrase) == ("V9", "HC", "}")
    assert len(texts(again)) == len(texts(labelled))
    assert rnbert("check", labelled)[0] in (0, 1)
    assert rnbert("report", labelled, "-o", tmp_path / "page.html")[0] == 0


def test_a_packed_musescore_file_goes_on_to_musicxml_with_its_corrections(
    rnbert, awkward, tmp_path
):
    rnbert("analyze", awkward / "cadence.mscx", "-o", tmp_path / "a.mscz", "--pin", "m1 b3 ii6")
    _, _, errors = rnbert("convert", tmp_path / "a.mscz", tmp_path / "a.musicxml")
    assert "not the layout" in errors
    assert texts(tmp_path / "a.musicxml") == texts(tmp_path / "a.mscz")
    assert read(tmp_path / "a.musicxml")[1].author == "person"


def test_only_a_musescore_file_becomes_one(rnbert, awkward, tmp_path):
    status, _, errors = rnbert("analyze", awkward / "split-bar.krn", "-o", tmp_path / "a.mscz")
    assert (status, ".musicxml, which MuseScore opens" in errors) == (2, True)


def test_an_input_is_never_replaced(rnbert, awkward, tmp_path):
    own = shutil.copy(awkward / "cadence.mscx", tmp_path)
    assert rnbert("analyze", own, "-o", own, "--force")[0] == 2


def test_two_analyses_get_two_rows(rnbert, awkward, tmp_path):
    first, both = tmp_path / "first.musicxml", tmp_path / "both.musicxml"
    score = awkward / "triplet-voices.musicxml"
    rnbert("convert", awkward / "triplet-voices.rntxt", first, "--score", score)
    rnbert("analyze", first, "-o", both)
    theirs, models = read_all(both)
    assert theirs.labels == read(awkward / "triplet-voices.rntxt", score=score).labels
    assert models.annotator.is_our_model
    assert len(music21_rnbert.analyses_in(converter.parse(both, forceSource=True))) == 2


def test_evaluate_judges_the_labels_as_they_stand(rnbert, typed, tmp_path):
    labelled, reference = tmp_path / "a.musicxml", tmp_path / "reference.rntxt"
    reference.write_text("m1 C: I\nm2 ii6\nm3 V7\nm4 I\n")
    rnbert("analyze", typed(), "-o", labelled, "--pin", "m2 ii6")
    for options, share in (({}, "1.000"), ({"model": "compact"}, "0.750")):
        result = str(music21_rnbert.evaluate(labelled, reference, **options))
        assert re.search(rf"^numeral +{share}", result, re.MULTILINE)


def test_a_pivot_is_printed_and_read(rnbert, faults, tmp_path):
    copy = tmp_path / "a.musicxml"
    rnbert("convert", faults / "repin.rntxt", copy, "--score", faults / "pivot.musicxml")
    assert "vi G: ii" in texts(copy)
    assert converter.parse(copy, forceSource=True)[roman.RomanNumeral][3].pivotChord.figure == "vi"


def test_a_retyped_key_holds_for_the_models_figures_after_it(rnbert, typed, tmp_path):
    copy = tmp_path / "a.musicxml"
    rnbert("analyze", typed(), "-o", copy)
    retype(copy, '"C: I"', '"F: V"')
    assert bars(rnbert("convert", copy)[1]) == ["m1 F: V", "m2 IV", "m3 V7", "m4 I"]
    assert bars(rnbert("analyze", copy)[1])[:2] == ["m1 F: V", "m2 I"]


def test_a_label_typed_on_top_of_ours_takes_its_place(rnbert, typed, tmp_path):
    copy = tmp_path / "a.musicxml"
    rnbert("analyze", typed(), "-o", copy)
    record = musicxml.read_labels(copy)[1]
    copy.write_bytes(musicxml.with_labels(copy, [PrintedLabel(1, Fraction(0), "ii6")], record))
    assert [each.figure for each in read(copy)] == ["I", "ii6", "V7", "I"]


def test_dcml_labels_typed_as_chord_symbols(typed):
    analysis = read(typed("C.I[I{", "IV.I]", "I.V7", "I|PAC}"))
    assert [f"{each.key}: {each.figure}" for each in analysis] == ["C: I", "F: I", "C: V7", "C: I"]
    assert [each.pedal for each in analysis] == [0, 0, None, None]
    assert (analysis[0].phrase, analysis[-1].cadence) == ("{", "PAC")


@pytest.mark.parametrize("pivot", ["IV G: bVII", "IV//G: bVII"])
def test_numerals_typed_as_lyrics(typed, pivot):
    analysis = read(typed("C: I", pivot, "", "C: I", form="lyric"))
    assert [(each.start, each.figure) for each in analysis] == [(0, "I"), (4, "bVII"), (12, "I")]
    assert analysis[1].pivot.key.tonic == 0


@pytest.mark.parametrize("form", ["harmony", "lyric"])
@pytest.mark.parametrize(("interval", "key"), [("P1", "C"), ("m3", "Eb"), ("M3", "E")])
def test_a_missing_opening_key_comes_from_the_notes(typed, form, interval, key):
    with pytest.warns(RnbertWarning, match=f"no opening key, so {key} is taken"):
        assert str(read(typed("I", "IV", "V7", "I", form=form, transposed=interval))[0].key) == key


@pytest.mark.parametrize(("form", "first"), [("harmony", "C.I"), ("lyric", "C: I")])
def test_a_label_that_cannot_be_read_is_named_by_bar_and_beat(typed, form, first):
    path = typed(first, "IV", "V6-5x", "I", form=form)
    if form == "harmony":
        retype(path, "V6-5x", "V8")
    with pytest.raises(RnbertError, match=r"typed\.musicxml: m3 b1: 'V"):
        read(path)
    assert len(analyze(path)) == 4


def test_a_score_without_numerals_is_no_analysis(typed):
    with pytest.raises(RnbertError, match="without Roman numerals"):
        read(typed())
    assert len(load_score(typed())) == 16


def test_a_stream_that_was_parsed_without_us_is_still_known(rnbert, typed, tmp_path):
    copy = tmp_path / "a.musicxml"
    rnbert("analyze", typed(), "-o", copy, "--pin", "m2 ii6")
    parser = converter.Converter()
    parser.parseFileNoPickle(copy)
    assert [each.author for each in parser.stream.analyze("rnbert")][:2] == ["model", "person"]
    assert texts(parser.stream.write("musicxml")) == ["C: I", "ii6", "V7", "I"]
