import csv
import shutil
import warnings

import music21
import pandas as pd
import pytest

import music21_rnbert
from music21_rnbert import Key, RnbertError, RnbertWarning, table
from music21_rnbert.core.notation.roman_figures import parse_figure
from music21_rnbert.core.relations import degree_of, family_of, relative_key

FAMILIES = {
    "Neapolitan": "c: N6, c: bII, C: bII65, c: N6/iv, C: bII64",
    "augmented sixth": "c: Ger65, C: It6, c: Fr43/iv, c: Ger7, c: Sw43, C: V43[b5]",
    "applied": "C: V/V, c: viio7/V, c: V7/N, C: ii/IV, C: V7/IV",
    "diatonic": "C: viiø7, C: V9[b9], C: Cad64, c: V, c: v, c: viio7, c: IV, c: VII, c: V/i",
    "mixture": "C: iv, C: bVI, C: iiø65, C: viio7, C: i, c: I",
    "other chromatic": "C: III, C: II, C: V+, c: bv",
}


def harmony(text):
    key, figure = text.split(": ")
    return parse_figure(figure, Key.parse(key))


@pytest.mark.parametrize("family", FAMILIES)
def test_families_are_the_textbooks(family):
    chords = FAMILIES[family].split(", ")
    assert {each: family_of(harmony(each)) for each in chords} == dict.fromkeys(chords, family)


def test_degrees_and_relative_keys():
    chords = ["C: V/ii", "c: N6", "c: viio", "c: VI", "C: bVI"]
    assert [degree_of(harmony(each)) for each in chords] == ["5", "b2", "#7", "6", "b6"]
    pairs = [("Eb", "c"), ("Ab", "C"), ("A", "Db"), ("c#", "Db"), ("e", "C")]
    found = [relative_key(*map(Key.parse, pair)) for pair in pairs]
    assert found == ["III", "bVI", "bVI", "i", "iii"]


def test_a_row_has_its_piece_keys_and_place(awkward):
    labels = table(awkward / "songs")
    assert labels.groupby(["piece", "composer"]).size().to_dict() == {
        ("lament", "Ann Example"): 16,
        ("march", "Bo Example"): 12,
    }
    columns = ["main_key", "key", "local_key", "figure", "pivot", "metric_position"]
    assert labels.loc[6, columns].tolist() == ["c", "Eb", "III", "ii", "c: iv", "strong beat"]
    assert labels.metric_position[2:5].tolist() == ["downbeat", "strong beat", "weak beat"]
    assert labels.trained.isna().all()


def test_a_score_is_analysed_only_without_an_analysis(awkward, tmp_path):
    for name in ("triplet-voices.musicxml", "triplet-voices.rntxt", "chord-symbols.musicxml"):
        shutil.copy(awkward / name, tmp_path)
    expected = {"chord-symbols": {"model"}, "triplet-voices": {"person"}}
    for sources in (tmp_path, sorted(tmp_path.iterdir()), [tmp_path, *tmp_path.iterdir()]):
        labels = table(sources)
        assert labels.groupby("piece").author.agg(set).to_dict() == expected
        assert (labels.piece == "triplet-voices").sum() == 5
    assert labels[labels.automatic].confidence.notna().all()
    assert set(table(tmp_path / "triplet-voices.musicxml").author) == {"model"}


def test_the_model_joins_people_when_asked(awkward):
    files = [awkward / f"triplet-voices.{suffix}" for suffix in ("musicxml", "rntxt")]
    labels = table(files, with_model=True)
    assert labels.drop_duplicates("annotator").author.tolist() == ["person", "model"]
    assert (labels.piece.nunique(), labels.trained.tolist()) == (1, [False] * len(labels))


def test_training_pieces_are_told_even_from_a_saved_draft(tmp_path):
    score = shutil.copy(music21.corpus.getWork("bach/bwv269"), tmp_path / "a.mxl")
    assert table(score).trained.all()
    music21_rnbert.write(music21_rnbert.analyze(score), tmp_path / "a.jams")
    assert table(tmp_path).trained.tolist()[0] is True


def test_analyses_and_streams(awkward):
    plain = music21.converter.parse(awkward / "chord-symbols.musicxml")
    labelled = music21.converter.parse(awkward / "triplet-voices.musicxml")
    analysis = music21_rnbert.read(awkward / "triplet-voices.rntxt")
    music21_rnbert.insert(analysis, labelled)
    assert table(labelled).figure.tolist() == ["I", "V6", "I", "V7", "I"]
    assert table(analysis, [analysis, plain]).piece.nunique() == 3
    assert not plain[music21.roman.RomanNumeral]
    people = table(music21_rnbert.read_all(awkward / "partial-annotator.jams"))
    assert (people.piece.nunique(), people.annotator.nunique()) == (1, 3)


def test_movements_are_pieces_and_music21s_romantext_is_read(awkward, tmp_path):
    (path := tmp_path / "a.rntxt").write_text("Movement: 1\nm1 C: I\nMovement: 2\nm1 G: V")
    assert table(path).piece.tolist() == ["a-1", "a-2"]
    parsed = music21.converter.parse(awkward / "triplet-voices.rntxt", format="romantext")
    assert table(parsed).figure.tolist() == ["I", "V6", "I", "V7", "I"]


def test_when_in_romes_folders_name_the_composer(awkward, tmp_path):
    folder = tmp_path / "Lang,_Josephine" / "Lieder,_Op.25" / "Gute_Nacht,_mein_Herz"
    folder.mkdir(parents=True)
    shutil.copy(awkward / "songs/march.rntxt", folder / "analysis.txt")
    assert set(table(tmp_path).composer) == set(table(folder).composer) == {"Josephine Lang"}


def test_files_of_one_name_stay_apart(awkward, tmp_path):
    for name in "ab":
        shutil.copytree(awkward / "songs", tmp_path / name)
    pieces = table(tmp_path / "a", tmp_path / "b/march.rntxt").piece.unique()
    assert list(pieces) == ["a/lament", "a/march", "b/march"]


def test_a_bad_file_is_named_and_the_rest_are_read(awkward, tmp_path, rnbert):
    folder = shutil.copytree(awkward / "songs", tmp_path / "songs")
    (folder / "bad.rntxt").write_text("m1 C: I\nm2 Q7\n")
    (folder / "worse.musicxml").write_text("<score")
    status, _, errors = rnbert("table", folder, folder / "gone.tsv", "-o", tmp_path / "all.csv")
    assert status == 1
    assert all(name in errors for name in ("bad.rntxt:2", "worse.musicxml", "gone.tsv"))
    assert len(pd.read_csv(tmp_path / "all.csv")) == 28


def test_many_warnings_become_few(awkward, tmp_path):
    for number in range(15):
        (tmp_path / f"{number}.rntxt").write_text("m1 C: I b1 V\nm2 I\n")
        (tmp_path / f"bad{number}.jams").write_text("{")
    for verbose, count in ((False, 12), (True, 30)):
        with warnings.catch_warnings(record=True, action="always") as caught:
            table(tmp_path, verbose=verbose)
        assert [each.category for each in caught] == [RnbertWarning] * count


def test_nothing_to_read_and_bad_options_are_errors(awkward, tmp_path):
    with pytest.raises(RnbertError, match="no analysis or score"):
        table(tmp_path)
    with pytest.raises(RnbertError, match="no such file"):
        table(tmp_path / "gone")
    with pytest.raises(RnbertError, match="no model 'nope'"):
        table(awkward / "songs", awkward / "voltas.musicxml", model="nope")
    with pytest.raises(RnbertError, match="got int"):
        table(3)


def test_files_keep_text_as_text_and_are_not_replaced(tmp_path, rnbert):
    (source := tmp_path / "a.rntxt").write_text("Composer: =1+1\nm1 C: I\n")
    for name in ("all.csv", "all.parquet"):
        assert rnbert("table", source, "-o", tmp_path / name)[0] == 0
        assert "--force" in rnbert("table", source, "-o", tmp_path / name)[2]
    [row] = csv.DictReader((tmp_path / "all.csv").read_text("utf-8-sig").splitlines())
    assert (row["composer"], row["bar"], row["confidence"]) == ("'=1+1", "1", "")
    assert pd.read_parquet(tmp_path / "all.parquet").composer.tolist() == ["=1+1"]
    assert ".csv or .parquet" in rnbert("table", source, "-o", tmp_path / "all.xlsx")[2]
