"""Label the repeats that a score writes out and its analysis does not."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby, takewhile

import numpy as np

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.notes import Bools, Ints
from music21_rnbert.core.timeline import Timeline
from music21_rnbert.numerics.alignment import moving
from music21_rnbert.numerics.alignment.bars import Placement, whole_bars
from music21_rnbert.numerics.note_time import SoundingTime

_PARTS_OF_A_BAR = 12
_CANDIDATES = 16
_MOST = 0.7  # the bars at the seams of a repeat may differ, as when it starts with an upbeat


def twins(
    kept: Sequence[Placement], timeline: Timeline, sound: SoundingTime, *, open_ends: bool
) -> list[Placement]:
    """Labelled bars, each placed on a bar that the route passed over and that has the same notes.

    Bars before the first and after the last labelled one are taken only with `open_ends`, or once
    another repeat is found: a partial analysis stays partial.
    """
    bars = whole_bars(timeline)
    starts = [bar.start for bar in bars]
    covered = np.zeros(len(bars), dtype=bool)
    for slot in (placement.slot for placement in kept if placement.slot):
        covered[bisect_right(starts, slot.start) - 1 : bisect_left(starts, slot.end)] = True
    gaps = list(_gaps(covered))
    inner = [gap for gap in gaps if gap.start > 0 and gap.stop < len(bars)]
    if not (gaps if open_ends else inner):
        return []
    start, end = np.array([(bar.start, bar.end) for bar in bars], dtype=float).T
    notes = sound.between(np.linspace(start, end, _PARTS_OF_A_BAR + 1, axis=1)).reshape(
        len(bars), -1
    )
    _, kinds = np.unique(np.rint(notes * 1000).astype(int), axis=0, return_inverse=True)
    originals = np.where(covered, kinds, -1)
    found = {gap: _twins_of(gap, originals, kinds) for gap in gaps}
    if not (open_ends or any(found[gap] for gap in inner)):
        return []
    return [Placement(bars[twin], bars[bar]) for pairs in found.values() for bar, twin in pairs]


def with_copies(analysis: Analysis, copies: Sequence[Placement]) -> Analysis:
    """The analysis with all that it has in each placement's bar on its slot as well."""
    assert analysis.timeline
    labels, marks = list(analysis.labels), list(analysis.marks)
    variants = list(analysis.variants)
    runs: list[list[Placement]] = []
    for copy in copies:
        if not runs or runs[-1][-1].bar.end != copy.bar.start:
            runs.append([])
        runs[-1].append(copy)
    for run in runs:
        start, end = run[0].bar.start, run[-1].bar.end
        first = bisect_right(analysis.labels, start, key=lambda label: label.end)
        last = bisect_left(analysis.labels, end, key=lambda label: label.start)
        own_marks = tuple(mark for mark in analysis.marks if start <= mark.time < end)
        original = replace(analysis, labels=analysis.labels[first:last], marks=own_marks)
        copied, _ = moving.by_bars(original, run, analysis.timeline)
        labels += copied.labels
        marks += copied.marks
        variants += copied.variants
    labels.sort(key=lambda label: label.start)
    return replace(analysis, labels=labels, marks=tuple(sorted(marks)), variants=tuple(variants))


def _gaps(covered: Bools) -> Iterator[range]:
    for is_covered, run in groupby(range(len(covered)), covered.__getitem__):
        if not is_covered and len(indices := list(run)) > 1:
            yield range(indices[0], indices[-1] + 1)


def _twins_of(gap: range, originals: Ints, kinds: Ints) -> list[tuple[int, int]]:
    """Fill a gap with the longest runs of like bars; nothing, unless they fill most of it.

    `kinds` numbers the bars by their notes, and `originals` is the same with -1 in the gaps.
    """

    def run_length(bar: int, twin: int) -> int:
        pairs = zip(kinds[bar : gap.stop], originals[twin:], strict=False)
        return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))

    found: list[tuple[int, int]] = []
    bar = gap.start
    while bar < gap.stop:
        alike = np.flatnonzero(originals == kinds[bar])
        nearest = alike[np.argsort(abs(alike - bar))[:_CANDIDATES]].tolist()
        twin = max(nearest, key=partial(run_length, bar), default=bar)
        length = run_length(bar, twin)
        found += [(bar + step, twin + step) for step in range(length)]
        bar += max(length, 1)
    return found if len(found) >= _MOST * len(gap) else []
