"""Move a reference that was timed on another recording onto the annotators' clock and pitch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import AlignmentError
from music21_rnbert.core.timeline import Span
from music21_rnbert.evaluation.rules import sound
from music21_rnbert.evaluation.segments import cut_into_segments

_NO_CHORD, _UNKNOWN = 12, 13


class Clock(NamedTuple):
    """Times become `stretch * time + offset`, and chords go up by `shift` semitones."""

    stretch: float = 1.0
    offset: float = 0.0
    shift: int = 0

    def apply(self, analysis: Analysis) -> Analysis:
        stretch, offset = (Fraction(value).limit_denominator(10**6) for value in self[:2])
        fifths = (7 * self.shift + 6) % 12 - 6
        labels = [
            replace(
                label,
                span=Span(stretch * label.start + offset, stretch * label.end + offset),
                harmony=label.harmony.transposed(fifths) if fifths else label.harmony,
                text="" if fifths else label.text,
            )
            for label in analysis
        ]
        return replace(analysis, labels=labels)


@dataclass(frozen=True)
class ClockSearch:
    """The stretches, offsets in seconds, and shifts in semitones to try."""

    stretches: Sequence[float] = tuple(step / 500 for step in range(490, 511))
    offsets: Sequence[float] = tuple(step / 10 for step in range(-150, 151))
    shifts: Sequence[int] = (0, -1, 1)

    def fit(self, reference: Analysis, people: Sequence[Analysis]) -> list[Clock]:
        """One time map for the best mean `root` score, then each person's own best shift.

        Fitting on agreement flatters it, so a model's output is refused, and so are analyses with
        bars, which have one clock already.
        """
        for analysis in (reference, *people):
            name = analysis.source or analysis.annotator.name or "an analysis"
            if analysis.timeline:
                raise AlignmentError(f"{name} has bars; only times in seconds may be stretched")
            if analysis.annotator.automatic:
                raise AlignmentError(f"{name} is automatic; fitting its clock would flatter it")
        runs = _root_runs(reference)
        shared = self._best(runs, people)
        only = replace(self, stretches=[shared.stretch], offsets=[shared.offset])
        return [only._best(runs, [person]) for person in people]

    def _best(self, runs: tuple[np.ndarray, np.ndarray], people: Sequence[Analysis]) -> Clock:
        edges, roots = runs
        stretches, offsets = np.array(self.stretches), np.array(self.offsets)
        spans = np.array([edges[:-1], edges[1:]])[..., None, None] * stretches[:, None] + offsets
        times, totals = _time_so_far(people, reach=np.abs(spans).max(initial=0))
        matched = np.zeros((len(self.shifts), len(stretches), len(offsets)))
        for root in np.unique(roots[roots != _UNKNOWN]):
            for row, shift in zip(matched, self.shifts, strict=True):
                heard = root if root == _NO_CHORD else (root + shift) % 12
                before, after = np.interp(spans[:, roots == root], times, totals[heard])
                row += (after - before).sum(axis=0)
        departure = np.abs(stretches[:, None] - 1) * 100 + np.abs(offsets)
        scores = matched / stretches[:, None] - 1e-9 * departure  # the mildest map wins a tie
        shift, stretch, offset = np.unravel_index(scores.argmax(), scores.shape)
        return Clock(float(stretches[stretch]), float(offsets[offset]), self.shifts[shift])


def _roots(analyses: Sequence[Analysis], gap: int) -> tuple[np.ndarray, np.ndarray]:
    """Common edges, and each analysis's root between them."""
    segments = cut_into_segments(analyses)
    roots = [
        sound(each).root if each.chord else _UNKNOWN if each.unknown else _NO_CHORD
        for each in segments.harmonies
    ]
    return segments.edges, np.array([*roots, gap])[segments.codes]


def _root_runs(reference: Analysis) -> tuple[np.ndarray, np.ndarray]:
    edges, (roots,) = _roots([reference], gap=_UNKNOWN)
    starts = np.flatnonzero(np.diff(roots, prepend=-1))
    return np.r_[edges[starts], edges[-1]], roots[starts]


def _time_so_far(people: Sequence[Analysis], reach: float) -> tuple[np.ndarray, np.ndarray]:
    """For each root, the time that people have given it so far; beyond their ends, no chord."""
    edges, roots = _roots(people, gap=_NO_CHORD)
    times = np.r_[edges[0] - reach - 1, edges, edges[-1] + reach + 1]
    roots = np.pad(roots, ((0, 0), (1, 1)), constant_values=_NO_CHORD)
    votes = (roots == np.arange(_NO_CHORD + 1)[:, None, None]).sum(axis=1)
    return times, np.pad(np.cumsum(votes * np.diff(times), axis=1), ((0, 0), (1, 0)))
