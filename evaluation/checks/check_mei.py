"""Compare the notes that we read from MEI files with Verovio's, bar by bar.

    python evaluation/checks/check_mei.py FOLDER [--show]

Every `.mei` file below FOLDER is read as `rnbert analyze` reads it.
docs/formats/mei.md has the method.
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
from xml.etree.ElementTree import Element

import verovio

from music21_rnbert.adapters.score_files import mei
from music21_rnbert.adapters.score_files.mei.attributes import ALTERS, STEPS, XML_ID, key_number
from music21_rnbert.adapters.score_files.mei.readings import write_out_copies
from music21_rnbert.adapters.score_files.mei.values import Remarks
from music21_rnbert.core.errors import RnbertError
from music21_rnbert.core.notes import to_quarters
from music21_rnbert.pipeline.scores import load_scores

MEI = "{http://www.music-encoding.org/ns/mei}"
TIMED = ("note", "chord", "rest", "space")


class Heard(NamedTuple):
    """A bar: its number or trait, its length, and how often each pitch starts at each offset."""

    name: str
    length: Fraction
    notes: Counter[tuple[Fraction, int]]

    @property
    def onsets(self) -> Counter[Fraction]:
        return Counter(offset for offset, _ in self.notes.elements())


def ours(path: Path) -> list[Heard]:
    bars = []
    for notes in load_scores(mei.parse(path, notes_only=True)):
        measures = notes.timeline.measures
        starts = [each.start for each in measures]
        own = [Heard(str(each.number), each.length, Counter()) for each in measures]
        for onset, pitch in zip(map(to_quarters, notes.onset), notes.pitch.tolist(), strict=True):
            index = bisect_right(starts, onset) - 1
            own[index].notes[onset - starts[index], pitch] += 1
        bars += own
    return bars


def without_playing(path: Path) -> str:
    """Verovio's times are a performance, in which grace notes and arpeggios delay other notes."""
    root = ElementTree.parse(path).getroot()
    for parent in root.iter():
        parent.tag = parent.tag.removeprefix(MEI)
        parent[:] = [
            each
            for each in parent
            if each.tag not in (f"{MEI}arpeg", f"{MEI}graceGrp")
            and not (each.get("grace") or (each.tag == f"{MEI}chord" and each.findall("*[@grace]")))
        ]
    # Nor does it read copies, or a lone <part>.
    write_out_copies(root)
    for element in root.iter():
        element.attrib.pop("sameas", None)
    for parts in root.iterfind(".//mdiv/parts"):
        staves = Element("scoreDef")
        ElementTree.SubElement(staves, "staffGrp").extend(parts[0].findall("staffDef"))
        parts.tag, parts[:] = "score", [staves, *parts[0].findall("section")]
    return ElementTree.tostring(root, encoding="unicode")


def stated_pitches(root: Element) -> dict[str, int]:
    """By id, the pitch that a note's own attributes give, moved by its staff's transposition.

    Cue notes, drums and notes without a name are left out, as in `Notes`.
    """
    pitches, semitones, drums = {}, {}, set()
    for element in root.iter():
        number = element.get("n")
        if element.tag == f"{MEI}staffDef":
            semitones[number] = int(element.get("trans.semi", semitones.get(number, 0)))
            if any("perc" in (e.get("shape"), e.get("clef.shape")) for e in element.iter()):
                drums.add(number)
        elif element.tag == f"{MEI}staff" and number not in drums:
            for note in element.iter(f"{MEI}note"):
                given = {name: value for each in note.iter() for name, value in each.items()}
                step, octave, accid = (
                    given.get(f"{name}.ges", given.get(name)) for name in ("pname", "oct", "accid")
                )
                if step and note.get("cue") != "true":
                    pitch = key_number(STEPS.index(step) + 7 * int(octave or 4))
                    pitches[note.get(XML_ID)] = pitch + ALTERS.get(accid, 0) + semitones[number]
    return pitches


def trait_of(measure: Element) -> str:
    """What Verovio is known to read differently in a bar."""
    timed = [each for tag in TIMED for each in measure.iter(f"{MEI}{tag}")]
    in_chords = {note for chord in measure.iter(f"{MEI}chord") for note in chord}
    if any(not each.get("dur") for each in timed if each not in in_chords):
        return "no dur"
    if measure.findall(f"{MEI}tupletSpan") or any(each.get("tuplet") for each in timed):
        return "tuplet without wrapper"
    if any(measure.findall(f".//{MEI}{tag}") for tag in ("mRest", "mSpace", "rest[@dur='1']")):
        return "whole-bar rest"
    if any(not each.get("numbase") for each in measure.iter(f"{MEI}tuplet")):
        return "tuplet without numbase"
    return "other"


def verovios(path: Path) -> list[Heard]:
    toolkit = verovio.toolkit()
    toolkit.setOptions({"breaks": "none", "mdivAll": True, "expandNever": True})
    if not toolkit.loadData(without_playing(path)):
        return []
    root = ElementTree.fromstring(toolkit.getMEI())
    pitches = stated_pitches(root.find(f"{MEI}music"))
    traits = {each.get(XML_ID): trait_of(each) for each in root.iter(f"{MEI}measure")}
    bars, starts, time = [], [], Fraction(0)
    for moment in toolkit.renderToTimemap({"includeMeasures": True, "includeRests": True}):
        time = Fraction(moment["qstamp"]).limit_denominator(2000)
        if "measureOn" in moment:
            starts.append(time)
            bars.append(Heard(traits[moment["measureOn"]], time, Counter()))
        for name in pitches.keys() & moment.get("on", ()):
            bars[-1].notes[time - starts[-1], pitches[name]] += 1
    spans = zip(bars, starts, [*starts[1:], time], strict=False)
    return [bar._replace(length=end - start) for bar, start, end in spans]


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
    if b"accid.ges" not in path.read_bytes():
        return 0, 0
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
            kind = f"other onsets ({b.name})"
        elif a.length != b.length and a is not own[-1]:
            kind = f"other length ({b.name})"
        elif a.notes != b.notes:
            kind = "other pitches"
        else:
            continue
        found[kind] += 1
        if show and found[kind] <= 2:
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
