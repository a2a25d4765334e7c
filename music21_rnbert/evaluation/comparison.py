"""Score an estimate against a reference, and people against each other."""

from collections.abc import Iterable, Sequence
from itertools import combinations, permutations
from typing import Any

import numpy as np
import pandas as pd

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.notes import Floats, Notes
from music21_rnbert.evaluation.grid import cut
from music21_rnbert.evaluation.pieces import Piece, Pieces, as_pieces
from music21_rnbert.evaluation.rules import RULES, Rule
from music21_rnbert.evaluation.tally import Judge, measure_names, share

PAIR = ["piece", "reference", "estimate"]


def compare(
    reference: Analysis,
    estimate: Analysis,
    notes: Notes | None = None,
    *,
    rules: Sequence[Rule] = RULES,
    partial: bool = False,
) -> pd.DataFrame:
    """A row for each measure: its `score`, and the time or slices `matched` and `counted`.

    Only what the reference annotates counts, and with `notes` only while they sound. Where the
    estimate is silent it is wrong, unless it is `partial`. Nothing comparable gives NaN.
    """
    return accuracy([(reference, estimate, notes)], rules=rules, partial=partial)


def accuracy(
    cases: Iterable[tuple[Analysis, Analysis, Notes | None]],
    *,
    rules: Sequence[Rule] = RULES,
    partial: bool = False,
) -> pd.DataFrame:
    """`compare`, pooled over many (reference, estimate, notes), so that long pieces weigh more."""
    names = measure_names(rules)
    total = np.zeros((2, len(names)))
    for reference, estimate, notes in cases:
        total += Judge(cut([reference, estimate], notes), rules).tally(0, 1, partial=partial)
    return pd.DataFrame(_columns(*total), index=pd.Index(names, name="measure"))


def pairwise(
    pieces: Pieces, *, rules: Sequence[Rule] = RULES, both_ways: bool = False
) -> pd.DataFrame:
    """A row for each piece, pair of people and measure, over the time that both annotated.

    The earlier analysis is the reference; `both_ways` adds the reverse, since `majmin`,
    `sevenths` and `mirex` are not symmetric.
    """
    choose = permutations if both_ways else combinations
    chosen = [(piece, list(choose(piece.people, 2))) for piece in as_pieces(pieces)]
    return score_pairs(chosen, rules, partial=True)


def score_pairs(
    chosen: Iterable[tuple[Piece, Sequence[tuple[int, ...]]]],
    rules: Sequence[Rule],
    *,
    partial: bool,
) -> pd.DataFrame:
    """The table of `pairwise` for any (reference, estimate) indices of each piece."""
    names = measure_names(rules)
    who, tallies = [], []
    for piece, pairs in chosen:
        judge = Judge(piece.grid, rules)
        for reference, estimate in pairs:
            who.append((piece.name, piece.annotators[reference], piece.annotators[estimate]))
            tallies.append(judge.tally(reference, estimate, partial=partial))
    table = pd.DataFrame(who, columns=PAIR).take(np.repeat(np.arange(len(who)), len(names)))
    matched, counted = np.hstack([np.zeros((2, 0)), *tallies])
    return table.reset_index(drop=True).assign(
        measure=names * len(who), **_columns(matched, counted)
    )


def _columns(matched: Floats, counted: Floats) -> dict[str, Any]:
    return {"score": share(matched, counted), "matched": matched, "counted": counted}
