"""Decide whether placed labels fit their score, and if not, say why."""

from collections.abc import Sequence

import numpy as np

from music21_rnbert.core.notes import Floats
from music21_rnbert.core.timeline import Measure, Timeline
from music21_rnbert.numerics.alignment.evidence import Match

# A fitting analysis gets this far from chance towards a perfect share, or reaches AMPLE_SHARE.
SKILL = 0.3
AMPLE_SHARE = 0.72
# A stretch must also come this near to the piece's usual share.
STRETCH_MARGIN = 0.25
# How far below that, in bars' worth of fit, a few wrong chords can take a piece or a stretch.
PIECE_ALLOWANCE = 0.4
STRETCH_ALLOWANCE = 2.0
DISAGREEMENT_ALLOWANCE = 5.0  # two analysts may well differ for a few bars
FEW_CHORDS = 5
KEY_MARGIN = 0.15


def is_beyond_doubt(match: Match) -> bool:
    """Whether the labels fit so well throughout that no other place need be sought."""
    shortfall = match.weight * (AMPLE_SHARE - match.share)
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


def other_piece(match: Match, price: float | None) -> str | None:
    """Say so if the labels as a whole do not fit, given the price of any moves that placed them.

    A search finds some fit for any chords, above all for a few, so moves must pay for themselves.
    """
    shortfall = match.weight @ (_expected(match) - match.share)
    if shortfall <= (PIECE_ALLOWANCE if price is None else -price / 2):
        return None
    return (
        f"only {match.fit:.0%} of the notes lie in its chords, even with the best shift of the "
        "bars; the two seem to be different pieces"
    )


def poor_stretches(match: Match, timeline: Timeline, is_score: bool) -> str | None:
    """Name the stretches whose labels do not fit, if there are any."""
    usual = np.median(match.share[match.weight > 0]) if match.weight.any() else 0
    expected = np.maximum(_expected(match), usual - STRETCH_MARGIN)
    allowance = STRETCH_ALLOWANCE if is_score else DISAGREEMENT_ALLOWANCE
    stretches = [
        bars
        for bars in _stretches(match.weight * (expected - match.share), allowance)
        if match.chords[bars].sum() > FEW_CHORDS
    ]
    if not stretches:
        return None
    where = listed([bar_range(timeline.measures[bars]) for bars in stretches], ", ")
    rows = np.r_[tuple(stretches)]
    share = np.average(match.share[rows], weights=match.weight[rows])
    return (
        f"in {where} only {share:.0%} of the notes lie in its chords, and no shift of "
        "the bars mends that; check the keys and bar numbers there"
    )


def bar_range(measures: Sequence[Measure]) -> str:
    first, last = measures[0].name, measures[-1].name
    return f"bar {first}" if first == last else f"bars {first}-{last}"


def listed(items: Sequence[str], separator: str, most: int = 8) -> str:
    rest = [f"and {len(items) - most} more"] if len(items) > most else []
    return separator.join([*items[:most], *rest])


def _expected(match: Match) -> Floats:
    return np.minimum(match.chance + SKILL * (1 - match.chance), AMPLE_SHARE)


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
