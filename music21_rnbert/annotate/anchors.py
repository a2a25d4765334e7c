"""An analysis taken apart into one origin for each label, and put together where they now stand."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise, zip_longest
from statistics import median_low
from typing import Any

from music21_rnbert.annotate.elements import Origin
from music21_rnbert.core.analysis import GLOBAL_KEY, Analysis
from music21_rnbert.core.label import Label, Mark, Variant
from music21_rnbert.core.timeline import Span, Timeline


def origins_of(analysis: Analysis, row: int, **flags: Any) -> list[Origin]:
    header = replace(analysis, labels=(), timeline=None, marks=(), variants=())
    starts = [label.start for label in analysis]

    def during(time: Fraction) -> int:
        return max(bisect_right(starts, time) - 1, 0)

    marks: dict[int, list[Mark]] = {}
    for mark in analysis.marks:
        marks.setdefault(during(mark.time), []).append(mark)
    variants: dict[int, list[Variant]] = {}
    for variant in analysis.variants:
        variants.setdefault(during(variant.labels[0].start), []).append(variant)
    changes = {label.start for label in analysis.key_changes}
    return [
        Origin(
            header,
            row,
            replace(label, timeline=None),
            index,
            marks=tuple(marks.get(index, ())),
            variants=tuple(variants.get(index, ())),
            starts_key=label.start in changes,
            before_gap=not after or after.start > label.end,
            **flags,
        )
        for index, (label, after) in enumerate(zip_longest(analysis, analysis[1:]))
    ]


def as_inserted(
    origins: Mapping[Fraction, Origin], timeline: Timeline, stretch: Fraction | None = None
) -> Analysis:
    """The analysis without edits, but moved, stretched and transposed as the music has been."""
    stretch = stretch or _stretch(origins)
    labels, marks, variants = [], list[Mark](), list[Variant]()
    for (start, origin), end in zip(origins.items(), [*origins, timeline.end][1:], strict=True):
        shift = start - origin.label.start * stretch
        end = min(end, origin.label.end * stretch + shift) if origin.before_gap else end
        labels.append(replace(origin.label.transposed(origin.fifths), span=Span(start, end)))
        marks += (mark._replace(time=mark.time * stretch + shift) for mark in origin.marks)
        for name, readings in origin.variants:
            moved = (_moved(each.transposed(origin.fifths), stretch, shift) for each in readings)
            variants.append(Variant(name, tuple(e for e in moved if e.end <= timeline.end)))
    first = next(iter(origins.values()))
    metadata = first.header.metadata
    return replace(
        first.header,
        labels=labels,
        timeline=timeline,
        metadata={k: v for k, v in metadata.items() if not (first.fifths and k == GLOBAL_KEY)},
        marks=tuple(mark for mark in marks if 0 <= mark.time <= timeline.end),
        variants=tuple(variant for variant in variants if variant.labels),
    )


def _moved(label: Label, stretch: Fraction, shift: Fraction) -> Label:
    return replace(label, span=Span(label.start * stretch + shift, label.end * stretch + shift))


def _stretch(origins: Mapping[Fraction, Origin]) -> Fraction:
    """How much longer the music has become, as by `augmentOrDiminish`."""
    ratios = [
        (then - now) / (after.label.start - origin.label.start)
        for (now, origin), (then, after) in pairwise(origins.items())
        if after.header is origin.header and after.index == origin.index + 1
    ]
    return median_low(ratios or [Fraction(1)])
