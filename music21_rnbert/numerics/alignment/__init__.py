"""Put an analysis on the timeline of its score, or of another analysis (see docs/alignment.md)."""

import warnings
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NoReturn

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import AlignmentError, RnbertWarning
from music21_rnbert.core.notes import Notes
from music21_rnbert.core.tempo import TempoMap
from music21_rnbert.core.timeline import Measure, Timeline
from music21_rnbert.numerics.alignment import moving, verdict
from music21_rnbert.numerics.alignment.changes import Changes
from music21_rnbert.numerics.alignment.evidence import Match, Sound
from music21_rnbert.numerics.alignment.search import find_route

__all__ = ["align", "align_to", "fit"]


@dataclass(frozen=True)
class _Target:
    """What an analysis is aligned with. Only a score is sure to hold the whole piece."""

    name: str
    timeline: Timeline
    sound: Sound
    is_score: bool = True


def align(analysis: Analysis, notes: Notes) -> Analysis:
    """The analysis on the score's timeline, placed by bar and beat and checked against the notes.

    Where the two count their bars differently the labels are moved, with one `RnbertWarning`.
    Raises `AlignmentError` if the labels, or a stretch of them, fit nowhere. For a performance
    without beats the analysis must be in seconds, and stays so.
    """
    target = _Target("the score", notes.timeline, Sound.of_notes(notes))
    if notes.metred:
        return _align(analysis, target)
    if analysis.timeline and analysis.timeline != notes.timeline:
        raise AlignmentError(
            f"{_name(analysis)} counts bars, but the performance has none; give its beat file"
        )
    _check_clock(analysis, replace(target, name="the performance"))
    return analysis


def align_to(analysis: Analysis, reference: Analysis, *, check: bool = True) -> Analysis:
    """Like `align`, with the chords of another analysis in place of a score.

    Labels beyond the reference's bars are left out. Without `check`, chords are not compared, and
    bars are placed by their numbers alone.
    """
    name = reference.source or "the other analysis"
    sound = Sound.of_labels(reference.labels if check else ())
    if reference.timeline:
        target = _Target(name, reference.timeline, sound, is_score=False)
        return _align(analysis, target) if check else _place(analysis, target)
    timed = moving.to_seconds(analysis) if analysis.timeline else analysis
    if check and reference:
        _check_clock(timed, _Target(name, _clock(reference[-1].end), sound))
    return timed


def fit(analysis: Analysis, notes: Notes) -> float:
    """The share of labelled note time that lies in the chord or its pedal; NaN if there is none.

    The analysis is placed by its bar numbers, or by the tempo map, and no shift is corrected.
    """
    placed = _place(analysis, _Target("the score", notes.timeline, Sound.of_labels(())))
    return Match.of(placed.labels, notes.timeline, Sound.of_notes(notes)).fit


def _place(analysis: Analysis, target: _Target) -> Analysis:
    if _shares_bars(analysis, target.timeline):
        return replace(analysis, timeline=target.timeline)
    return _search(analysis, target)[0]


def _align(analysis: Analysis, target: _Target) -> Analysis:
    timeline = target.timeline
    if not analysis or (
        _shares_bars(analysis, timeline)
        and verdict.is_beyond_doubt(Match.of(analysis.labels, timeline, target.sound))
    ):
        return analysis if analysis.timeline is timeline else replace(analysis, timeline=timeline)
    moved, changes, price, moves = _search(analysis, target)
    match = Match.of(moved.labels, timeline, target.sound)
    if not moved:
        _refuse(analysis, target, "none of its bars has a place there")
    if cause := verdict.misfit_of_piece(match, price, target.name):
        _refuse(analysis, target, cause, whole=True)
    if cause := changes.misfit() or verdict.misfit_of_stretches(match, timeline, target.name):
        _refuse(analysis, target, cause)
    if moves:
        message = f"{_name(analysis)}: to fit {target.name}, {verdict.listed(moves, '; ')}"
        warnings.warn(message, RnbertWarning, stacklevel=3)
    return moved


def _search(analysis: Analysis, target: _Target) -> tuple[Analysis, Changes, float, list[str]]:
    if analysis.timeline is None:
        analysis = moving.from_seconds(analysis, target.timeline)
    assert analysis.timeline
    for jumps in (True, False):
        route = find_route(
            analysis.labels, analysis.timeline, target.timeline, target.sound, jumps=jumps
        )
        changes = Changes(route.placements, target.timeline, target.name)
        if not changes.is_tangled:
            break
    moved, lost = moving.by_bars(analysis, changes.kept, target.timeline)
    moves = changes.describe(outside=target.is_score)
    if lost:
        places = verdict.listed([str(label.position) for label in lost], ", ")
        moves.append(f"left out the labels at {places}, beats that {target.name} does not have")
    return moved, changes, route.price, moves


def _check_clock(analysis: Analysis, target: _Target) -> None:
    """Without bars there is nothing to shift, and no stretch to name."""
    placed = analysis if analysis.timeline else moving.from_seconds(analysis, target.timeline)
    match = Match.of(placed.labels, target.timeline, target.sound)
    if cause := verdict.misfit_of_piece(match, 0, target.name):
        _refuse(analysis, target, cause)


def _clock(end: Fraction) -> Timeline:
    """Bars of four seconds, on which an offset is a second."""
    bars = (Measure(Fraction(4 * n), Fraction(4), n + 1) for n in range(int(end // 4) + 1))
    return Timeline(tuple(bars), TempoMap(seconds=(0.0, 1.0)))


def _shares_bars(analysis: Analysis, timeline: Timeline) -> bool:
    return analysis.timeline is not None and analysis.timeline.measures == timeline.measures


def _name(analysis: Analysis) -> str:
    return analysis.source or "the analysis"


def _refuse(analysis: Analysis, target: _Target, cause: str, *, whole: bool = False) -> NoReturn:
    where = ""
    if whole and analysis.timeline:
        where = f" in {verdict.bar_range(analysis.timeline.measures)}"
    elif whole:
        where = ", at the tempo written there"
    raise AlignmentError(f"{_name(analysis)} does not fit {target.name}{where}: {cause}")
