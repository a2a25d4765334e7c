"""Decode one prediction, as often as the user's corrections change."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from music21_rnbert.core.analysis import Analysis, Annotator
from music21_rnbert.core.label import Author, Mark
from music21_rnbert.core.notes import Ints, to_quarters, to_ticks
from music21_rnbert.core.timeline import Span
from music21_rnbert.numerics.decoding.cadences import find_marks
from music21_rnbert.numerics.decoding.holds import FREE, Hold, Rows
from music21_rnbert.numerics.decoding.labels import make_labels, spelled_keys
from music21_rnbert.numerics.decoding.search import GRAINS, Grain, Outcome, Search, check_grain
from music21_rnbert.numerics.prediction import Prediction


def decode(prediction: Prediction, annotator: Annotator, key_path: Ints | None = None) -> Analysis:
    """Decode once. `key_path` dictates each slice's key, as in the paper's "given the true key"."""
    return Decoder(prediction).decode(annotator, key_path=key_path)


class Decoder:
    def __init__(self, prediction: Prediction) -> None:
        self.prediction = prediction
        self._search = Search(prediction)

    def decode(
        self,
        annotator: Annotator,
        holds: Sequence[Hold] = (),
        grain: str = "normal",
        key_path: Ints | None = None,
    ) -> Analysis:
        outcome = self.search(holds, grain, key_path)
        labels = make_labels(self._search, outcome, self._marks)
        starts = set(outcome.rows.start[outcome.firsts].tolist())
        notes = self.prediction.slices.notes
        analysis = Analysis(labels, notes.timeline, annotator, notes.title, notes.composer)
        between = tuple(
            mark
            for mark in self._marks
            if to_ticks(mark.time) not in starts
            and (label := analysis.at_time(mark.time))
            and label.author is not Author.PERSON
        )
        analysis = replace(analysis, marks=between)
        return analysis if notes.metred else _in_seconds(analysis)

    def search(
        self, holds: Sequence[Hold] = (), grain: str = "normal", key_path: Ints | None = None
    ) -> Outcome:
        """The choice for each row, without the cost of making labels."""
        check_grain(grain)
        if any(hold.key is None or hold.end is None for hold in holds):
            holds = self._completed(holds, GRAINS[grain])
        return self._search.run(Rows(self.prediction.slices, holds), GRAINS[grain], key_path)

    @cached_property
    def _marks(self) -> list[Mark]:
        return find_marks(self.prediction)

    def _completed(self, holds: Sequence[Hold], grain: Grain) -> list[Hold]:
        """Give chords any key and end that they lack, from the analysis as it is without them."""
        slices = self.prediction.slices
        rows = Rows(
            slices,
            [replace(hold, chord=None, key=hold.key if hold.end else None) for hold in holds],
        )
        outcome = self._search.run(rows, grain)
        keys = spelled_keys(self._search, outcome) if any(not hold.key for hold in holds) else []
        new_key_hold = np.flatnonzero(
            (np.diff(rows.key_hold, prepend=FREE) != 0) & (rows.key_hold != FREE)
        )
        chord_starts = [rows.row_at(hold.start) for hold in holds if hold.chord]
        stops = np.unique(np.concatenate([outcome.firsts, new_key_hold, chord_starts, [len(rows)]]))
        completed = []
        for hold in holds:
            row = rows.row_at(hold.start)
            stop = int(stops[np.searchsorted(stops, row, "right")])
            end = to_quarters(rows.start[stop]) if stop < len(rows) else slices.notes.timeline.end
            completed.append(replace(hold, end=hold.end or end, key=hold.key or keys[row]))
        return completed


def _in_seconds(analysis: Analysis) -> Analysis:
    def clock(time: Fraction) -> Fraction:
        return Fraction(round(analysis.seconds(time) * 10**6), 10**6)

    labels = [replace(each, span=Span(clock(each.start), clock(each.end))) for each in analysis]
    marks = tuple(mark._replace(time=clock(mark.time)) for mark in analysis.marks)
    return replace(analysis, labels=labels, marks=marks, timeline=None)


def best_keys(prediction: Prediction) -> Ints:
    """The decoded `Key.index` of each slice."""
    return Decoder(prediction).search().key
