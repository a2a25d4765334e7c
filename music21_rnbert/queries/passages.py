"""The passages that fit a pattern."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, overload

import pandas as pd

from music21_rnbert.core.errors import OptionError
from music21_rnbert.core.harmony import Harmony
from music21_rnbert.core.label import Label, Mark
from music21_rnbert.core.notation.figures import write_figure
from music21_rnbert.evaluation.results import JSON_VERSION, Block, Result, count
from music21_rnbert.queries.pattern import Pattern
from music21_rnbert.queries.progressions import Progression, progressions
from music21_rnbert.queries.rows import PieceAnalysis
from music21_rnbert.queries.steps import is_held

MODES = ("major", "minor")
CADENCES = ("PAC", "IAC", "HC", "DC", "PC", "EC")
_COLUMNS = (
    "piece",
    "composer",
    "annotator",
    "file",
    "bars",
    "key",
    "chords",
    "cadence",
    "confidence",
)
_ROWS_IN_NOTEBOOK = 50


@dataclass(frozen=True, repr=False, slots=True)
class FoundPassage:
    """`readings` has each label's harmony in the passage's key, which a pivot may be leaving."""

    source: PieceAnalysis
    labels: Sequence[Label]
    readings: Sequence[Harmony]
    cadence: str = ""

    @property
    def piece(self) -> str:
        return self.source.piece

    @property
    def confidence(self) -> float | None:
        """That of its least certain label. None if all are a person's."""
        known = [each.confidence for each in self.labels if each.confidence is not None]
        return min(known) if known else None

    @property
    def bars(self) -> str:
        """From where its first label starts to where its last one does, in seconds without bars."""
        times = self.labels[0].start, self.labels[-1].start
        if (timeline := self.source.analysis.timeline) is None:
            return "-".join(f"{float(time):.1f}" for time in times) + "s"
        first, last = [timeline.measures[timeline.index_at(time)].name for time in times]
        return f"m{first}" if first == last else f"m{first}-{last}"

    @property
    def chords(self) -> str:
        words, key = [], self.readings[0].key
        for harmony in self.readings:
            if key != (key := harmony.key):
                words.append(f"{key}:")
            words.append(write_figure(harmony))
        return " ".join(words)

    def cells(self) -> dict[str, Any]:
        analysis = self.source.analysis
        who = self.piece, self.source.composer, analysis.annotator.name, analysis.source
        what = self.bars, str(self.readings[0].key), self.chords, self.cadence, self.confidence
        return dict(zip(_COLUMNS, who + what, strict=True))

    def __repr__(self) -> str:
        return f"<{self.piece} {self.bars} {self.readings[0].key}: {self.chords}>"


@dataclass(frozen=True)
class Query:
    """A pattern, with the mode that a passage must begin in and the cadence that must end it."""

    pattern: Pattern
    mode: str | None = None
    cadence: str | None = None

    def __post_init__(self) -> None:
        for name, known in ("mode", MODES), ("cadence", (*CADENCES, "any")):
            given = getattr(self, name)
            spelt = next((each for each in known if each.lower() == str(given).lower()), None)
            if given is not None and spelt is None:
                raise OptionError(f"there is no {name} {given!r}; expected {', '.join(known)}")
            object.__setattr__(self, name, spelt)

    def places(
        self, among: Iterable[Progression], marks: Sequence[Mark]
    ) -> Iterator[tuple[Progression, range, str]]:
        """Each passage, and the cadence on its last chord. `marks` are those of `cadences_of`."""
        before = None
        for found in among:
            for place in self.pattern.find(found.meanings):
                if self.mode and MODES[found.meanings[place.start].key.minor] != self.mode:
                    continue
                cadence = self._cadence(found, place, marks) if marks else ""
                if self.cadence and not (cadence and self.cadence in ("any", cadence)):
                    continue
                alone = found.labels[place.start] if len(place) == 1 else None
                if alone is None or alone is not before:  # a pivot may fit in both its keys
                    yield found, place, cadence
                before = alone

    def passages(self, source: PieceAnalysis, marks: Sequence[Mark]) -> Iterator[FoundPassage]:
        for found, place, cadence in self.places(progressions(source.analysis), marks):
            part = slice(place.start, place.stop)
            yield FoundPassage(source, found.labels[part], found.readings[part], cadence)

    def _cadence(self, found: Progression, place: range, marks: Sequence[Mark]) -> str:
        last = place[-1]
        while last > place.start and is_held(found.meanings, last, exact=self.pattern.exact):
            last -= 1
        first = bisect_left(marks, found.labels[last].start, key=lambda mark: mark.time)
        is_there = first < len(marks) and marks[first].time < found.labels[place[-1]].end
        return marks[first].cadence if is_there else ""


def cadences_of(source: PieceAnalysis) -> list[Mark]:
    """In order of time, and without DCML's subtypes such as `HC.SIM`."""
    analysis = source.analysis
    marks = [*(Mark.of(label) for label in analysis.labels if label.cadence), *analysis.marks]
    return sorted(Mark(each.time, each.cadence.partition(".")[0]) for each in marks if each.cadence)


def remarks_on(analyses: int, keyless: int, unmarked: int) -> list[str]:
    """What could not have been found, so that silence is not taken for an answer."""
    remarks = {
        "have no keys, and so no numerals": keyless,
        "mark no cadences": unmarked,
    }
    return [f"{some} of {analyses} analyses {what}." for what, some in remarks.items() if some]


@dataclass(frozen=True, repr=False, eq=False)
class Passages(Result):
    """People's passages in order of piece, then the model's from the surest down."""

    pattern: str
    found: Sequence[FoundPassage]
    pieces: int
    remarks: Sequence[str] = ()
    failed: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def table(self) -> pd.DataFrame:
        rows = [each.cells() for each in self.found]
        return pd.DataFrame(rows, columns=_COLUMNS).astype({"confidence": float})

    @property
    def heading(self) -> str:
        within = len({each.piece for each in self.found})
        found = f"{count(len(self), 'passage')} in {within} of {count(self.pieces, 'piece')}."
        return " ".join([found, *self.remarks])

    def lines(self, most: int | None = None) -> Iterator[str]:
        for each in self.found[:most]:
            whose = each.source.whose and f" [{each.source.whose}]"
            sure = "" if (confidence := each.confidence) is None else f"{confidence:.0%}"
            chords = f"{each.readings[0].key}: {each.chords}"
            yield "  ".join(
                filter(None, (each.piece + whose, each.bars, chords, each.cadence, sure))
            )

    def blocks(self) -> Iterator[Block]:
        yield self.heading
        if self.found:
            yield self.table.drop(columns="file").head(_ROWS_IN_NOTEBOOK)

    def to_dict(self) -> dict[str, Any]:
        return {
            "version": JSON_VERSION,
            "pattern": self.pattern,
            "pieces": self.pieces,
            "passages": [each.cells() for each in self.found],
            "failed": dict(self.failed),
        }

    def __repr__(self) -> str:
        return "\n".join([*self.lines(), self.heading])

    def __len__(self) -> int:
        return len(self.found)

    def __iter__(self) -> Iterator[FoundPassage]:
        return iter(self.found)

    @overload
    def __getitem__(self, index: int) -> FoundPassage: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[FoundPassage]: ...
    def __getitem__(self, index: int | slice) -> FoundPassage | Sequence[FoundPassage]:
        return self.found[index]


def find_passages(
    query: Query, sources: Iterable[PieceAnalysis], failed: Mapping[str, str]
) -> Passages:
    found: list[FoundPassage] = []
    pieces, analyses, keyless, unmarked = set(), 0, 0, 0
    for source in sources:
        marks = cadences_of(source)
        found += query.passages(source, marks)
        pieces.add(source.piece)
        analyses += 1
        keyless += not any(label.key for label in source.analysis)
        unmarked += bool(query.cadence and not marks)
    found.sort(key=lambda each: -2 if (sure := each.confidence) is None else -sure)
    remarks = remarks_on(analyses, keyless, unmarked)
    return Passages(query.pattern.text, found, len(pieces), remarks, failed)
