"""Check the MuseScore reader against MuseScore's own export and against DCML's tables.

    python evaluation/checks/check_musescore.py --exports LIEDER --tables MOZART --cache FOLDER

LIEDER is a copy of OpenScore/Lieder, or any folder of .mscz files that each have their .mxl
beside them; `--count` of them are drawn. MOZART is a copy of DCMLab/mozart_piano_sonatas, with
`MS3`, `notes` and `harmonies`. Every file is also labelled in two rows, and must come back byte for
byte when the labels are taken out.
"""

import argparse
import csv
import pickle
import random
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree.ElementTree import Element
from zipfile import ZipFile, is_zipfile

from music21_rnbert.adapters.score_files import musicxml
from music21_rnbert.adapters.score_files.musescore import read_labels, trees_of, with_labels
from music21_rnbert.core.pitch import parse_note, pitch_class
from music21_rnbert.core.printed_label import PrintedLabel

TEXTS = ("G: ii6", "vi G: ii", "viiø7/V", "bb: bII6", "V7[add4][no3]", "Cad64", "Ger65")


def notes_in(trees: list[Element]) -> Counter:
    """Measure, offset, length, MIDI pitch, fifths and tie of each note; grace notes have no length.

    music21 is left out of this, since it would make the same mistakes on both sides.
    """
    found: Counter = Counter()
    first = 0
    for tree in trees:
        for part in tree.iterfind("part"):
            divisions, shift = 1, (0, 0)
            for index, measure in enumerate(part.iterfind("measure"), first):
                divisions = int(measure.findtext("attributes/divisions", divisions))
                for transpose in measure.iterfind("attributes/transpose"):
                    semitones = int(transpose.findtext("chromatic"))
                    fifths = 7 * semitones - 12 * int(transpose.findtext("diatonic", 0))
                    shift = semitones + 12 * int(transpose.findtext("octave-change", 0)), fifths
                for time, length, note in timed_notes(measure, divisions):
                    midi, fifths = pitch_of(note.find("pitch"))
                    tied = note.find("notations/tied[@type='stop']") is not None
                    found[index, time, length, midi + shift[0], fifths + shift[1], tied] += 1
        first += len(tree.findall("part[1]/measure"))
    return found


def timed_notes(measure: Element, divisions: int) -> Iterator[tuple[Fraction, Fraction, Element]]:
    time = start = Fraction(0)
    for element in measure:
        length = Fraction(int(element.findtext("duration", 0)), divisions)
        if element.tag in ("note", "forward", "backup") and element.find("chord") is None:
            start, time = time, time + (-length if element.tag == "backup" else length)
        if element.find("pitch") is not None:
            yield start, length, element


def pitch_of(pitch: Element) -> tuple[int, int]:
    natural, alter = parse_note(pitch.findtext("step")), round(float(pitch.findtext("alter", 0)))
    semitones = 12 * (int(pitch.findtext("octave")) + 1) + pitch_class(natural)
    return semitones + alter, natural + 7 * alter


def exported_notes(score: Path, cache: Path | None) -> Counter:
    stored = cache / f"{score.stem}.pickle" if cache else None
    if stored and stored.exists():
        return pickle.loads(stored.read_bytes())
    notes = notes_in([musicxml.read_root(score.with_suffix(".mxl"))])
    if stored:
        stored.write_bytes(pickle.dumps(notes))
    return notes


def rows_of(score: Path, table: str) -> list[dict[str, str]]:
    path = score.parents[1] / table / f"{score.stem}.{table}.tsv"
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def place_of(row: dict[str, str]) -> tuple[int, Fraction]:
    return int(row["mc"]) - 1, 4 * Fraction(row["mc_onset"])


def tabled_notes(score: Path) -> Counter:
    found: Counter = Counter()
    for row in rows_of(score, "notes"):
        length, tied = 4 * Fraction(row["duration"]), row["tied"] in ("0", "-1")
        found[*place_of(row), length, int(row["midi"]), int(row["tpc"]), tied] += 1
    return found


def tabled_labels(score: Path) -> Counter:
    """The tables split a label such as `vi-IV6` into two columns."""
    return Counter(
        (*place_of(row), "-".join(filter(None, (row["label"], row.get("alt_label")))))
        for row in rows_of(score, "harmonies")
    )


def graces_by_bar(notes: Counter) -> Counter:
    """The tables put a grace note that follows its chord at the chord's start, not its end."""
    return Counter(
        (bar, time if length else 0, length, *rest) for bar, time, length, *rest in notes.elements()
    )


def members(path: Path) -> list[tuple[str, bytes]]:
    if not is_zipfile(path):
        return [("", path.read_bytes())]
    with ZipFile(path) as archive:
        return [(name, archive.read(name)) for name in archive.namelist()]


def comes_back(score: Path, notes: Counter) -> bool:
    """Labels go on every fifth onset, and a third of the way through those notes."""
    onsets = sorted({(bar, time, length) for bar, time, length, *_ in notes if length})[::5]
    labels = {
        PrintedLabel(bar, time + step, TEXTS[count % len(TEXTS)], row)
        for count, (bar, time, length) in enumerate(onsets)
        for step, row in ((0, "2"), (length / 3, "2"), (length / 3, "3"))
    }
    with TemporaryDirectory() as folder:
        copy = Path(folder, score.name)
        copy.write_bytes(with_labels(score, labels, "record"))
        read, record = read_labels(copy)
        is_right = set(read) == labels | set(read_labels(score)[0]) and record == "record"
        is_right &= notes_in(trees_of(copy)) == notes
        copy.write_bytes(with_labels(copy, [], "", labels))
        return is_right and members(copy) == members(score)


def tally(totals: Counter, what: str, score: Path, ours: Counter, theirs: Counter) -> None:
    totals[f"{what}: theirs"] += theirs.total()
    totals[f"{what}: ours"] += ours.total()
    totals[f"{what}: equal"] += (ours & theirs).total()
    for side, extra in (("ours", ours - theirs), ("theirs", theirs - ours)):
        if extra:
            examples = "; ".join(" ".join(map(str, each)) for each in sorted(extra)[:4])
            print(f"{score.name}: {extra.total()} {what} only in {side}: {examples}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("--exports", "--tables", "--cache"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--count", type=int, default=200)
    args = parser.parse_args()
    if args.cache:
        args.cache.mkdir(exist_ok=True)
    totals: Counter = Counter()
    songs = sorted(args.exports.rglob("*.mscz")) if args.exports else []
    songs = [song for song in songs if song.with_suffix(".mxl").exists()]
    random.Random(0).shuffle(songs)
    for song in songs[: args.count]:
        notes = notes_in(trees_of(song))
        tally(totals, "exported notes", song, notes, exported_notes(song, args.cache))
        totals["songs", "back as they were" if comes_back(song, notes) else "CHANGED"] += 1
    for score in sorted(args.tables.glob("MS3/*.mscx")) if args.tables else []:
        notes = notes_in(trees_of(score))
        tally(
            totals, "tabled notes", score, graces_by_bar(notes), graces_by_bar(tabled_notes(score))
        )
        labels = Counter((each.measure, each.offset, each.text) for each in read_labels(score)[0])
        tally(totals, "tabled labels", score, labels, tabled_labels(score))
        totals["movements", "back as they were" if comes_back(score, notes) else "CHANGED"] += 1
    for name, count in totals.items():
        print(f"{count:9,} {name if isinstance(name, str) else ' '.join(name)}")


if __name__ == "__main__":
    main()
