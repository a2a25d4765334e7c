"""Measure what survives each round trip between RomanText, DCML and JAMS.

    python evaluation/checks/check_round_trips.py FOLDER... [--every N]

Reads each `analysis*.txt`, `*.rntxt` and `*.harmonies.tsv` below the folders, and takes it through
none, one or both of the other formats back to its own. A label is kept if, after every step, there
is one with the same key, root, quality and inversion in the same bar at the same beat. A
variant's chords count in the same way, under the variant's name, on routes without DCML. Labels
that are not kept are listed, with what the writers reported. The exit status is 1 if a route keeps
less than 99.9%, or loses a label unreported.
"""

import argparse
import warnings
from collections import Counter
from collections.abc import Hashable, Iterator
from functools import cache
from itertools import permutations
from pathlib import Path
from tempfile import TemporaryDirectory

from music21_rnbert.converters import dcml, jams, romantext
from music21_rnbert.converters.base import Format, Losses
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import RnbertError, RnbertWarning
from music21_rnbert.core.files import write_text
from music21_rnbert.core.label import Label

FORMATS = (romantext.FORMAT, dcml.FORMAT, jams.FORMAT)
SOURCES = {
    "analysis*.txt": romantext.FORMAT,
    "*.rntxt": romantext.FORMAT,
    "*.harmonies.tsv": dcml.FORMAT,
}
TARGET = 0.999
LOSSES_OF_LABELS = ("labels outside", "chords written with another", "bars renamed")
"""How the reports begin that can account for a label that is not kept."""

Route = tuple[Format, ...]


def essence(label: Label) -> Hashable:
    position = label.position
    place = position and (position.measure.name, position.since_downbeat)
    return place, label.chord and (label.key, label.chord.plain())


def variant_essences(analysis: Analysis) -> Counter[Hashable]:
    return Counter((name, essence(label)) for name, labels in analysis.variants for label in labels)


def routes(home: Format) -> Iterator[Route]:
    others = [each for each in FORMATS if each is not home]
    for length in range(len(others) + 1):
        for between in permutations(others, length):
            yield (*between, home)


def trips(
    original: Analysis, home: Format, scratch: Path
) -> Iterator[tuple[Route, list[Label], int, Losses]]:
    """For each route, the labels and how many variant chords it loses, and the reports."""

    @cache
    def step(analysis: Analysis, format: Format) -> tuple[Analysis, Counter[Hashable], Losses]:
        assert format.read
        assert format.write
        path, losses = scratch / f"step{format.suffixes[0]}", Losses()
        write_text(path, format.write([analysis], losses), overwrite=True)
        (result,) = format.read(path)
        return result, Counter(map(essence, result)), losses

    essences = list(map(essence, original))
    wanted, in_variants = Counter(essences), variant_essences(original)
    for route in routes(home):
        analysis, missing, losses = original, Counter[Hashable](), Losses()
        lost = Counter[Hashable]()
        try:
            for format in route:
                analysis, found, reported = step(analysis, format)
                missing |= wanted - found
                lost |= in_variants - variant_essences(analysis)
                losses += reported
        except RnbertError as error:
            missing, lost, losses = wanted, in_variants, Losses([f"refused: {error}"])
        pairs = zip(original, essences, strict=True) if missing else ()
        yield route, [label for label, each in pairs if each in missing], lost.total(), losses


def originals(folders: list[Path], every: int) -> Iterator[tuple[Path, Format, Analysis]]:
    for pattern, home in SOURCES.items():
        assert home.read
        for path in sorted(each for folder in folders for each in folder.rglob(pattern))[::every]:
            try:
                yield path, home, home.read(path)[0]
            except RnbertError as error:
                print(f"not read: {error}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth file")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", RnbertWarning)
    totals: dict[str, Counter[str]] = {}
    with TemporaryDirectory() as scratch:
        for path, home, original in originals(arguments.folders, arguments.every):
            for route, changed, lost, losses in trips(original, home, Path(scratch)):
                name = " > ".join(each.name for each in (home, *route))
                reports = [what for what in losses if what.startswith(LOSSES_OF_LABELS)]
                totals.setdefault(name, Counter()).update(
                    files=1,
                    labels=len(original),
                    changed=len(changed),
                    unreported=0 if reports else len(changed),
                )
                if dcml.FORMAT not in (home, *route):
                    totals[name].update(variants=variant_essences(original).total(), lost=lost)
                    if lost:
                        print(f"{path}: {name}: {lost} chords of variants; {dict(losses)}")
                if changed:
                    print(f"{path}: {name}: {len(changed)}, first {changed[0]}; {dict(losses)}")
    print(
        "| Route | Files | Labels | Kept | Not kept | Of those, unreported | Variant chords kept |"
    )
    print("|---" * 7 + "|")
    for name, total in totals.items():
        kept = 1 - total["changed"] / total["labels"]
        variants = f"{total['variants'] - total['lost']:,} of {total['variants']:,}"
        print(
            f"| {name} | {total['files']:,} | {total['labels']:,} | {kept:.3%} "
            f"| {total['changed']:,} | {total['unreported']:,} "
            f"| {variants if total['variants'] else ''} |"
        )
    failed = (
        t["unreported"]
        or t["changed"] > (1 - TARGET) * t["labels"]
        or t["lost"] > (1 - TARGET) * t["variants"]
        for t in totals.values()
    )
    return int(not totals or any(failed))


if __name__ == "__main__":
    raise SystemExit(main())
