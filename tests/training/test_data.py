import shutil

import pandas as pd
import pytest

from music21_rnbert import read, write
from music21_rnbert.adapters.corpus import COLUMNS, CORPUS_TICKS
from music21_rnbert.core.errors import ModelError, RnbertWarning
from music21_rnbert.training.data import load_dataset


def titles(examples):
    return sorted(example.notes.title for example in examples)


def test_a_corpus_gives_its_train_and_valid_splits_and_never_its_test(tmp_path):
    bar = 4 * CORPUS_TICKS
    entries = [
        ("a", "w", True, "train"),
        ("b", "w", False, "train"),
        ("c", "x", True, "valid"),
        ("d", "y", True, "test"),
    ]
    tables = {
        "analyses": [
            (n, n, work, "", "", first, split, "", 1) for n, work, first, split in entries
        ],
        "notes": [(n, 0, bar, 60, 0, False, 0) for n in "abcd"],
        "measures": [(n, 0, bar, 0, 1, 4, 4, 0) for n in "abcd"],
        "harmonies": [
            (n, 0, bar, 0, False, 0, False, 0, "M", 0, False, "I", "", "") for n in "abcd"
        ],
    }
    frames = {
        name: pd.DataFrame(rows, columns=COLUMNS[name].split()) for name, rows in tables.items()
    }
    frames.pop("analyses").to_csv(tmp_path / "analyses.tsv", sep="\t", index=False)
    for name, frame in frames.items():
        frame.to_parquet(tmp_path / f"{name}.parquet")
    data = load_dataset(tmp_path)
    assert (titles(data.train), titles(data.valid)) == (["a", "b"], ["c"])
    assert [example.weight for example in data.train] == [0.5, 0.5]


def test_a_piece_is_held_out_whole_with_its_copies_in_any_format(make_folder):
    folder = make_folder()
    for key, suffix in zip("CDEFG", [".tsv", ".jams"] * 3, strict=False):
        shutil.copy(folder / f"in-{key}.krn", folder / f"copy{key}.krn")
        write(read(folder / f"in-{key}.rntxt"), folder / f"copy{key}{suffix}")
    data = load_dataset(folder)
    copy, original = titles(data.valid)
    assert (len(data.train), copy[-1]) == (8, original[-1])


def test_pieces_chosen_to_be_held_out_are_not_learnt_from(pieces, make_folder):
    data = load_dataset(pieces, valid=make_folder(keys="CD"))
    assert (titles(data.train), titles(data.valid)) == (["in-E", "in-F", "in-G"], ["in-C", "in-D"])


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("in-C.krn", None, "no score"),
        ("in-C.krn", "not music", "in-C.krn"),
        ("in-C.rntxt", "Analyst: A program (automatic analysis)\nm1 C: I\n", "a machine made it"),
    ],
)
def test_a_piece_that_cannot_be_used_is_named_and_left_out(make_folder, name, text, reason):
    folder = make_folder()
    (folder / name).write_text(text) if text else (folder / name).unlink()
    with pytest.warns(RnbertWarning, match=f"left out in-C: .*{reason}"):
        data = load_dataset(folder)
    assert titles([*data.train, *data.valid]) == ["in-D", "in-E", "in-F", "in-G"]


@pytest.mark.parametrize(("keys", "message"), [("", "found no score"), ("C", "too few pieces")])
def test_too_little_to_train_on(make_folder, keys, message):
    with pytest.raises(ModelError, match=message):
        load_dataset(make_folder(keys=keys))
