"""One label of an analysis."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple, Self

from music21_rnbert.core.chord import Chord
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.notation.figures import NO_CHORD, write_figure
from music21_rnbert.core.pitch import note_name
from music21_rnbert.core.timeline import Position, Span, Timeline

UNKNOWN_FIGURE = "?"


class UnreadText(str):
    """What stands in a score where a figure should, and could not be read; `reason` says why."""

    reason = ""


class Author(StrEnum):
    """Whose a label is. It is a person's unless our model provably wrote it."""

    PERSON = "person"
    MODEL = "model"
    MODEL_IN_PERSONS_KEY = "model, in a person's key"


class Alternative(NamedTuple):
    """Another reading of a label's span; a model gives it a probability."""

    harmony: Harmony
    probability: float | None = None

    @property
    def key(self) -> Key | None:
        return self.harmony.key

    @property
    def figure(self) -> str:
        return write_figure(self.harmony)

    def transposed(self, fifths: int) -> "Alternative":
        return Alternative(self.harmony.transposed(fifths), self.probability)

    def __str__(self) -> str:
        chance = "" if self.probability is None else f" ({self.probability:.0%})"
        return f"{self.key}: {self.figure}{chance}" if self.key else f"another chord{chance}"

    def __repr__(self) -> str:
        return f"<Alternative {self}>"

    def __deepcopy__(self, memo: object) -> "Alternative":
        return self


@dataclass(frozen=True, slots=True)
class Label:
    """A harmony over a span of time.

    `text` is the label as its author wrote it, in their dialect. `pivot` is the same chord as
    heard in the key that it leaves. `pedal` is a held bass note on the line of fifths. `cadence`
    (such as `PAC`) and `phrase` (`{`, `}` or `}{`) fall at the label's start; marks between chords
    are in `Analysis.marks`. `line` is where a file had the label. `Analysis` sets `timeline`.
    """

    span: Span
    harmony: Harmony
    text: str = ""
    pivot: Harmony | None = None
    pedal: int | None = None
    cadence: str = ""
    phrase: str = ""
    confidence: float | None = None
    alternatives: tuple[Alternative, ...] = ()
    author: Author = Author.PERSON
    line: int | None = field(default=None, compare=False)
    timeline: Timeline | None = field(default=None, compare=False)

    @property
    def start(self) -> Fraction:
        return self.span.start

    @property
    def end(self) -> Fraction:
        return self.span.end

    @property
    def key(self) -> Key | None:
        return self.harmony.key

    @property
    def chord(self) -> Chord | None:
        return self.harmony.chord

    @property
    def figure(self) -> str:
        """The numeral in RomanText's dialect, or the chord symbol as written if there is no key."""
        return self.text if self.key is None else write_figure(self.harmony)

    @property
    def printed(self) -> str:
        """The figure as a score shows it."""
        if isinstance(self.text, UnreadText):
            return self.text
        if self.chord is None:
            return UNKNOWN_FIGURE if self.harmony.unknown else NO_CHORD
        return self.figure

    @property
    def pitch_names(self) -> tuple[str, ...]:
        """The chord's tones, bass first."""
        return tuple(map(note_name, self.chord.tones)) if self.chord else ()

    @property
    def position(self) -> Position | None:
        """None in an analysis that is timed in seconds, as are `bar` and `beat`."""
        return self.timeline.locate(self.start) if self.timeline else None

    @property
    def bar(self) -> int | None:
        """The bar's number. `position.measure.name` tells `12a` from `12b`."""
        return position.measure.number if (position := self.position) else None

    @property
    def beat(self) -> Fraction | None:
        return position.beat if (position := self.position) else None

    def transposed(self, fifths: int) -> Self:
        if not fifths:
            return self
        return replace(
            self,
            harmony=self.harmony.transposed(fifths),
            pivot=self.pivot and self.pivot.transposed(fifths),
            pedal=None if self.pedal is None else self.pedal + fifths,
            alternatives=tuple(each.transposed(fifths) for each in self.alternatives),
        )

    def taken_over(self, author: Author = Author.PERSON) -> Self:
        """The label after a person has had a hand in it: the model's odds no longer apply."""
        theirs = tuple(each for each in self.alternatives if each.probability is None)
        return replace(self, author=author, confidence=None, alternatives=theirs)

    def __str__(self) -> str:
        where = self.position or f"{float(self.start):.2f}s"
        return f"{where} {self.key}: {self.figure}" if self.key else f"{where} {self.figure}"

    def __repr__(self) -> str:
        return f"<Label {self}>"


def key_changes(labels: Sequence[Label]) -> list[Label]:
    """The first label in each key, the opening key included."""
    keyed = [label for label in labels if label.key]
    return keyed[:1] + [after for before, after in pairwise(keyed) if after.key != before.key]


class Variant(NamedTuple):
    """Another reading of a passage, with times of its own, such as RomanText's `m3var1`.

    `name` is what follows `var`. The labels are in order, and never overlap.
    """

    name: str
    labels: tuple[Label, ...]


class Mark(NamedTuple):
    """A cadence or phrase mark at a moment when the chord does not change."""

    time: Fraction
    cadence: str = ""
    phrase: str = ""

    @classmethod
    def of(cls, label: Label) -> "Mark":
        """The marks that fall at a label's start."""
        return cls(label.start, label.cadence, label.phrase)
