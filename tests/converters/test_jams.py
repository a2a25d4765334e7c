import json
import tarfile
from collections import Counter
from dataclasses import replace
from fractions import Fraction as F
from itertools import pairwise

import jams as jams_library
import pytest
from hypothesis import given
from hypothesis import strategies as st

from music21_rnbert.converters import jams, lab
from music21_rnbert.core.analysis import Analysis, Annotator
from music21_rnbert.core.chord import Chord, Quality
from music21_rnbert.core.errors import FormatError, RnbertWarning
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Alternative, Label, Mark
from music21_rnbert.core.notation.roman_figures import parse_figure
from music21_rnbert.core.pitch import Interval
from music21_rnbert.core.tempo import TempoMap
from music21_rnbert.core.timeline import Measure, Metre, Span, Timeline

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")  # from jams's own code

C_MINOR, E_FLAT = Key.parse("c"), Key.parse("Eb")
TIMELINE = Timeline(
    (
        Measure(F(0), F(1), 0, Metre(3, 4), lead=F(2), key_signature=0, starts_repeat=True),
        Measure(F(1), F(3), 1, Metre(3, 4), suffix="a", ending=1, ends_repeat=True),
        Measure(F(4), F(3), 1, Metre(6, 8, slow=True), suffix="b", ending=2, key_signature=-3),
    ),
    TempoMap.from_tempos([(F(0), 60), (F(4), 120)]),
)


def label(start, end, figure, key=C_MINOR, **extras):
    return Label(Span(F(start), F(end)), parse_figure(figure, key), figure, **extras)


@pytest.fixture
def piece():
    labels = [
        label(0, 1, "i", phrase="{", pedal=0),
        label(1, "4/3", "Ger65", confidence=0.25),
        label("4/3", "8/3", "Cad64", alternatives=(Alternative(parse_figure("V", C_MINOR), 0.1),)),
        label("8/3", 4, "V7", cadence="HC"),
        label(4, 5, "NC"),
        label(6, 7, "ii", E_FLAT, pivot=parse_figure("iv", C_MINOR)),
    ]
    about = {"reported_time": "15", "BWV": "007", "keys": "two", "self": "x", "_x": "1.10"}
    marks = (Mark(F(3), "PAC", "}"),)
    return Analysis(labels, TIMELINE, Annotator("Zoë"), "Étude", "Anon", marks, about)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "piece.jams"


def written(*analyses):
    return json.loads(jams.write(analyses, Counter()))


def reread(document, path):
    path.write_text(json.dumps(document), encoding="utf-8")
    return jams.read(path)


def data(document, namespace):
    return next(a["data"] for a in document["annotations"] if a["namespace"] == namespace)


def annotation(namespace, values, author="", **fields):
    rows = [{"time": 2 * i, "duration": 2, "value": value} for i, value in enumerate(values)]
    credit = {"annotator": {"name": author}, **fields}
    return {"namespace": namespace, "data": rows, "annotation_metadata": credit}


def romans(tonic, figures, author=""):
    values = [{"tonic": tonic, "chord": figure} for figure in figures.split()]
    return annotation("chord_roman", values, author)


def pitches(analysis):
    return [" ".join(each.pitch_names) for each in analysis]


def test_other_tools_see_numerals_chords_and_keys_in_seconds(piece):
    document = written(piece)
    figures = [
        (row["value"]["tonic"], row["value"]["chord"]) for row in data(document, "chord_roman")
    ]
    assert figures == [("C", "i"), ("C", "#ivo65"), ("C", "i64"), ("C", "V7"), ("Eb", "ii")]
    chords = data(document, "chord")
    symbols = ["C:min", "F#:(bb3,b5,bb7)/bb3", "C:min/5", "G:7", "N", "F:min"]
    assert [row["value"] for row in chords] == symbols
    assert [row["time"] for row in chords] == pytest.approx([0, 1, 4 / 3, 8 / 3, 4, 5])
    keys = [(row["time"], row["duration"], row["value"]) for row in data(document, "key_mode")]
    assert keys == [(0, 4.5, "C:minor"), (5, 0.5, "Eb:major")]
    assert document["file_metadata"]["duration"] == 5.5
    assert document["annotations"][0]["sandbox"]["reported_time"] == 15


def test_simplified_numerals_are_counted(piece):
    losses = Counter()
    jams.write([piece], losses)
    assert list(losses.values()) == [1]  # the German sixth


def test_several_analyses_come_back_whole_after_the_jams_library_has_saved_them(piece, path):
    symbols = [Label(Span(F(1, 7), F(2)), Harmony(None, None, unknown=True), "X")]
    analyses = [
        Analysis(symbols, None, piece.annotator),
        piece,
        replace(piece, labels=piece[:2], annotator=Annotator("model", automatic=True), title="B"),
        Analysis([], None),
    ]
    path.write_text(jams.write(analyses, Counter()), encoding="utf-8")
    assert jams.read(path) == analyses
    jams_library.load(str(path), validate=True).save(str(path))
    assert jams.read(path) == analyses


keys = st.builds(Key, st.integers(-14, 18), st.booleans())
intervals = st.builds(Interval, st.integers(2, 13), st.integers(-2, 2))


@st.composite
def harmonies(draw):
    quality = draw(st.sampled_from(Quality))
    chord = Chord(
        draw(st.integers(-20, 25)),
        quality,
        draw(st.integers(0, len(quality.members) - 1)),
        draw(st.frozensets(intervals, max_size=2)),
        draw(st.frozensets(st.sampled_from([1, 3, 5]))),
        draw(st.none() | intervals),
    )
    return Harmony(draw(keys), chord, tuple(draw(st.lists(keys, max_size=2))), draw(st.booleans()))


@given(
    st.lists(harmonies(), min_size=1, max_size=6),
    st.lists(st.fractions(0, 7, max_denominator=21), min_size=2, max_size=7, unique=True),
    st.floats(20, 300),
)
def test_any_analysis_is_valid_never_overlaps_and_comes_back(path, chords, times, tempo):
    spans = [Span(*pair) for pair in pairwise(sorted(times))]
    timeline = replace(TIMELINE, tempo=TempoMap.from_tempos([(F(0), tempo)]))
    analysis = Analysis(list(map(Label, spans, chords)), timeline)
    assert reread(written(analysis), path) == [analysis]
    for track in jams_library.load(str(path), validate=True).annotations:
        bounds, _ = track.to_interval_values()
        assert (bounds[:-1, 1] <= bounds[1:, 0]).all()


@pytest.mark.parametrize("key", [C_MINOR, E_FLAT])
def test_without_the_sandbox_chords_and_keys_still_come_back(path, key):
    figures = "I7 Id7 iiø65 viio42/V N6 Ger65 It6 Fr43 V9 V7[no5] III+ vi VI bVII V65/iv"
    analysis = Analysis(
        [label(i, i + 1, figure, key) for i, figure in enumerate(figures.split())], None
    )
    document = written(analysis)
    for track in document["annotations"]:
        track["sandbox"] = {}
    (plain,) = reread(document, path)
    assert [(each.key, each.chord) for each in plain] == [(key, each.chord) for each in analysis]


def test_an_edited_numeral_wins_and_the_rest_stays_exact(piece, path):
    document = written(piece)
    data(document, "chord_roman")[3]["value"]["chord"] = "viio7"
    with pytest.warns(RnbertWarning, match="chord_roman observations were edited"):
        (edited,) = reread(document, path)
    assert edited.timeline == TIMELINE
    assert (edited[3].figure, edited[3].span, edited[3].cadence) == ("viio7", piece[3].span, "HC")
    assert (*edited[:3], *edited[4:]) == (*piece[:3], *piece[4:])


def test_an_edited_chord_symbol_wins(piece, path):
    document = written(piece)
    data(document, "chord")[0]["value"] = "Ab:maj"
    with pytest.warns(RnbertWarning, match="edited"):
        (edited,) = reread(document, path)
    assert (edited[0].figure, edited[1:]) == ("VI", piece[1:])


def test_an_edited_key_wins(piece, path):
    document = written(piece)
    data(document, "key_mode")[1]["value"] = "F:minor"
    with pytest.warns(RnbertWarning, match="edited"):
        (edited,) = reread(document, path)
    assert (str(edited[-1].key), edited[-1].figure, edited[:-1]) == ("f", "i", piece[:-1])


def test_a_deleted_numeral_stays_deleted(piece, path):
    document = written(piece)
    del data(document, "chord_roman")[1]
    with pytest.warns(RnbertWarning, match="edited"):
        (edited,) = reread(document, path)
    assert edited.labels == (piece[0], *piece[2:])


def test_edited_times_give_an_analysis_in_seconds(piece, path):
    document = written(piece)
    for track in document["annotations"]:
        for row in track["data"]:
            row["time"] += 10
    with pytest.warns(RnbertWarning, match="read in seconds"):
        (edited,) = reread(document, path)
    assert (edited.timeline, edited[0].start, pitches(edited)) == (None, 10, pitches(piece))


def test_times_rounded_to_milliseconds_are_no_edit(piece, path):
    document = written(piece)
    for row in data(document, "chord"):
        row["time"], row["duration"] = round(row["time"], 3), round(row["duration"], 3)
    assert reread(document, path) == [piece]


@pytest.mark.parametrize(
    ("change", "message"), [({"version": 3}, "newer"), ({"exact": {"labels": [{}]}}, "damaged")]
)
def test_a_sandbox_that_cannot_be_trusted_is_refused(piece, path, change, message):
    document = written(piece)
    document["annotations"][0]["sandbox"]["music21_rnbert"] |= change
    with pytest.raises(FormatError, match=message):
        reread(document, path)


def test_foreign_numerals_take_their_mode_from_key_mode(path):
    key = annotation("key_mode", ["A:minor"] * 4)
    (analysis,) = reread({"annotations": [romans("A", "VI III iih65 V7/III"), key]}, path)
    assert {str(each.key) for each in analysis} == {"a"}
    assert pitches(analysis) == ["F A C", "C E G", "D B F A", "G B D F"]


def test_rock_corpus_numerals_are_counted_from_the_major_scale(path):
    (analysis,) = reread({"annotations": [romans("E", "i bIII bVII IVd7 Vs4 viix7")]}, path)
    assert str(analysis[0].key) == "e"
    assert pitches(analysis) == ["E G B", "G B D", "D F# A", "A C# E G", "B E F#", "D# F# A C"]


def test_annotators_are_told_apart(path):
    annotations = [
        annotation("beat", [1]),
        annotation("chord", ["C:maj", "N"], "x"),
        annotation("Chord_Harte ", ["F"], data_source="Program"),
        romans("C", "I", "x"),
        annotation("chord", ["G"], data_source="manual correction of an algorithm"),
    ]
    first, second, third = reread({"annotations": annotations}, path)
    assert (first.annotator, [each.text for each in first]) == (Annotator("x"), ["I", "N"])
    assert second.annotator == Annotator("annotator 2", automatic=True)
    assert third.annotator == Annotator("annotator 3")


def test_dense_data_reads_too(path):
    columns = {"time": [0, 1], "duration": [1, 1], "value": ["C", "G"], "confidence": [None, 1]}
    (analysis,) = reread({"annotations": [{"namespace": "chord", "data": columns}]}, path)
    assert pitches(analysis) == ["C E G", "G B D"]


def test_a_partial_annotator_covers_only_their_span(awkward):
    a, b, estimate = jams.read(awkward / "partial-annotator.jams")
    assert [str(each.annotator) for each in (a, b, estimate)] == ["a", "b", "estimate"]
    assert [(each.start, each.end, each.text) for each in b] == [(2, 4, "E:min/b3"), (4, 6, "A:7")]
    assert (b.timeline, b.metadata) == (None, {"duration": "8"})


def test_unknown_chords_differ_from_no_chord(awkward):
    a, b, _ = jams.read(awkward / "unknown-chords.jams")
    assert {each.text: each.harmony.unknown for each in a if not each.chord} == {"N": 0, "X": 1}
    assert all(each.harmony.unknown for each in b)


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ([], "not laid out as JAMS"),
        ({"annotations": [{"namespace": "chord"}]}, "not laid out as JAMS"),
        ({"annotations": [annotation("beat", [1])]}, "has no chord_roman, chord"),
        ({"annotations": [annotation("chord", ["C", "Am"], "x")]}, "x: chord observation 2 at 2 s"),
        ({"annotations": [annotation("chord", [None])]}, "observation 1 is .* a value in text"),
        ({"annotations": [annotation("chord_roman", ["V"])]}, "a tonic and a chord"),
        ({"annotations": [romans("C", "I VV")]}, "chord_roman observation 2"),
        ({"annotations": [romans("C", "I"), annotation("key_mode", ["C:mnior"])]}, "not a key"),
    ],
)
def test_mistakes_are_named(path, document, message):
    with pytest.raises(FormatError, match=f"piece.jams.*{message}"):
        reread(document, path)


def test_a_cut_off_file_is_named_with_its_line(path):
    path.write_text('{\n"annotations": [')
    with pytest.raises(FormatError, match=r"piece\.jams:2: this is not JSON"):
        jams.read(path)


def test_all_of_casd_reads_beat_by_beat(shared, tmp_path):
    with tarfile.open(shared / "casd.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    songs = [jams.read(path) for path in tmp_path.glob("casd/jams/*.jams")]
    assert {tuple(str(a.annotator) for a in song) for song in songs} == {("A1", "A2", "A3", "A4")}
    assert sum(len(song[3]) for song in songs) == 24_008
    minutes = [float(song[0].metadata["reported_time"]) for song in songs]
    assert sum(minutes) / 50 == pytest.approx(23.1)
    references = [a for path in tmp_path.glob("casd/billboard/*.lab") for a in lab.read(path)]
    assert sum(len({each.text for each in a}) for a in references) / 50 == pytest.approx(11.9)
