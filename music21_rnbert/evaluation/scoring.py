"""Apply rules to a piece's segments, and add up the time that matches and the time that counts."""

import operator
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property

import numpy as np

from music21_rnbert.core.harmony import Harmony
from music21_rnbert.core.notes import Bools, Floats, Ints
from music21_rnbert.evaluation.label_times import GAP
from music21_rnbert.evaluation.rules import Rule, sound
from music21_rnbert.evaluation.segments import Segments

SEGMENTATION = ("overseg", "underseg", "seg")
UNSAID = -1
_NO_CHORD = Harmony(None, None)


def measure_names(rules: Sequence[Rule]) -> list[str]:
    """The measures that some rules give, in the order of the columns of `Scorer.totals`."""
    per_slice = [f"{rule.name}_per_slice" for rule in rules if rule.per_slice]
    return [*(rule.name for rule in rules), *per_slice, *SEGMENTATION]


def class_numbers(features: Iterable[Hashable | None]) -> list[int]:
    """Number equal features alike. None is `UNSAID`."""
    numbers: dict[Hashable, int] = {}
    return [UNSAID if each is None else numbers.setdefault(each, len(numbers)) for each in features]


def share(matched: Floats, counted: Floats) -> Floats:
    """NaN where nothing counted."""
    ratio = np.divide(matched, counted, out=np.full(np.shape(matched), np.nan), where=counted > 0)
    return np.minimum(ratio, 1)


class Scorer:
    """Some rules, worked out once for each harmony of a piece."""

    def __init__(self, segments: Segments, rules: Sequence[Rule]) -> None:
        self.segments, self.rules = segments, rules
        # GAP indexes the last harmony, so an estimate that is silent says "no chord".
        self._harmonies = harmonies = [*segments.harmonies, _NO_CHORD]
        self._features = [[rule.feature(each) for each in harmonies] for rule in rules]
        shape = len(rules), len(harmonies)
        self._classes = np.array([*map(class_numbers, self._features)], dtype=int).reshape(shape)
        self._says = (self._classes != UNSAID) & segments.known
        self._counts = self._says.copy()
        for row, rule in zip(self._counts, rules, strict=True):
            if rule.counts:
                row &= [rule.counts(each) for each in harmonies]
        self._per_slice = [index for index, rule in enumerate(rules) if rule.per_slice]

    def totals(
        self, reference: int, estimate: int, within: int | None = None, *, partial: bool
    ) -> Floats:
        """A row of what matched over a row of what counted, with a column for each measure.

        Where the estimate is silent it is wrong, or, if it may be `partial`, left out. `within`
        is a third analysis: only what it annotates too is counted.
        """
        codes = self.segments.codes[[reference, estimate]]
        if within is not None:
            codes[0, ~self.segments.known[self.segments.codes[within]]] = GAP
        verdicts, column = self._distinct_verdicts(codes, partial)
        return np.hstack([self._add_up(verdicts, column), self._segmentation(codes, partial)])

    def totals_any(self, references: Sequence[int], estimate: int, *, partial: bool) -> Floats:
        """Totals in which it is enough to match any one reference. Segmentation has none."""
        each = [self.by_segment(reference, estimate, partial=partial) for reference in references]
        total = self._add_up(np.any(each, axis=0), np.arange(len(self.segments.time)))
        return np.hstack([total, np.zeros((2, len(SEGMENTATION)))])

    def by_segment(self, reference: int, estimate: int, *, partial: bool) -> Bools:
        """Whether each segment matches, and whether it counts: shape (2, rules, segments)."""
        verdicts, column = self._distinct_verdicts(
            self.segments.codes[[reference, estimate]], partial
        )
        return verdicts[:, :, column]

    def verdicts(self, reference: Ints, estimate: Ints, *, partial: bool) -> tuple[Bools, Bools]:
        """Whether pairs of harmony codes match, and whether they count; a row for each rule."""
        expected, found = self._classes[:, reference], self._classes[:, estimate]
        same = expected == found
        for row, rule, features in zip(same, self.rules, self._features, strict=True):
            if rule.match is not operator.eq:
                row[:] = [
                    features[a] is not None
                    and features[b] is not None
                    and rule.match(features[a], features[b])
                    for a, b in zip(reference.tolist(), estimate.tolist(), strict=True)
                ]
        if partial:
            comparable = self._says[:, estimate]
        else:  # chord symbols are not wrong about the key: they never speak of it
            comparable = (found != UNSAID).any(axis=1, keepdims=True)
        counted = self._counts[:, reference] & comparable
        return same & counted, counted

    def _distinct_verdicts(self, codes: Ints, partial: bool) -> tuple[Bools, Ints]:
        """Verdicts with a column for each two harmonies that meet, and each segment's column."""
        size = len(self._harmonies)
        pairs, column = np.unique(codes[0] % size * size + codes[1] % size, return_inverse=True)
        return np.array(self.verdicts(pairs // size, pairs % size, partial=partial)), column

    def _add_up(self, verdicts: Bools, column: Ints) -> Floats:
        by_time = verdicts @ np.bincount(column, self.segments.time)
        by_slice = verdicts[:, self._per_slice] @ np.bincount(column, self.segments.slices)
        return np.hstack([by_time, by_slice])

    @cached_property
    def _chords(self) -> Ints:
        return np.array(class_numbers(sound(each, extended=True) for each in self._harmonies))

    def _segmentation(self, codes: Ints, partial: bool) -> Floats:
        """One less the directional Hamming distances, with the time left out closed up."""
        time = self.segments.time
        kept = (time > 0) & (self.segments.known[codes].all(axis=0) if partial else codes[0] != GAP)
        if not self.segments.known[codes[0, kept]].any():
            return np.zeros((2, len(SEGMENTATION)))
        chords, time = self._chords[codes[:, kept]], time[kept]
        changes = np.ones(chords.shape, dtype=bool)
        changes[:, 1:] = chords[:, 1:] != chords[:, :-1]
        cuts = np.flatnonzero(changes.any(axis=0))
        overlaps = np.add.reduceat(time, cuts)
        over, under = (
            np.maximum.reduceat(overlaps, np.flatnonzero(row)).sum() for row in changes[:, cuts]
        )
        return np.array([[over, under, min(over, under)], [time.sum()] * len(SEGMENTATION)])
