"""Time a search of a folder against reading its files, and against a tenth of them.

    python evaluation/benchmarks/benchmark_queries.py FOLDER [--pattern "V I"] [--every 1]

Times are CPU seconds, each from a process of its own, so that every cache starts empty. The two
that are compared run side by side, to suffer the same load. Imports are not counted.
"""

import argparse
import warnings
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from time import process_time

from music21_rnbert import RnbertError, read_all, search


def reading(paths: Sequence[Path]) -> tuple[float, int]:
    warnings.simplefilter("ignore")
    start, labels = process_time(), 0
    for path in paths:
        with suppress(RnbertError):
            labels += sum(map(len, read_all(path)))
    return process_time() - start, labels


def searching(pattern: str, paths: Sequence[Path]) -> tuple[float, int]:
    warnings.simplefilter("ignore")
    start = process_time()
    lines = list(search(pattern, paths).lines())
    return process_time() - start, len(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pattern", default="ii6 Cad64 V7 I")
    parser.add_argument("--every", type=int, default=1, help="take only every so many files")
    options = parser.parse_args()
    paths = sorted(options.folder.rglob("analysis*txt"))[:: options.every]
    whole = [options.folder] if options.every == 1 else paths

    with ProcessPoolExecutor(2, max_tasks_per_child=1) as pool:
        jobs = [pool.submit(reading, paths), pool.submit(searching, options.pattern, whole)]
        (read, labels), (searched, hits) = (job.result() for job in jobs)
        tenths = [pool.submit(searching, options.pattern, paths[at::10]) for at in (0, 3, 5, 8)]
        tenth = sum(job.result()[0] for job in tenths) / len(tenths)
    print(f"{len(paths)} files, {labels} labels, {hits} passages")
    print(f"reading {read:.2f} s, searching {searched:.2f} s: {searched / read:.2f} times as long")
    print(f"searching a tenth {tenth:.2f} s; all take {searched / tenth:.1f} times as long")


if __name__ == "__main__":
    main()
