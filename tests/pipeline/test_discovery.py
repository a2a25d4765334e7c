import pytest

from music21_rnbert.core.errors import FormatError
from music21_rnbert.pipeline.discovery import PieceFiles, find_pieces
from music21_rnbert.pipeline.measuring.matching import match_pieces

ROMAN = "Title: x\r\rm1 b1 Bb: I\r"
TABLE = "mc\tmn\tlabel\n1\t1\tC.I\n"


def found(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return {
        piece.name: (
            piece.score and piece.score.name,
            [path.name for path in piece.analyses],
            [path.name for path in piece.automatic],
        )
        for piece in find_pieces(folder)
    }


def test_when_in_rome_layout(tmp_path):
    files = {
        "README.txt": "Analyses of songs: see m1 of each.",
        "Wolf/1/score.mxl": "",
        "Wolf/1/analysis.txt": ROMAN,
        "Wolf/1/analysis_B.txt": ROMAN,
        "Wolf/1/analysis_automatic.rntxt": ROMAN,
        "Wolf/1/analysis_on_score.mxl": "",
        "Wolf/1/template.txt": "Time Signature: 4/4\nm1 b1\nNote: m2 = m1\n",
        "Wolf/1/slices.tsv": "0.0\t1\t1\n",
        "Wolf/1/DCML_analysis.tsv": TABLE,
        "Wolf/2/analysis.txt": ROMAN,
        "Wolf/2/remote.json": "{}",
    }
    assert found(tmp_path, files) == {
        "Wolf/1": ("score.mxl", ["analysis.txt", "analysis_B.txt"], ["analysis_automatic.rntxt"]),
        "Wolf/2": (None, ["analysis.txt"], []),
    }


def test_the_folder_itself_may_be_the_piece(tmp_path):
    files = {"K1.mxl": "", "analysis.txt": ROMAN, "K1.harmonies.tsv": TABLE, "K1.measures.tsv": ""}
    assert found(tmp_path / "minuet", files) == {
        "minuet": ("K1.mxl", ["K1.harmonies.tsv", "analysis.txt"], [])
    }


def test_dcml_layout(tmp_path):
    files = {
        "metadata.tsv": "piece\tlabel_count\n",
        "harmonies/K1.harmonies.tsv": TABLE,
        "harmonies/K2.tsv": TABLE,
        "measures/K1.measures.tsv": "mc\tmn\tact_dur\n",
        "notes/K1.notes.tsv": "mc\tmidi\tchord_id\n",
        "reviewed/K1_reviewed.tsv": TABLE,
    }
    assert found(tmp_path, files) == {
        "K1": (None, ["K1.harmonies.tsv"], []),
        "K2": (None, ["K2.tsv"], []),
    }


def test_files_that_share_a_name(tmp_path):
    files = {
        "aria.mid": "",
        "aria.mxl": "",
        "Aria.RNTXT": ROMAN,
        "aria_B.txt": "\ufeffm1 C: I",
        "aria_annotations.txt": "0.5\t0.5\tdb\n",
        "aria_automatic.rntxt": ROMAN,
        "aria_2.mxl": "",
        "aria_2.tsv": TABLE,
        "._aria.rntxt": "",
        "more/song.rntxt": ROMAN,
        "more/song_DT.txt": ROMAN,
        "more/song_2.rntxt": ROMAN,
    }
    assert found(tmp_path, files) == {
        "aria": ("aria.mxl", ["Aria.RNTXT", "aria_B.txt"], ["aria_automatic.rntxt"]),
        "aria_2": ("aria_2.mxl", ["aria_2.tsv"], []),
        "more/song": (None, ["song.rntxt", "song_DT.txt"], []),
        "more/song_2": (None, ["song_2.rntxt"], []),
    }


def test_scores_and_analyses_in_folders_of_their_own(tmp_path):
    files = {"scores/a.krn": "", "scores/b.krn": "", "ann/a.rntxt": ROMAN, "bob/a_v2.txt": ROMAN}
    assert found(tmp_path, files) == {
        "scores/a": ("a.krn", ["a.rntxt", "a_v2.txt"], []),
        "scores/b": ("b.krn", [], []),
    }


def test_a_link_back_to_the_folder_is_not_followed(tmp_path):
    (tmp_path / "again").symlink_to(tmp_path)
    assert list(found(tmp_path, {"a.rntxt": ROMAN})) == ["a"]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(FormatError, match="nowhere is not a folder"):
        find_pieces(tmp_path / "nowhere")


def matched(*collections):
    rows = match_pieces([[PieceFiles(name) for name in names] for names in collections])
    return [tuple(piece and piece.name for piece in row) for row in rows]


def test_folders_are_matched_by_name():
    assert matched(["Aria", "op1/1", "x"], ["aria", "op2/1", "set/x"], ["x"]) == [
        ("Aria", "aria", None),
        ("op1/1", None, None),
        (None, "op2/1", None),
        ("x", "set/x", "x"),
    ]


def test_an_ambiguous_name_matches_nothing():
    assert matched(["1"], ["a/1", "b/1"]) == [("1", None), (None, "a/1"), (None, "b/1")]


def test_single_pieces_always_match():
    assert matched(["mine"], ["yours"]) == [("mine", "yours")]
