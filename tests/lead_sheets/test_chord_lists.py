"""Lists of timed chords. The expected numerals come from theory."""

from dataclasses import replace

import pytest

from music21_rnbert import RnbertWarning, analyze, read, read_all, write
from music21_rnbert.cli.main import main
from music21_rnbert.core.analysis import Annotator
from music21_rnbert.core.errors import AnalysisError, OptionError
from music21_rnbert.core.label import Author
from tests.lead_sheets.test_lead_sheets import numerals

SONG = "N F:maj A#:maj F:maj/3 G:7 C:sus4 C:7 X F:maj N"
NUMERALS = "F: NC I IV I6 V7/V V[no3][add4] V7 NC I NC"


@pytest.fixture
def lab(tmp_path):
    def save(chords):
        rows = (f"{1.9 * n:.2f} {1.9 * (n + 1):.2f} {e}\n" for n, e in enumerate(chords.split()))
        (path := tmp_path / "song.lab").write_text("".join(rows))
        return path

    return save


def test_each_chord_keeps_its_time_and_gets_a_numeral(lab):
    path = lab(SONG)
    analysis = analyze(path)
    assert numerals(analysis) == NUMERALS
    assert [each.span for each in analysis] == [each.span for each in read(path)]
    assert analysis.timeline is None
    assert [each.harmony.unknown for each in analysis] == [e == "X" for e in SONG.split()]
    assert {each.author for each in analysis} == {Author.MODEL}
    assert analyze(read(path)) == analysis


def test_a_minor_song_that_moves_up(lab):
    chords = "A:min D:min E:7 A:min " * 3 + "Bb:min Eb:min F:7 Bb:min " * 3
    assert numerals(analyze(lab(chords))) == f"a: {'i iv V7 i ' * 3}bb: {'i iv V7 i ' * 3}".strip()


def test_a_key_can_be_given(lab):
    assert numerals(analyze(lab("C:maj G:maj C:maj"), key="G")) == "G: IV I IV"


def test_each_annotator_of_a_jams_file(lab, tmp_path):
    songs = {"A1": "D:maj G:maj A:7 D:maj", "A2": "D:maj E:min7 A:maj D:maj"}
    lists = [replace(read(lab(e)), annotator=Annotator(name)) for name, e in songs.items()]
    write(lists, tmp_path / "song.jams")
    found = analyze(tmp_path / "song.jams")
    assert list(map(numerals, found)) == ["D: I IV V7 I", "D: I ii7 V I"]
    assert [each.annotator.name[-2:] for each in found] == ["A1", "A2"]
    assert all(each.annotator.is_our_model for each in found)

    write([lists[0], found[1]], tmp_path / "mixed.jams")
    with pytest.warns(RnbertWarning, match="has Roman numerals already"):
        assert len(analyze(tmp_path / "mixed.jams")) == 1


def test_the_command(lab, tmp_path, capsys):
    path = lab(SONG)
    for more in ([], ["-o", str(tmp_path / "out.jams")]):
        with pytest.raises(SystemExit, match="0"):
            main(["analyze", str(path), *more])
    assert "V7/V" in capsys.readouterr().out
    assert numerals(*read_all(tmp_path / "out.jams")) == NUMERALS


def test_refusals(lab):
    with pytest.raises(AnalysisError, match=r"song\.lab: this has no chords"):
        analyze(lab("N N"))
    with pytest.raises(OptionError, match="list of timed chords"):
        analyze(lab(SONG), pins="m1 I")
