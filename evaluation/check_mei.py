"""Compare the notes that we read from MEI files with Verovio's, bar by bar.

    python evaluation/check_mei.py FOLDER [--show]

Every `.mei` file below FOLDER is read as `rnbert analyze` reads it. docs/mei.md has the method.
"""

import argparse
import warnings
from bisect import bisect_right
from collections import Counter
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from xml.etree import ElementTree

import verovio

from music21_rnbert.adapters.score_files import mei
from music21_rnbert.adapters.score_files.mei.attributes import XML_ID
from music21_rnbert.adapters.score_files.mei.values import Remarks
from music21_rnbert.core.errors import RnbertError
from music21_rnbert.core.notes import to_quarters
from music21_rnbert.pipeline.scores import load_scores

MEI = "{http://www.music-encoding.org/ns/mei}"


class Heard(NamedTuple):
    """A bar: its length, and how often each pitch starts at each offset."""

    name: str
    length: Fraction
    notes: Counter[tuple[Fraction, int]]

    @property
    def onsets(self) -> Counter[Fraction]:
        return Counter(offset for offset, _ in self.notes.elements())


def ours(path: Path) -> list[Heard]:
    bars = []
    for notes in load_scores(path):
        measures = notes.timeline.measures
        starts = [each.start for each in measures]
        own = [Heard(str(each.number), each.length, Counter()) for each in measures]
        for onset, pitch in zip(map(to_quarters, notes.onset), notes.pitch.tolist(), strict=True):
            index = bisect_right(starts, onset) - 1
            own[index].notes[onset - starts[index], pitch] += 1
        bars += own
    return bars


def verovios(path: Path) -> list[Heard]:
    """Without grace notes, cue notes and drums, which `Notes` do not hold."""
    toolkit = verovio.toolkit()
    toolkit.setOptions({"breaks": "none", "mdivAll": True, "expandNever": True})
    if not toolkit.loadFile(str(path)):
        return []
    root = ElementTree.fromstring(toolkit.getMEI())
    drums = {
        staff.get("n")
        for staff in root.iter(f"{MEI}staffDef")
        if any("perc" in (each.get("shape"), each.get("clef.shape")) for each in staff.iter())
    }
    silent = {
        note.get(XML_ID)
        for each in root.iter()
        if each.get("grace")
        or each.get("cue") == "true"
        or each.tag == f"{MEI}graceGrp"
        or (each.tag == f"{MEI}staff" and each.get("n") in drums)
        for note in each.iter(f"{MEI}note")
    }
    starts: list[Fraction] = []
    contents: list[Counter[tuple[Fraction, int]]] = []
    time = Fraction(0)
    for moment in toolkit.renderToTimemap({"includeMeasures": True, "includeRests": True}):
        time = Fraction(moment["qstamp"]).limit_denominator(2000)
        if "measureOn" in moment:
            starts.append(time)
            contents.append(Counter())
        for name in set(moment.get("on", ())) - silent:
            pitch = toolkit.getMIDIValuesForElement(name).get("pitch", 0)
            contents[-1][time - starts[-1], pitch] += 1
    spans = zip(starts, [*starts[1:], time], contents, strict=True)
    return [Heard("", end - start, notes) for start, end, notes in spans]


def alterations(path: Path) -> list[tuple[bool, float]]:
    """For each note: whether the file says how it is played, and the alteration that we read."""
    return [
        (any("accid.ges" in each.attrib for each in head.element.iter()), head.alter)
        for piece in mei.pieces_in(path, Remarks())
        for located in piece.events
        for head in located.event.heads
    ]


def check_signatures(path: Path) -> tuple[int, int]:
    """Of the notes with `accid.ges`, how many come out the same from the notation alone."""
    tree = ElementTree.parse(path)
    for element in tree.iter():
        element.attrib.pop("accid.ges", None)
    with TemporaryDirectory() as folder:
        tree.write(bare := Path(folder) / path.name)
        pairs = zip(alterations(path), alterations(bare), strict=True)
        same = [stated == worked_out for (is_stated, stated), (_, worked_out) in pairs if is_stated]
    return sum(same), len(same)


def compare(path: Path, show: bool) -> Counter[str]:
    own, other = ours(path), verovios(path)
    found = Counter(files=1, bars=len(own), notes=sum(bar.notes.total() for bar in own))
    found["notes in Verovio"] = sum(bar.notes.total() for bar in other)
    found["accid.ges from the notation"], found["accid.ges"] = check_signatures(path)
    if len(own) != len(other):
        found["files with other bars"] = 1
        return found
    for a, b in zip(own, other, strict=True):
        if a.onsets != b.onsets:
            kind = "bars with other onsets"
        elif a.length != b.length and a is not own[-1]:
            kind = "bars of another length"
        elif a.notes != b.notes:
            kind = "bars with other pitches"
        else:
            continue
        found[kind] += 1
        if show and found[kind] <= 3:
            print(f"  bar {a.name} ({kind}): length {a.length}, in Verovio {b.length}")
            for label, notes in (("ours", a.notes - b.notes), ("Verovio", b.notes - a.notes)):
                print(f"    {label}:", *(f"{time}:{pitch}" for time, pitch in sorted(notes)[:8]))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--show", action="store_true", help="print the first bars that differ")
    arguments = parser.parse_args()
    verovio.enableLog(verovio.LOG_OFF)
    warnings.simplefilter("ignore")
    total: Counter[str] = Counter()
    for path in sorted(arguments.folder.rglob("*.mei")):
        try:
            found = compare(path, arguments.show)
        except RnbertError as error:
            found = Counter(refused=1)
            print(error)
        total += found
        print(path.relative_to(arguments.folder), dict(found), flush=True)
    print("total", dict(total))


if __name__ == "__main__":
    main()
