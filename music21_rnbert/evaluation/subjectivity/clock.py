"""Move a reference that was timed on another recording onto the annotators' clock and pitch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import AlignmentError
from music21_rnbert.core.timeline import Span
from music21_rnbert.evaluation.clock_search import matching_time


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
    """What `reference_agreement` tries, to fit a reference that was timed on another recording.

    Parameters
    ----------
    stretches
        Factors on the reference's times, for a recording that runs faster or slower.
    offsets
        Seconds by which the reference is moved later.
    shifts
        Semitones by which its chords are moved up.

    Examples
    --------
    >>> ClockSearch(offsets=range(-30, 31), shifts=[0])
    <ClockSearch: stretches 0.98 to 1.02, offsets -30 to 30, shifts 0 to 0>
    """

    stretches: Sequence[float] = tuple(step / 500 for step in range(490, 511))
    offsets: Sequence[float] = tuple(step / 10 for step in range(-150, 151))
    shifts: Sequence[int] = (0, -1, 1)

    def __repr__(self) -> str:
        ranges = (
            f"{name} {min(values):g} to {max(values):g}" for name, values in vars(self).items()
        )
        return f"<ClockSearch: {', '.join(ranges)}>"

    def fit(self, reference: Analysis, people: Sequence[Analysis]) -> list[Clock]:
        """One time map for the best mean `root` score, then each person's own best shift.

        Fitting on agreement flatters it, so a model's output is refused, and so are analyses with
        bars, which have one clock already.

        Parameters
        ----------
        reference
            The analysis to move.
        people
            The analyses to fit it to, all of one recording.

        Examples
        --------
        >>> a, b, c = music21_rnbert.read_all("measuring/songs/song-1.jams")
        >>> ClockSearch().fit(a, [b])
        [Clock(stretch=1.0, offset=0.0, shift=0)]
        """
        for analysis in (reference, *people):
            name = analysis.source or analysis.annotator.name or "an analysis"
            if analysis.timeline:
                raise AlignmentError(f"{name} has bars; only times in seconds may be stretched")
            if analysis.annotator.automatic:
                raise AlignmentError(f"{name} is automatic; fitting its clock would flatter it")
        shared = self._best(reference, people)
        only = replace(self, stretches=[shared.stretch], offsets=[shared.offset])
        return [only._best(reference, [person]) for person in people]

    def _best(self, reference: Analysis, people: Sequence[Analysis]) -> Clock:
        matched = matching_time(
            reference, people, self.offsets, self.stretches, self.shifts, count_no_chord=True
        )
        stretches, offsets = np.array(self.stretches), np.array(self.offsets)
        departure = np.abs(stretches[:, None] - 1) * 100 + np.abs(offsets)
        scores = matched / stretches[:, None] - 1e-9 * departure  # the mildest map wins a tie
        shift, stretch, offset = np.unravel_index(scores.argmax(), scores.shape)
        return Clock(float(stretches[stretch]), float(offsets[offset]), self.shifts[shift])
