"""The one type for analyses by people and by models."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import pairwise
from typing import TYPE_CHECKING, overload

from music21_rnbert.core import display
from music21_rnbert.core.doubts import DoubtfulBar, doubtful_bars
from music21_rnbert.core.errors import AnalysisError
from music21_rnbert.core.label import Label, Mark, Variant, key_changes
from music21_rnbert.core.table import label_rows
from music21_rnbert.core.timeline import Timeline

if TYPE_CHECKING:
    import pandas as pd

# The entry of `Analysis.metadata` that names the key of the whole piece.
GLOBAL_KEY = "Global key"
# The entry that a file uses to say which of its labels the model wrote.
MODEL_RECORD = "Model record"


@dataclass(frozen=True, slots=True)
class Annotator:
    """Who made an analysis. An `automatic` one never counts as a person."""

    name: str = ""
    automatic: bool = False

    @property
    def is_our_model(self) -> bool:
        return self.automatic and self.name.startswith("music21_rnbert")

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, repr=False)
class Analysis:
    """Labels in order of time. They never overlap, and a gap is time that nobody annotated.

    With a `timeline`, times are quarter notes from the start of the piece; without one they are
    seconds. `metadata` keeps a file's other header fields, and `source` names the file.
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
            if after.start < before.end:
                raise AnalysisError(f"label {after} starts before label {before} ends")
        return labels

    def at(self, bar: int | str, beat: float | Fraction | None = None) -> Label | None:
        """The label in force at a beat of a bar (by default at its start), or None in a gap."""
        if self.timeline is None:
            raise AnalysisError("this analysis has seconds and no bars; use at_time(seconds)")
        return self.at_time(self.timeline.offset(bar, beat))

    def at_time(self, time: float | Fraction) -> Label | None:
        """The label in force at an offset (or second), or None in a gap."""
        index = bisect_right(self.labels, time, key=lambda label: label.start) - 1
        return self.labels[index] if index >= 0 and time < self.labels[index].end else None

    def seconds(self, time: Fraction) -> float:
        """One of this analysis's times on the clock."""
        return self.timeline.tempo.to_seconds(time) if self.timeline else float(time)

    @property
    def key_changes(self) -> list[Label]:
        """The first label in each key, the opening key included."""
        return key_changes(self.labels)

    def doubtful_bars(self, below: float = 0.5) -> list[DoubtfulBar]:
        """The bars whose mean confidence is below a limit, worst first."""
        return doubtful_bars(self.labels, self.timeline, below)

    def to_dataframe(self) -> "pd.DataFrame":
        """A flat table with one row a label."""
        import pandas as pd

        return pd.DataFrame(label_rows(self.labels, self.annotator.name, self.seconds))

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
