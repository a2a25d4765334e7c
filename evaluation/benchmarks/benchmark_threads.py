"""Time the default threads beside one thread, and beside torch's own, idle and under load.

    python evaluation/benchmarks/benchmark_threads.py SCORE...

The load is a busy loop on every core. Run it on an idle machine, without OMP_NUM_THREADS. Exits
with 1 if a goal is missed.
"""

import argparse
import subprocess
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from statistics import median
from time import perf_counter, sleep
from unittest.mock import patch

import torch

import music21_rnbert as rnbert
from music21_rnbert.core.cpus import cpu_count
from music21_rnbert.model.prediction_cache import forget

MOST_UNDER_LOAD, MOST_WHEN_IDLE = 1.5, 1.1
ROUNDS = 7


@contextmanager
def one_thread() -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@contextmanager
def torchs_threads() -> Iterator[None]:
    """Whole batches in the caller's thread, where torch shares out each operation."""
    with (
        patch("music21_rnbert.model.threads.thread_count", lambda: 1),
        patch("music21_rnbert.model.compact.model.thread_count", lambda: 1),
    ):
        yield


@contextmanager
def load() -> Iterator[None]:
    loops = [subprocess.Popen([sys.executable, "-c", "while 1: pass"]) for _ in range(cpu_count())]
    try:
        yield
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()


def ratio(score: Path, other: object) -> tuple[float, float]:
    """The default's seconds, and the median of its ratios to the other way, taken in turns."""
    pairs = []
    for _ in range(ROUNDS):
        times = []
        for way in (nullcontext, other):
            with way():
                rnbert.analyze(score)  # a change of threads empties torch's caches
                forget()
                sleep(0.05)  # torch's threads spin for a while after their work
                began = perf_counter()
                rnbert.analyze(score)
                times.append(perf_counter() - began)
                forget()
        pairs.append((times[0], times[0] / times[1]))
    return tuple(map(median, zip(*pairs, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scores", type=Path, nargs="+")
    parser.add_argument("--only", choices=("idle", "loaded"))
    options, missed = parser.parse_args(), False
    warnings.simplefilter("ignore")
    print(f"{torch.get_num_threads()} threads")
    for name, setting, other, most in (
        ("idle", nullcontext, torchs_threads, MOST_WHEN_IDLE),
        ("loaded", load, one_thread, MOST_UNDER_LOAD),
    ):
        for score in options.scores if options.only in (None, name) else ():
            with setting():
                seconds, share = ratio(score, other)
            missed |= share > most
            print(f"{name}, {score}: {seconds:.3f} s, {share:.2f} of {other.__name__}")
    sys.exit(int(missed))


if __name__ == "__main__":
    main()
