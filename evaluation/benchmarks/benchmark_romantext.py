"""Time our RomanText reader against music21's on the same files, in one run.

    python evaluation/benchmarks/benchmark_romantext.py FOLDER [--files 30]

Times are CPU seconds. Our caches are empty at the start, and music21's pickles are not used.
"""

import argparse
import random
import warnings
from collections.abc import Callable
from pathlib import Path
from time import process_time

from music21 import converter
from music21.exceptions21 import Music21Exception

from music21_rnbert.converters.romantext import FORMAT
from music21_rnbert.core.errors import FormatError


def seconds(read: Callable[[Path], object], path: Path) -> float:
    start = process_time()
    read(path)
    return process_time() - start


def read_with_music21(path: Path) -> object:
    return converter.parse(path, format="romantext", forceSource=True, storePickle=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--files", type=int, default=30, help="size of the seeded sample")
    options = parser.parse_args()
    paths = sorted(options.folder.rglob("analysis*txt"))
    warnings.simplefilter("ignore")

    times = []
    for path in random.Random(0).sample(paths, min(options.files, len(paths))):
        try:
            times.append((seconds(FORMAT.read, path), seconds(read_with_music21, path)))
        except (FormatError, Music21Exception):
            print(f"left out, since one of the readers refuses it: {path}")
    if not times:
        raise SystemExit(f"{options.folder} holds no analysis*.txt that both readers accept")
    ours, theirs = map(sum, zip(*times, strict=True))
    least = min(their / our for our, their in times)
    print(f"{len(times)} files: music21 {theirs:.2f} s, ours {ours:.3f} s")
    print(f"{theirs / ours:.0f} times as fast in all, and at least {least:.0f} times on each file")


if __name__ == "__main__":
    main()
