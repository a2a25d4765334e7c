"""Decide whether placed labels fit, and if not, say why."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from music21_rnbert.core.errors import listed
from music21_rnbert.core.notes import Floats
from music21_rnbert.core.timeline import Measure, Timeline
from music21_rnbert.numerics.alignment.evidence import Match
from music21_rnbert.numerics.note_time import SILENCE

# So much of the best possible share is always enough.
AMPLE_SHARE = 0.72
# A stretch must come this near to the piece's usual share of the best possible.
STRETCH_MARGIN = 0.25
# Wrong chords scattered over many bars leave more than this share of the best possible.
POOR_SHARE = 0.6
KEY_MARGIN = 0.15
# How far, in bars' worth of fit, a few wrong chords can take a piece below what is expected.
PIECE_ALLOWANCE = 0.4
FEW_CHORDS = 5
# Poor stretches in less of a piece than this are the analyst's slips; the rest shows where it lies.
SLIGHT_PART = 0.05


class Standard(NamedTuple):
    """Fitting labels get the part `skill` of the way from chance to the best possible share.

    A stretch may fall short by `stretch_allowance` bars' worth of fit.
    """

    skill: float
    stretch_allowance: float


class Stretches(NamedTuple):
    """Bars whose labels do not fit, in words, and whether they are a slight part of the piece."""

    text: str
    slight: bool


AGAINST_NOTES = Standard(skill=0.35, stretch_allowance=2.0)
# Two analysts may well differ, for a few bars or in many chords.
AGAINST_LABELS = Standard(skill=0.2, stretch_allowance=5.0)


def is_beyond_doubt(match: Match) -> bool:
    """Whether the labels fit so well throughout that no other place need be sought."""
    shortfall = match.weight * (AMPLE_SHARE * match.ceiling - match.share)
    return match.fit > AMPLE_SHARE and not _stretches(shortfall, 1.0)


def other_key(match: Match, rival: float) -> str | None:
    """Say so if the chords, transposed, fit clearly better than the `rival` share."""
    semitones = int(match.transposed.argmax())
    best = match.transposed[semitones]
    if not semitones or match.chords.sum() < 3 or not best > max(AMPLE_SHARE, rival + KEY_MARGIN):
        return None
    steps, way = (semitones, "higher") if semitones <= 6 else (12 - semitones, "lower")
    return (
        f"{match.fit:.0%} of the notes lie in its chords, and {best:.0%} would if it were "
        f"{steps} semitone{'s' * (steps > 1)} {way}; the two seem to be in different keys"
    )


def other_piece(match: Match, standard: Standard, price: float | None = None) -> str | None:
    """Say so if the labels as a whole do not fit, given the price of any moves that placed them.

    A search finds some fit for any chords, above all for a few, so moves must pay for themselves.
    """
    shortfall = match.weight @ (_expected(match, standard) - match.share)
    if shortfall <= (PIECE_ALLOWANCE if price is None else -price / 2):
        return None
    return (
        f"only {match.fit:.0%} of the notes lie in its chords; the two seem to be different pieces"
    )


def poor_stretches(match: Match, standard: Standard, timeline: Timeline) -> Stretches | None:
    """Name the stretches whose labels do not fit, if there are any."""
    heard = match.weight > SILENCE
    usual = np.median(match.share[heard] / match.ceiling[heard]) if heard.any() else 0
    expected = np.maximum(_expected(match, standard), (usual - STRETCH_MARGIN) * match.ceiling)
    shortfall = match.weight * (expected - match.share)
    wrong_chords = match.chords * (shortfall > 0)
    stretches = [
        bars
        for bars in _stretches(shortfall, standard.stretch_allowance)
        if wrong_chords[bars].sum() > FEW_CHORDS
        and match.weight[bars] @ (match.share - POOR_SHARE * match.ceiling)[bars] < 0
    ]
    if not stretches:
        return None
    where = listed([bar_range(timeline.measures[bars]) for bars in stretches], most=8)
    rows = np.r_[tuple(stretches)]
    share = np.average(match.share[rows], weights=match.weight[rows])
    text = (
        f"in {where} only {share:.0%} of the notes lie in its chords, and no shift of "
        "the bars mends that; check the keys and bar numbers there"
    )
    return Stretches(text, match.weight[rows].sum() < SLIGHT_PART * match.weight.sum())


def bar_range(measures: Sequence[Measure]) -> str:
    first, last = measures[0].name, measures[-1].name
    return f"bar {first}" if first == last else f"bars {first}-{last}"


def _expected(match: Match, standard: Standard) -> Floats:
    above_chance = match.chance + standard.skill * (match.ceiling - match.chance)
    return np.minimum(above_chance, AMPLE_SHARE * match.ceiling)


def _stretches(values: Floats, limit: float) -> list[slice]:
    """The runs that sum to more than `limit`, each ending where its sum is highest."""
    runs: dict[int, slice] = {}
    start, total, peak = 0, 0.0, limit
    for index, value in enumerate(values.tolist()):
        total += value
        if total > peak:
            peak, runs[start] = total, slice(start, index + 1)
        elif total <= 0 or (start in runs and total < peak - limit):
            start, total, peak = index + 1, 0.0, limit
    return list(runs.values())
