import json

import music21
import pytest

from music21_rnbert import analyze, read, write
from music21_rnbert.core.errors import OptionError, RnbertWarning
from music21_rnbert.pipeline.analyze import analyze_notes
from music21_rnbert.pipeline.options import Options
from music21_rnbert.pipeline.scores import load_score

TUNE = "X:1\nT:A tune\nM:4/4\nL:1/4\nK:C\nEEFG|GFED|CCDE|EDD2|\n"


@pytest.fixture
def modulation(awkward):
    return awkward / "faults" / "pivot.musicxml"


def keys_of(analysis):
    return [str(label.key) for label in analysis.key_changes]


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("Bb", "Bb"),
        ("bb", "bb"),
        ("b", "b"),
        ("F# minor", "f#"),
        ("Am", "a"),
        ("e♭ Major", "Eb"),
        (music21.key.Key("B-"), "Bb"),
    ],
)
def test_a_key_is_named_as_musicians_name_it(given, name):
    assert Options(key=given).key == name


@pytest.mark.parametrize("given", ["", "H", "D dorian"])
def test_what_is_no_key_is_refused(given):
    with pytest.raises(OptionError, match="is not a key"):
        Options(key=given)


def test_one_key_turns_a_modulation_into_a_tonicization(modulation):
    analysis = analyze(modulation, key="C")
    assert keys_of(analysis) == ["C"]
    assert [label.figure for label in analysis[-2:]] == ["V7/V", "V"]


def test_a_pin_has_its_own_key(modulation):
    assert keys_of(analyze(modulation, key="C", pins="m2 G:")) == ["C", "G"]


def test_the_key_holds_for_every_score_of_a_folder(modulation, awkward, tmp_path, rnbert):
    (scores := tmp_path / "scores").mkdir()
    for file in (modulation, awkward / "no-metre.mid"):
        (scores / file.name).write_bytes(file.read_bytes())
    assert rnbert("analyze", scores, "-o", tmp_path / "out", "--key", "F", "--to", "jams")[0] == 0
    assert [keys_of(read(each)) for each in (tmp_path / "out").glob("*.jams")] == [["F"], ["F"]]


@pytest.mark.filterwarnings("ignore:pinned as asked")
def test_a_caution_is_a_warning_and_is_kept_in_files(tmp_path):
    (tune := tmp_path / "tune.abc").write_text(TUNE)
    with pytest.warns(RnbertWarning, match="A tune: .*too thin"):
        analysis = analyze(tune)
    for suffix in ("rntxt", "jams", "tsv"):
        write(analysis, tmp_path / f"tune.{suffix}")
    assert "\nCaution: This piece is a single line" in (tmp_path / "tune.rntxt").read_text()
    assert "too thin" in json.dumps(dict(read(tmp_path / "tune.jams").metadata))
    # Labels that a person has taken over are not doubted, and measuring warns of nothing.
    assert not analyze(tune, pins=analysis).metadata
    assert not next(analyze_notes([load_score(tune)])).metadata
