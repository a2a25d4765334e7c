import csv
from dataclasses import replace
from fractions import Fraction as F

import pytest

from music21_rnbert.converters import dcml
from music21_rnbert.converters.base import Losses
from music21_rnbert.core.analysis import Analysis, Annotator
from music21_rnbert.core.chord import Chord, Quality
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Alternative, Label, Mark
from music21_rnbert.core.timeline import Measure, Metre, Span, Timeline


def tonic(name):
    key = Key.parse(name)
    return Harmony(key, Chord(key.tonic, Quality.MINOR if key.minor else Quality.MAJOR))


def tonics(names, changes=None, **more):
    """A bar for each key; `changes` gives further fields of labels, by index."""
    bars = [Measure(F(4 * i), F(4), i + 1) for i in range(len(names.split()))]
    labels = [
        replace(Label(Span(bar.start, bar.end), tonic(name)), **(changes or {}).get(i, {}))
        for i, (bar, name) in enumerate(zip(bars, names.split(), strict=True))
    ]
    return Analysis(labels, Timeline(tuple(bars)), **more)


def column(analysis, name):
    lines = dcml.write([analysis], Losses()).splitlines()
    return [row[name] for row in csv.DictReader(lines, delimiter="\t")]


@pytest.fixture
def again(tmp_path):
    def write_and_read(analysis):
        path = tmp_path / "out.tsv"
        path.write_text(dcml.write([analysis], Losses()), encoding="utf-8")
        return dcml.read(path)[0]

    return write_and_read


@pytest.mark.parametrize(
    ("keys", "labels"),
    [
        ("C G G G C", "C.I V.I I I I.I"),
        ("g Eb Eb", "Eb.iii.i I.I I"),
        ("c C C", "c.i I.I I"),
        ("a a E", "a.i i V.I"),
    ],
)
def test_the_global_key_is_the_opening_or_the_closing_one(keys, labels):
    assert column(tonics(keys), "label") == labels.split()


def test_a_tables_own_global_key_is_kept(again):
    analysis = tonics("G G", metadata={"Global key": "C"})
    assert column(again(analysis), "label") == ["C.V.I", "I"]


@pytest.mark.parametrize("name", ["voltas", "minor-six-seven", "rows-without-chord"])
def test_a_table_comes_back_whole(awkward, again, name):
    (analysis,) = dcml.read(awkward / f"{name}.harmonies.tsv")
    assert again(analysis) == analysis


def test_quarterbeats_skip_first_endings(awkward):
    (analysis,) = dcml.read(awkward / "voltas.harmonies.tsv")
    assert column(analysis, "quarterbeats") == ["0", "2", "", "4", "6"]


def test_a_key_from_a_first_ending_is_named_again(awkward, again):
    (analysis,) = dcml.read(awkward / "voltas.harmonies.tsv")
    turned = [replace(label, harmony=tonic("C")) for label in analysis[2:]]
    result = again(replace(analysis, labels=[*analysis[:2], *turned]))
    assert [str(label.key) for label in result] == ["F", "F", "C", "C", "C"]


def test_bars_without_a_label_come_back(again):
    measures = (
        Measure(F(0), F(1), 0, lead=F(3), key_signature=2),
        Measure(F(1), F(4), 1),
        Measure(F(5), F(3, 2), 2, Metre(3, 8, slow=True), suffix="X 1"),
        Measure(F(13, 2), F(11), 7, Metre(2, 4)),
        Measure(F(35, 2), F(2), 8, Metre(2, 4)),
        Measure(F(39, 2), F(2), 9, Metre(2, 4)),
    )
    analysis = Analysis([Label(Span(F(2), F(43, 2)), tonic("D"))], Timeline(measures))
    result = again(analysis)
    assert result.timeline == analysis.timeline
    assert [label.span for label in result] == [analysis[0].span]


def test_a_gap_no_chord_and_an_unknown_chord_stay_apart(again):
    silent, unknown = Harmony(Key(0), None), Harmony(Key(0), None, unknown=True)
    whole = tonics("C C C C C", {2: {"harmony": silent}, 3: {"harmony": unknown}})
    analysis = replace(whole, labels=[whole[0], *whole[2:]])
    assert column(analysis, "label") == ["C.I", "@none", "@none", "@none", "I"]
    assert [(label.span, label.harmony) for label in again(analysis)] == [
        (label.span, label.harmony) for label in analysis
    ]


def test_pedals_marks_and_alternatives(again):
    changes = {
        0: {"pedal": 1, "phrase": "{", "alternatives": (Alternative(tonic("G")),)},
        1: {"pedal": 1, "cadence": "PAC"},
    }
    analysis = tonics("C C C", changes, marks=(Mark(F(2), "HC", "}"),))
    assert column(analysis, "label") == ["C.V[I{", "|HC}", "I]|PAC", "I"]
    assert column(analysis, "alt_label") == ["V.I", "", "", ""]
    result = again(analysis)
    assert [replace(label, text="") for label in result] == list(analysis)
    assert result.marks == analysis.marks


def test_users_text_stays_text_and_comes_back(again):
    annotator = Annotator("=HYPERLINK(1)", automatic=True)
    analysis = tonics("C", annotator=annotator, title='"Tab\there"\nand on', composer="-")
    assert column(replace(analysis, title=""), "annotator") == ["'=HYPERLINK(1)"]
    result = again(analysis)
    assert (result.annotator, result.title, result.composer) == (annotator, analysis.title, "-")


def test_what_dcml_cannot_express_is_counted():
    changes = {0: {"pivot": tonic("G")}, 1: {"cadence": "Phrygian"}}
    losses = Losses()
    dcml.write([tonics("C C", changes, metadata={"Proofreader": "Someone"})], losses)
    assert losses == {
        "pivot chords written in the new key only": 1,
        "cadence marks that DCML lacks left out": 1,
        "header fields and comments left out": 1,
    }


def test_seconds_and_chord_symbols_are_refused():
    with pytest.raises(FormatError, match="only seconds"):
        dcml.write([replace(tonics("C"), timeline=None)], Losses())
    symbol = {0: {"harmony": Harmony(None, Chord(0, Quality.MAJOR))}}
    with pytest.raises(FormatError, match="no label of this analysis has a key"):
        dcml.write([tonics("C", symbol)], Losses())
