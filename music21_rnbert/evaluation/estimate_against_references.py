"""How good an estimate is, against one reference or many."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from music21_rnbert.core.errors import RnbertWarning
from music21_rnbert.evaluation import (
    ceilings,
    comparison,
    disagreement_tables,
    model_against_annotators,
)
from music21_rnbert.evaluation.averaging import average, interval
from music21_rnbert.evaluation.label_times import GAP
from music21_rnbert.evaluation.measurement import Measurement
from music21_rnbert.evaluation.pieces import Piece
from music21_rnbert.evaluation.results import Block, bounds, count, nested, numbers, some

_ENOUGH_COVERAGE = 0.95
_MOST_COLUMNS_SHOWN = 6


@dataclass(repr=False, eq=False)
class Evaluation(Measurement):
    """How close an estimate is to its references, as `music21_rnbert.evaluate` returns it.

    Its tables are `scores`, `summary`, `pairs` and `disagreements`.

    Parameters
    ----------
    pieces
        In each `Piece`, the last analysis is the estimate and the others are its references.
        `Piece.aligned` checks that they are of the same music.
    rules
        What counts as the same chord. By default, all the numeral and chord-symbol measures.
    pooled
        Whether long pieces weigh more. By default they do for scores, and not for recordings.
    partial
        Score only the part that the estimate labels. Otherwise the rest counts as wrong.
    analysed
        Whether a model has just made the estimates from scores.
    against_printed
        Whether the references are the numerals printed in the score that the model analysed.
    skipped
        Why each of the other pieces was left out, by its name.

    Examples
    --------
    >>> a, b, c = music21_rnbert.read_all("measuring/songs/song-1.jams")
    >>> result = music21_rnbert.evaluate(c, a, b)
    >>> float(result.scores["root"])
    0.75
    >>> result.disagreements.kind.tolist()
    ['root', 'root', 'quality']
    """

    partial: bool = False
    analysed: bool = False
    against_printed: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.partial and self.coverage < _ENOUGH_COVERAGE:
            warnings.warn(
                f"the estimate labels {self.coverage:.0%} of what the references do, and the rest "
                "counts as wrong; to score only its own part use `partial=True`",
                RnbertWarning,
                stacklevel=4,
            )

    @cached_property
    def coverage(self) -> float:
        """The share of the references' time that the estimate labels too."""
        both = theirs = 0.0
        for piece in self.pieces:
            labelled = piece.segments.codes != GAP
            time = piece.segments.time * labelled[:-1].any(axis=0)
            both, theirs = both + time @ labelled[-1], theirs + time.sum()
        return float(both / theirs) if theirs else np.nan

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """A row for each piece, reference and measure."""
        return comparison.score_pairs(self._chosen, self.rules, partial=self.partial)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row a measure: the mean `score`, with its interval over pieces from `low` to `high`.

        `any` is the share that matches at least one reference. `ceiling` is the references'
        agreement with each other, on the pieces that have several.
        """
        pooled = bool(self.pooled)
        chosen = [(p, range(len(p.analyses) - 1), len(p.analyses) - 1) for p in self.pieces]
        matches = model_against_annotators.any_annotator(chosen, self.rules, partial=self.partial)
        references = [replace(piece, analyses=piece.analyses[:-1]) for piece in self.pieces]
        columns = [
            average(self.pairs, pooled=pooled),
            interval(self.pairs, pooled=pooled),
            average(matches, pooled=pooled).rename("any"),
            ceilings.ceiling(references, rules=self.rules, pooled=pooled).ceiling,
        ]
        return pd.concat(columns, axis=1)

    @property
    def scores(self) -> pd.Series:
        return self.summary.score

    @cached_property
    def disagreements(self) -> pd.DataFrame:
        """Where the estimate (`other`) departs from each reference (`annotator`)."""
        return disagreement_tables.list_disagreements(self._chosen)

    @property
    def _chosen(self) -> list[tuple[Piece, list[tuple[int, int]]]]:
        lasts = ((piece, len(piece.analyses) - 1) for piece in self.pieces)
        return [(piece, [(each, last) for each in range(last)]) for piece, last in lasts]

    def to_dict(self) -> dict[str, Any]:
        return {
            **super().to_dict(),
            "scores": numbers(self.scores),
            "interval": bounds(self.summary),
            "any": numbers(self.summary["any"]),
            "ceiling": numbers(self.summary.ceiling),
            "coverage": None if np.isnan(self.coverage) else self.coverage,
            "analysed": self.analysed,
            "trained": [piece.name for piece in self.pieces if piece.trained],
            "pairs": nested(self.pairs, comparison.PAIR, scores="score"),
        }

    def blocks(self) -> Iterator[Block]:
        references = sum(len(piece.analyses) - 1 for piece in self.pieces)
        table = self.summary if references > len(self.pieces) else self.summary.drop(columns="any")
        if len(self.pieces) > 1:
            yield (
                f"{count(len(self.pieces), 'piece')} against {count(references, 'reference')}; "
                f"{self._weighting}."
            )
        else:
            *names, estimate = self.pieces[0].annotators
            if 1 < references <= _MOST_COLUMNS_SHOWN:
                each = self.pairs.pivot(index="measure", columns="reference", values="score")
                table = table.join(
                    each[names].set_axis([f"[{i}]" for i in range(1, references + 1)], axis=1)
                )
                names = [f"[{i}] {name}" for i, name in enumerate(names, 1)]
            yield f"{estimate} against {some(names, _MOST_COLUMNS_SHOWN)}."
        if self.against_printed:
            yield "The model analysed the notes; the numerals in the score are the reference."
        elif self.analysed:
            yield "The model analysed the score; any numerals printed in the score were not read."
        table = table.dropna(subset="score")
        yield table if len(table) else "The references have no known chord to compare."
        if trained := [piece.name for piece in self.pieces if piece.trained]:
            yield f"The model trained on {some(trained)}, so these figures flatter it."
        yield from self._left_out()
