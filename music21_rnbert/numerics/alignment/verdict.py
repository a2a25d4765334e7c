"""Decide whether placed labels fit their score, and if not, say why."""

from collections.abc import Sequence

import numpy as np

from music21_rnbert.core.notes import Floats
from music21_rnbert.core.timeline import Measure, Timeline
from music21_rnbert.numerics.alignment.evidence import Match

# A fitting analysis gets this far from chance towards a perfect share, or reaches AMPLE_SHARE.
PIECE_SKILL = 0.4
STRETCH_SKILL = 0.25
AMPLE_SHARE = 0.72
# How far below that, in bars' worth of fit, a few wrong chords can take a piece or a stretch.
PIECE_ALLOWANCE = 0.4
STRETCH_ALLOWANCE = 2.0
FEW_CHORDS = 5
TRANSPOSITION_GAIN = 0.2


def is_beyond_doubt(match: Match) -> bool:
    """Whether the labels fit so well throughout that no other place need be sought."""
    shortfall = match.weight * (AMPLE_SHARE - match.share)
    return match.fit > AMPLE_SHARE and not _stretches(shortfall, 1.0)


def misfit_of_piece(match: Match, price: float, other: str) -> str | None:
    """Why the labels as a whole do not fit, given the price of the moves that placed them."""
    semitones = int(match.transposed.argmax())
    best = match.transposed[semitones]
    if best > max(AMPLE_SHARE, match.fit + TRANSPOSITION_GAIN) and match.chords.sum() > 2:
        steps, way = (semitones, "higher") if semitones <= 6 else (12 - semitones, "lower")
        return (
            f"{match.fit:.0%} of the notes lie in its chords, and {best:.0%} would if they were "
            f"{steps} semitone{'s' * (steps > 1)} {way}; {other} seems to be in another key"
        )
    # Moves must pay for themselves, since a search finds some fit for any chords.
    if _shortfall(match, PIECE_SKILL).sum() + price / 2 > PIECE_ALLOWANCE:
        return (
            f"only {match.fit:.0%} of the notes lie in its chords, and no shift of the bars mends "
            "that; they seem to be different pieces"
        )
    return None


def misfit_of_stretches(match: Match, timeline: Timeline, other: str) -> str | None:
    """Name the stretches whose labels do not fit, if there are any."""
    stretches = [
        bars
        for bars in _stretches(_shortfall(match, STRETCH_SKILL), STRETCH_ALLOWANCE)
        if match.chords[bars].sum() > FEW_CHORDS
    ]
    if not stretches:
        return None
    where = listed([bar_range(timeline.measures[bars]) for bars in stretches], ", ")
    rows = np.r_[tuple(stretches)]
    share = np.average(match.share[rows], weights=match.weight[rows])
    return (
        f"in {where} of {other} only {share:.0%} of the notes lie in its chords, and no shift of "
        "the bars mends that; check the keys and bar numbers there"
    )


def bar_range(measures: Sequence[Measure]) -> str:
    first, last = measures[0].name, measures[-1].name
    return f"bar {first}" if first == last else f"bars {first}-{last}"


def listed(items: Sequence[str], separator: str, most: int = 8) -> str:
    rest = [f"and {len(items) - most} more"] if len(items) > most else []
    return separator.join([*items[:most], *rest])


def _shortfall(match: Match, skill: float) -> Floats:
    expected = np.minimum(match.chance + skill * (1 - match.chance), AMPLE_SHARE)
    return match.weight * (expected - match.share)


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
