"""Clocks for the speed benchmark: for calls, for commands, and for a peer that stays loaded."""

import gc
import os
import shlex
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from time import perf_counter, process_time
from typing import Any, NamedTuple

from music21 import converter, stream

from music21_rnbert.annotate.numerals import pattern_of
from music21_rnbert.model.prediction_cache import forget

MOST_REPEATS = 9
ENOUGH_SECONDS = 3
RNBERT = Path(sysconfig.get_path("scripts")) / "rnbert"
Rows = Iterator[Iterable[object]]
counts_cpu_time = False

# A process starts with its parent's peak memory as its own, so the parent must be small.
_LAUNCHER = """
import resource, subprocess, sys, time
began = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - began, used.ru_utime + used.ru_stime, used.ru_maxrss)
sys.exit(status)
"""
_MAXRSS_PER_MIB = 2**20 if sys.platform == "darwin" else 2**10


class Run(NamedTuple):
    seconds: float
    mebibytes: float = 0.0


def typical(measure: Callable[[], Run]) -> Run:
    """The median of as many runs as fit into a few seconds."""
    began, runs = perf_counter(), [measure()]
    while len(runs) < MOST_REPEATS and perf_counter() - began < ENOUGH_SECONDS:
        runs.append(measure())
    return Run(*map(median, zip(*runs, strict=True)))


def seconds(job: Callable[..., object], prepare: Callable[[], Any] | None = None) -> float:
    """Time a call that finds no prediction or numeral kept. It is given what `prepare` returns."""

    def measure() -> Run:
        forget()
        pattern_of.cache_clear()
        arguments = [prepare()] if prepare else []
        gc.collect()
        clock = _cpu_time if counts_cpu_time else perf_counter
        began = clock()
        job(*arguments)
        return Run(clock() - began)

    return typical(measure).seconds


def _cpu_time() -> float:
    times = os.times()
    return process_time() + times.children_user + times.children_system


def run(command: Sequence[object], fine: Sequence[int] = (0,), **settings: str) -> tuple[Run, str]:
    """Run a command once; gives its stderr too. It may keep bytecode, as installed programs do."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | settings
    arguments = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    done = subprocess.run(arguments, env=environment, capture_output=True, text=True, check=False)
    if done.returncode not in fine:
        raise SystemExit(f"{shlex.join(arguments[4:])} failed:\n{done.stderr[-2000:]}")
    elapsed, cpu_time, peak = map(float, done.stdout.split())
    return Run(cpu_time if counts_cpu_time else elapsed, peak / _MAXRSS_PER_MIB), done.stderr


def cold(command: Sequence[object], fine: Sequence[int] = (0,)) -> Run:
    return typical(lambda: run(command, fine)[0])


@contextmanager
def loaded(command: str) -> Iterator[Callable[[Path], None]]:
    """Start a peer that reads a path on each line, and prints a line when it has analysed it."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(shlex.split(command), text=True, **pipes) as peer:

        def ask(score: Path) -> None:
            print(score, file=peer.stdin, flush=True)
            if not peer.stdout.readline():
                raise SystemExit(f"the loaded peer stopped at {score}")

        yield ask


def parse(score: Path) -> stream.Score:
    return converter.parse(score, forceSource=True, storePickle=False)


def print_table(title: str | None, rows: Rows) -> str:
    """Prints each row as it comes, and gives them all."""
    header, lines = list(next(rows)), []
    print(f"\n### {title}\n\n| {' | '.join(map(str, header))} |\n{'|---' * len(header)}|")
    for row in rows:
        cells = [f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row]
        lines.append(f"| {' | '.join(cells + [''] * (len(header) - len(cells)))} |")
        print(lines[-1], flush=True)
    return "\n".join(lines)
