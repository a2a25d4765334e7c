"""Analyse a sample of music21's corpus with one worker process and with several.

    python evaluation/benchmarks/benchmark_corpus.py

Times are wall-clock and include starting the workers, so run it on an idle machine. Exits with 1
if the outputs differ, or if each worker gives less than 0.85 of a lone one's throughput (1.7 times
for two).
"""

import argparse
import shutil
import sys
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

from music21 import common

from music21_rnbert import RnbertWarning, analyze_folder
from music21_rnbert.pipeline.scores import is_score_file

LEAST_EFFICIENCY = 0.85
# The songbooks hold hundreds of tunes in a file, and one of them would take most of the run.
LARGEST_ABC_BYTES = 10_000


def copy_sample(folder: Path, every: int) -> None:
    corpus = Path(common.getCorpusFilePath())
    scores = [
        path
        for path in sorted(corpus.rglob("*"))
        if is_score_file(path)
        and (path.suffix != ".abc" or path.stat().st_size < LARGEST_ABC_BYTES)
    ]
    for score in scores[::every]:
        copy = folder / score.relative_to(corpus)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(score, copy)


def timed(folder: Path, output: Path, jobs: int) -> tuple[float, list[bytes]]:
    began = time.perf_counter()
    with warnings.catch_warnings(action="ignore", category=RnbertWarning):
        summary = analyze_folder(folder, output, jobs=jobs, device="cpu")
    seconds = time.perf_counter() - began
    print(
        f"--jobs {jobs}: {len(summary)} files ({len(summary.failed)} refused) in {seconds:.1f} s, "
        f"{len(summary) / seconds:.1f} a second"
    )
    return seconds, [path.read_bytes() for each in summary for path in each.outputs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--every", type=int, default=12, help="take every nth file")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "scores")
        copy_sample(folder, arguments.every)
        # Several go first, so that cold caches count against the ratio and not for it.
        together, outputs = timed(folder, Path(scratch, "together"), arguments.jobs)
        alone, expected = timed(folder, Path(scratch, "alone"), 1)
    verdict = "the same" if outputs == expected else "DIFFERENT"
    print(f"{alone / together:.2f} times the throughput; the outputs are {verdict}")
    sys.exit(int(outputs != expected or alone / together < LEAST_EFFICIENCY * arguments.jobs))


if __name__ == "__main__":
    main()
