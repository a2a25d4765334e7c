"""Bring analyses onto one time axis before they are compared."""

import math
import warnings
from collections.abc import Sequence

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import AlignmentError, RnbertWarning
from music21_rnbert.core.notes import Notes
from music21_rnbert.evaluation.clock_search import matching_time
from music21_rnbert.numerics.alignment import align, align_to

_SAME_LENGTH = 0.01
_LONGEST_LAG = 15  # seconds
_LAGS = [quarter / 4 for quarter in range(-4 * _LONGEST_LAG, 4 * _LONGEST_LAG)]
_TELLING_GAIN = 0.2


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
    in_seconds = not (analysis.timeline or placed[0].timeline)
    errors = []
    for other in placed:
        try:
            joined = align_to(analysis, other, check=check)
        except AlignmentError as error:
            errors.append(error)
            continue
        if in_seconds and (lag := _lag(analysis, other)):
            _warn(lag)
        return joined
    if not (in_seconds and _last_equally(analysis, placed[0])):
        raise errors[0]
    # Most likely one recording, badly labelled; to drop it would flatter a mean over recordings.
    _warn(_lag(analysis, placed[0]) or str(errors[0]))
    return analysis


def _last_equally(one: Analysis, other: Analysis) -> bool:
    return bool(one and other) and math.isclose(one[-1].end, other[-1].end, rel_tol=_SAME_LENGTH)


def _lag(one: Analysis, other: Analysis) -> str:
    """Say so if the roots of two recordings would agree far better with one clock moved."""
    ends = [float(each[-1].end) if each else 0 for each in (one, other)]
    if min(ends) < 2 * _LONGEST_LAG:
        return ""
    matches = matching_time(one, [other], _LAGS, count_no_chord=False).ravel() / max(ends)
    if matches.max() - matches[_LAGS.index(0)] < _TELLING_GAIN:
        return ""
    lag = _LAGS[matches.argmax()]
    return (
        f"{one.source or 'one analysis'} would fit {other.source or 'the other'} far better "
        f"{abs(lag):g} s {'later' if lag > 0 else 'earlier'}; they may be of different recordings"
    )


def _warn(doubt: str) -> None:
    warnings.warn(f"{doubt}. They are scored as they stand", RnbertWarning, stacklevel=4)
