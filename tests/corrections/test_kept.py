"""What a person wrote comes out again, and what the model wrote never passes for theirs."""

import re
from fractions import Fraction

import pytest
from music21 import converter, corpus, key, roman, stream

import music21_rnbert
from music21_rnbert import Author, KeyChange, RnbertWarning, analyses_in, analyze
from music21_rnbert.annotate.elements import Cadence
from music21_rnbert.core.notation.figures import write_figure
from music21_rnbert.core.pitch import note_name
from tests.scores import part_of


@pytest.fixture(scope="module")
def faults(awkward):
    return awkward / "faults"


@pytest.fixture
def chorale():
    score = corpus.parse("bach/bwv66.6")
    score.analyze("rnbert")
    return score


def drafted():
    part = part_of()
    part.analyze("rnbert")
    return part, list(part[roman.RomanNumeral])


def theirs(analysis):
    return [str(each) for each in analysis if each.author is Author.PERSON]


def bars(text):
    return re.findall(r"^m\d.*", text, re.MULTILINE)


OPERATIONS = {
    "flatten": lambda score: score.flatten(),
    "augment": lambda score: score.augmentOrDiminish(2),
    "diminish": lambda score: score.augmentOrDiminish(0.5),
    "excerpt": lambda score: score.measures(3, 6),
    "one part": lambda score: score.parts[-1],
    "stripTies": lambda score: score.stripTies(),
    "implode": lambda score: score.implode(),
    "transpose": lambda score: score.transpose("-m3"),
    "flat part, barred again": lambda score: score.parts[-1].flatten().makeMeasures(),
}


@pytest.mark.filterwarnings("ignore:pinned as asked", "ignore:.*is a single line")
@pytest.mark.parametrize("operation", OPERATIONS)
def test_a_music21_operation_is_no_edit(chorale, operation):
    music = OPERATIONS[operation](chorale)
    assert {each.author for each in music.analyze("rnbert")} == {Author.MODEL}
    assert len(theirs(music.analyze("rnbert", pins="m4 D: V7"))) == 1


def test_written_out_repeats_are_no_edit():
    score = corpus.parse("bach/bwv347")
    score.analyze("rnbert")
    assert {each.author for each in analyze(score.expandRepeats())} == {Author.MODEL}


def test_a_bar_that_is_cut_out_with_its_labels_is_no_edit():
    part, _ = drafted()
    part.remove(part.measure(2), shiftOffsets=True)
    assert {each.author for each in analyze(part)} == {Author.MODEL}


def test_a_changed_key_change_is_exported_with_the_same_chords():
    part, _ = drafted()
    part[KeyChange].first().key = key.Key("F")
    assert bars(part.write("romantext").read_text()) == ["m1 F: V", "m2 I", "m3 V7/V", "m4 V"]
    assert {each.author for each in analyses_in(part)[0]} == {Author.MODEL_IN_PERSONS_KEY}


def test_an_added_key_change_holds_from_where_it_stands():
    part, _ = drafted()
    part.measure(3).insert(0, KeyChange(key.Key("G")))
    for _ in range(2):
        assert [str(each.key) for each in part.analyze("rnbert")][-2:] == ["G", "G"]
    assert len([each for each in part[KeyChange] if each.measureNumber == 3]) <= 1


def test_a_deleted_key_change_lets_the_key_before_go_on():
    part = part_of()
    part.analyze("rnbert", pins=["m1-2 F:", "m3-4 C:"])
    part.remove(part[KeyChange].last(), recurse=True)
    assert {str(each.key) for each in part.analyze("rnbert")} == {"F"}


def test_a_retyped_cadence_is_kept():
    part, _ = drafted()
    part.analyze("rnbert", cadences=True)
    part.remove(list(part[Cadence]), recurse=True)
    part.measure(4).insert(0, cadence := Cadence("IAC"))
    cadence.sign(part[roman.RomanNumeral].last().origin)
    assert part.analyze("rnbert")[-1].cadence == "IAC"


def test_a_persons_label_is_not_shown_as_the_models():
    table = analyze(part_of(), pins="m2 ii6").to_dataframe()
    assert table.author.tolist() == ["model", "person", "model", "model"]
    assert table.confidence.isna().tolist() == [False, True, False, False]


def test_a_pin_stays_until_another_replaces_it():
    part = part_of()
    part.analyze("rnbert", pins="m2 ii6")
    assert theirs(part.analyze("rnbert")) == ["m2 b1 C: ii6"]
    with pytest.warns(RnbertWarning, match="replace what you had set before: m2 b1 C: ii6"):
        assert theirs(part.analyze("rnbert", pins="m2 ii65")) == ["m2 b1 C: ii65"]
    assert theirs(part.analyze("rnbert", keep_edits=False)) == []


def test_a_corrected_draft_keeps_its_phrase_ends(rnbert, faults):
    assert bars(rnbert("convert", faults / "draft.rntxt")[1]) == [
        "m1 C: I b3 iii6 ||",
        "m2 V b3 V7",
        "m3 I ||",
    ]


def test_a_corrected_draft_outlives_the_next_analysis(rnbert, faults, awkward, tmp_path):
    labelled, score = tmp_path / "a.musicxml", awkward / "triplet-voices.musicxml"
    rnbert("convert", faults / "draft.rntxt", labelled, "--score", score)
    _, out, errors = rnbert("analyze", labelled)
    assert bars(out)[0] == "m1 C: I b3 iii6 ||"
    assert "--drop-edits" in errors


@pytest.mark.parametrize(
    ("old", "new", "edited"),
    [
        ("m2 IV", "m2 ii6", ["m2 b1 C: ii6"]),
        ("m2 IV", "m2 IV b3 ii6", ["m2 b3 C: ii6"]),
        ("m2 IV", "m2 IV ||", ["m2 b1 C: IV"]),
        ("m2 IV\n", "", ["m1 b1 C: I"]),
        ("m2 IV", "m2 b2 IV", ["m1 b1 C: I", "m2 b2 C: IV"]),
        ("m3 V7", "m3 F: V7/V", ["m3 b1 F: V7/V"]),
        ("\n", "\r\n", []),
    ],
)
def test_only_what_was_retyped_in_romantext_is_a_persons(tmp_path, old, new, edited):
    path = music21_rnbert.write(analyze(part_of()), tmp_path / "draft.rntxt")
    path.write_bytes(path.read_text().replace(old, new).encode())
    assert theirs(music21_rnbert.read(path)) == edited


def test_a_draft_that_is_signed_is_all_the_persons(tmp_path):
    path = music21_rnbert.write(analyze(part_of()), tmp_path / "draft.rntxt")
    path.write_text(re.sub("Analyst: .*", "Analyst: Me", path.read_text()))
    signed = music21_rnbert.read(path)
    assert len(theirs(signed)) == 4
    assert "Model record" not in music21_rnbert.write(signed, tmp_path / "a.rntxt").read_text()


@pytest.mark.parametrize("record", ["1:AAAA", "x", "2:AAAA", "1:eJyLjgUAARUAuQ=="])
def test_a_damaged_record_costs_no_label(tmp_path, record):
    path = music21_rnbert.write(analyze(part_of()), tmp_path / "draft.rntxt")
    path.write_text(re.sub("Model record: .*", f"Model record: {record}", path.read_text()))
    with pytest.warns(RnbertWarning, match="every label counts as yours"):
        assert len(theirs(music21_rnbert.read(path))) == 4


@pytest.mark.filterwarnings("ignore:jams cannot")
@pytest.mark.parametrize("name", ["bach/bwv66.6", "bach/bwv347", "schubert/Lindenbaum"])
@pytest.mark.parametrize("suffix", ["rntxt", "tsv", "jams"])
def test_an_untouched_draft_is_the_models_in_every_format(tmp_path, name, suffix):
    path = music21_rnbert.write(analyze(f"corpus:{name}"), tmp_path / f"a.{suffix}")
    assert {each.author for each in music21_rnbert.read(path)} == {Author.MODEL}


def test_pins_keep_their_pivots_pedals_and_notes(rnbert, faults):
    _, out, _ = rnbert("analyze", faults / "pivot.musicxml", "--pin", faults / "repin.rntxt")
    assert bars(out) == ["m1 C: I b2 V6 b3 I b4 vi G: ii", "m2 Cad64 b2 V7 b3 I"]
    for line in ("Note: my comment", "Pedal: C m1 b1 m1 b2", "Corrected by: Me"):
        assert line in out.splitlines()


@pytest.mark.parametrize(
    ("analysts", "expected"), [("A B", "A, B"), ("A B A", "A, B"), ("Ann Anna", "Ann, Anna")]
)
def test_each_analyst_of_the_pins_is_named_once(rnbert, faults, tmp_path, analysts, expected):
    pins = []
    for number, name in enumerate(analysts.split()):
        pins += ["--pin", tmp_path / f"{number}.rntxt"]
        pins[-1].write_text(f"Analyst: {name}\nm1 C: I\n")
    _, out, _ = rnbert("analyze", faults / "pivot.musicxml", *pins)
    assert f"Corrected by: {expected}" in out.splitlines()


@pytest.mark.parametrize(("figure", "in_c"), [("ii7", "vi7"), ("ii6", "vi6"), ("IV6", None)])
@pytest.mark.parametrize("interval", ["P1", "M2"])
def test_the_models_pivot_follows_a_retyped_figure(faults, figure, in_c, interval):
    score = converter.parse(faults / "pivot.musicxml")
    score.analyze("rnbert")
    score = score.transpose(interval)
    score[roman.RomanNumeral][3].figure = figure
    label = score.analyze("rnbert")[3]
    assert (label.figure, label.pivot and write_figure(label.pivot)) == (figure, in_c)


@pytest.mark.parametrize(("figure", "meant"), [("ii", "G"), ("vi", "C"), ("ii7", "G")])
def test_a_pin_at_a_pivot_may_be_in_either_key(faults, figure, meant):
    label = analyze(faults / "pivot.musicxml", pins=f"m1 b4 {figure}")[3]
    assert str(label) == f"m1 b4 {meant}: {figure}"


def test_a_pinned_pedal_goes_under_a_chord_from_another_pin(faults):
    analysis = analyze(faults / "pedal.musicxml", pins=["Pedal: D m1 m2", "m1 b3 IV6"])
    assert [note_name(label.pedal) for label in analysis] == ["D"] * 5


def test_all_that_a_pin_said_outlives_musicxml_and_a_new_analysis(rnbert, tmp_path):
    score, pins = tmp_path / "score.musicxml", tmp_path / "mine.rntxt"
    stream.Score([part_of()]).write("musicxml", score)
    pins.write_text("Pedal: C m1 m2\nm1 C: I\nNote: plagal\nm2 IV ||\nm2var1 IV b3 ii6\n")
    first = rnbert("analyze", score, "--pin", pins)[1]
    rnbert("analyze", score, "--pin", pins, "-o", tmp_path / "labelled.musicxml")
    for text in (first, rnbert("analyze", tmp_path / "labelled.musicxml")[1]):
        assert "Note: plagal\nm2 IV ||\nm2var1 IV b3 ii6\nm3 V7" in text
        assert "Pedal: C m1" in text


def test_variants_follow_the_music(tmp_path):
    part = part_of()
    part.analyze("rnbert", pins="m2 IV\nm2var1 IV b3 ii6")
    [analysis] = analyses_in(part.transpose("M2").flatten().augmentOrDiminish(Fraction(1, 2)))
    [variant] = analysis.variants
    assert [(each.start, each.pitch_names[0]) for each in variant.labels] == [(2, "G"), (3, "G")]


def test_inserting_over_edits_names_them(tmp_path):
    part, numerals = drafted()
    fresh = analyze(part)
    numerals[1].figure = "ii6"
    with pytest.warns(RnbertWarning, match="replaces what you had in the score: m2 b1 C: ii6"):
        music21_rnbert.insert(fresh, part)


def test_another_programs_analysis_keeps_its_own_row(tmp_path):
    part, path = part_of(), tmp_path / "analysis_automatic.rntxt"
    path.write_text("Analyst: AugmentedNet v1.9\nm1 C: I\nm2 ii6\nm3 V7\nm4 I\n")
    music21_rnbert.insert(music21_rnbert.read(path), part)
    part.analyze("rnbert")
    assert [each[1].figure for each in analyses_in(part)] == ["ii6", "IV"]


def test_a_figure_that_cannot_be_read_is_still_printed():
    part, numerals = drafted()
    numerals[1].figure = "Vfoo"
    again = converter.parse(part.write("musicxml"), forceSource=True)
    assert 'text="Vfoo"' in again.write("musicxml").read_text()
    with pytest.raises(music21_rnbert.RnbertError, match=r"m2 b1: .*Vfoo"):
        again.analyze("rnbert")


@pytest.mark.parametrize("operation", ["implode", "partsToVoices", "chordify"])
def test_an_edit_outlives_operations_that_drop_the_labels(chorale, operation):
    chorale[roman.RomanNumeral][1].figure = "IV6"
    [edit] = theirs(analyses_in(chorale)[0])
    assert theirs(getattr(chorale, operation)().analyze("rnbert")) == [edit]


def test_music21s_inversion_is_an_edit():
    part, numerals = drafted()
    numerals[2].inversion(1)
    assert theirs(part.analyze("rnbert")) == ["m3 b1 C: V65"]


def test_deleting_any_row_of_a_table_leaves_its_bars(tmp_path, awkward):
    analysis = analyze(awkward / "pickup-numbered-1.musicxml")
    path = music21_rnbert.write(analysis, tmp_path / "a.tsv")
    header, *rows = path.read_text().splitlines()
    for gone in range(len(rows)):
        path.write_text("\n".join([header, *rows[:gone], *rows[gone + 1 :]]))
        assert music21_rnbert.read(path).timeline.measures == analysis.timeline.measures


def test_an_edit_does_not_grow_into_the_same_chord_of_the_model():
    part, numerals = drafted()
    numerals[1].figure = "V7"
    analysis = part.analyze("rnbert")
    assert [(each.start, each.end) for each in analysis if each.author is Author.PERSON] == [(4, 8)]
    assert (analysis.at(3).figure, analysis.at(3).author) == ("V7", Author.MODEL)


def test_agreeing_with_the_model_changes_no_other_bar():
    chorale = corpus.parse("bach/bwv269")
    unaided = analyze(chorale)
    for bar in range(1, 21):
        plain = [each for each in unaided if each.bar == bar and not each.pivot]
        again = analyze(chorale, pins=plain)
        far = [each for each in unaided if abs(each.bar - bar) > 1]
        assert [again.at_time(each.start).harmony for each in far] == [each.harmony for each in far]
