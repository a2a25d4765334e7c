import tarfile
import warnings
from fractions import Fraction

import pytest

from music21_rnbert.converters.romantext import FORMAT
from music21_rnbert.core.analysis import Annotator
from music21_rnbert.core.errors import FormatError, RnbertWarning
from music21_rnbert.core.notation.figures import write_figure
from music21_rnbert.core.pitch import note_name


def starts(analysis):
    return " ".join(str(label.start) for label in analysis)


def places(analysis):
    return ", ".join(map(str, analysis))


def bars(analysis):
    return " ".join(measure.name for measure in analysis.timeline.measures)


def alternatives(analysis):
    return [
        [f"{other.harmony.key}: {write_figure(other.harmony)}" for other in label.alternatives]
        for label in analysis
    ]


def test_a_pickup(awkward):
    (analysis,) = FORMAT.read(awkward / "pickup-numbered-1.rntxt")
    assert starts(analysis) == "0 1 4 6 7"
    assert str(analysis[0]) == "m0 b3 a: V"


def test_a_beat_past_the_bar_line_keeps_its_place(awkward):
    with pytest.warns(RnbertWarning, match=r"long-bar.rntxt:6: a beat lies past"):
        (analysis,) = FORMAT.read(awkward / "long-bar.rntxt")
    assert places(analysis[-2:]) == "m2 b5 C: V7, m3 b1 C: I"


def test_three_eight_counted_in_one_and_in_three(awkward):
    with pytest.warns(RnbertWarning, match=r"three-eight.rntxt:10: 3/8 is counted in 3"):
        (analysis,) = FORMAT.read(awkward / "three-eight.rntxt")
    positions = " ".join(f"{label.bar}:{label.position.since_downbeat}" for label in analysis)
    assert positions == "1:0 1:1/2 1:1 2:0 2:1 3:0 3:1/2 3:1 4:0 4:1/2 4:1 5:0"


def test_counting_in_three_holds_for_the_bars_that_fit_either_way(read):
    with pytest.warns(RnbertWarning, match="also line 4"):
        analysis = read("Time Signature: 3/8\nm1 C: I b3 V\nm2 I b1.5 IV\nm3 V b2 I")
    assert starts(analysis) == "0 1 3/2 7/4 3 7/2"


def test_the_upper_degrees_in_minor(awkward):
    (analysis,) = FORMAT.read(awkward / "minor-six-seven.rntxt")
    roots = " ".join(note_name(label.chord.root) for label in analysis)
    assert roots == "D Bb Bb B C C C# C# F F# G D"


def test_triplets_are_exact(awkward):
    assert starts(FORMAT.read(awkward / "triplet-voices.rntxt")[0]) == "0 4/3 8/3 6 8"


@pytest.mark.parametrize(
    ("signature", "beat", "offset"),
    [
        ("4/4", "b1.66.5", "5/6"),
        ("4/4", "b2.667", "5/3"),
        ("4/4", "b1.88", "7/8"),
        ("4/4", "b1.2", "1/5"),
        ("4/4", "b1,5", "1/2"),
        ("C", "b4", "3"),
        ("Cut", "b2", "2"),
        ("6/8", "b2.33", "2"),
        ("6/8", "b1.89", "4/3"),
        ("6/4", "b2", "3"),
        ("Slow 6/8", "b6", "5/2"),
        ("fast 3/4", "b1.67", "2"),
        ("3+2/8", "b2.5", "2"),
        ("2/8+3/8", "b2", "1"),
    ],
)
def test_beats_follow_the_metre(read, signature, beat, offset):
    assert read(f"time signature : {signature}\nm1 C: I {beat} V")[1].start == Fraction(offset)


def test_skipped_bars_keep_the_metre_of_the_bar_before(read):
    analysis = read("m1 C: I\nTime Signature: 3/4\nm3 V\nm5 I\nm6")
    assert (starts(analysis), analysis[-1].end) == ("0 8 14", 20)


def test_a_pivot_belongs_to_the_new_key(read):
    analysis = read("m1 C: I b3 vi G: ii\nm2 V")
    assert places(analysis) == "m1 b1 C: I, m1 b3 G: ii, m2 b1 G: V"
    assert (str(analysis[1].pivot.key), write_figure(analysis[1].pivot)) == ("C", "vi")


def test_a_copy_is_in_the_key_in_force_and_brings_its_key_changes(read):
    analysis = read("m1 C: I\nm2 IV\nm3 G: V\nm4 F: I\nm5-6 = m2-3\nm7 I")
    assert places(analysis[4:]) == "m5 b1 F: IV, m6 b1 G: V, m7 b1 G: I"


def test_a_copy_brings_the_chord_held_into_its_source(read):
    analysis = read("m1 C: I\nm2 b3 V\nm3 IV\nm4=m2\nm5 I\nm6 = m2")
    assert places(analysis[3:]) == "m4 b1 C: I, m4 b3 C: V, m5 b1 C: I, m6 b3 C: V"


def test_a_held_chord_that_opened_its_key_is_copied_in_that_key(read):
    assert places(read("m1 e: i\nm3 G: I\nm4-5 = m2-3")[2:]) == "m4 b1 e: i, m5 b1 G: I"


def test_a_copy_may_run_on_into_itself(read):
    analysis = read("m1 C: I\nm2 V\nm3-7 = m1-5")
    assert [label.figure for label in analysis] == ["I", "V", "I", "V", "I", "V", "I"]


def test_endings(read):
    analysis = read("m1 C: I\nm2a V\nm4a V7 :||\nm2b IV\nm4 I\nm5-8 = m1-4")
    assert bars(analysis) == "1 2a 3a 4a 2b 3 4 5 6a 7a 8a 6b 7 8"
    assert [measure.ending for measure in analysis.timeline.measures[:6]] == [
        None,
        1,
        1,
        1,
        2,
        None,
    ]


@pytest.mark.parametrize("bar", ["m2 V :||: b4 I", "m2 V b4 :|| ||: I", "m2 V :||\nm2 ||: b4 I"])
def test_a_repeat_sign_inside_a_bar_splits_it(read, bar):
    measures = read(f"m0 ||: b4 C: I\n{bar.replace('m2', 'm1')}\nm2 I :||").timeline.measures
    assert [(m.number, m.lead, m.starts_repeat, m.ends_repeat) for m in measures] == [
        (0, 3, True, False),
        (1, 0, False, True),
        (1, 3, True, False),
        (2, 0, False, True),
    ]


def test_phrase_ends_fall_on_the_chord_before(read):
    analysis = read("m1 C: I b3 V || b4 I\nm2 IV\nm3 || V\n ||")
    assert [label.phrase for label in analysis] == ["", "}", "", "}", "}"]


def test_variants_become_alternatives(read):
    analysis = read("m1 C: I b3 vi\nm1var1 I b3 G: ii\nm1var2 b4 IV6\nm2 V\nm2var1 I\nm3 I")
    assert places(analysis) == "m1 b1 C: I, m1 b3 C: vi, m2 b1 C: V, m3 b1 C: I"
    assert alternatives(analysis) == [[], ["G: ii", "C: IV6"], ["G: I"], []]


@pytest.mark.parametrize(
    ("pedal", "expected"),
    [
        ("Pedal: G m1 b3 m2 b3", "- G G - -"),
        ("Pedal: G m2 m2", "- - G G -"),
        ("pedal: 5 m 2 m9", "- - G G G"),
        ("Pedal Bb: m1 b1 b3", "Bb - - - -"),
    ],
)
def test_pedals(read, pedal, expected):
    analysis = read(f"{pedal}\nm1 C: I b3 V\nm2 I64 b3 V7\nm3 I")
    notes = ["-" if label.pedal is None else note_name(label.pedal) for label in analysis]
    assert " ".join(notes) == expected


def test_no_chord_is_a_label_and_time_before_the_first_label_is_not(read):
    analysis = read("m1 b2 NC b3 C: I\nm2 N.C.")
    assert (starts(analysis), analysis.at_time(0)) == ("1 2 4", None)
    assert [label.chord is None for label in analysis] == [True, False, True]


def test_key_signatures_and_rules_for_minor(read):
    analysis = read("Key Signature: Bb\nSixth Minor: flat\nm1 d: vi\nm2 KS2 i\nm3 G;: I")
    assert [measure.key_signature for measure in analysis.timeline.measures] == [-1, 2, 1]
    assert analysis[0].pitch_names == ("Bb", "Db", "F")


def test_the_header_and_comments(read):
    analysis = read(
        "COMPOSER: Hensel\nPiece: Op. 9: no. 3\nAnalyst: A\nProof-reader: B\nBWV: 1\nNote: x\n"
        "note: y\nm1 C: I\nForm: Coda\nm2 V"
    )
    assert (analysis.composer, analysis.title) == ("Hensel", "Op. 9: no. 3")
    assert analysis.metadata == {
        "Proofreader": "B",
        "BWV": "1",
        "Note": "x\ny",
        "Form at m2": "Coda",
    }


@pytest.mark.parametrize(
    ("analyst", "name", "automatic"),
    [
        ("AugmentedNet v1.9.1 - https://github.com/napulen/AugmentedNet", "a.txt", True),
        ("Some tool", "analysis_automatic.rntxt", True),
        ("A person after AugmentedNet v1.9.1", "analysis.txt", False),
    ],
)
def test_automatic_analyses_are_told_from_people(read, analyst, name, automatic):
    assert read(f"Analyst: {analyst}\nm1 C: I", name).annotator == Annotator(analyst, automatic)


def test_each_movement_is_an_analysis(tmp_path):
    path = tmp_path / "sonata.rntxt"
    path.write_text("Composer: X\nMovement: 1\nm1 C: I\nMovement: 2\nm1 F: V\nm2 I")
    found = [(each.composer, each.metadata["Movement"], len(each)) for each in FORMAT.read(path)]
    assert found == [("X", "1", 1), ("X", "2", 2)]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffm1 Bb: I b3 V\r\nm2 I\r\n",
        "m1 Bb: I b3 V\rm2 I",
        "-----\n\n  m1\tBb:\u00a0I  b3 V \n\n\nm2 I",
        "M1 B♭:I B3 V\nm 2: I",
    ],
)
def test_files_as_people_type_them(read, text):
    assert places(read(text)) == "m1 b1 Bb: I, m1 b3 Bb: V, m2 b1 Bb: I"


@pytest.mark.parametrize(
    ("text", "warning", "expected"),
    [
        ("m2 b3 V b2 IV", "out of order", "m2 b2 C: IV, m2 b3 C: V"),
        ("m2 V V7", "share a beat", "m2 b1 C: V"),
        ("m2 V C: I", "share a beat", "m2 b1 C: I"),
        ("m2 VI-V/iii", "VI and V/iii", "m2 b1 C: VI"),
        ("2 V", "lacks its m", "m2 b1 C: V"),
        ("m1 V\nm3 I", "m1 is read as m2", "m2 b1 C: V, m3 b1 C: I"),
        ("m22 V\nm3 I", "m22 is read as m2", "m2 b1 C: V, m3 b1 C: I"),
        ("m1 V\nm2 I", "comes again", "m1 b1 C: V, m2 b1 C: I"),
        ("m2 V732", "unusual digits", "m2 b1 C: V7[no5][add2]"),
        ("m2 ?(G: V", "optional key", "m2 b1 C: V"),
        ("some words", "no bar or tag", ""),
    ],
)
def test_slips_are_corrected_with_a_warning_and_the_line(read, text, warning, expected):
    with pytest.warns(RnbertWarning, match=rf"piece.rntxt:2: .*{warning}"):
        analysis = read(f"m1 C: I\n{text}")
    assert places(analysis[1:]) == expected


DOUBLINGS = "".join(f"\nm{2**n + 1}-{2 ** (n + 1)} = m1-{2**n}" for n in range(15))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not RomanText"),
        ("Title: Nothing", "not RomanText"),
        ("m1\nm2", "no chords"),
        ("m1 I", ":1: 'I' has no key"),
        ("m1 C: I\nm2 Vfoo", ":2: 'Vfoo' is not a Roman numeral"),
        ("m1 C: I\nm2 H: I", ":2: 'H:' is not a key"),
        ("m1 C: I b0 V", ":1: 'b0' is not a beat"),
        ("m1 C: I\nm2x V", ":2: 'm2x V' does not start with a bar"),
        ("Time Signature: 3/0\nm1 C: I", ":1: '3/0' is not a time signature"),
        ("Sixth Minor: high\nm1 c: vi", ":1: 'high' is not a rule"),
        ("m1 C: I\nm2 = m9", ":2: there is no bar 9 to copy"),
        ("m1 = m1", ":1: there is no bar 1 to copy"),
        ("m1 C: I\nm2 = m2", ":2: there is no bar 2 to copy"),
        ("m1 C: I\nm2-4 = m1-2", ":2: .* another number of bars"),
        ("m1 C: I\nm2-4 V", ":2: .* is not a copy"),
        ("m1 C: I\nm999999999 V", ":2: .* past the limit"),
        ("m1 C: I\nm30000 V\nm1 I\nm30000 V\nm1 I", ":4: .* past the limit"),
        ("m1 C:" + " b1 I" * 50 + DOUBLINGS, "past the limit"),
    ],
    ids=lambda value: value[:24],
)
def test_mistakes_are_refused_with_their_line(read, text, message):
    with pytest.raises(FormatError, match=message):
        read(text)


@pytest.mark.filterwarnings("ignore::music21_rnbert.core.errors.RnbertWarning")
def test_the_analyses_of_the_sample_scores_are_read(shared):
    paths = sorted((shared / "samples" / "scores").glob("*/analysis*.txt"))
    assert len(paths) >= 12
    assert all(len(FORMAT.read(path)[0]) > 10 for path in paths)


def test_a_sample_of_when_in_rome_is_read(shared, tmp_path):
    with tarfile.open(shared / "samples" / "romantext-all.tar.xz") as archive:
        texts = [archive.extractfile(member).read() for member in archive if member.isfile()]
    refused = 0
    for text in texts[::8]:
        (tmp_path / "analysis.txt").write_bytes(text)
        with warnings.catch_warnings(action="ignore"):
            try:
                assert len(FORMAT.read(tmp_path / "analysis.txt")[0]) > 0
            except FormatError:
                refused += 1
    assert refused <= 0.01 * len(texts[::8])


@pytest.mark.parametrize("name", ["Time Sig", "Time Signatur", "Metre"])
def test_a_misnamed_time_signature_is_obeyed(read, name):
    with pytest.warns(RnbertWarning, match=":1: a line is read as the Time Signature"):
        assert starts(read(f"{name}: 3/4\nm1 C: I\nm2 V")) == "0 3"


@pytest.mark.parametrize("words", ["V7 b3", "V b2 b3 I"])
def test_a_beat_without_a_chord_is_reported(read, words):
    with pytest.warns(RnbertWarning, match=":2: a beat has no chord after it"):
        read(f"m1 C: I\nm2 {words}")


@pytest.mark.parametrize("key", ["Am:", "H:", "C major:", "F#m:", "c#"])
def test_a_mistyped_key_is_explained(read, key):
    with pytest.raises(FormatError, match=r":1: .* is not a key .* a: for A minor"):
        read(f"m1 {key} i")
