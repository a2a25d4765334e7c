import json

import pandas as pd
import pytest

from music21_rnbert.adapters.corpus import COLUMNS, CORPUS_TICKS
from music21_rnbert.pipeline.measuring.benchmark import benchmark
from music21_rnbert.pipeline.models import load_model

BAR = 4 * CORPUS_TICKS
CADENCE = [(48, 64, 67, 72), (53, 65, 69, 72), (55, 62, 67, 71), (48, 64, 67, 72)]
SPELLING = {0: 0, 2: 2, 4: 4, 5: -1, 7: 1, 9: 3, 11: 5}


@pytest.fixture
def corpus(tmp_path):
    """I IV V I in C on two scores. Analyst `b` hears its last bar in first inversion."""
    entries = [
        ("seen@a", "seen", "a", True, "train", ""),
        ("seen@b", "seen", "b", False, "train", ""),
        ("new@a", "new", "a", True, "test", ""),
        ("new@b", "new", "b", False, "test", "paper"),
    ]
    tables = {
        "analyses": [(name, score, score, "", *rest, 1) for name, score, *rest in entries],
        "notes": [
            (score, bar * BAR, BAR, pitch, SPELLING[pitch % 12], False, 0)
            for score in ("seen", "new")
            for bar, chord in enumerate(CADENCE)
            for pitch in chord
        ],
        "measures": [
            (s, i * BAR, BAR, 0, i + 1, 4, 4, 0) for s in ("seen", "new") for i in range(4)
        ],
        "harmonies": [
            (name, i * BAR, BAR, 0, False, 0, False, root, "M", int((i, who) == (3, "b")), False)
            + ("",) * 3
            for name, _, who, *_ in entries
            for i, root in enumerate((0, -1, 1, 0))
        ],
    }
    for name, rows in tables.items():
        frame = pd.DataFrame(rows, columns=COLUMNS[name].split())
        if name == "analyses":
            frame.to_csv(tmp_path / "analyses.tsv", sep="\t", index=False)
        else:
            frame.to_parquet(tmp_path / f"{name}.parquet")
    return tmp_path


def test_a_score_in_two_sets_is_analysed_once(corpus):
    class Counting:
        name, styles, seen = "counting", (), 0

        def predict(self, pieces, *, style=None):
            pieces = list(pieces)
            self.seen += len(pieces)
            return load_model().predict(pieces)

    model = Counting()
    table = benchmark(corpus, ["test", "paper"], model=model).set_index(["set", "measure"]).score
    assert (table["test", "numeral"], table["paper", "numeral"], model.seen) == (1, 3 / 4, 1)


def test_the_command(rnbert, corpus):
    found = json.loads(rnbert("benchmark", corpus, "--json")[1])["sets"]
    assert (list(found), found["test"]["scores"]["numeral_per_slice"]) == (["test"], 1)
    _, out, err = rnbert("benchmark", corpus, "--set", "train")
    assert "numeral 1.000" in " ".join(out.split())
    assert "flatter" in err
    assert "expected one of test, train, paper" in rnbert("benchmark", corpus, "--set", "x")[2]


def test_in_a_corpus_the_split_says_what_the_model_trained_on(rnbert, corpus):
    found = json.loads(rnbert("agreement", corpus, "--model", "compact", "--json")[1])
    assert {each["piece"]: each["trained"] for each in found["pieces"]} == {
        "seen": True,
        "new": False,
    }
    model = found["models"]["compact"]
    assert (model["pieces"], model["scores"]["numeral"], model["gap"]["numeral"]) == (
        1,
        7 / 8,
        1 / 8,
    )
