"""Feed our readers damaged files, and pass what they accept on to the writers.

    python evaluation/checks/fuzz_readers.py FOLDER [READER...] [--seconds N] [--seed N]

The files are seeded mutations of those in tests/data and of a few written here. Accepted files
join the pool, so that damage builds up. A reader or writer may refuse with one of our errors. Any
other exception, a run of more than a few seconds, or an export that our reader refuses is a fault.
One file for each kind of fault is saved in FOLDER, and the exit status is then 1.
"""

import argparse
import random
import re
import signal
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from music21_rnbert import Analysis, plugins, read_all, write
from music21_rnbert.converters.romantext.pins import read_pins
from music21_rnbert.core.errors import RnbertError
from music21_rnbert.numerics.slicing import slice_notes
from music21_rnbert.pipeline.scores import load_score, load_scores

DATA = Path(__file__).parents[2] / "tests" / "data"
PATIENCE = 5  # seconds of processor time
POOL_SIZE = 300

ROMANTEXT = """Title: All sorts
Time Signature: 6/8
Key Signature: -2
Sixth Minor: cautionary
m0 b2.66 g: V
m1 ||: i b1.66.5 viio7/V b2 Ger65 ||
m1var1 VI b2 Bb: V9[b9][no5]
Pedal: G m1 b1 m3 b2
m2 Cad64 b2 iv Bb: ii :||
Time Signature: 3+2/8
m3a N6 b2 ( It6 )
m3b NC b2 V7/V/V
m4-5 = m1-2
Movement: 2
m1 f#: iiø65 b3 #viio42
"""
PINS = "Time Signature: 3/4\nm1-2 F:\nm2 b3 V7\nm3 d: iv b2 V F: ii\nm4 = m3\n"
BEATS = (
    "".join(f"{i / 2}\t{i / 2}\t{'b' if i % 3 else 'db,3/4,-2'}\n" for i in range(12)),
    "".join(f"{i / 2},{i % 4 + 1}\n" for i in range(12)),
    "".join(f"{i / 2}\n" for i in range(12)),
)
LAB = "0 1.5 C:maj\n1.5 2 N\n2 3.25 Ab:min7(*5,b9)/b3\n3.25 4 X\n"
ABC = """X:1
M:6/8
L:1/8
Q:3/8=80
K:D mix =c
V:1 transpose=-2
A|:"D"(3^F/G/A/ B>c {g}d2-|d3 [K:Gm][G_B]2 z & C6|1 Z2:|2 Hg3 x2|]
V:2 clef=bass
z|D,6|[M:2/4]G,4|]
"""
KERN = (
    "**kern\n*M2/4\n=1\n*^\n4c\t4e\n*\t*^\n4d\t8qf\t4a 4cc\n*\t*v\t*v\n=2a\t=2a\n2c\t3%2g\n*-\t*-\n"
)
NUMBERS = ("0", "-1", "1", "3", "7", "64", "255", "999", "1000", "49999", "9" * 9, "9" * 400)
ODDITIES = (
    *NUMBERS,
    *("0.0001", "1e308", "1e-300", "NaN", "Infinity", "1/0", "1/999983", "٣", "²"),
    *("null", "true", "[]", "{}", '""', '"x"', "[[1]]", '"\\ud800"', "\0", "\x0c", "\u2028"),
    *("b" * 40, "#" * 40, "/V" * 30, "@none", "[", "]", "(", '"', "\t", "\n", " ", ""),
)
_WORD = re.compile(r'"[^"\n]*"|\d+|[^\W\d]+|\s|.', re.DOTALL)


class Target(NamedTuple):
    suffix: str
    seeds: list[str]
    run: Callable[[Path], object]


class FaultError(BaseException):
    """Passes the handlers that turn any Exception into a refusal."""


def export(path: Path) -> None:
    for analysis in read_all(path)[:2]:
        str(analysis)
        is_long = analysis.timeline and len(analysis.timeline.measures) > 2000
        for format in () if is_long else plugins.formats().values():
            _export(analysis, path.with_name(f"export{format.suffixes[0]}"), bool(format.read))


def _export(analysis: Analysis, path: Path, readable: bool) -> None:
    with suppress(RnbertError):
        write(analysis, path, overwrite=True)
        try:
            if readable:
                read_all(path)
        except RnbertError as error:
            raise FaultError(f"our own export is refused: {error}") from error


def slice_all(path: Path) -> None:
    for notes in load_scores(path):
        slice_notes(notes)


def targets(folder: Path) -> dict[str, Target]:
    def samples(pattern: str) -> list[str]:
        return [each.read_text(encoding="utf-8") for each in sorted(DATA.glob(pattern))]

    def ours(suffix: str) -> str:
        (folder / "seed.rntxt").write_text(ROMANTEXT, encoding="utf-8")
        path = write(read_all(folder / "seed.rntxt")[0], folder / f"seed{suffix}", overwrite=True)
        return re.sub(r"\n +", " ", path.read_text(encoding="utf-8"))

    def pins(path: Path) -> object:
        return read_pins(path.read_text(encoding="utf-8"), timeline, "pins")

    def beats(path: Path) -> object:
        return slice_notes(load_score(DATA / "no-metre.mid", beats=path))

    timeline = load_score(DATA / "voltas.musicxml").timeline
    return {
        "romantext": Target(".rntxt", [ROMANTEXT] * 3 + samples("*.rntxt"), export),
        "dcml": Target(".tsv", [ours(".tsv"), *samples("*.tsv")], export),
        "jams": Target(".jams", [ours(".jams")] * 2 + samples("*.jams"), export),
        "lab": Target(".lab", [LAB], export),
        "beats": Target(".txt", list(BEATS), beats),
        "pins": Target(".txt", [PINS], pins),
        "abc": Target(".abc", [ABC], slice_all),
        "kern": Target(".krn", [KERN, *samples("*.krn")], slice_all),
        "musicxml": Target(".musicxml", samples("*.musicxml"), slice_all),
    }


def mutated(text: str, other: str, chance: random.Random) -> str:
    """Change one line, word or number; `other` lends material."""
    by_line = chance.random() < 0.2
    pieces, spare = (t.splitlines(True) if by_line else _WORD.findall(t) for t in (text, other))
    numbers = [index for index, piece in enumerate(pieces) if piece.isdigit()]
    if numbers and chance.random() < 0.3:
        pieces[chance.choice(numbers)] = chance.choice(NUMBERS)
        return "".join(pieces)
    places = [index for index, piece in enumerate(pieces) if piece != " "] or [0]
    start = chance.choice(places)
    new = chance.choice(spare if spare and chance.random() < 0.6 else ODDITIES)
    pieces[start : start + chance.choice((0, 1, 1, 1, 1, 2))] = [new]
    return "".join(pieces)


@contextmanager
def patience() -> Iterator[None]:
    def give_up(*_: object) -> None:
        raise FaultError(f"took more than {PATIENCE} s")

    signal.signal(signal.SIGPROF, give_up)
    signal.setitimer(signal.ITIMER_PROF, PATIENCE)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def fuzz(name: str, target: Target, folder: Path, seconds: float, seed: int) -> Counter[str]:
    chance, pool, path = random.Random(seed), list(target.seeds), folder / f"case{target.suffix}"
    counts, seen = Counter[str](), set()
    stop = time.process_time() + seconds
    while time.process_time() < stop:
        text = chance.choice(chance.choice((pool, target.seeds)))
        for _ in range(chance.choice((1, 1, 2, 4))):
            text = mutated(text, chance.choice(target.seeds), chance)
        path.write_text(text, encoding="utf-8")
        began = time.process_time()
        try:
            with patience():
                target.run(path)
        except RnbertError:
            counts["refused"] += 1
        except (Exception, FaultError) as error:
            counts["faults"] += 1
            frames = traceback.extract_tb((error.__cause__ or error).__traceback__)
            where = next(each for each in reversed(frames) if "music21_rnbert" in each.filename)
            if (kind := (type(error), where.filename, where.lineno)) not in seen:
                seen.add(kind)
                saved = path.replace(folder / f"{name}-{seed}-{len(seen)}{target.suffix}")
                print(f"{saved}: {Path(where.filename).name}:{where.lineno}: {error!r:.250}")
        else:
            counts["accepted"] += 1
            if time.process_time() - began < 0.1:
                pool = [*pool[-POOL_SIZE:], text]
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("readers", nargs="*", help="by default all")
    parser.add_argument("--seconds", type=float, default=120, help="of processor time for each")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    arguments.folder.mkdir(parents=True, exist_ok=True)
    known, faults = targets(arguments.folder), 0
    for name in arguments.readers or known:
        counts = fuzz(name, known[name], arguments.folder, arguments.seconds, arguments.seed)
        print(f"{name}: {dict(sorted(counts.items()))}", flush=True)
        faults += counts["faults"]
    return int(bool(faults))


if __name__ == "__main__":
    raise SystemExit(main())
