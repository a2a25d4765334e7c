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
    """Whose a label is. It is a person's unless our model provably wrote it.

    Only the model's labels are ever replaced. Each member equals its text, such as `"person"`.

    Attributes
    ----------
    PERSON
        `"person"`: someone wrote, pinned, changed or moved the label.
    MODEL
        `"model"`: it stands as the model wrote it.
    MODEL_IN_PERSONS_KEY
        `"model, in a person's key"`: someone set the key, and the model chose the chord.

    Examples
    --------
    >>> music21_rnbert.read("three-eight.rntxt").at(1).author == "person"
    True
    """

    PERSON = "person"
    MODEL = "model"
    MODEL_IN_PERSONS_KEY = "model, in a person's key"


class Alternative(NamedTuple):
    """Another reading of a label's span, with its own `key` and `figure`.

    Attributes
    ----------
    harmony
        The key and chord of this reading.
    probability
        How likely the model finds it, from 0 to 1. None for a person's reading.

    Examples
    --------
    >>> label = music21_rnbert.read("minor-six-seven.rntxt").at(1)
    >>> Alternative(label.harmony.heard_in(Key.parse("F")), 0.25)
    <Alternative F: vi (25%)>
    """

    harmony: Harmony
    probability: float | None = None

    @property
    def key(self) -> Key | None:
        """The key that this reading is in."""
        return self.harmony.key

    @property
    def figure(self) -> str:
        """The numeral in RomanText's dialect."""
        return write_figure(self.harmony)

    def transposed(self, fifths: int) -> "Alternative":
        """The same reading `fifths` fifths higher, as in `Label.transposed`."""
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

    Roots, basses, tonics and pedals are places on the line of fifths: F is -1, C 0, G 1 and
    F-sharp 6.

    Attributes
    ----------
    span
        When it starts and ends.
    harmony
        What it means: `.key`, `.chord`, `.applied_to` (the keys after the slashes), `.cadential`.
    text
        The label as its author wrote it, in their dialect.
    pivot
        The same chord as heard in the key that it leaves, if it is marked as a pivot.
    pedal
        A bass note held under it, or None.
    cadence
        A cadence at its start, such as `PAC`. Marks between chords are in `Analysis.marks`.
    phrase
        A phrase that opens (`{`), closes (`}`) or does both (`}{`) at its start.
    confidence
        How sure the model is, from 0 to 1. None for a person's label.
    alternatives
        Other readings, each with `.key`, `.figure` and `.probability`.
    author
        Whose label it is: a person's, the model's, or the model's in a person's key.
    line
        The line of the file that it was read from.
    timeline
        The bars that it lies in, which its `Analysis` sets.

    Examples
    --------
    >>> label = music21_rnbert.read("minor-six-seven.harmonies.tsv").at(2, 3)
    >>> label.text, label.figure, label.key
    ('#viio7', 'viio7', <Key D minor>)
    >>> label.pitch_names
    ('C#', 'E', 'G', 'Bb')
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
        """Quarter notes from the start of the piece, or seconds if it has no bars."""
        return self.span.start

    @property
    def end(self) -> Fraction:
        """The moment when the label stops holding, counted like `start`."""
        return self.span.end

    @property
    def key(self) -> Key | None:
        """Prints as `Bb` or `f#`, and has `.minor` and `.signature`. None for a chord symbol."""
        return self.harmony.key

    @property
    def chord(self) -> Chord | None:
        """The chord, or None for no chord.

        It has `.root`, `.bass`, `.quality`, `.inversion`, `.added` and `.omitted`.
        """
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
        """The chord's spelled tones, bass first."""
        return tuple(map(note_name, self.chord.tones)) if self.chord else ()

    @property
    def position(self) -> Position | None:
        """Its measure and beat. None in an analysis timed in seconds, as are `bar` and `beat`."""
        return self.timeline.locate(self.start) if self.timeline else None

    @property
    def bar(self) -> int | None:
        """The bar's number. `position.measure.name` tells `12a` from `12b`."""
        return position.measure.number if (position := self.position) else None

    @property
    def beat(self) -> Fraction | None:
        """The beat that it starts on, counted from 1."""
        return position.beat if (position := self.position) else None

    def transposed(self, fifths: int) -> Self:
        """The same label in another key, with its pivot, pedal and alternatives.

        Parameters
        ----------
        fifths
            How many fifths up: 2 is a whole tone up, and -3 a minor third up.

        Examples
        --------
        >>> music21_rnbert.read("triplet-voices.rntxt").at(2, 3).transposed(-3)
        <Label m2 b3 Eb: V7>
        """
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
        """The label after a person has had a hand in it: the model's odds no longer apply.

        Parameters
        ----------
        author
            Whose it now is.

        Examples
        --------
        >>> label = music21_rnbert.analyze("triplet-voices.musicxml")[0].taken_over()
        >>> label.author.value, label.confidence
        ('person', None)
        """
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

    Attributes
    ----------
    name
        What follows `var`.
    labels
        Its labels, which are in order and never overlap.

    Examples
    --------
    >>> variant = music21_rnbert.read("faults/variant.rntxt").variants[0]
    >>> variant.name, variant.labels[0]
    ('1', <Label m1 b1 C: viio7>)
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
