"""`x_tag.rntxt` beside `x`: a second reading, or another piece?"""

import pytest

from music21_rnbert import RnbertWarning
from music21_rnbert.pipeline.discovery import find_pieces_among

SCORE = "X:1\nT:Abend\nM:3/4\nL:1/4\nK:C\n" + "[CEG]3|[CFA]3|[B,DG]3|[CEG]3|" * 2


def roman(bars=8, metre="3/4", header=""):
    return f"{header}\nTime Signature: {metre}\nm1 C: I\nm{bars - 1} V\nm{bars} I\n"


@pytest.fixture
def pieces(tmp_path):
    def find(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        found = find_pieces_among([tmp_path], on_error=pytest.fail)
        return {each.name: len(each.analyses + each.automatic) for each in found}

    return find


@pytest.mark.parametrize("namesake", ["Abend.abc", "Abend.rntxt"])
@pytest.mark.parametrize(
    "text",
    [
        roman(header="Title: Abend am Meer"),
        roman(20, "2/4"),
        roman(metre="2/4", header="Title: Evening"),
    ],
)
def test_other_music_is_another_piece(pieces, namesake, text):
    is_score = namesake.endswith("abc")
    files = {namesake: SCORE if is_score else roman(header="Title: Abend")}
    files |= {f"Abend_am_Meer{end}.rntxt": text for end in ("", "_B", "_automatic")}
    assert pieces(files) == {"Abend": 0 if is_score else 1, "Abend_am_Meer": 3}


def test_so_it_is_in_a_folder_of_analyses(pieces):
    files = {"scores/Abend.abc": SCORE, "mine/Abend_am_Meer.rntxt": roman(20, "2/4")}
    assert pieces(files) == {"mine/Abend_am_Meer": 1, "scores/Abend": 0}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Abend_B.txt", roman(3)),
        ("Abend_Smith.rntxt", roman()),
        ("Abend_Smith.rntxt", roman(3, "4/4", "Title: Homework\nAnalyst: Jo Smith")),
        ("Abend_opening.rntxt", roman(3, header="Title: Abend")),
    ],
)
def test_a_reading_stays_one(pieces, name, text):
    assert pieces({"Abend.abc": SCORE, name: text}) == {"Abend": 1}


@pytest.mark.parametrize(
    ("name", "text"), [("Abend_Smith.rntxt", roman(3)), ("Abend_B.txt", roman(20, "2/4"))]
)
def test_what_is_assumed_is_said(pieces, name, text):
    with pytest.warns(RnbertWarning, match=f"{name} is taken as a reading of Abend"):
        assert pieces({"Abend.abc": SCORE, name: text}) == {"Abend": 1}


def test_search_analyses_the_score_and_credits_each_piece(pieces, rnbert, tmp_path):
    pieces({"Abend.abc": SCORE, "Abend_am_Meer.rntxt": roman(20, "2/4")})
    rows = [line.split() for line in rnbert("search", "V", tmp_path)[1].splitlines()]
    assert {"Abend", "Abend_am_Meer"} <= {word for row in rows for word in row}
