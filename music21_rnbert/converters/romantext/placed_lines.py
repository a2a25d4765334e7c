"""What a bar's line has no word for: `Cadence: PAC m12 b3` and `Not analysed: m20 b1`.

Other programs take these lines for comments. So do we, if one names no place in the analysis.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from music21_rnbert.converters.romantext.lines import BarName
from music21_rnbert.converters.romantext.written_bar import WrittenBar
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.label import Label, Mark

CADENCE, GAP = "Cadence", "Not analysed"
_PLACE = r"m ?(?P<number>\d{1,9})(?P<suffix>[a-h]?)(?: (?P<beat>b[\d.]+))?"
_VALUES = {CADENCE: re.compile(rf"(?P<word>\S+) {_PLACE}"), GAP: re.compile(f"(?P<word>){_PLACE}")}

Locate = Callable[[BarName, str], Fraction]
"""Gives the time of a beat in a bar, or raises `FormatError`."""


def add_cadences(bars: Sequence[WrittenBar], analysis: Analysis) -> int:
    """Put a line before each bar with a cadence. Returns how many have no place or no name."""
    starts = [bar.start for bar in bars]
    marks = sorted(each for each in (*map(Mark.of, analysis), *analysis.marks) if each.cadence)
    placed = [
        m for m in marks if starts[0] <= m.time < bars[-1].end and m.cadence.split()[1:] == []
    ]
    for time, cadence, _ in placed:
        bar = bars[bisect_right(starts, time) - 1]
        bar.comments.append(f"{CADENCE}: {cadence} m{bar.name} {bar.beat(time)}")
    return len(marks) - len(placed)


def add_gap(bar: WrittenBar, time: Fraction) -> None:
    """Say that the `NC` at this time is nobody's opinion."""
    bar.comments.append(f"{GAP}: m{bar.name} {bar.beat(time)}")


def obey_placed_lines(
    labels: Sequence[Label], texts: dict[str, list[str]], locate: Locate
) -> tuple[list[Label], tuple[Mark, ...]]:
    """The labels with their cadences and without the gaps, and the cadences between chords.

    The lines that are obeyed are taken out of `texts`.
    """
    cadences = dict(_take(CADENCE, texts, locate))
    gaps = dict(_take(GAP, texts, locate))
    kept = [
        replace(label, cadence=cadences.pop(label.start)) if label.start in cadences else label
        for label in labels
        if label.chord or label.start not in gaps
    ]
    return kept, tuple(sorted(Mark(*each) for each in cadences.items()))


def _take(name: str, texts: dict[str, list[str]], locate: Locate) -> Iterator[tuple[Fraction, str]]:
    for title, values in texts.items():
        if title.partition(" at m")[0].lower() != name.lower():
            continue
        others = []
        for value in values:
            if match := _VALUES[name].fullmatch(value):
                with suppress(FormatError):
                    bar = BarName(int(match["number"]), match["suffix"])
                    yield locate(bar, match["beat"] or "b1"), match["word"]
                    continue
            others.append(value)
        values[:] = others
