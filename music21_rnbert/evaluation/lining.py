"""Bring analyses onto one time axis before they are compared."""

from collections.abc import Sequence

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import AlignmentError
from music21_rnbert.core.notes import Notes
from music21_rnbert.numerics.alignment import align, align_to


def on_one_axis(analyses: Sequence[Analysis], notes: Notes | None) -> bool:
    """Whether all have the same bars, or all are timed in seconds."""
    timelines = [analysis.timeline for analysis in analyses]
    if notes is not None:
        timelines.append(notes.timeline if notes.metred else None)
    bars = [timeline and timeline.measures for timeline in timelines]
    return all(each == bars[0] for each in bars[1:])


def line_up(
    analyses: Sequence[Analysis], notes: Notes | None = None, *, check: bool = True
) -> list[Analysis]:
    """The analyses on the score's timeline, or else on the longest of their own.

    Raises `AlignmentError` for one of other music. Without `check`, chords are not looked at and
    bars are placed by their numbers.
    """
    if notes is not None and check:
        return [align(each, notes) for each in analyses]
    if notes is not None:
        frame = Analysis((), notes.timeline if notes.metred else None, source="the score")
        return [align_to(each, frame, check=False) for each in analyses]
    placed: dict[int, Analysis] = {}
    for index in sorted(range(len(analyses)), key=lambda i: -_extent(analyses[i])):
        placed[index] = _join(analyses[index], list(placed.values()), check)
    return [placed[index] for index in range(len(analyses))]


def _extent(analysis: Analysis) -> float:
    return float(analysis.timeline.end) if analysis.timeline else 0


def _join(analysis: Analysis, placed: list[Analysis], check: bool) -> Analysis:
    """It is enough to fit one of the others. Analyses from one file are of one piece."""
    if not placed:
        return analysis
    if analysis.source and any(each.source == analysis.source for each in placed):
        check = False
    if not check and on_one_axis([analysis, placed[0]], None):
        return analysis
    errors = []
    for other in placed:
        try:
            return align_to(analysis, other, check=check)
        except AlignmentError as error:
            errors.append(error)
    raise errors[0]
