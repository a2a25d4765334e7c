"""Cut several analyses of one piece at all their boundaries."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.harmony import Harmony
from music21_rnbert.core.label import Label
from music21_rnbert.core.notes import TICKS_PER_QUARTER, Bools, Floats, Ints, Notes, to_quarters
from music21_rnbert.core.timeline import Timeline
from music21_rnbert.evaluation.common_timeline import line_up, on_one_axis
from music21_rnbert.evaluation.label_times import GAP, label_spans, labels_at
from music21_rnbert.numerics.slicing import STEPS_PER_QUARTER, slice_notes

SECONDS_PER_UNIT = 0.1


@dataclass(frozen=True, eq=False)
class Segments:
    """Segments in which no analysis changes its label and no bar ends.

    Segment `i` runs from `edges[i]` to `edges[i + 1]`, in quarter notes, or in seconds if there
    are no bars. `labels` and `codes` have a row an analysis and a column a segment, and
    index that analysis's labels and the shared `harmonies`; both hold `GAP` where it is silent.
    """

    analyses: Sequence[Analysis]
    notes: Notes | None
    edges: Floats
    labels: Ints
    codes: Ints
    harmonies: list[Harmony]

    @property
    def timeline(self) -> Timeline | None:
        return self.analyses[0].timeline if self.analyses else None

    @cached_property
    def known(self) -> Bools:
        """By code, whether it names a harmony; an unknown chord and `GAP` do not."""
        return np.array([not each.unknown for each in self.harmonies] + [False])

    @cached_property
    def time(self) -> Floats:
        """Each segment's length, less the time in which no note sounds if the notes are known."""
        if self.notes is None or not len(self.notes):
            return np.diff(self.edges)
        onset, release = self.notes.onset, np.maximum.accumulate(self.notes.release)
        after_rest = np.flatnonzero(onset[1:] > release[:-1]) + 1
        spans = np.c_[onset[np.r_[0, after_rest]], release[np.r_[after_rest - 1, -1]]]
        times = self._from_score(spans.ravel() / TICKS_PER_QUARTER)
        steps = np.diff(times)
        steps[1::2] = 0
        return np.diff(np.interp(self.edges, times, np.r_[0, np.cumsum(steps)]))

    @cached_property
    def slices(self) -> Floats:
        """How many slices of the score start in each segment; none without the notes."""
        if self.notes is None or not len(self.notes):
            return np.zeros(len(self.edges) - 1)
        # Slices are rounded to steps, so look just short of where rounding would move a label on.
        starts = (slice_notes(self.notes).start + 0.499) / STEPS_PER_QUARTER
        return self._count(self._from_score(starts))

    @cached_property
    def beats(self) -> Floats:
        """How many beats start in each segment.

        Without bars, labels on one shared grid are the beats; failing that, time is sampled evenly.
        """
        if self.timeline:
            return self._count(np.array(_beat_starts(self.timeline)))
        inside_label = (self.labels[:, 1:] == self.labels[:, :-1]) & (self.labels[:, 1:] != GAP)
        if not inside_label.any():
            return np.ones(len(self.edges) - 1)
        return np.diff(np.ceil(self.edges / SECONDS_PER_UNIT))

    @cached_property
    def exact_edges(self) -> list[Fraction]:
        times = [
            time for each in self.analyses for label in each for time in (label.start, label.end)
        ]
        times += [measure.start for measure in self.timeline.measures] if self.timeline else []
        exact = {float(time): time for time in times}
        return [exact.get(edge, Fraction(edge)) for edge in self.edges.tolist()]

    def label(self, analysis: int, segment: int) -> Label:
        return self.analyses[analysis][int(self.labels[analysis, segment])]

    def _count(self, moments: Floats) -> Floats:
        return np.diff(np.searchsorted(moments, self.edges)).astype(float)

    def _from_score(self, quarters: Floats) -> Floats:
        if self.timeline or self.notes is None:
            return quarters
        to_seconds = self.notes.timeline.tempo.to_seconds
        return np.array([to_seconds(to_quarters(round(q * TICKS_PER_QUARTER))) for q in quarters])


def cut_into_segments(analyses: Sequence[Analysis], notes: Notes | None = None) -> Segments:
    """Analyses whose bars differ from each other's, or from the score's, are lined up first."""
    if not on_one_axis(analyses, notes):
        analyses = line_up(analyses, notes)
    timeline = analyses[0].timeline if analyses else None
    spans = [label_spans(analysis) for analysis in analyses]
    barlines = [float(measure.start) for measure in timeline.measures] if timeline else [0.0]
    edges = np.unique(np.concatenate([barlines, *(each.ravel() for each in spans)]))
    vocabulary: dict[Harmony, int] = {}
    labels = np.empty((len(analyses), len(edges) - 1), dtype=np.int64)
    codes = np.empty_like(labels)
    for row, (analysis, own) in enumerate(zip(analyses, spans, strict=True)):
        labels[row] = labels_at(own, edges[:-1])
        codes[row] = np.array([*_encode(analysis, vocabulary), GAP])[labels[row]]
    return Segments(analyses, notes, edges, labels, codes, list(vocabulary))


def _encode(analysis: Analysis, vocabulary: dict[Harmony, int]) -> list[int]:
    """Harmonies are slow to hash and mostly shared between labels, so each is looked up once."""
    distinct = {id(label.harmony): label.harmony for label in analysis}
    code = {key: vocabulary.setdefault(value, len(vocabulary)) for key, value in distinct.items()}
    return [code[id(label.harmony)] for label in analysis]


def _beat_starts(timeline: Timeline) -> list[float]:
    starts = []
    for measure in timeline.measures:
        beat = measure.metre.beat_length
        time, end = measure.start + -measure.lead % beat, measure.end
        while time < end:
            starts.append(float(time))
            time += beat
    return starts
