"""Time every feature on a small and a large input, in Python, in music21 and as a command.

    python evaluation/benchmarks/benchmark_features.py SCORES [--also SCORE...] [--cpu-time]

SCORES has a folder for each piece, with a `score.*` and an `analysis.txt`. Prints Markdown tables,
and exits with 1 if a command loads torch without need.
"""

import argparse
import re
import shutil
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import timing
from music21 import corpus, stream
from timing import RNBERT, Rows, cold, parse, print_table, run, seconds

import music21_rnbert as rnbert
from music21_rnbert.labelled_scores.files import format_of
from music21_rnbert.pipeline.file_to_file import analyze_file
from music21_rnbert.pipeline.options import Options
from music21_rnbert.pipeline.scores import load_scores

PIECES = ("bach-chorale-019", "beethoven-op57-1")
COPIES = 20
PATTERN = "ii6 Cad64 V7 I"
COMMANDS = {
    "--help": False,
    "analyze SCORE --force -o out.rntxt": True,
    "analyze SCORE --force --detail full --pin ANALYSIS -o out.tsv": True,
    "analyze SCORE --force -o out.musicxml": True,
    "convert ANALYSIS out.jams --force": False,
    "convert out.musicxml out.jams --force": False,
    "evaluate out.rntxt ANALYSIS": False,
    "check SCORE ANALYSIS": True,
    "report SCORE --force -o out.html": True,
    "convert FOLDER out.folder --force --to dcml": False,
    "table FOLDER --force -o out.csv": False,
    "search V7 FOLDER": False,
    "summary FOLDER": False,
}
"""Each with whether it needs the model."""
Times = Iterator[tuple[str, float]]


def timed(name: str, job: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[str, float]:
    return name, seconds(partial(job, *arguments, **options))


def labelled_copy(score: Path, suffix: str) -> Path:
    out = score.with_name(f"labelled{suffix}")
    analyze_file(score, out, None, Options(), overwrite=True)
    return out


def in_music21(score: Path) -> Times:
    def analysed() -> stream.Score:
        music = parse(score)
        music.analyze("rnbert")
        return music

    yield timed("music21's parse", parse, score)
    yield "`score.analyze`", seconds(lambda music: music.analyze("rnbert"), partial(parse, score))
    yield (
        "again with a pin",
        seconds(lambda s: s.analyze("rnbert", pins="m2 G:"), analysed),
    )
    labelled = analysed()
    for kind in ("romantext", "dcml", "jams"):
        out = score.with_name(f"by-music21.{kind}")
        yield timed(f"`score.write('{kind}')`", labelled.write, kind, out, overwrite=True)
    yield timed("`score.write('musicxml')`", labelled.write, "musicxml", score.with_name("out.xml"))
    midi = labelled.write("midi", score.with_name("out.mid"))
    yield timed("`analyze` of its MIDI", rnbert.analyze, midi)


def in_python(score: Path) -> Times:
    by_hand, analysis = score.with_name("analysis.txt"), rnbert.analyze(score)
    yield timed("`analyze`", rnbert.analyze, score)
    yield timed('with `detail="full"`', rnbert.analyze, score, detail="full")
    yield timed("with a whole analysis as pins", rnbert.analyze, score, pins=by_hand)
    yield timed("to a labelled copy", labelled_copy, score, ".musicxml")
    labelled = score.with_name("labelled.musicxml")
    yield timed("`analyze` of that copy", rnbert.analyze, labelled)
    yield timed("`read` of that copy", rnbert.read_all, labelled)
    for suffix in (".rntxt", ".tsv", ".jams"):
        out = score.with_name(f"out{suffix}")
        yield timed(f"`write` {suffix}", rnbert.write, analysis, out, overwrite=True)
        yield timed(f"`read` {suffix}", rnbert.read, out)
    yield timed("`read` and align", rnbert.read, by_hand, score=score)
    yield timed("`evaluate`", rnbert.evaluate, analysis, by_hand)
    yield timed("`check`", rnbert.check, score, by_hand)
    yield timed("`report`", lambda: rnbert.report(score, by_hand).html)
    folder = score.with_name("folder")
    yield timed(f"`read` of {COPIES} analyses", lambda: [*map(rnbert.read, folder.iterdir())])
    yield timed("their `table`", rnbert.table, folder)
    yield timed("their `search`", lambda: list(rnbert.search(PATTERN, folder)))
    yield timed("their `summary`", lambda: str(rnbert.summary(folder)))


def features(pieces: list[Path], _: list[Path]) -> Rows:
    """With the model loaded, in seconds"""
    yield "Feature", *(score.parent.name for score in pieces)
    columns = [dict([*in_music21(score), *in_python(score)]) for score in pieces]
    yield from ((name, *(each[name] for each in columns)) for name in columns[0])


def formats(_: list[Path], others: list[Path]) -> Rows:
    """Other scores, in seconds"""
    yield "Score", "Notes", "`analyze`", "To a labelled copy", "`read` of that copy"
    for score in others:
        suffix = score.suffix if format_of(score.suffix) else ".musicxml"
        jobs = (
            partial(rnbert.analyze, score),
            partial(labelled_copy, score, suffix),
            partial(rnbert.read_all, score.with_name(f"labelled{suffix}")),
        )
        yield score.name, sum(map(len, load_scores(score))), *map(seconds, jobs)


def commands(pieces: list[Path], _: list[Path]) -> Rows:
    """Each command from a cold start, in seconds"""
    yield "Command", *(score.parent.name for score in pieces), "Most MiB", "Loads torch"
    for line, needs_model in COMMANDS.items():
        lines = [[RNBERT, *(_path(word, score) for word in line.split())] for score in pieces]
        fine = (0, 1) if line.startswith(("check", "search")) else (0,)  # 1 is an answer
        imports = run(lines[0], fine, PYTHONPROFILEIMPORTTIME="1")[1]
        has_torch = bool(re.search(r"\| +torch$", imports, re.MULTILINE))
        times, peaks = zip(*(cold(each, fine) for each in lines), strict=True)
        verdict = "no" if not has_torch else "yes" if needs_model else "NEEDLESSLY"
        yield f"`rnbert {line.replace(' --force', '')}`", *times, round(max(peaks)), verdict


def _path(word: str, score: Path) -> object:
    names = {"SCORE": score.name, "ANALYSIS": "analysis.txt", "FOLDER": "folder"}
    return score.with_name(names.get(word, word)) if word in names or "out." in word else word


def _copied(piece: Path, scratch: Path) -> Path:
    own = scratch / piece.name
    (own / "folder").mkdir(parents=True)
    for name in ("analysis.txt", *(f"folder/{number}.rntxt" for number in range(COPIES))):
        shutil.copyfile(piece / "analysis.txt", own / name)
    score = next(piece.glob("score.*"))
    return shutil.copyfile(score, own / score.name)


def main() -> None:
    parts = {part.__name__: part for part in (features, formats, commands)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("scores", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--pieces", nargs="+", default=PIECES)
    parser.add_argument("--also", nargs="+", type=Path, default=[], help="MEI or MuseScore files")
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is not idle")
    options = parser.parse_args()
    timing.counts_cpu_time = options.cpu_time
    warnings.simplefilter("ignore")
    corpus.parse("bach/bwv66.6").analyze("rnbert")  # loads the model
    with TemporaryDirectory() as folder:
        pieces = [_copied(options.scores / name, Path(folder)) for name in options.pieces]
        others = [shutil.copyfile(each, Path(folder, each.name)) for each in options.also]
        tables = [print_table(parts[n].__doc__, parts[n](pieces, others)) for n in options.parts]
    sys.exit(int(any("NEEDLESSLY" in table for table in tables)))


if __name__ == "__main__":
    main()
