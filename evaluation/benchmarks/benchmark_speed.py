"""Time every feature, on small and large inputs, beside music21's parse and beside a peer.

    python evaluation/benchmarks/benchmark_speed.py SCORES [--parts PART...]
        [--peer COMMAND] [--loaded-peer COMMAND]

SCORES has a folder for each piece, with a `score.*` and an `analysis.txt`. Prints Markdown tables,
and exits with 1 if a goal is missed. docs/evidence/performance.md gives the method.
"""

import argparse
import pickle
import re
import shlex
import shutil
import sys
import sysconfig
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from xml.etree.ElementTree import Element, ElementTree

from music21 import converter, corpus, stream
from music21.exceptions21 import Music21Exception
from timing import cold, loaded, run, seconds

import music21_rnbert as rnbert
from music21_rnbert.adapters.score_files.musicxml import read_root
from music21_rnbert.pipeline.analyze import analyze_notes
from music21_rnbert.pipeline.scores import load_score

PIECES = ("bach-chorale-019", "schubert-du-bist-die-ruh", "beethoven-op57-1")
LEAST_LOADED_GAIN = 10
LEAST_COLD_GAINS = (3, None, 8)
MOST_OF_A_PARSE = 0.75
COPIES, MOST_GROWTH = 10, 12
RNBERT = Path(sysconfig.get_path("scripts")) / "rnbert"
_PREDICT = (
    "import pickle, sys, music21_rnbert;"
    "next(music21_rnbert.load_model().predict([pickle.load(open(sys.argv[1], 'rb'))]))"
)
Rows = Iterator[Iterable[object]]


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


def parse(score: Path) -> stream.Score:
    return converter.parse(score, forceSource=True, storePickle=False)


def peer(bench: Bench) -> Rows:
    """File to RomanText, beside a peer"""
    options = bench.options
    yield "Piece", "How", "Ours, s", "Peer, s", "Times as fast", "Ours, MiB", "Peer, MiB", "Share"
    with loaded(options.loaded_peer) if options.loaded_peer else nullcontext() as ask:
        if ask:
            ask(bench.pieces[0])
        for score in bench.pieces:
            ours = seconds(partial(bench.to_romantext, score))
            row = [score.parent.name, "loaded", ours]
            if ask:
                theirs = seconds(partial(ask, score))
                row += [theirs, bench.ratio(theirs / ours, LEAST_LOADED_GAIN)]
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


def hook(bench: Bench) -> Rows:
    """`score.analyze('rnbert')`, beside music21's parse"""
    yield "Piece", "Parse, s", "Analysis, s", "Ratio"
    times = []
    for score in sorted(bench.options.scores.glob("*/score.*")):
        try:
            parsing = seconds(partial(parse, score))
        except Music21Exception:
            yield score.parent.name, "music21 refuses it"
            continue
        analysing = seconds(lambda music: music.analyze("rnbert"), partial(parse, score))
        times.append((parsing, analysing))
        yield score.parent.name, parsing, analysing, analysing / parsing
    parsing, analysing = map(sum, zip(*times, strict=True))
    yield "all", parsing, analysing, bench.ratio(analysing / parsing, most=MOST_OF_A_PARSE)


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


def features(bench: Bench) -> Rows:
    """Each feature, in seconds and in parses of the same score"""
    small, *_, large = bench.pieces
    yield "Feature", f"{small.parent.name}, s", "Parses", f"{large.parent.name}, s", "Parses"
    columns = [dict(_feature_times(score)) for score in (small, large)]
    for name in columns[0]:
        yield name, *(each[name] / unit for each in columns for unit in (1, each["parse"]))


def _feature_times(score: Path) -> Iterator[tuple[str, float]]:
    by_hand, labelled = score.with_name("analysis.txt"), parse(score)
    analysis = labelled.analyze("rnbert")

    def analysed() -> stream.Score:
        music = parse(score)
        music.analyze("rnbert")
        return music

    def timed(name: str, job: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        return name, seconds(partial(job, *arguments, **options))

    yield timed("parse", parse, score)
    yield "`score.analyze`", seconds(lambda music: music.analyze("rnbert"), partial(parse, score))
    yield (
        "the same again with a pin",
        seconds(lambda s: s.analyze("rnbert", pins="m2 G:"), analysed),
    )
    yield timed("`analyze(path)`", rnbert.analyze, score)
    midi = labelled.write("midi", score.with_name("out.mid"))
    yield timed("`analyze(path)` of its MIDI", rnbert.analyze, midi)
    for kind in ("romantext", "dcml", "jams"):
        out = score.with_name(f"by-music21.{kind}")
        yield timed(f"`score.write('{kind}')`", labelled.write, kind, out, overwrite=True)
    yield timed("`score.write('musicxml')`", labelled.write, "musicxml", score.with_name("out.xml"))
    for suffix in (".rntxt", ".tsv", ".jams", ".lab", ".csv"):
        out = score.with_name(f"out{suffix}")
        yield timed(f"`write` {suffix}", rnbert.write, analysis, out, overwrite=True)
        if suffix != ".csv":
            yield timed(f"`read` {suffix}", rnbert.read, out)
    yield timed("`read` and align", rnbert.read, by_hand, score=score)
    yield timed("`evaluate`", rnbert.evaluate, analysis, by_hand)
    yield timed("`check`", rnbert.check, score, by_hand)
    yield timed("`report`", lambda: rnbert.report(score, by_hand).html)


def commands(bench: Bench) -> Rows:
    """Each command from a cold start"""
    small, *_, large = bench.pieces
    yield "Command", "Piece", "Seconds", "MiB", "Loads torch"
    for score in (small, large):
        files = {"SCORE": score, "ANALYSIS": score.with_name("analysis.txt")}
        for line, needs_model in (
            ("--help", False),
            ("analyze SCORE --force -o out.rntxt", True),
            ("analyze SCORE --force -o out.musicxml", True),
            ("convert ANALYSIS out.jams --force", False),
            ("evaluate out.rntxt ANALYSIS", False),
            ("check SCORE ANALYSIS", True),
            ("report SCORE --force -o out.html", True),
        ):
            paths = files | {word: score.with_name(word) for word in re.findall(r"out\.\w+", line)}
            command = [RNBERT, *(paths.get(word, word) for word in line.split())]
            fine = (0, 1) if line.startswith("check") else (0,)  # 1 says that it found something
            _, imports = run(command, fine, PYTHONPROFILEIMPORTTIME="1")
            has_torch = bool(re.search(r"\| +torch$", imports, re.MULTILINE))
            bench.missed += has_torch and not needs_model
            shown = f"`rnbert {line.replace(' --force', '')}`"
            yield shown, score.parent.name, *cold(command, fine), "yes" if has_torch else "no"


PARTS = {part.__name__: part for part in (peer, hook, long, features, commands)}


def print_table(title: str | None, rows: Rows) -> None:
    header = list(next(rows))
    print(f"\n### {title}\n\n| {' | '.join(map(str, header))} |\n{'|---' * len(header)}|")
    for row in rows:
        cells = [f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row]
        print(f"| {' | '.join(cells + [''] * (len(header) - len(cells)))} |", flush=True)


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
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    corpus.parse("bach/bwv66.6").analyze("rnbert")  # loads the model
    with TemporaryDirectory() as scratch:
        bench = Bench(options, Path(scratch))
        for part in map(PARTS.get, options.parts):
            print_table(part.__doc__, part(bench))
    sys.exit(int(bench.missed > 0))


if __name__ == "__main__":
    main()
