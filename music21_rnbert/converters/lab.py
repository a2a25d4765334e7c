"""Chord .lab files: a start, an end and a Harte symbol on each line, in seconds."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from music21_rnbert.adapters.rows import time_rows
from music21_rnbert.converters.base import Format, Losses
from music21_rnbert.converters.timed import Segment, are_apart, chord_symbol, mend
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.label import Label
from music21_rnbert.core.notation.harte import parse_harte

_EXPECTED = "expected a start, an end and a chord, such as '0.0 2.5 C:maj'"


def read(path: Path) -> list[Analysis]:
    labels = []
    for segment in mend(_segments(path), path, "line"):
        try:
            harmony = parse_harte(segment.value)
        except FormatError as error:
            raise FormatError(f"{path}:{segment.place}: {error}") from error
        labels.append(Label(segment.span, harmony, segment.value, line=segment.place))
    if not labels:
        raise FormatError(f"{path}: holds no chords; on each line, {_EXPECTED}")
    return [Analysis(labels, None, source=str(path))]


def _segments(path: Path) -> Iterator[Segment]:
    for line, numbers, text in time_rows(path):
        if len(numbers) != 2 or not text:
            raise FormatError(f"{path}:{line}: {_EXPECTED}")
        yield Segment(numbers[0], numbers[1], text, line)


def write(analyses: Sequence[Analysis], losses: Losses) -> str:
    (analysis,) = analyses
    lines = []
    for label in analysis:
        start, end = (round(analysis.seconds(time), 9) for time in (label.start, label.end))
        if are_apart(start, end):
            lines.append(f"{start}\t{end}\t{chord_symbol(label)}\n")
    if not lines:
        found = "only labels too short to time" if analysis.labels else "no labels"
        raise FormatError(f"this analysis has {found}, and a .lab file needs at least one chord")
    held = {
        "labels too short to time": len(analysis) - len(lines),
        "keys and numerals": sum(label.key is not None for label in analysis),
        "bar positions": len(analysis) if analysis.timeline else 0,
        "pivot chords": sum(label.pivot is not None for label in analysis),
        "pedal marks": sum(label.pedal is not None for label in analysis),
        "alternative readings": sum(len(label.alternatives) for label in analysis),
        "variants": len(analysis.variants),
        "cadence marks": sum(bool(each.cadence) for each in (*analysis, *analysis.marks)),
        "phrase marks": sum(bool(each.phrase) for each in (*analysis, *analysis.marks)),
    }
    losses.update({f"{what} left out": count for what, count in held.items() if count})
    return "".join(lines)


FORMAT = Format("lab", (".lab",), read, write, description="Chord symbols, timed in seconds")
