"""Search, check, and then warn or refuse."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NoReturn

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import AlignmentError, RnbertWarning, listed
from music21_rnbert.core.notes import Notes
from music21_rnbert.core.tempo import TempoMap
from music21_rnbert.core.timeline import Measure, Timeline
from music21_rnbert.numerics.alignment import moving, repeats, verdict
from music21_rnbert.numerics.alignment.changes import Changes, Move
from music21_rnbert.numerics.alignment.evidence import Match
from music21_rnbert.numerics.alignment.search import BY_NUMBER, PRICES, Prices, find_route
from music21_rnbert.numerics.note_time import SoundingTime


@dataclass(frozen=True)
class _Target:
    """What an analysis is aligned with. Only a score is sure to hold the whole piece."""

    name: str
    timeline: Timeline
    sound: SoundingTime
    is_score: bool = True

    @property
    def standard(self) -> verdict.Standard:
        return verdict.AGAINST_NOTES if self.is_score else verdict.AGAINST_LABELS

    def match(self, analysis: Analysis) -> Match:
        return Match.of(analysis.labels, self.timeline, self.sound)


@dataclass(frozen=True)
class Survey:
    """The best placement of an analysis, which may be empty, and the moves that it took.

    `misfit` names bars that have no place. `other_piece` says why it all seems to be other music.
    """

    analysis: Analysis
    moves: Sequence[Move] = ()
    misfit: Move | None = None
    other_piece: str | None = None


def align(analysis: Analysis, notes: Notes) -> Analysis:
    """The analysis on the score's timeline, placed by bar and beat and checked against the notes.

    Where the two count their bars differently the labels are moved, with one `RnbertWarning`.

    Parameters
    ----------
    analysis
        The analysis to place. For a performance without beats it must be in seconds, and stays so.
    notes
        The score, from `pipeline.scores.load_score`.

    Raises
    ------
    AlignmentError
        If the labels, or a stretch of them, fit nowhere. A stretch that is a slight part of a long
        piece is only named in the warning.

    Examples
    --------
    >>> from music21_rnbert.pipeline.scores import load_score
    >>> analysis = music21_rnbert.read("pickup-numbered-1.rntxt")
    >>> aligned = align(analysis, load_score("pickup-numbered-1.musicxml"))
    >>> analysis[0].bar, aligned[0].bar
    (0, 1)
    """
    target = _score(notes)
    if notes.metred:
        return _align(analysis, target)
    if analysis.timeline and not _shares_bars(analysis, notes.timeline):
        _refuse(analysis, target, "a performance has no bars to place it by; give its beat file")
    _check_in_seconds(analysis, target)
    return analysis


def align_to(analysis: Analysis, reference: Analysis, *, check: bool = True) -> Analysis:
    """Like `align`, with the chords of another analysis in place of a score.

    Parameters
    ----------
    analysis
        The analysis to place. Its labels beyond the reference's bars are left out.
    reference
        Another analysis of the piece, whose bars or seconds the result takes.
    check
        False compares no chords, and places bars by their numbers alone.

    Examples
    --------
    >>> reference = music21_rnbert.read("minor-six-seven.harmonies.tsv")
    >>> aligned = align_to(music21_rnbert.read("minor-six-seven.rntxt"), reference)
    >>> aligned.timeline is reference.timeline
    True
    """
    name = reference.source or "the other analysis"
    sound = SoundingTime.of_labels(reference.labels)
    if reference.timeline:
        target = _Target(name, reference.timeline, sound, is_score=False)
        return _align(analysis, target) if check else _by_number(analysis, target)
    timed = moving.to_seconds(analysis) if analysis.timeline else analysis
    if check and reference:
        _check_in_seconds(timed, _Target(name, _clock(reference[-1].end), sound, is_score=False))
    return timed


def fit(analysis: Analysis, notes: Notes) -> float:
    """The share of labelled note time that lies in the chord or its pedal; NaN if there is none.

    Parameters
    ----------
    analysis
        It is placed by its bar numbers, or by the tempo map, and no shift is corrected.
    notes
        The score, from `pipeline.scores.load_score`.

    Examples
    --------
    >>> from music21_rnbert.pipeline.scores import load_score
    >>> notes = load_score("triplet-voices.musicxml")
    >>> fit(music21_rnbert.read("triplet-voices.rntxt"), notes) > 0.99
    True
    """
    return _score(notes).match(by_number(analysis, notes)).fit


def by_number(analysis: Analysis, notes: Notes) -> Analysis:
    """The analysis on the score's timeline, by its bar numbers or the tempo map, unchecked."""
    return _by_number(analysis, _score(notes))


def survey(analysis: Analysis, notes: Notes) -> Survey:
    """What `align` finds, as values: this never warns or refuses."""
    return _survey(analysis, _score(notes))


def _score(notes: Notes) -> _Target:
    return _Target("the score", notes.timeline, SoundingTime.of_notes(notes))


def _align(analysis: Analysis, target: _Target) -> Analysis:
    if not analysis or (
        _shares_bars(analysis, target.timeline) and verdict.is_beyond_doubt(target.match(analysis))
    ):
        return _on(target.timeline, analysis)
    found = _survey(analysis, target)
    match = target.match(found.analysis)
    unmoved = target.match(_by_number(analysis, target)) if found.moves else match
    other_key = verdict.other_key(unmoved, match.fit) or verdict.other_key(match, match.fit)
    if cause := other_key or found.other_piece:
        _refuse(analysis, target, f"{_extent(analysis)} {cause}")
    hint = " (`rnbert check` lists the slips)" if target.is_score else ""
    if found.misfit:
        _refuse(analysis, target, found.misfit.text + hint)
    poor = verdict.poor_stretches(match, target.standard, target.timeline)
    if poor and not poor.slight:
        _refuse(analysis, target, poor.text + hint)
    moves = listed([move.text for move in found.moves], most=8, separator="; ")
    remarks = [f"to fit {target.name}, {moves}"] if moves else []
    remarks += [poor.text + hint] if poor else []
    if remarks:
        warnings.warn(f"{_name(analysis)}: {'; '.join(remarks)}", RnbertWarning, stacklevel=3)
    return found.analysis


def _survey(analysis: Analysis, target: _Target, attempts: Sequence[Prices] = PRICES) -> Survey:
    if analysis.timeline is None:
        analysis = moving.from_seconds(analysis, target.timeline)
    assert analysis.timeline
    for prices in attempts:
        route = find_route(
            analysis.labels, analysis.timeline, target.timeline, target.sound, prices
        )
        changes = Changes(route.placements, target.timeline, target.name)
        if not changes.is_doubtful:
            break
    moved, lost = moving.by_bars(analysis, changes.kept, target.timeline)
    copies = []
    if target.is_score and target.sound.profile.any():
        open_ends = any(measure.ends_repeat for measure in analysis.timeline.measures)
        copies = repeats.twins(changes.kept, target.timeline, target.sound, open_ends=open_ends)
        moved = repeats.with_copies(moved, copies)
    moves = changes.describe(lost, copies, outside=target.is_score)
    other_piece: str | None = "none of its labels has a place there"
    if moved:
        price = route.price if moves else None
        other_piece = verdict.other_piece(target.match(moved), target.standard, price)
    return Survey(moved, moves, changes.misfit(), other_piece)


def _by_number(analysis: Analysis, target: _Target) -> Analysis:
    """Where nothing sounds, the search has only the numbers and the order of bars to go by."""
    if _shares_bars(analysis, target.timeline):
        return _on(target.timeline, analysis)
    return _survey(
        analysis, replace(target, sound=SoundingTime.of_labels(())), [BY_NUMBER]
    ).analysis


def _check_in_seconds(analysis: Analysis, target: _Target) -> None:
    """Without bars there is nothing to shift, and no stretch to name."""
    placed = analysis if analysis.timeline else moving.from_seconds(analysis, target.timeline)
    match = target.match(placed)
    if cause := verdict.other_key(match, match.fit) or verdict.other_piece(match, target.standard):
        _refuse(analysis, target, cause)


def _clock(end: Fraction) -> Timeline:
    """Bars on which an offset is a second: four seconds long, or more if there are hours."""
    length = max(Fraction(4), end / 10_000)
    bars = (Measure(length * n, length, n + 1) for n in range(end // length + 1))
    return Timeline(tuple(bars), TempoMap(seconds=(0.0, 1.0)))


def _shares_bars(analysis: Analysis, timeline: Timeline) -> bool:
    return analysis.timeline is not None and analysis.timeline.measures == timeline.measures


def _on(timeline: Timeline, analysis: Analysis) -> Analysis:
    return analysis if analysis.timeline is timeline else replace(analysis, timeline=timeline)


def _name(analysis: Analysis) -> str:
    return analysis.source or "the analysis"


def _extent(analysis: Analysis) -> str:
    if analysis.timeline is None:
        return "it is timed in seconds, and at the written tempo"
    return f"in its {verdict.bar_range(analysis.timeline.measures)}"


def _refuse(analysis: Analysis, target: _Target, cause: str) -> NoReturn:
    raise AlignmentError(f"{_name(analysis)} does not fit {target.name}: {cause}")
