"""What each table of a summary counts in one analysis."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

from music21_rnbert.core.label import Label
from music21_rnbert.core.relations import relative_key
from music21_rnbert.queries.passages import Query, cadences_of
from music21_rnbert.queries.progressions import (
    Meaning,
    Progression,
    progressions,
    readings_of,
    triad_of,
)
from music21_rnbert.queries.rows import PieceAnalysis
from music21_rnbert.queries.steps import is_held

ARROW = " → "
_QUARTERS_A_SECOND = 2


class Occurrence(NamedTuple):
    """An item at a label, whose columns decide its group. `None` adds to the whole of a rate."""

    item: str | None
    label: Label
    number: float = 1
    time: float = 0


@dataclass(frozen=True)
class Counting:
    """One analysis, and the summary's settings."""

    source: PieceAnalysis
    exact: bool = False
    query: Query | None = None

    @cached_property
    def progressions(self) -> list[Progression]:
        return progressions(self.source.analysis)

    @cached_property
    def timed(self) -> list[tuple[Meaning, Label, float]]:
        """Each reading with its quarter notes, of which a pivot gives half to each key."""
        scale = 1 if self.source.analysis.timeline else _QUARTERS_A_SECOND
        return [
            (meaning, each.heard(place), scale * _length(label) / len(readings_of(label)))
            for each in self.progressions
            for place, (meaning, label) in enumerate(zip(each.meanings, each.labels, strict=True))
        ]

    @cached_property
    def places(self) -> list[tuple[Progression, range]]:
        assert self.query
        marks = cadences_of(self.source)
        return [(each, at) for each, at, _ in self.query.places(self.progressions, marks)]

    def name(self, meaning: Meaning) -> str:
        return meaning.figure if self.exact else meaning.name

    def chords(self) -> Iterator[Occurrence]:
        return (Occurrence(self.name(each), label, 1, time) for each, label, time in self.timed)

    def families(self) -> Iterator[Occurrence]:
        return (Occurrence(each.family.value, label, 1, time) for each, label, time in self.timed)

    def transitions(self) -> Iterator[Occurrence]:
        for each in self.progressions:
            for place, pair in enumerate(pairwise(each.meanings), 1):
                if not is_held(each.meanings, place, exact=self.exact):
                    yield Occurrence(ARROW.join(map(self.name, pair)), each.heard(place))

    def key_plans(self) -> Iterator[Occurrence]:
        main = self.source.analysis.main_key
        if main and self.progressions:
            keys = (harmony.key for each in self.progressions for harmony in each.readings)
            names = (relative_key(key, main) for key, _ in groupby(keys) if key)
            plan = " ".join(name for name, _ in groupby(names))
            yield Occurrence(plan, self.progressions[0].heard(0))

    def harmonic_rhythm(self) -> Iterator[Occurrence]:
        """A chord is new if its root or triad is, whatever the key does."""
        before = None
        for label in self.source.analysis:
            if (chord := label.chord) and (position := label.position):
                yield Occurrence(None, label, _length(label) / position.measure.metre.bar_length)
                if before != (before := (chord.root, triad_of(chord.quality))):
                    yield Occurrence("chords", label)

    def cadences(self) -> Iterator[Occurrence]:
        analysis = self.source.analysis
        for mark in cadences_of(self.source) if analysis.labels else ():
            yield Occurrence(mark.cadence, analysis.at_time(mark.time) or analysis[-1])

    def passages(self) -> Iterator[Occurrence]:
        assert self.query
        for label in self.source.analysis:
            if label.key and label.chord:
                yield Occurrence(None, label, 0.01)
        for found, place in self.places:
            yield Occurrence(self.query.pattern.text, found.heard(place.start))

    def before(self) -> Iterator[Occurrence]:
        for found, place in self.places:
            if place.start:
                name = self.name(found.meanings[place.start - 1])
                yield Occurrence(name, found.heard(place.start))

    def after(self) -> Iterator[Occurrence]:
        for found, place in self.places:
            if place.stop < len(found.labels):
                yield Occurrence(self.name(found.meanings[place.stop]), found.heard(place.start))


def _length(label: Label) -> float:
    return float(label.end) - float(label.start)


class Topic(NamedTuple):
    """A table of shares, or with `rate` of one item against something else, which that names."""

    title: str
    item: str
    occurrences: Callable[[Counting], Iterator[Occurrence]]
    is_timed: bool = False
    rate: str = ""


OF_CORPUS = {
    "chords": Topic("Chords", "chord", Counting.chords, is_timed=True),
    "families": Topic("Chord families", "family", Counting.families, is_timed=True),
    "transitions": Topic("Changes of chord", "transition", Counting.transitions),
    "key_plans": Topic("Key plans", "plan", Counting.key_plans),
    "harmonic_rhythm": Topic("Harmonic rhythm", "of", Counting.harmonic_rhythm, rate="per_bar"),
    "cadences": Topic("Cadences", "cadence", Counting.cadences),
}
OF_PATTERN = {
    "passages": Topic("Passages of {}", "pattern", Counting.passages, rate="per_100_labels"),
    "before": Topic("What precedes {}", "chord", Counting.before),
    "after": Topic("What follows {}", "chord", Counting.after),
}
TOPICS = OF_CORPUS | OF_PATTERN
