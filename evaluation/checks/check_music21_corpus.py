"""Analyse all of music21's bundled corpus, export each piece three ways, and read it back.

    python evaluation/checks/check_music21_corpus.py LOG [--minutes N] [--match REGEX] [--again]

LOG gets one JSON line for each file, and a later run goes on where it stopped. The collections
take turns, each in a shuffled order, so that a short run meets every kind of file. RomanText files
in the corpus are read instead of analysed. A piece is sound if every export reads back with the
same keys and chords in the same bars at the same beats. The exit status is 1 if a piece is neither
sound nor refused with one of our own errors.
"""

import argparse
import json
import random
import re
import time
import traceback
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from check_round_trips import FORMATS, essence
from music21 import common, corpus

from music21_rnbert import Analysis, read, read_all, write
from music21_rnbert.core.errors import RnbertError, RnbertWarning
from music21_rnbert.pipeline.analyze import analyze_notes
from music21_rnbert.pipeline.scores import is_score_file, load_scores

ROOT = common.getCorpusFilePath()
Record = dict[str, Any]


def in_turns() -> list[str]:
    collections = defaultdict(list)
    for path in sorted(corpus.getCorePaths()):
        name = path.relative_to(ROOT)
        collections[name.parts[0], name.suffix].append(name.as_posix())
    for names in collections.values():
        random.Random(0).shuffle(names)
    return [name for turn in zip_longest(*collections.values()) for name in turn if name]


@contextmanager
def noting(record: Record, step: str, refusal: str) -> Iterator[None]:
    """File our own errors under `refusal`, and all others under faults."""
    try:
        yield
    except RnbertError as error:
        record[refusal].append(f"{step}: {error}".replace(f"{ROOT}/", ""))
    except Exception:
        record["faults"].append(f"{step}: {traceback.format_exc(limit=-3)}")


def check_exports(analysis: Analysis, record: Record, piece: str, scratch: Path) -> None:
    wanted = list(map(essence, analysis))
    for format in FORMATS:
        step = f"{piece}, {format.name}"
        with noting(record, step, "faults"):
            path = write(analysis, scratch / f"piece{format.suffixes[0]}", overwrite=True)
            found = set(map(essence, read(path)))
            lost = [each for each, want in zip(analysis, wanted, strict=True) if want not in found]
            if lost:
                record["faults"].append(f"{step}: {len(lost)} labels changed, first {lost[0]}")


def check_file(name: str, scratch: Path) -> Record:
    record: Record = {"file": name, "pieces": 0, "labels": 0, "refusals": [], "faults": []}
    path, began = ROOT / name, time.process_time()
    with warnings.catch_warnings(record=True) as caught, noting(record, "file", "refusals"):
        warnings.simplefilter("always", RnbertWarning)
        analyses = analyze_notes(load_scores(path)) if is_score_file(path) else read_all(path)
        for analysis in analyses:
            record["pieces"] += 1
            record["labels"] += len(analysis)
            check_exports(analysis, record, f"piece {record['pieces']}", scratch)
    record["warnings"] = [str(each.message) for each in caught if each.category is RnbertWarning]
    record["seconds"] = round(time.process_time() - began, 2)
    return record


def print_summary(names: list[str], records: dict[str, Record]) -> None:
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for name in names:
        rows = totals[Path(name).suffix], totals["all"]
        record = records.get(name)
        for row in rows:
            row["files"] += 1
            if record:
                row.update({what: record[what] for what in ("pieces", "labels")}, checked=1)
                row.update({what: len(record[what]) for what in ("refusals", "faults")})
        for problem in record["refusals"] + record["faults"] if record else ():
            print(f"{name}: {problem}")
    columns = ("files", "checked", "pieces", "labels", "refusals", "faults")
    print(f"| Format | {' | '.join(map(str.title, columns))} |\n{'|---' * (len(columns) + 1)}|")
    for suffix, row in sorted(totals.items()):
        print(f"| {suffix} | {' | '.join(f'{row[each]:,}' for each in columns)} |")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("log", type=Path)
    parser.add_argument("--minutes", type=float, default=float("inf"), help="of processor time")
    parser.add_argument("--match", default="", help="only files whose path matches")
    parser.add_argument("--again", action="store_true", help="only those refused or faulty so far")
    arguments = parser.parse_args()
    arguments.log.touch()
    lines = arguments.log.read_text(encoding="utf-8").splitlines()
    records = {record["file"]: record for record in map(json.loads, lines)}
    names = [name for name in in_turns() if re.search(arguments.match, name)]
    failed = {name for name, record in records.items() if record["refusals"] or record["faults"]}
    waiting = failed if arguments.again else set(names) - set(records)
    with TemporaryDirectory() as scratch, arguments.log.open("a", encoding="utf-8") as log:
        for name in names:
            if name in waiting and time.process_time() < 60 * arguments.minutes:
                records[name] = check_file(name, Path(scratch))
                print(json.dumps(records[name]), file=log, flush=True)
    print_summary(names, records)
    return int(any(records[name]["faults"] for name in names if name in records))


if __name__ == "__main__":
    raise SystemExit(main())
