"""The edits that the page can ask for, by name."""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import OptionError
from music21_rnbert.core.notes import to_ticks
from music21_rnbert.core.pitch import parse_note
from music21_rnbert.core.timeline import Span
from music21_rnbert.core.variants import with_offers, without_offers
from music21_rnbert.editor import edits
from music21_rnbert.editor.typed import keys_around, read_chord, read_key
from music21_rnbert.editor.views import Json, time_of
from music21_rnbert.numerics.prediction import CADENCES

_LONGEST_TEXT = 5_000


class Command(NamedTuple):
    """An edit at `time`. `to` is the end of its passage, or a label's new start."""

    analysis: Analysis
    time: Fraction
    to: Fraction
    text: str

    @classmethod
    def of(cls, analysis: Analysis, asked: Json) -> "Command":
        assert analysis.timeline
        end, text = to_ticks(analysis.timeline.end), asked.get("text", "")
        time, to = asked.get("time"), asked.get("to", end)
        if not (isinstance(time, int) and isinstance(to, int) and 0 <= time < end >= to >= 0):
            raise OptionError("That place is not in the piece.")
        if not isinstance(text, str) or len(text) > _LONGEST_TEXT:
            raise OptionError(f"Expected a text of at most {_LONGEST_TEXT:,} characters.")
        return cls(analysis, time_of(analysis, time), time_of(analysis, to), text)

    @property
    def span(self) -> Span:
        return Span(self.time, self.to)


def edited(name: object, command: Command) -> Analysis:
    if not isinstance(name, str) or name not in _EDITS:
        raise OptionError(f"There is no edit {name!r}.")
    return with_offers(_EDITS[name](command._replace(analysis=without_offers(command.analysis))))


def _chord(command: Command) -> Analysis:
    analysis, time, _, text = command
    label = analysis.at_time(time)
    key, before = keys_around(analysis, label)
    is_start = label is not None and label.start == time
    return edits.set_chord(analysis, time, *read_chord(text, key, before if is_start else key))


def _cadence(command: Command) -> Analysis:
    if command.text not in CADENCES:
        raise OptionError(f"Expected one of the cadences {', '.join(CADENCES[1:])}.")
    return edits.set_cadence(command.analysis, command.time, command.text)


def _pedal(command: Command) -> Analysis:
    name = command.text.strip()
    return edits.set_pedal(command.analysis, command.span, parse_note(name) if name else None)


_EDITS: dict[str, Callable[[Command], Analysis]] = {
    "chord": _chord,
    "cadence": _cadence,
    "accept": lambda c: edits.accept(c.analysis, c.span),
    "release": lambda c: edits.release(c.analysis, c.span),
    "delete": lambda c: edits.delete(c.analysis, c.span),
    "move": lambda c: edits.move_start(c.analysis, c.time, c.to),
    "key": lambda c: edits.set_key(c.analysis, c.span, read_key(c.text)),
    "figuresInKey": lambda c: edits.read_figures_in(c.analysis, c.span, read_key(c.text)),
    "pivot": lambda c: edits.toggle_pivot(c.analysis, c.time),
    "pedal": _pedal,
    "phraseEnd": lambda c: edits.toggle_phrase_end(c.analysis, c.time),
    "note": lambda c: edits.set_note(c.analysis, c.time, c.text),
    "sign": lambda c: edits.sign(c.analysis, c.text),
}
