"""Labels that a program has moved to a neighbour's note, put back on their own beats."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from fractions import Fraction
from itertools import combinations, pairwise

import numpy as np

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.harmony import Harmony
from music21_rnbert.core.label import Label
from music21_rnbert.core.notes import Notes, to_quarters, to_ticks
from music21_rnbert.core.printed_label import PrintedLabel
from music21_rnbert.core.timeline import Span
from music21_rnbert.numerics.note_time import share_in_chord

_MOST_TOGETHER, _NEAREST_ONSETS = 4, 8
_LEAST_GAIN = 0.05  # in the share of notes that lie in their chords


def on_recorded_beats(
    printed: Mapping[PrintedLabel, Fraction], written: Mapping[Fraction, str], notes: Notes
) -> dict[PrintedLabel, Fraction]:
    """MuseScore 3 exports a label under a held note, or a rest, at the start of that note."""
    together: dict[Fraction, list[PrintedLabel]] = {}
    for label, time in printed.items():
        together.setdefault(time, []).append(label)
    times, beats, placed = sorted(together), sorted(written), dict(printed)
    for time, following in pairwise([*times, notes.timeline.end]):
        end = min(following, notes.timeline.locate(time).measure.end)
        own = beats[bisect_left(beats, time) : bisect_left(beats, end)]
        own = [beat for beat in own if beat == time or _is_under_held_note(time, beat, notes)]
        labels = [label for label in together[time] if label.may_be_early]
        texts = [written[beat] for beat in own], [label.text for label in labels]
        for _, first, last, start, stop in SequenceMatcher(None, *texts).get_opcodes():
            placed.update(zip(labels[start:stop], own[first:last], strict=False))
    return placed


def _is_under_held_note(start: Fraction, beat: Fraction, notes: Notes) -> bool:
    is_held = (notes.onset == to_ticks(start)) & (notes.release > to_ticks(beat))
    is_struck = (notes.onset == to_ticks(beat)) & (notes.part == notes.part.max())
    return bool(is_held.any() or not is_struck.any())


def where_they_fit(
    analysis: Analysis, notes: Notes, *, last_counts: bool
) -> dict[Fraction, Sequence[Fraction]]:
    """For chords that share a moment, an onset for each, if the notes bear out one after another.

    They keep their order and their measure, and the first or the last stays where it is. In
    `analysis` the first is the label and the others its alternatives, unless the `last_counts`.
    """
    moves: dict[Fraction, Sequence[Fraction]] = {}
    before: Label | None = None
    for label in analysis:
        chords = [each.harmony for each in label.alternatives]
        chords.insert(len(chords) * last_counts, label.harmony)
        is_shared = 1 < len(chords) <= _MOST_TOGETHER and all(each.chord for each in chords)
        if is_shared and (times := _best_times(chords, label, before, notes)):
            moves[label.start] = times
            label = Label(Span(times[-1], label.end), chords[-1])
        before = label
    return moves


def _best_times(
    chords: list[Harmony], label: Label, before: Label | None, notes: Notes
) -> Sequence[Fraction]:
    measure = notes.timeline.locate(label.start).measure
    start = max(measure.start, before.start) if before else label.start
    end = min(measure.end, label.end)
    near = notes.where((notes.onset < to_ticks(end)) & (notes.release > to_ticks(start)))
    onsets = [time for time in map(to_quarters, np.unique(near.onset)) if time >= start]
    onsets = [time for time in onsets if not before or time > before.start]

    def fit(times: Sequence[Fraction], harmonies: list[Harmony]) -> float:
        spans = map(Span, times, [*times[1:], end])
        labels = list(map(Label, spans, harmonies))
        if before and start < times[0]:
            labels.append(replace(before, span=Span(start, times[0])))
        lengths = [float(each.span.length / (end - start)) for each in labels]
        return float(np.nansum(share_in_chord(labels, near) * lengths))

    best = max(_spreads(label.start, onsets, len(chords)), key=lambda t: fit(t, chords), default=())
    as_it_is = max(fit([label.start], [each]) for each in chords)
    return best if best and fit(best, chords) > as_it_is + _LEAST_GAIN else ()


def _spreads(time: Fraction, onsets: list[Fraction], count: int) -> Iterator[Sequence[Fraction]]:
    earlier = onsets[: bisect_left(onsets, time)][-_NEAREST_ONSETS:]
    later = onsets[bisect_right(onsets, time) :][:_NEAREST_ONSETS]
    yield from ((*others, time) for others in combinations(earlier, count - 1))
    yield from ((time, *others) for others in combinations(later, count - 1))
