"""Carry labels and marks from one time axis to another."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from math import ceil
from typing import NamedTuple

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.label import Label, Variant
from music21_rnbert.core.timeline import Measure, Span, Timeline
from music21_rnbert.numerics.alignment.bars import Placement

# Times in files are rounded. One so near a simple division of the beat is taken to mean it.
_SNAP_SECONDS = 0.006
_DIVISIONS = (1, 2, 3, 4, 6, 8, 12, 16, 24)
_FINEST_DIVISION = 10080


class Lost(NamedTuple):
    """A label on a beat that the score does not have, and where its bar starts there."""

    label: Label
    bar_start: Fraction


def by_bars(
    analysis: Analysis, kept: Sequence[Placement], timeline: Timeline
) -> tuple[Analysis, list[Lost]]:
    """The analysis on `timeline`, and the labels that lay outside the bars they belong to."""
    ends = [placement.bar.end for placement in kept]
    labels, lost = _moved(analysis.labels, kept, ends, timeline)
    variants = []
    for name, own in analysis.variants:
        moved, lost_too = _moved(own, kept, ends, timeline)
        variants += [Variant(name, tuple(moved))] if moved else []
        lost += lost_too
    marks = []
    for mark in analysis.marks:
        index = bisect_right(ends, mark.time)
        if index < len(kept) and kept[index].bar.start <= mark.time:
            marks.append(mark._replace(time=kept[index].move(mark.time)))
        elif index and ends[index - 1] == mark.time:
            marks.append(mark._replace(time=kept[index - 1].move(mark.time)))
    return replace(
        analysis, labels=labels, timeline=timeline, marks=tuple(marks), variants=tuple(variants)
    ), lost


def _moved(
    given: Sequence[Label], kept: Sequence[Placement], ends: list[Fraction], timeline: Timeline
) -> tuple[list[Label], list[Lost]]:
    labels, lost = [], []
    for label in given:
        spans: list[Span] = []
        index = first = bisect_right(ends, label.start)
        while index < len(kept) and kept[index].bar.start < label.end:
            placement = kept[index]
            start = placement.move(max(label.start, placement.bar.start))
            end = placement.move(label.end)
            if start < end:
                joined = spans and spans[-1].end == start
                spans.append(Span(spans.pop().start if joined else start, end))
            index += 1
        labels += [replace(label, span=span, timeline=timeline) for span in spans[:1]]
        labels += [replace(label, span=span, cadence="", phrase="") for span in spans[1:]]
        if not spans and index > first:
            lost.append(Lost(label, kept[first].move(kept[first].bar.start)))
    return labels, lost


def from_seconds(analysis: Analysis, timeline: Timeline) -> Analysis:
    """Place an analysis by the tempo map, with bars added where it runs past the end."""
    tempo = timeline.tempo

    def offset(seconds: Fraction) -> Fraction:
        exact = max(tempo.to_offset(float(seconds)), 0.0)
        for division in _DIVISIONS:
            simple = Fraction(round(exact * division), division)
            if abs(tempo.to_seconds(simple) - float(seconds)) <= _SNAP_SECONDS:
                return simple
        return Fraction(round(exact * _FINEST_DIVISION), _FINEST_DIVISION)

    moved = _retimed(analysis, offset, timeline)
    return replace(moved, timeline=_extended(timeline, moved[-1].end)) if moved else moved


def to_seconds(analysis: Analysis) -> Analysis:
    return _retimed(analysis, lambda time: Fraction(analysis.seconds(time)), None)


def _retimed(
    analysis: Analysis, convert: Callable[[Fraction], Fraction], timeline: Timeline | None
) -> Analysis:
    def retimed(given: Sequence[Label]) -> tuple[Label, ...]:
        labels: list[Label] = []
        for label in given:
            start, end = convert(label.start), convert(label.end)
            start = max(start, labels[-1].end) if labels else start
            if start < end:
                labels.append(replace(label, span=Span(start, end), timeline=timeline))
        return tuple(labels)

    return replace(
        analysis,
        labels=retimed(analysis.labels),
        timeline=timeline,
        marks=tuple(mark._replace(time=convert(mark.time)) for mark in analysis.marks),
        variants=tuple(Variant(name, retimed(labels)) for name, labels in analysis.variants),
    )


def _extended(timeline: Timeline, end: Fraction) -> Timeline:
    """The bars at most double in number; the last one added takes whatever time is left."""
    measures = list(timeline.measures)
    metre = measures[-1].metre
    count = min(ceil((end - timeline.end) / metre.bar_length), len(measures))
    for remaining in range(count, 0, -1):
        last = measures[-1]
        length = metre.bar_length if remaining > 1 else end - last.end
        measures.append(Measure(last.end, length, last.number + 1, metre))
    return replace(timeline, measures=tuple(measures))
