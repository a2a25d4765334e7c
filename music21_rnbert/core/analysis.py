"""The one type for analyses by people and by models."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import pairwise
from typing import TYPE_CHECKING, overload

from music21_rnbert.core import display
from music21_rnbert.core.doubts import DoubtfulBar, doubtful_bars
from music21_rnbert.core.errors import AnalysisError, FormatError
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.label import Label, Mark, Variant, key_changes
from music21_rnbert.core.relations import main_key_of
from music21_rnbert.core.table import label_rows
from music21_rnbert.core.timeline import Timeline

if TYPE_CHECKING:
    import pandas as pd

# The entry of `Analysis.metadata` that names the key of the whole piece.
GLOBAL_KEY = "Global key"
# The entry that a file uses to say which of its labels the model wrote.
MODEL_RECORD = "Model record"
# The entry in which the model says that a piece is hardly tonal, or too thin for it.
CAUTION = "Caution"


@dataclass(frozen=True, slots=True)
class Annotator:
    """Who made an analysis.

    Attributes
    ----------
    name
        The analyst's name, or the model's. It is empty if the file gives none.
    automatic
        True for a machine, which never counts as a person when agreement is measured.

    Examples
    --------
    >>> music21_rnbert.read("three-eight.rntxt").annotator
    Annotator(name='Example', automatic=False)
    """

    name: str = ""
    automatic: bool = False

    @property
    def is_our_model(self) -> bool:
        """Whether this is one of this package's models, and not a person or another program."""
        return self.automatic and self.name.startswith("music21_rnbert")

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, repr=False)
class Analysis:
    """An unchangeable sequence of labels in order of time, from a person or a model alike.

    Labels never overlap, and a gap is time that nobody annotated. Times are exact `Fraction`s of
    quarter notes from the start of the piece, or of seconds where there are no bars.

    Attributes
    ----------
    labels
        The labels. The analysis itself can be indexed, counted and looped over too.
    timeline
        The written measures and the tempo marks. None if the analysis is timed in seconds.
    annotator
        Who made it: `.name`, and `.automatic` for a machine.
    title
        The piece's title, from the file's header or the score.
    composer
        Its composer, likewise.
    marks
        Cadence and phrase marks between chords, each with `.time`, `.cadence` and `.phrase`.
    metadata
        The header's other fields, by name.
    source
        The file that it was read from, for messages.
    variants
        Other readings of passages, as `Variant`s.

    Examples
    --------
    >>> analysis = music21_rnbert.read("triplet-voices.rntxt")
    >>> print(analysis)
    Changes under a held note: 5 labels by Example
    m1     C: I  b2.33 V6  b3.67 I
    m2     b3 V7
    m3     I
    >>> [label.figure for label in analysis]
    ['I', 'V6', 'I', 'V7', 'I']
    """

    labels: Sequence[Label]
    timeline: Timeline | None
    annotator: Annotator = Annotator()
    title: str = ""
    composer: str = ""
    marks: tuple[Mark, ...] = ()
    metadata: Mapping[str, str] = field(default_factory=dict, hash=False)
    source: str = field(default="", compare=False)
    variants: tuple[Variant, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "labels", self._in_order(self.labels))
        variants = (Variant(name, self._in_order(labels)) for name, labels in self.variants)
        object.__setattr__(self, "variants", tuple(variants))

    def _in_order(self, given: Sequence[Label]) -> tuple[Label, ...]:
        """The labels on this timeline, checked for overlaps."""
        labels = tuple(
            label if label.timeline is self.timeline else replace(label, timeline=self.timeline)
            for label in given
        )
        for before, after in pairwise(labels):
            # Most share one Fraction, and comparing two is slow.
            if after.span.start is not before.span.end and after.start < before.end:
                raise AnalysisError(f"label {after} starts before label {before} ends")
        return labels

    def at(self, bar: int | str, beat: float | Fraction | None = None) -> Label | None:
        """The label in force at a beat of a bar, or None where nobody annotated.

        Parameters
        ----------
        bar
            The bar's number, or a name such as `"12b"` for a second ending.
        beat
            Counted from 1, as in RomanText: 6/8 has two beats. By default, the start of the bar.

        Raises
        ------
        AnalysisError
            If there is no such bar, or the analysis is timed in seconds.

        Examples
        --------
        >>> music21_rnbert.read("triplet-voices.rntxt").at(2, 4)
        <Label m2 b3 C: V7>
        """
        if self.timeline is None:
            raise AnalysisError("this analysis has seconds and no bars; use at_time(seconds)")
        return self.at_time(self.timeline.offset(bar, beat))

    def at_time(self, time: float | Fraction) -> Label | None:
        """The label in force at a moment, or None where nobody annotated.

        Parameters
        ----------
        time
            Quarter notes from the start of the piece, or seconds if the analysis has no bars.

        Examples
        --------
        >>> music21_rnbert.read("triplet-voices.rntxt").at_time(6).figure
        'V7'
        """
        index = bisect_right(self.labels, time, key=lambda label: label.start) - 1
        return self.labels[index] if index >= 0 and time < self.labels[index].end else None

    def seconds(self, time: Fraction) -> float:
        """Clock time by the tempo marks, or at 120 quarters a minute without any.

        Parameters
        ----------
        time
            One of this analysis's times, such as a label's `start`.

        Examples
        --------
        >>> music21_rnbert.read("triplet-voices.rntxt").seconds(6)
        3.0
        """
        return self.timeline.tempo.to_seconds(time) if self.timeline else float(time)

    @property
    def key_changes(self) -> list[Label]:
        """The first label in each key, the opening key included.

        Examples
        --------
        >>> music21_rnbert.read("minor-six-seven.rntxt").key_changes
        [<Label m1 b1 d: i>]
        """
        return key_changes(self.labels)

    @property
    def main_key(self) -> Key | None:
        """The global key that a DCML table gave, or the longer of the opening and closing keys.

        Examples
        --------
        >>> music21_rnbert.read("minor-six-seven.rntxt").main_key
        <Key D minor>
        """
        with suppress(KeyError, FormatError):
            return Key.parse(self.metadata[GLOBAL_KEY])
        return main_key_of(self.labels)

    def doubtful_bars(self, below: float = 0.5) -> list[DoubtfulBar]:
        """The bars that the model is least sure of, by mean confidence, worst first.

        Each has `.bar`, `.confidence` and its least certain `.label`.

        Parameters
        ----------
        below
            List the bars whose confidence, from 0 to 1, is under this.

        Raises
        ------
        AnalysisError
            If the analysis has no bars, or no confidences because a person made it.

        Examples
        --------
        >>> analysis = music21_rnbert.analyze("triplet-voices.musicxml")
        >>> all(bar.confidence < 0.8 for bar in analysis.doubtful_bars(below=0.8))
        True
        """
        return doubtful_bars(self.labels, self.timeline, below)

    def to_dataframe(self) -> "pd.DataFrame":
        """A pandas table with a row for each label: its place, key, figure, chord and author.

        Examples
        --------
        >>> table = music21_rnbert.read("triplet-voices.rntxt").to_dataframe()
        >>> table.loc[3, ["figure", "bass", "pitches"]].tolist()
        ['V7', 'G', 'G B D F']
        """
        import pandas as pd

        return pd.DataFrame(
            label_rows(self.labels, self.annotator.name, self.seconds, self.main_key)
        )

    def __iter__(self) -> Iterator[Label]:
        return iter(self.labels)

    def __len__(self) -> int:
        return len(self.labels)

    @overload
    def __getitem__(self, index: int) -> Label: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Label]: ...
    def __getitem__(self, index: int | slice) -> Label | Sequence[Label]:
        return self.labels[index]

    def __str__(self) -> str:
        return display.as_text(self.labels, self._caption())

    def __repr__(self) -> str:
        return f"<Analysis: {self._caption()}>"

    def _repr_html_(self) -> str:
        return display.as_html(self.labels, self._caption())

    def _caption(self) -> str:
        piece = ", ".join(filter(None, (self.composer, self.title)))
        count = f"{len(self)} label{'' if len(self) == 1 else 's'}"
        author = f" by {self.annotator}" if self.annotator.name else ""
        return f"{piece}: {count}{author}" if piece else count + author
