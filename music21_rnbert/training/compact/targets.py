"""An analysis as classes for each slice."""

from collections import Counter
from collections.abc import Iterable, Mapping
from enum import IntEnum
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.harmony import Numeral
from music21_rnbert.core.label import Mark
from music21_rnbert.core.notes import Ints, to_ticks
from music21_rnbert.numerics.prediction import CADENCES
from music21_rnbert.numerics.slicing import Slices, spans_at, to_steps

# What torch's cross-entropy passes over.
UNKNOWN = -100


class Target(IntEnum):
    KEY = 0
    NUMERAL = 1
    CHORD_CHANGE = 2
    CADENCE = 3
    PHRASE_END = 4


def common_numerals(analyses: Iterable[Analysis]) -> list[Numeral]:
    """Those in two analyses or more; of a single analysis, all of them."""
    used = [set(map(Numeral.of, {label.harmony for label in each})) for each in analyses]
    counts = Counter(numeral for numerals in used for numeral in numerals if numeral)
    return sorted(numeral for numeral, count in counts.items() if count >= min(len(used), 2))


def slice_targets(slices: Slices, analysis: Analysis, classes: Mapping[Numeral, int]) -> Ints:
    """(slices, Target). All is UNKNOWN in a gap, as are marks that the analysis never uses."""
    numeral_of = cache(Numeral.of)
    labels = [label for label in analysis if label.key and label.chord]
    targets = np.full((len(slices), len(Target)), UNKNOWN)
    if not labels:
        return targets
    current, labelled = spans_at(slices, [label.span for label in labels])

    # Numerals outside the vocabulary still differ from each other, and so mark chord changes.
    numerals = [numeral_of(label.harmony) for label in labels]
    identity = {numeral: index for index, numeral in enumerate(numerals)}
    rows = [
        (label.key.index, classes.get(numeral, UNKNOWN), identity[numeral])
        for label, numeral in zip(labels, numerals, strict=True)
        if label.key and numeral
    ]
    by_slice = np.array(rows)[current]
    targets[:, [Target.KEY, Target.NUMERAL]] = by_slice[:, :2]
    targets[:, Target.CHORD_CHANGE] = np.diff(by_slice, axis=0, prepend=-1).any(axis=1)

    marks = [*map(Mark.of, analysis), *analysis.marks]
    cadences = [(m, CADENCES.index(kind)) for m in marks if (kind := _cadence(m)) in CADENCES[1:]]
    targets[:, Target.CADENCE] = _events(slices, cadences)
    targets[:, Target.PHRASE_END] = _events(slices, [(m, 1) for m in marks if "}" in m.phrase])
    targets[~labelled] = UNKNOWN
    return targets


def _cadence(mark: Mark) -> str:
    """Without a subtype, as in `HC.SIM`."""
    return mark.cadence.partition(".")[0]


def _events(slices: Slices, events: list[tuple[Mark, int]]) -> Ints:
    if not events:
        return np.full(len(slices), UNKNOWN)
    steps = to_steps(np.array([to_ticks(mark.time) for mark, _ in events]))
    return place_events(slices.start, steps, [kind for _, kind in events])


def place_events(starts: Ints, times: Ints, kinds: ArrayLike) -> Ints:
    """Each event's class at the first slice from its time on, and 0 elsewhere."""
    column = np.zeros(len(starts) + 1, dtype=np.int64)
    column[np.searchsorted(starts, times)] = kinds
    return column[:-1]
