"""Compare the two ways of reading MusicXML, and label each file and take the labels out again.

    python evaluation/checks/check_musicxml.py [FILE_OR_FOLDER ...]

With no argument it takes the MusicXML in music21's corpus and test suite.
"""

import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory

import music21

from music21_rnbert.adapters.score_files import parse_notation, walk_notation
from music21_rnbert.adapters.score_files.musicxml import MUSICXML_SUFFIXES, read_labels, with_labels
from music21_rnbert.adapters.score_files.musicxml.files import xml_of
from music21_rnbert.core.errors import ScoreError
from music21_rnbert.core.notes import Note, Notes
from music21_rnbert.core.printed_label import PrintedLabel
from music21_rnbert.pipeline.scores import load_score


def differences(walked: Notes, streamed: Notes) -> Iterator[str]:
    for column in Note._fields:
        if getattr(walked, column).tolist() != getattr(streamed, column).tolist():
            yield column
    for ours, theirs in zip(walked.timeline.measures, streamed.timeline.measures, strict=False):
        if ours != theirs:
            yield f"{ours} against {theirs}"
            break
    if walked.timeline != streamed.timeline:
        yield "timeline"
    if (walked.title, walked.composer) != (streamed.title, streamed.composer):
        yield "credits"


def splicing_faults(path: Path, notes: Notes, folder: Path) -> Iterator[str]:
    """Labels go on downbeats, where they need no finer divisions, and in a row that is free."""
    measures = range(len(notes.timeline.measures))
    labels = [PrintedLabel(index, Fraction(0), "viiø7", "9") for index in measures]
    copy = folder / path.name
    copy.write_bytes(with_labels(path, labels, "record"))
    found, record = read_labels(copy)
    if ([each for each in found if each.row == "9"], record) != (labels, "record"):
        yield "labels"
    if xml_of(with_labels(copy, [], "", labels)) != xml_of(path):
        yield "bytes"


def outcome_of(path: Path, folder: Path) -> str:
    try:
        walked = walk_notation(path)[0].notes()
    except ScoreError:
        return "refused"
    faults = list(splicing_faults(path, walked, folder))
    try:
        faults += differences(walked, load_score(parse_notation(path)))
    except ScoreError as error:
        faults.append(str(error))
    if faults:
        print(path, *faults, sep="\n  ", flush=True)
    return "differ" if faults else "agree"


def main() -> None:
    home = Path(music21.__file__).parent
    given = [Path(each) for each in sys.argv[1:]] or [home / "musicxml", home / "corpus"]
    paths = [
        path for each in given for path in (sorted(each.rglob("*")) if each.is_dir() else [each])
    ]
    scores = [path for path in paths if path.suffix.lower() in MUSICXML_SUFFIXES]
    warnings.simplefilter("ignore")
    with TemporaryDirectory() as folder:
        print(dict(Counter(outcome_of(path, Path(folder)) for path in scores)))


if __name__ == "__main__":
    main()
