"""How well the roots of analyses in seconds agree when one analysis's clock is moved."""

from collections.abc import Sequence

import numpy as np

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.label import Label
from music21_rnbert.core.notes import Floats, Ints
from music21_rnbert.core.pitch import pitch_class
from music21_rnbert.evaluation.label_times import label_spans, labels_at

_NO_CHORD, _UNKNOWN = 12, 13


def matching_time(
    moved: Analysis,
    others: Sequence[Analysis],
    offsets: Sequence[float],
    stretches: Sequence[float] = (1.0,),
    shifts: Sequence[int] = (0,),
    *,
    count_no_chord: bool,
) -> Floats:
    """The seconds for which the others have the root of `moved`, by shift, stretch and offset.

    Its times become `stretch * time + offset`, and its roots go up by `shift` semitones. With
    `count_no_chord`, its "no chord" matches theirs, and wherever they are silent.
    """
    edges, (roots,) = _roots([moved], gap=_UNKNOWN)
    starts = np.flatnonzero(np.diff(roots, prepend=-1))
    edges, roots = np.r_[edges[starts], edges[-1]], roots[starts]
    spans = np.array([edges[:-1], edges[1:]])[..., None, None] * np.c_[list(stretches)] + offsets
    times, totals = _time_so_far(others, reach=np.abs(spans).max(initial=0))
    matched = np.zeros((len(shifts), len(stretches), len(offsets)))
    for root in np.unique(roots[roots < (_UNKNOWN if count_no_chord else _NO_CHORD)]):
        for row, shift in zip(matched, shifts, strict=True):
            heard = root if root == _NO_CHORD else (root + shift) % 12
            before, after = np.interp(spans[:, roots == root], times, totals[heard])
            row += (after - before).sum(axis=0)
    return matched


def _roots(analyses: Sequence[Analysis], gap: int) -> tuple[Floats, Ints]:
    """Common edges, and each analysis's root between them."""
    spans = [label_spans(each) for each in analyses]
    edges = np.unique(np.concatenate([[0.0], *(each.ravel() for each in spans)]))
    rows = [
        np.array([*map(_root, analysis), gap])[labels_at(own, edges[:-1])]
        for analysis, own in zip(analyses, spans, strict=True)
    ]
    return edges, np.array(rows, dtype=int).reshape(len(analyses), len(edges) - 1)


def _root(label: Label) -> int:
    if label.chord:
        return pitch_class(label.chord.root)
    return _UNKNOWN if label.harmony.unknown else _NO_CHORD


def _time_so_far(analyses: Sequence[Analysis], reach: float) -> tuple[Floats, Floats]:
    """For each root, the time that the analyses have given it so far; past their ends, no chord."""
    edges, roots = _roots(analyses, gap=_NO_CHORD)
    times = np.r_[edges[0] - reach - 1, edges, edges[-1] + reach + 1]
    roots = np.pad(roots, ((0, 0), (1, 1)), constant_values=_NO_CHORD)
    votes = (roots == np.arange(_NO_CHORD + 1)[:, None, None]).sum(axis=1)
    return times, np.pad(np.cumsum(votes * np.diff(times), axis=1), ((0, 0), (1, 0)))
