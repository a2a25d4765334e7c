"""From a model's probabilities to keys and numerals over spans of time."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from music21_rnbert.core.analysis import Analysis, Annotator
from music21_rnbert.core.figures import write_figure
from music21_rnbert.core.label import Label
from music21_rnbert.core.notes import Ints, to_quarters
from music21_rnbert.core.timeline import Span
from music21_rnbert.numerics.prediction import Prediction
from music21_rnbert.numerics.spelling import spell_keys
from music21_rnbert.numerics.viterbi import sticky_viterbi


def decode(prediction: Prediction, annotator: Annotator, key_path: Ints | None = None) -> Analysis:
    """Choose the keys, unless `key_path` gives them, and then the numerals in those keys."""
    if key_path is None:
        key_path = best_keys(prediction)
    labels = _labels(prediction, key_path, best_numerals(prediction, key_path))
    notes = prediction.slices.notes
    analysis = Analysis(labels, notes.timeline, annotator, notes.title, notes.composer)
    return analysis if notes.metred else _in_seconds(analysis)


def best_keys(prediction: Prediction) -> Ints:
    """A `Key.index` for each slice."""
    smoothing = prediction.key_smoothing
    return sticky_viterbi(prediction.keys * smoothing.weight[:, None], smoothing.switch_cost)


def best_numerals(prediction: Prediction, key_path: Ints) -> Ints:
    """An index into the vocabulary for each slice. A new key may bring a new numeral for free."""
    smoothing = prediction.numeral_smoothing
    switch_cost = np.where(_changes(key_path), 0, smoothing.switch_cost)
    return sticky_viterbi(prediction.numerals(key_path) * smoothing.weight[:, None], switch_cost)


def _changes(path: Ints) -> np.ndarray:
    return np.diff(path, prepend=-1) != 0


def _labels(prediction: Prediction, key_path: Ints, numeral_path: Ints) -> list[Label]:
    """One label for each run of slices. It lasts through any rest that follows."""
    slices = prediction.slices
    timeline = slices.notes.timeline
    keys = spell_keys(slices, key_path)
    firsts = np.flatnonzero(_changes(key_path) | _changes(numeral_path))
    starts = [to_quarters(ticks) for ticks in slices.exact_start[firsts]]
    ends = [*starts[1:], timeline.end]
    labels = []
    for first, start, end in zip(firsts, starts, ends, strict=True):
        # Rounding can give the shortest of final notes a slice beyond the last barline.
        if start < timeline.end:
            harmony = prediction.vocabulary[numeral_path[first]].in_key(keys[first])
            span = Span(start, min(end, timeline.end))
            labels.append(Label(span, harmony, write_figure(harmony), timeline=timeline))
    return labels


def _in_seconds(analysis: Analysis) -> Analysis:
    def clock(time: Fraction) -> Fraction:
        return Fraction(round(analysis.seconds(time) * 10**6), 10**6)

    labels = [replace(each, span=Span(clock(each.start), clock(each.end))) for each in analysis]
    return replace(analysis, labels=labels, timeline=None)
