"""DCML labels as they are typed into a score."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from music21_rnbert.converters.dcml.expansion import expand
from music21_rnbert.converters.dcml.grammar import parse_label
from music21_rnbert.converters.dcml.interpreter import Interpreter, LabelEvent
from music21_rnbert.converters.dcml.measures import first_endings
from music21_rnbert.converters.dcml.reader import labels_and_marks, warn_of_doubts
from music21_rnbert.converters.dcml.table import TableRow
from music21_rnbert.core.analysis import GLOBAL_KEY, Analysis
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import UnreadText
from music21_rnbert.core.timeline import Timeline


@dataclass(frozen=True, slots=True)
class _ScoreRow(TableRow):
    """Messages name its bar and beat."""

    place: str

    def __str__(self) -> str:
        return self.place


def read_typed(texts: Mapping[Fraction, list[str]], timeline: Timeline) -> Analysis:
    """The first label names the key. One that cannot be read is kept as an `UnreadText`."""
    interpreter, events = Interpreter(), list[LabelEvent]()
    is_first_ending = first_endings(list(timeline.measures))
    in_order = [(time, text) for time in sorted(texts) for text in texts[time]]
    for time, text in in_order:
        position = timeline.locate(time)
        row = _ScoreRow({"label": text}, Path(), len(events), str(position))
        ending = position.measure.ending if is_first_ending[position.measure_index] else None
        try:
            events.append(interpreter.read(row, time, ending))
        except FormatError as error:
            unread = UnreadText(text)
            unread.reason = str(error.__cause__)
            events.append(LabelEvent(row, time, "", "", unread, Harmony(None, None, unknown=True)))
    interpreter.finish()
    labels, marks = labels_and_marks(events, timeline, interpreter.doubts)
    warn_of_doubts(interpreter.doubts)
    key = interpreter.global_key
    return Analysis(
        [replace(label, line=None) for label in labels],
        timeline,
        marks=tuple(marks),
        metadata={GLOBAL_KEY: str(key)} if key else {},
    )


def read_figure(text: str, key: Key) -> Harmony:
    """A chord alone, such as `V(64)`."""
    parts = parse_label(text)
    if parts.figure is None or str(parts.figure) != text:
        raise FormatError(f"{text!r} is not a DCML chord; expected one such as V7(4)/ii")
    return expand(parts.figure, key).harmony
