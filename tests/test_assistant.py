"""Confidence, pins, style, grain, cadences and non-chord tones, as a user meets them."""

from fractions import Fraction
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from music21 import converter, corpus, key, note, roman, stream
from music21.musicxml.m21ToXml import GeneralObjectExporter

import music21_rnbert
from music21_rnbert import Author, RnbertError, RnbertWarning, analyze
from music21_rnbert.annotate.elements import Cadence
from tests.scores import CADENCE, part_of


@pytest.fixture(scope="module")
def chorale():
    return corpus.parse("bach/bwv269")


def reading(label):
    return f"{label.key}: {label.figure}"


def test_every_label_has_a_probability_and_ranked_alternatives(chorale):
    for label in analyze(chorale):
        chances = [each.probability for each in label.alternatives]
        assert 0 < label.confidence < 1
        assert chances == sorted(chances, reverse=True)
        assert label.confidence + sum(chances) <= 1.001
        assert label.harmony not in [each.harmony for each in label.alternatives]


def test_alternatives_include_the_same_chord_in_another_key():
    for label in analyze(part_of()):
        same_chord = [each for each in label.alternatives if each.harmony.chord == label.chord]
        assert any(each.key != label.key for each in same_chord)


def test_doubt_reaches_the_score_and_follows_a_transposition():
    part = part_of()
    label = part.analyze("rnbert")[1]
    assert part[roman.RomanNumeral][1].editorial.confidence == label.confidence
    moved = part.transpose("M2")[roman.RomanNumeral][1].editorial.alternatives
    assert [each.key.tonic - 2 for each in moved] == [each.key.tonic for each in label.alternatives]


def test_doubt_reaches_jams_and_the_table_but_romantext_only_on_request(chorale, tmp_path):
    analysis = analyze(chorale)
    again = music21_rnbert.read(music21_rnbert.write(analysis, tmp_path / "a.jams"))
    assert [each.alternatives for each in again] == [each.alternatives for each in analysis]
    assert analysis.to_dataframe().confidence.tolist() == [each.confidence for each in again]
    assert "var1" not in music21_rnbert.write(analysis, tmp_path / "a.rntxt").read_text()
    assert "var1" in music21_rnbert.write(analysis, tmp_path / "b.rntxt", variants=True).read_text()


def test_doubtful_bars_come_worst_first(chorale, rnbert):
    bars = analyze(chorale).doubtful_bars(below=1)
    assert [each.confidence for each in bars] == sorted(each.confidence for each in bars)
    assert sorted(int(each.bar) for each in bars) == list(range(22))
    assert rnbert("doubts", "corpus:bach/bwv269", "--most", 2)[1].splitlines() == [
        str(each) for each in bars[:2]
    ]


def test_a_pinned_key_renames_the_chords_in_it():
    analysis = analyze(part_of(), pins="m1-2 F:")
    assert [reading(each) for each in analysis[:2]] == ["F: V", "F: I"]
    assert reading(analysis[-1]) == "C: I"


@pytest.mark.filterwarnings("ignore:pinned as asked")
@settings(max_examples=25)
@given(
    bar=st.integers(1, 20),
    beat=st.sampled_from(["1", "1.5", "2.33", "3", "3.75"]),
    key=st.sampled_from(["G", "e", "Cb", "a#"]),
    figure=st.sampled_from(["V7", "viio65/V", "V9", "Ger65", "NC"]),
    other_bar=st.integers(1, 20),
)
def test_pins_always_hold(chorale, bar, beat, key, figure, other_bar):
    pins = [f"m{bar} b{beat} {key}: {figure}"] + [f"m{other_bar} Db:"] * (other_bar != bar)
    analysis = analyze(chorale, pins=pins)
    label = analysis.at(bar, float(beat))
    assert (reading(label), round(float(label.beat), 2)) == (f"{key}: {figure}", float(beat))
    assert (label.author, label.confidence) == (Author.PERSON, None)
    if other_bar != bar:
        assert {str(analysis.at(other_bar, each).key) for each in (1, 2, 3.5)} == {"Db"}


def test_a_chord_without_a_key_takes_the_one_in_force():
    assert reading(analyze(part_of(), pins="m2 b3 ii6").at(2, 3)) == "C: ii6"
    assert reading(analyze(part_of(), pins=["m1-2 F:", "m2 b3 vi6"]).at(2, 4)) == "F: vi6"


def test_a_correction_reaches_the_same_music_elsewhere():
    passage = ("C3 G3 C4 E4", "A2 A3 C4 E4", "F3 A3 C4 D4", "G3 B3 D4 F4", "C3 G3 C4 E4")
    twice = part_of(*passage, *CADENCE, *passage, *CADENCE)
    assert analyze(twice).at(12).figure == "ii65"
    assert analyze(twice, pins="m3 IV").at(12).figure == "IV"


@pytest.mark.parametrize(
    ("pins", "message"),
    [
        (["m1-3 G:", "m3-4 F:"], "contradict.*m1-3 G:.*m3-4 F:"),
        (["m1-3 G:", "m2 C: IV"], "contradict"),
        (["m2 IV", "m2 ii6"], "contradict"),
        ("m9 V", "no bar 9"),
        ("m1-2 G: V7", "takes only a key"),
        ("m3-4 = m1-2", "not among these pins"),
        ("m2 b7 V", "no beat 7"),
        ("m2 Vfoo", "Vfoo"),
        ("fixes.rntxt", "is no file"),
        ("score", "there are none"),
    ],
)
def test_bad_pins_are_errors_and_change_nothing(pins, message):
    part = part_of()
    with pytest.raises(RnbertError, match=message):
        part.analyze("rnbert", pins=pins)
    assert not part[roman.RomanNumeral]


def test_pins_from_a_partial_romantext_file(rnbert, awkward, tmp_path):
    pins = tmp_path / "fixes.rntxt"
    pins.write_bytes(b"\xef\xbb\xbfTitle: Mine\r\n\r\nm1-2 Bb:\r\nm4 F: V9\r\n")
    status, out, _ = rnbert("analyze", awkward / "voltas.musicxml", "--pin", pins)
    assert status == 0
    assert "m1 Bb: V\nm2 I\n" in out
    assert "V9" in out


def test_a_whole_analysis_as_pins_comes_back(chorale, tmp_path):
    coarse = analyze(chorale, grain="coarse")
    path = music21_rnbert.write(coarse, tmp_path / "coarse.rntxt")
    for pins in (coarse, path):
        again = analyze(chorale, pins=pins)
        assert [again.at_time(each.start).harmony for each in coarse] == [
            each.harmony for each in coarse
        ]


def test_own_numerals_are_pins_on_request():
    part = part_of()
    part.measure(2).insert(2, roman.RomanNumeral("ii6", "C"))
    assert analyze(part).at(2, 3).figure == "IV"
    assert [each.figure for each in analyze(part, pins="score")] == ["I", "IV", "ii6", "V7", "I"]


def test_an_edited_label_survives_every_later_analysis():
    part = part_of()
    part.analyze("rnbert")
    part[roman.RomanNumeral][1].figure = "ii6"
    for _ in range(2):
        assert [each.figure for each in part.analyze("rnbert")] == ["I", "ii6", "V7", "I"]
    assert analyze(part.transpose("M2"))[0].confidence < 1


def drafted():
    part = part_of()
    part.analyze("rnbert")
    return part, list(part[roman.RomanNumeral])


def places(analysis):
    return [(each.start, reading(each)) for each in analysis]


def printed(music):
    kinds = ElementTree.fromstring(GeneralObjectExporter(music).parse()).iter("kind")
    return " ".join(each.get("text") for each in kinds)


@pytest.mark.filterwarnings("ignore:every label")
def test_deleted_and_moved_labels_stay_so_until_edits_are_dropped():
    part, numerals = drafted()
    original = places(analyze(part))
    part.remove(numerals[1], recurse=True)
    part.measure(4).setElementOffset(numerals[3], 2)
    for _ in range(2):
        assert places(part.analyze("rnbert")) == [(0, "C: I"), (8, "C: V7"), (14, "C: I")]
    assert places(part.analyze("rnbert", keep_edits=False)) == original


def test_an_edited_key_change_pins_its_passage():
    part, _ = drafted()
    part[music21_rnbert.KeyChange].first().key = key.Key("F")
    for _ in range(2):
        assert [reading(each) for each in part.analyze("rnbert")][:2] == ["F: V", "F: I"]


def test_printed_keys_follow_the_numerals():
    part, numerals = drafted()
    numerals[1].key, numerals[1].figure = key.Key("F"), "I"
    assert printed(part) == "C: I F: I C: V7 I"
    assert printed(part.measures(3, 4)) == "C: V7 I"


def test_an_edit_survives_musicxml():
    part, numerals = drafted()
    numerals[1].figure = "ii6"
    again = converter.parseData(GeneralObjectExporter(part).parse())
    again.analyze("rnbert")
    assert printed(again) == "C: I ii6 V7 I"


def test_a_pin_against_an_edit_names_the_edit_that_it_replaces():
    part, numerals = drafted()
    numerals[1].figure = "ii6"
    with pytest.warns(RnbertWarning, match="had set before: m2 b1 C: ii6"):
        assert reading(part.analyze("rnbert", pins="m1-2 F:").at(2)) == "F: I"


def test_a_numeral_added_to_the_draft_is_an_edit():
    part, _ = drafted()
    part.measure(2).insert(2, roman.RomanNumeral("ii6", "C"))
    for pins in ([], [], "score"):
        assert "m2 IV b3 ii6" in part.write("romantext").read_text()
        assert printed(part) == "C: I IV ii6 V7 I"
        part.analyze("rnbert", pins=pins)


def test_numerals_from_before_the_draft_stay_apart_until_they_are_pinned():
    part = part_of()
    part.measure(2).insert(2, roman.RomanNumeral("ii6", "C"))
    part.analyze("rnbert")
    with pytest.warns(RnbertWarning, match="without the 1 of your own.*pins='score'"):
        part.write("romantext")
    part.analyze("rnbert", pins="score")
    assert "m2 IV b3 ii6" in part.write("romantext").read_text()


def test_a_pin_that_the_notes_deny_holds_with_a_warning():
    with pytest.warns(RnbertWarning, match=r"m2 b1 D: IV \(G B D\)"):
        assert reading(analyze(part_of(), pins="m2 D: IV").at(2)) == "D: IV"


@pytest.mark.parametrize("pin", ["mm1-2 F:", "m1-2: F", "m1–2 f major", "M1-m2 F"])
def test_key_ranges_as_people_type_them(pin):
    assert reading(analyze(part_of(), pins=pin)[1]) == "F: I"


def test_decoding_again_does_not_run_the_network_again():
    class Counting:
        name, styles, calls = "counting", (), 0

        def predict(self, pieces, *, style=None):
            self.calls += 1
            return music21_rnbert.load_model().predict(pieces)

    part, model = part_of(), Counting()
    for pins in ([], "m1-2 F:", "m2 ii6"):
        part.analyze("rnbert", model=model, pins=pins, keep_edits=False)
    assert model.calls == 1
    part.measure(2).notes[0].add("D4")
    assert part.analyze("rnbert", model=model, keep_edits=False).at(2).figure == "ii65"


def test_grain_orders_the_number_of_chords_and_keys():
    chorale = corpus.parse("bach/bwv347")
    coarsest, normal, finest = (analyze(chorale, grain=g) for g in ("coarsest", "normal", "finest"))
    assert len(coarsest) < len(normal) <= len(finest)
    assert len(coarsest.key_changes) < len(finest.key_changes)


@pytest.mark.parametrize(("option", "known"), [("style", "dcml"), ("grain", "coarse")])
def test_unknown_styles_and_grains_name_the_known_ones(option, known):
    with pytest.raises(RnbertError, match=known):
        part_of().analyze("rnbert", **{option: "mine"})


def test_cadences_go_to_dcml_and_on_request_into_the_score(tmp_path):
    chorale = corpus.parse("bach/bwv269")
    analysis = chorale.analyze("rnbert")
    assert analysis[-1].cadence == "PAC"
    assert "|PAC" in music21_rnbert.write(analysis, tmp_path / "a.tsv").read_text()
    assert not chorale[Cadence]
    chorale.analyze("rnbert", cadences=True)
    assert chorale[Cadence].last().content.startswith("PAC")


def test_non_chord_tones_are_marked_and_unmarked():
    bars = ["C5 D5 E5 C5", "C5 A4 F4 A4", "G4 A4 B4 D5", "C5 C5 C5 C5"]
    tune = stream.Part([stream.Measure(list(map(note.Note, bar.split()))) for bar in bars])
    tune[note.Note][1].style.color = "blue"
    score = stream.Score([tune, part_of()])
    score.analyze("rnbert", non_chord_tones=True)
    marked = [each for each in tune[note.Note] if each.editorial.get("nonChordTone")]
    assert [(each.name, Fraction(each.getOffsetInHierarchy(tune))) for each in marked] == [
        ("D", 1),
        ("A", 9),
    ]
    score.analyze("rnbert")
    assert [each.style.color for each in marked] == ["blue", None]
