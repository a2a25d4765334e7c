"""Score all 600 ordered pairs of CASD here and with mir_eval; compare the values and the times.

    python evaluation/benchmarks/benchmark_agreement.py CASD/jams

Reading the files is timed on neither side. Exits with 1 if a value differs by more than 1e-9 or
ours is less than 20 times as fast.
"""

import argparse
import json
import sys
import time
import warnings
from itertools import permutations
from pathlib import Path

import mir_eval
import numpy as np

from music21_rnbert import read_all
from music21_rnbert.evaluation import MIREX_RULES, pairwise

TOLERANCE = 1e-9
LEAST_SPEED_UP = 20


def tracks(path: Path) -> list[tuple[np.ndarray, list[str]]]:
    """Each annotator's intervals and labels, read without the package."""
    found = []
    for annotation in json.loads(path.read_text(encoding="utf-8"))["annotations"]:
        data = annotation["data"]
        times = [*(each["time"] for each in data), data[-1]["time"] + data[-1]["duration"]]
        found.append((np.c_[times[:-1], times[1:]], [each["value"] for each in data]))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    files = sorted(parser.parse_args().folder.glob("*.jams"))
    if not files:
        parser.error("the folder holds no .jams file")

    songs = {path.stem: read_all(path) for path in files}
    began = time.process_time()
    ours = pairwise(songs, rules=MIREX_RULES, both_ways=True)
    our_time = time.process_time() - began

    pairs = [pair for path in files for pair in permutations(tracks(path), 2)]
    began = time.process_time()
    with warnings.catch_warnings(action="ignore"):
        theirs = [mir_eval.chord.evaluate(*one, *other) for one, other in pairs]
    their_time = time.process_time() - began

    expected = [scores[measure] for scores in theirs for measure in ours.measure.unique()]
    difference = np.abs(ours.score.fillna(0) - expected).max()
    print(f"{len(pairs)} pairs, {len(expected)} values, largest difference {difference:.1e}")
    print(f"CPU time: mir_eval {their_time:.2f} s, ours {our_time:.2f} s")
    print(f"{their_time / our_time:.0f} times as fast")
    sys.exit(int(difference > TOLERANCE or their_time < LEAST_SPEED_UP * our_time))


if __name__ == "__main__":
    main()
