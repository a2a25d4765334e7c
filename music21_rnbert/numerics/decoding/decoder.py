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
from music21_rnbert.numerics.decoding.constraints import FREE, Constraint, DecodingRows
from music21_rnbert.numerics.decoding.labels import make_labels, spelled_keys
from music21_rnbert.numerics.decoding.search import GRAINS, Choices, Grain, Search, check_grain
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
        constraints: Sequence[Constraint] = (),
        grain: str = "normal",
        key_path: Ints | None = None,
    ) -> Analysis:
        choices = self.search(constraints, grain, key_path)
        labels = make_labels(self._search, choices, self._marks)
        starts = set(choices.rows.start[choices.firsts].tolist())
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
        self,
        constraints: Sequence[Constraint] = (),
        grain: str = "normal",
        key_path: Ints | None = None,
    ) -> Choices:
        """The choice for each row, without the cost of making labels."""
        check_grain(grain)
        if any(constraint.key is None or constraint.end is None for constraint in constraints):
            constraints = self._completed(constraints, GRAINS[grain])
        return self._search.run(
            DecodingRows(self.prediction.slices, constraints), GRAINS[grain], key_path
        )

    @cached_property
    def _marks(self) -> list[Mark]:
        return find_marks(self.prediction)

    def _completed(self, constraints: Sequence[Constraint], grain: Grain) -> list[Constraint]:
        """Give chords any key and end that they lack, from the analysis as it is without them."""
        slices = self.prediction.slices
        rows = DecodingRows(
            slices,
            [
                replace(constraint, chord=None, key=constraint.key if constraint.end else None)
                for constraint in constraints
            ],
        )
        choices = self._search.run(rows, grain)
        keys = (
            spelled_keys(self._search, choices)
            if any(not constraint.key for constraint in constraints)
            else []
        )
        new_key_constraint = np.flatnonzero(
            (np.diff(rows.key_constraint, prepend=FREE) != 0) & (rows.key_constraint != FREE)
        )
        chord_starts = [
            rows.row_at(constraint.start) for constraint in constraints if constraint.chord
        ]
        stops = np.unique(
            np.concatenate([choices.firsts, new_key_constraint, chord_starts, [len(rows)]])
        )
        completed = []
        for constraint in constraints:
            row = rows.row_at(constraint.start)
            stop = int(stops[np.searchsorted(stops, row, "right")])
            end = to_quarters(rows.start[stop]) if stop < len(rows) else slices.notes.timeline.end
            completed.append(
                replace(constraint, end=constraint.end or end, key=constraint.key or keys[row])
            )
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
