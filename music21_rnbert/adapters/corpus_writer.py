"""Write an aligned corpus, or a collection of scores (see docs/formats/corpus.md)."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import astuple
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from music21_rnbert.adapters.corpus import (
    COLUMNS,
    CORPUS_TICKS,
    INDEX_FILE,
    Corpus,
    Entry,
    is_collection,
    is_corpus,
)
from music21_rnbert.adapters.corpus_version import VERSION, VERSION_FILE
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import FormatError, OutputError
from music21_rnbert.core.harmony import Harmony
from music21_rnbert.core.notes import TICKS_PER_QUARTER, Notes

_TYPES = {
    "notes": "str int32 int32 int8 int8 bool int16",
    "measures": "str int32 int32 int32 int32 int16 int16 int8",
    "harmonies": "str int32 int32 int8 bool int8 bool int8 str int8 bool str str str",
}
_CREDITS_FILE = "README.md"
CORPUS, COLLECTION = "corpus", "score collection"
_IS_A = {CORPUS: is_corpus, COLLECTION: is_collection}


def check_folder_writable(folder: Path, kind: str, *, overwrite: bool) -> None:
    """Refuse an output folder before any slow work is spent on it."""
    if not folder.absolute().parent.is_dir():
        raise OutputError(f"{folder}: the folder {folder.parent} does not exist")
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not _IS_A[kind](folder):
        raise OutputError(f"{folder} already exists and is not a {kind}; choose a new folder")
    if not overwrite:
        raise OutputError(
            f"{folder} already holds a {kind}; choose a new folder, "
            "or replace it with `overwrite=True`"
        )


def write_corpus(
    folder: Path,
    scores: Mapping[str, Notes],
    analyses: Sequence[tuple[Entry, Analysis]],
    *,
    base: Corpus | None = None,
    overwrite: bool = False,
) -> None:
    """Write these scores and aligned analyses, after every row of `base` if there is one."""
    harmonies = [_harmony_rows(entry.analysis, analysis) for entry, analysis in analyses]
    entries = [*(base.entries if base else ()), *(entry for entry, _ in analyses)]
    with _atomic_folder(folder, CORPUS, overwrite=overwrite) as draft:
        _write_tables(draft, _score_rows(scores) | {"harmonies": harmonies}, base)
        index = pd.DataFrame(map(astuple, entries), columns=COLUMNS["analyses"].split())
        index.to_csv(draft / INDEX_FILE, sep="\t", index=False, lineterminator="\n")
        if base and (base.folder / _CREDITS_FILE).is_file():
            shutil.copyfile(base.folder / _CREDITS_FILE, draft / _CREDITS_FILE)


def write_collection(folder: Path, scores: Mapping[str, Notes], *, overwrite: bool = False) -> None:
    with _atomic_folder(folder, COLLECTION, overwrite=overwrite) as draft:
        _write_tables(draft, _score_rows(scores))


def _write_tables(
    folder: Path, frames: Mapping[str, list[pd.DataFrame]], base: Corpus | None = None
) -> None:
    for table, parts in frames.items():
        name = f"{table}.parquet"
        earlier = [_read_table(base.folder / name)] if base else []
        pd.concat(earlier + parts).to_parquet(folder / name, index=False, compression="zstd")
    (folder / VERSION_FILE).write_text(f"{VERSION}\n", encoding="utf-8")


@contextmanager
def _atomic_folder(folder: Path, kind: str, *, overwrite: bool) -> Iterator[Path]:
    """Give a draft folder that replaces `folder` if the block succeeds. Other files there stay."""
    check_folder_writable(folder, kind, overwrite=overwrite)
    target = folder.resolve()
    try:
        with TemporaryDirectory(dir=target.parent, prefix=".rnbert-") as scratch:
            draft, old = Path(scratch, "new"), Path(scratch, "old")
            draft.mkdir()
            yield draft
            check_folder_writable(folder, kind, overwrite=overwrite)
            try:
                if target.exists():
                    ours = {path.name for path in draft.iterdir()} - {_CREDITS_FILE}
                    shutil.copytree(
                        target,
                        draft,
                        symlinks=True,
                        ignore=lambda place, _: ours if Path(place) == target else (),
                        dirs_exist_ok=True,
                    )
                    target.rename(old)
                draft.rename(target)
            finally:
                if old.exists() and not target.exists():
                    old.rename(target)
    except OSError as error:
        raise OutputError(f"{folder}: cannot be written: {error.strerror or error}") from error


def _read_table(path: Path) -> pd.DataFrame:
    try:
        return pd.read_parquet(path)
    except (OSError, ValueError) as error:
        raise FormatError(f"{path}: cannot be read; expected a Parquet table") from error


def _frame(table: str, name: str, rows: Sequence[Sequence[object]] | np.ndarray) -> pd.DataFrame:
    first, *others = columns = COLUMNS[table].split()
    frame = pd.DataFrame(rows, columns=others)
    frame.insert(0, first, name)
    return frame.astype(dict(zip(columns, _TYPES[table].split(), strict=True)))


def _ticks(start: Fraction, end: Fraction) -> tuple[int, int]:
    """Onset and duration. Both ends are rounded, so that neighbours still meet."""
    onset = round(start * CORPUS_TICKS)
    return onset, round(end * CORPUS_TICKS) - onset


def _score_rows(scores: Mapping[str, Notes]) -> dict[str, list[pd.DataFrame]]:
    return {
        "notes": [_note_rows(name, notes) for name, notes in scores.items()],
        "measures": [_measure_rows(name, notes) for name, notes in scores.items()],
    }


def _note_rows(name: str, notes: Notes) -> pd.DataFrame:
    onset, release = np.rint(
        np.array([notes.onset, notes.release]) * CORPUS_TICKS / TICKS_PER_QUARTER
    )
    columns = onset, release - onset, notes.pitch, notes.tpc, notes.tied, notes.part
    return _frame("notes", name, np.column_stack(columns)[release > onset])


def _measure_rows(name: str, notes: Notes) -> pd.DataFrame:
    rows = [
        (
            *_ticks(measure.start, measure.end),
            round(measure.lead * CORPUS_TICKS),
            measure.number,
            measure.metre.numerator,
            measure.metre.denominator,
            measure.key_signature or 0,
        )
        for measure in notes.timeline.measures
    ]
    return _frame("measures", name, rows)


def _harmony_rows(name: str, analysis: Analysis) -> pd.DataFrame:
    rows = [
        (
            *_ticks(label.start, label.end),
            *_harmony_cells(label.harmony),
            label.text or label.figure,
            label.cadence,
            label.phrase,
        )
        for label in analysis
    ]
    return _frame("harmonies", name, rows)


def _harmony_cells(harmony: Harmony) -> tuple[object, ...]:
    key, target, chord = harmony.key, harmony.tonicized, harmony.chord
    if not (key and target and chord):
        return 0, False, 0, False, 0, "", -1, False
    keys = key.tonic, key.minor, target.tonic, target.minor
    return *keys, chord.root, chord.quality.value, chord.inversion, harmony.cadential
