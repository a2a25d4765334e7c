"""Bars from a MIDI file's time signatures."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import islice

from music21_rnbert.core.limits import MAX_BARS
from music21_rnbert.core.timeline import Measure, Metre, Timeline


def bars_of(
    metres: Mapping[Fraction, Metre], signatures: Mapping[Fraction, int], end: Fraction
) -> tuple[Measure, ...]:
    """Bars up to `end`, in 4/4 until the file says otherwise."""
    bars = list(islice(_unnumbered(metres, end), MAX_BARS + 1))
    MAX_BARS.check(len(bars))
    changes = sorted(signatures)
    if changes:
        in_force = (changes[max(bisect_right(changes, bar.start) - 1, 0)] for bar in bars)
        bars = [
            replace(bar, key_signature=signatures[change])
            for bar, change in zip(bars, in_force, strict=True)
        ]
    return _numbered(bars)


def beats_of(timeline: Timeline) -> list[Fraction]:
    """The offset of every beat and barline, the last included."""
    offsets = {timeline.end}
    for bar in timeline.measures:
        beat, downbeat = bar.metre.beat_length, bar.start - bar.lead
        count = math.ceil((bar.lead + bar.length) / beat)
        offsets.update(max(downbeat + i * beat, bar.start) for i in range(count))
    return sorted(offsets)


def _unnumbered(metres: Mapping[Fraction, Metre], end: Fraction) -> Iterator[Measure]:
    """Every time signature starts a bar."""
    changes = sorted({Fraction(0): Metre(), **metres}.items())
    stops = [start for start, _ in changes[1:]]
    for (start, metre), stop in zip(
        changes, [*stops, end + changes[-1][1].bar_length], strict=True
    ):
        while start < min(stop, end):
            length = min(metre.bar_length, stop - start)
            yield Measure(start, length, 0, metre)
            start += length


def _numbered(bars: Sequence[Measure]) -> tuple[Measure, ...]:
    """Number the bars, finding pickups and split bars, which MIDI writes as short metres."""
    bars = list(bars)
    number = 0
    for i, bar in enumerate(bars):
        following = bars[i + 1].metre if i + 1 < len(bars) else bar.metre
        missing = following.bar_length - bar.length
        if i == 0 and missing > 0 and len(bars) > 1:
            bar = replace(bar, metre=following, lead=missing)
        elif i > 1 and missing == bars[i - 1].length and bars[i - 2].metre == following:
            bars[i - 1] = replace(bars[i - 1], metre=following)
            bar = replace(bar, metre=following, lead=missing)
        else:
            number += 1
        bars[i] = replace(bar, number=number)
    return tuple(bars)
