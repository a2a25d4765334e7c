import csv
import tarfile
from fractions import Fraction as F

import pytest

from music21_rnbert.converters import dcml
from music21_rnbert.converters.base import Losses
from music21_rnbert.core.errors import FormatError, RnbertWarning
from music21_rnbert.core.label import Mark
from music21_rnbert.core.pitch import note_name

HEADER = "mc mn mc_onset mn_onset timesig label"
MEASURES = (
    "mc mn timesig act_dur mc_offset keysig repeats",
    "1 0 3/4 1/4 1/2 -1 firstMeasure",
    "2 1 3/4 1/2 0 -1 end",
    "3 1 3/4 1/4 1/2 -1 start",
    "4 2 6/4 3/2 0 -1 _",
    "5 3 3/4 3/4 0 -1 _",
)
LABELS = (HEADER, "1 0 0 1/2 3/4 F.V", "2 1 0 0 3/4 I", "5 3 1/4 1/4 3/4 IV")
FREE_COLUMNS = {"label", "alt_label", "pedal", "staff", "voice", "duration_qb"}


def save(path, *lines):
    """Cells are given with spaces between them, and `_` for an empty one."""
    rows = ("\t".join("" if cell == "_" else cell for cell in line.split()) for line in lines)
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(rows) + "\n", encoding="utf-8")
    return path


@pytest.fixture
def table(tmp_path):
    return lambda *lines: dcml.read(save(tmp_path / "piece.harmonies.tsv", *lines))[0]


@pytest.fixture
def labels(table):
    """One label a bar."""
    return lambda text: table(
        HEADER, *(f"{i} {i} 0 0 4/4 {label}" for i, label in enumerate(text.split(), 1))
    )


def test_voltas(awkward):
    (analysis,) = dcml.read(awkward / "voltas.harmonies.tsv")
    assert [(each.position.measure.name, each.start, each.figure) for each in analysis] == [
        ("1", 0, "I"),
        ("2", 2, "IV"),
        ("3a", 4, "V"),
        ("3b", 6, "V7"),
        ("4", 8, "I"),
    ]


def test_upper_degrees_in_minor(awkward):
    (analysis,) = dcml.read(awkward / "minor-six-seven.harmonies.tsv")
    roots = " ".join(note_name(label.chord.root) for label in analysis)
    assert roots == "D Bb Bb B C C C# C# F F# G D"


def test_rows_without_a_chord_are_marks(awkward):
    (analysis,) = dcml.read(awkward / "rows-without-chord.harmonies.tsv")
    assert [label.start for label in analysis] == [0, F(3, 2), 3, F(15, 2), 9]
    assert analysis[2].end == F(15, 2)
    assert [measure.length for measure in analysis.timeline.measures] == [3] * 4
    assert analysis.marks == (Mark(F(9, 2), "HC", "}"), Mark(F(6), "", "{"))
    assert (analysis[-1].cadence, analysis[-1].phrase) == ("PAC", "}")


def test_local_keys_count_from_the_global_key(labels):
    analysis = labels("c.i III.I V VI.I V/V.I .i.i")
    assert [str(label.key) for label in analysis] == ["c", "Eb", "Eb", "Ab", "D", "c"]


def test_a_pedal_keeps_its_pitch_through_a_change_of_key(labels):
    assert [label.pedal for label in labels("C.I V[I V.IV I] I")] == [None, 1, 1, 1, None]


def test_no_chord_keeps_its_key(labels):
    label = labels("D.I @none")[1]
    assert (label.chord, str(label.key)) == (None, "D")


def test_alternatives_in_the_label_and_in_their_column(table):
    analysis = table(f"{HEADER} alt_label", "1 1 0 0 4/4 C.I(-5)-vi6 _", "2 2 0 0 4/4 ii V.v")
    first, second = (label.alternatives[0].harmony for label in analysis)
    assert (first.chord.root, str(second.key), str(analysis[1].key)) == (3, "G", "C")


def test_a_second_ending_starts_in_the_key_that_the_first_started_in(table):
    rows = "1 1 0 0 2/4 C.I _", "2 2 0 0 2/4 ii.V 1", "3 2 0 0 2/4 V 2", "4 3 0 0 2/4 I _"
    assert [str(label.key) for label in table(f"{HEADER} volta", *rows)] == ["C", "d", "C", "C"]


def test_an_excerpt_takes_its_keys_from_their_columns(table):
    (label,) = table(f"{HEADER} globalkey localkey", "9 9 0 0 4/4 V7 g III")
    assert (str(label.position), label.pitch_names) == ("m9 b1", ("F", "A", "C", "Eb"))


@pytest.mark.parametrize("place", ["harmonies", "measures"])
def test_the_measures_table_is_found(tmp_path, place):
    save(tmp_path / place / "piece.measures.tsv", *MEASURES)
    (analysis,) = dcml.read(save(tmp_path / "harmonies" / "piece.harmonies.tsv", *LABELS))
    measures = analysis.timeline.measures
    assert [label.start for label in analysis] == [0, 1, 11]
    assert [(m.name, m.lead) for m in measures[:3]] == [("0", 2), ("1", 0), ("1", 2)]
    assert (measures[1].ends_repeat, measures[2].starts_repeat) == (True, True)
    assert measures[0].key_signature == -1


def test_the_measures_of_another_piece_are_not_used(tmp_path, table):
    save(tmp_path / "piece.measures.tsv", *MEASURES)
    with pytest.warns(RnbertWarning, match="tsv:2: this row does not fit .*piece.measures.tsv"):
        analysis = table(HEADER, "1 1 0 0 4/4 C.I", "2 2 0 0 4/4 V")
    assert [label.start for label in analysis] == [0, 4]


@pytest.mark.parametrize(
    ("rows", "starts"),
    [
        (["1 0 0 1/2 3/4 C.V", "2 1 0 0 3/4 I"], [0, 1]),
        (["1 1 0 0 3/4 C.V", "2 1 0 1/2 3/4 I", "3 2 0 0 3/4 V"], [0, 2, 3]),
        (["1 1 0 0 3/4 C.V", "4 3 0 1/2 3/4 I"], [0, 8]),
        (["1 1 0 0 3/4 C.V", "4 3 0 0 3/4 I"], [0, 6]),
        (["1 1 0 0 2/4 C.V", "1 1 1 1 2/4 V7", "2 2 0 0 2/4 I"], [0, 4, 5]),
    ],
    ids=["pickup", "split", "unlabelled first half", "unlabelled split", "long bar"],
)
def test_bars_without_a_measures_table(table, rows, starts):
    assert [label.start for label in table(HEADER, *rows)] == starts


def test_offsets_and_durations_tell_the_length_of_unlabelled_bars(table):
    analysis = table(
        f"{HEADER} quarterbeats duration_qb", "2 1 0 0 3/4 C.I 1 8.0", "4 3 0 0 3/4 V 9 5.0"
    )
    assert [measure.length for measure in analysis.timeline.measures] == [1, 3, 5, 3, 2]


def test_bar_numbers_alone_place_labels(table):
    analysis = table("mn mn_onset timesig label", "1 0 3/4 C.I", "3 0.25 _ V", "3 0.3333333 _ I")
    assert [label.start for label in analysis] == [0, 7, F(22, 3)]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\t", ";"),
        lambda text: "My labels, bar by bar\n\n" + text.replace("\n", "\n\t\t\n"),
        lambda text: text.replace("label", " Label ").replace("mc_onset", "MC onset"),
        lambda text: "\n".join([text.splitlines()[0], *text.splitlines()[:0:-1]]),
    ],
    ids=["windows", "semicolons", "title and empty rows", "header", "rows reversed"],
)
def test_tables_as_people_save_them(awkward, tmp_path, change):
    clean, path = awkward / "rows-without-chord.harmonies.tsv", tmp_path / "saved.tsv"
    path.write_bytes(change(clean.read_text(encoding="utf-8")).encode())
    assert dcml.read(path) == dcml.read(clean)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2 2 0 0 4/4 V9", "'V9' is not a DCML label"),
        ("2 2 0 0 4/4 V7-9", "'V7-9' is not a DCML label"),
        ("2 2 0 0 4/4 ii%6", "'ii%6': % marks a seventh chord"),
        ("2 2 04-Jan 0 4/4 V", "mc_onset is '04-Jan'"),
        ("2 2 0 0 0.75 V", "timesig is '0.75'"),
        ("_ 2 0 0 4/4 V", "mc is empty"),
        ("99999999 2 0 0 4/4 V", "mc is '99999999'; expected a count of measures from 1 to"),
        ("1 2 1/2 1/2 4/4 V", "mn and mn_onset do not agree"),
        ("2 2 0 0 4/4 V I", "this row has more cells"),
    ],
)
def test_a_mistake_is_named_with_its_line(table, row, message):
    with pytest.raises(FormatError, match=f"piece.harmonies.tsv:3: {message}"):
        table(HEADER, "1 1 0 0 4/4 C.I", row)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([], "expected a DCML table"),
        (MEASURES, "expected a DCML table"),
        ([HEADER], "no labels"),
        (["mc timesig label", "1 4/4 C.I"], "expected a column mc_onset or mn_onset"),
        ([HEADER, "1 1 0 0 4/4 I"], "tsv:2: the first label must name the key"),
        ([f"{HEADER} rnbert_version", "1 1 0 0 4/4 C.I 3"], "newer"),
        ([f"{HEADER} piece", "1 1 0 0 4/4 C.I a", "1 1 0 0 4/4 D.I b"], "holds one piece"),
    ],
)
def test_tables_that_cannot_be_read(table, lines, message):
    with pytest.raises(FormatError, match=message):
        table(*lines)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("C.I #viio", "#vii in a major key was read as vii"),
        ("C.I V(-7)", r"\(-7\) names no change"),
        ("C.I V[V", "this pedal is never closed"),
        ("C.I V-foo", "the alternative 'foo' is no DCML label"),
    ],
)
def test_a_doubtful_label_draws_a_warning(labels, text, message):
    with pytest.warns(RnbertWarning, match=f"tsv:3: {message}"):
        assert len(labels(text)) == 2


def test_a_row_that_is_a_cell_short_is_not_dropped_silently(table):
    with pytest.warns(RnbertWarning, match="tsv:3: this row has no label"):
        table(HEADER, "1 1 0 0 4/4 C.I", "2 2 0 4/4 V")


def test_a_removed_change_of_key_is_noticed(table):
    with pytest.warns(RnbertWarning, match="tsv:3: the labels put this row in C.* say G"):
        table(f"{HEADER} globalkey localkey", "1 1 0 0 4/4 C.I C I", "3 3 0 0 4/4 V C V")


def test_two_chords_in_one_place_are_both_kept(table):
    with pytest.warns(RnbertWarning, match="tsv:2: I is at the same place as vi6"):
        (label,) = table(HEADER, "1 1 0 0 4/4 C.I{", "1 1 0 0 4/4 vi6")
    assert (label.text, label.phrase, label.alternatives[0].harmony.chord.root) == ("vi6", "{", 0)


def test_the_mozart_sonatas_have_the_tones_and_places_that_their_columns_give(shared, tmp_path):
    with tarfile.open(shared / "samples" / "dcml-mozart.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    paths = sorted(tmp_path.glob("harmonies/*.tsv"))
    assert len(paths) == 54
    for path in paths:
        (analysis,) = dcml.read(path)
        theirs = chord_rows(path.read_text(encoding="utf-8"))
        ours = chord_rows(dcml.write([analysis], Losses()))
        for label, row, our_row in zip(analysis, theirs, ours, strict=True):
            cells = f"{row['chord_tones']} {row['added_tones']}".replace(",", "").split()
            tones = [label.key.tonic + int(cell) for cell in cells]
            assert (label.chord.bass, set(label.chord.tones)) == (tones[0], set(tones)), label
            assert label.start == F(row["quarterbeats_all_endings"])
            assert our_row["pedal"].upper() == row["pedal"].upper()
            for column in row.keys() - FREE_COLUMNS:
                assert our_row.get(column, "") == row[column], (path.name, label, column)


def chord_rows(text):
    return [row for row in csv.DictReader(text.splitlines(), delimiter="\t") if row["chord_tones"]]
