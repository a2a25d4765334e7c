"""Time the analysis, on small and large inputs, beside music21's parse and beside a peer.

    python evaluation/benchmarks/benchmark_speed.py SCORES [--parts PART...]
        [--peer COMMAND] [--loaded-peer COMMAND]

SCORES has a folder for each piece, with a `score.*` and an `analysis.txt`. Prints Markdown tables,
and exits with 1 if a goal is missed. docs/evidence/performance.md gives the method.
"""

import argparse
import pickle
import shlex
import shutil
import sys
import warnings
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree.ElementTree import Element, ElementTree

import timing
from music21 import corpus
from music21.exceptions21 import Music21Exception
from timing import RNBERT, Rows, cold, loaded, parse, print_table, run, seconds

import music21_rnbert as rnbert
from music21_rnbert.adapters.score_files.musicxml import read_root
from music21_rnbert.pipeline.analyze import analyze_notes
from music21_rnbert.pipeline.scores import load_score

PIECES = ("bach-chorale-019", "schubert-du-bist-die-ruh", "beethoven-op57-1")
SONGS = ("hensel-der-rosenkranz", "schubert-du-bist-die-ruh", "wolf-die-nacht")
LEAST_LOADED_GAINS = (10, 30, 30)
LEAST_COLD_GAINS = (3, None, 8)
MOST_OF_A_PARSE, MOST_OF_A_PARSE_FROM_FILES = 0.75, 0.4
COPIES, MOST_GROWTH = 10, 12
_PREDICT = (
    "import pickle, sys, music21_rnbert;"
    "next(music21_rnbert.load_model().predict([pickle.load(open(sys.argv[1], 'rb'))]))"
)


@dataclass
class Bench:
    """`pieces` are copies, since a peer may write beside its input."""

    options: argparse.Namespace
    scratch: Path
    pieces: list[Path] = field(default_factory=list)
    missed: int = 0

    def __post_init__(self) -> None:
        for name in self.options.pieces:
            (self.scratch / name).mkdir()
            for file in (self.options.scores / name).iterdir():
                shutil.copyfile(file, self.scratch / name / file.name)
            self.pieces.append(next((self.scratch / name).glob("score.*")))

    def ratio(self, value: float, least: float | None = None, most: float | None = None) -> str:
        missed = (least is not None and value < least) or (most is not None and value > most)
        self.missed += missed
        return f"{value:.3g}" + f" (misses {least or most})" * missed

    def to_romantext(self, score: Path) -> None:
        rnbert.write(rnbert.analyze(score), self.scratch / "out.rntxt", overwrite=True)


def peer(bench: Bench) -> Rows:
    """File to RomanText, beside a peer"""
    options = bench.options
    yield "Piece", "How", "Ours, s", "Peer, s", "Times as fast", "Ours, MiB", "Peer, MiB", "Share"
    with loaded(options.loaded_peer) if options.loaded_peer else nullcontext() as ask:
        if ask:
            ask(bench.pieces[0])
        for score, least in zip(bench.pieces, LEAST_LOADED_GAINS, strict=True):
            ours = seconds(partial(bench.to_romantext, score))
            row = [score.parent.name, "loaded", ours]
            if ask:
                theirs = seconds(partial(ask, score))
                row += [theirs, bench.ratio(theirs / ours, least)]
            yield row

    ours_cold = [RNBERT, "analyze", "--force", "-o", bench.scratch / "out.rntxt"]
    theirs_cold = shlex.split(options.peer or "")
    for command in filter(None, (ours_cold, theirs_cold)):
        run([*command, bench.pieces[0]])  # so that neither has to compile or wait for the disk
    for score, least in zip(bench.pieces, LEAST_COLD_GAINS, strict=True):
        time, memory = cold([*ours_cold, score])
        if not theirs_cold:
            yield score.parent.name, "cold", time, "", "", memory
            continue
        its_time, its_memory = cold([*theirs_cold, score])
        gain, share = bench.ratio(its_time / time, least), bench.ratio(memory / its_memory, most=1)
        yield score.parent.name, "cold", time, its_time, gain, memory, its_memory, share


def files(bench: Bench) -> Rows:
    """`analyze(path)` of songs, beside music21's parse"""
    scores = [next((bench.options.scores / name).glob("score.*")) for name in bench.options.songs]

    def analysing(score: Path) -> float:
        return seconds(partial(rnbert.analyze, score))

    return _beside_parse(bench, scores, analysing, MOST_OF_A_PARSE_FROM_FILES)


def hook(bench: Bench) -> Rows:
    """`score.analyze('rnbert')`, beside music21's parse"""

    def analysing(score: Path) -> float:
        return seconds(lambda music: music.analyze("rnbert"), partial(parse, score))

    scores = sorted(bench.options.scores.glob("*/score.*"))
    return _beside_parse(bench, scores, analysing, MOST_OF_A_PARSE)


def _beside_parse(
    bench: Bench, scores: list[Path], measure: Callable[[Path], float], most: float
) -> Rows:
    yield "Piece", "Parse, s", "Analysis, s", "Ratio"
    times = []
    for score in scores:
        try:
            parsing = seconds(partial(parse, score))
        except Music21Exception:
            yield score.parent.name, "music21 refuses it"
            continue
        times.append((parsing, analysing := measure(score)))
        yield score.parent.name, parsing, analysing, analysing / parsing
    parsing, analysing = map(sum, zip(*times, strict=True))
    yield "all", parsing, analysing, bench.ratio(analysing / parsing, most=most)


def long(bench: Bench) -> Rows:
    """The largest piece, once and ten times over"""
    scores = [_repeated(bench.pieces[-1], copies) for copies in (1, COPIES)]
    pieces = [load_score(score) for score in scores]
    yield "", "Once", "Ten times", "Ratio"
    for name, job, inputs in (
        ("File to RomanText, s", bench.to_romantext, scores),
        ("Notes to analysis, s", lambda notes: next(analyze_notes([notes])), pieces),
    ):
        once, many = (seconds(partial(job, each)) for each in inputs)
        yield name, once, many, bench.ratio(many / once, most=MOST_GROWTH)

    peaks, saved = [], bench.scratch / "notes.pickle"
    for notes in pieces:
        saved.write_bytes(pickle.dumps(notes))
        peaks.append(run([sys.executable, "-c", _PREDICT, saved])[0].mebibytes)
    yield "A process that runs the network, MiB", *peaks, peaks[1] / peaks[0]


def _repeated(score: Path, copies: int) -> Path:
    root, path = read_root(score), score.with_name(f"times-{copies}.musicxml")
    for part in root.iterfind("part"):
        measures = part.findall("measure") * copies
        part[:] = [Element("measure", number=str(number + 1)) for number in range(len(measures))]
        for copy, measure in zip(part, measures, strict=True):
            copy.extend(measure)
    ElementTree(root).write(path, encoding="utf-8")
    return path


PARTS = {part.__name__: part for part in (peer, files, hook, long)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("scores", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument(
        "--pieces", nargs=3, default=PIECES, help="small, middling and large; the last in MusicXML"
    )
    parser.add_argument("--peer", help="a command that analyses the score named after it")
    parser.add_argument(
        "--loaded-peer", help="a command that answers each path on stdin with a line on stdout"
    )
    parser.add_argument("--songs", nargs="+", default=SONGS, help="in MusicXML")
    parser.add_argument("--cpu-time", action="store_true", help="not with a loaded peer")
    options = parser.parse_args()
    if options.cpu_time and options.loaded_peer:
        parser.error("--cpu-time cannot see the time of a loaded peer")
    timing.counts_cpu_time = options.cpu_time
    warnings.simplefilter("ignore")
    corpus.parse("bach/bwv66.6").analyze("rnbert")  # loads the model
    with TemporaryDirectory() as scratch:
        bench = Bench(options, Path(scratch))
        for part in map(PARTS.get, options.parts):
            print_table(part.__doc__, part(bench))
    sys.exit(int(bench.missed > 0))


if __name__ == "__main__":
    main()
