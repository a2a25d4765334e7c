"""What the aligned corpus leaves out: DCML's pedals and changes, and the chorales' fermatas."""

import re
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher
from fractions import Fraction
from pathlib import Path

import pandas as pd

from music21_rnbert.adapters.corpus import Entry
from music21_rnbert.converters.dcml.degrees import read_chain
from music21_rnbert.converters.dcml.expansion import expand
from music21_rnbert.converters.dcml.grammar import parse_label
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.label import Label

_COLUMNS = ["mc", "mc_playthrough", "unfolded_harmony_index", "chord", "pedal"]


def with_changes(analysis: Analysis) -> Analysis:
    """A DCML analysis whose chords have the changes that their text names."""

    def expanded(label: Label) -> Label:
        with suppress(FormatError):
            figure = parse_label(label.text).figure
            chord = figure and expand(figure, label.key).harmony.chord
            if chord and chord.plain() == label.chord:
                return replace(label, harmony=replace(label.harmony, chord=chord))
        return label

    return replace(analysis, labels=[expanded(label) for label in analysis])


def with_pedals(analysis: Analysis, entry: Entry, dilemmadata: Path) -> Analysis | None:
    """The same with the pedals of its table, matched label by label; None without the table."""
    path = dilemmadata / "pitch_arrays" / "DLC" / f"{entry.score.removeprefix('dlc/')}.tsv"
    if not path.is_file():
        return None
    rows = pd.read_csv(path, sep="\t", usecols=_COLUMNS, dtype={"chord": str, "pedal": str})
    first_time = rows.mc_playthrough == rows.groupby("mc").mc_playthrough.transform("min")
    rows = rows[first_time].sort_values("mc", kind="stable").dropna(subset="chord")
    rows = rows.drop_duplicates("unfolded_harmony_index")
    labels, pedals = list(analysis), rows.pedal.fillna("").tolist()
    if any(pedals):
        texts = [label.text for label in labels]
        matcher = SequenceMatcher(None, texts, rows.chord.tolist(), autojunk=False)
        for ours, theirs, size in matcher.get_matching_blocks():
            for index, pedal in enumerate(pedals[theirs : theirs + size], ours):
                if pedal:
                    tonic = read_chain(pedal, labels[index].key)[-1].tonic
                    labels[index] = replace(labels[index], pedal=tonic)
    return replace(analysis, labels=labels)


def with_fermata_cadences(analysis: Analysis, entry: Entry, chorales: Path) -> Analysis | None:
    """A chorale's analysis with a cadence at each fermata, named from the analyst's numerals.

    None if the kern file is not the corpus's score.
    """
    path = chorales / "kern" / f"chor{entry.score.rpartition('/')[2]}.krn"
    if not path.is_file():
        return None
    fermatas, length = _fermatas(path)
    if length != analysis.timeline.end:
        return None
    labels = list(analysis)
    for start, end, soprano in fermatas:
        # The chord that the soprano's note ends on, back to where its root arrived.
        last = max(i for i, label in enumerate(labels) if label.start < end)
        first = last
        while first and labels[first - 1].chord.root == labels[last].chord.root:
            if labels[first].start <= start:
                break
            first -= 1
        before = first - 1
        while before > 0 and labels[before].chord.root == labels[last].chord.root:
            before -= 1
        name = _cadence(labels[max(before, 0)], labels[first], soprano)
        labels[first] = replace(labels[first], cadence=name, phrase="}")
    return replace(analysis, labels=labels)


def _cadence(before: Label, goal: Label, soprano: int) -> str:
    """The textbook's definitions."""
    one, other = before.chord, goal.chord
    degree, came_from = other.root - goal.key.tonic, one.root - goal.key.tonic
    if degree == 1 and other.quality.members[1].alteration == 0:
        return "HC"
    if degree == 0 and came_from in (1, 5):
        in_root_position = came_from == 1 and not one.inversion and not other.inversion
        return "PAC" if in_root_position and soprano == other.root else "IAC"
    if degree == 0 and came_from == -1:
        return "PC"
    return "DC" if came_from == 1 and degree in (3, -4) else ""


def _fermatas(path: Path) -> tuple[list[tuple[Fraction, Fraction, int]], Fraction]:
    """The start, end and spelling of each soprano note under a fermata, and the whole length."""
    found, time, struck = [], Fraction(0), Fraction(0)
    for line in path.read_text(encoding="utf-8").splitlines():
        token = line.split("\t")[-1]
        if line[:1] in "!*=" or not (note := re.search(r"(\d+)(\.*)([a-gA-Gr])\3*([#-]*)", token)):
            continue
        struck = struck if "]" in token or "_" in token else time
        whole = Fraction(1, int(note[1])) if int(note[1]) else Fraction(2)
        time += 4 * whole * (2 - Fraction(1, 2 ** len(note[2])))
        if ";" in token and note[3] != "r":
            sharps = note[4].count("#") - note[4].count("-")
            found.append((struck, time, "FCGDAEB".index(note[3].upper()) - 1 + 7 * sharps))
    return found, time
