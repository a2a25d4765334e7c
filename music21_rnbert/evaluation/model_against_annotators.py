"""A model as one more annotator, judged on the same music as the people."""

from collections.abc import Iterable, Sequence
from itertools import permutations

import pandas as pd

from music21_rnbert.evaluation.averaging import average, interval
from music21_rnbert.evaluation.comparison import PAIR, totals_table
from music21_rnbert.evaluation.pieces import Piece
from music21_rnbert.evaluation.rules import Rule
from music21_rnbert.evaluation.scoring import Scorer


def model_pairs(pieces: Sequence[Piece], rules: Sequence[Rule]) -> pd.DataFrame:
    """For each person as `reference`, the model's `score` beside that of `people`.

    The latter is the other person's, who is the `estimate`. Both are taken over the time that the
    two people annotated.
    """
    models, people = [], []
    for piece in pieces:
        scorer, names = Scorer(piece.segments, rules), piece.annotators
        for model in piece.models:
            for reference, other in permutations(piece.people, 2):
                cells = (names[model], piece.name, names[reference], names[other])
                models.append((cells, scorer.totals(reference, model, other, partial=False)))
                people.append((cells, scorer.totals(reference, other, partial=True)))
    table, theirs = (totals_table(["model", *PAIR], rows, rules) for rows in (models, people))
    gap = table.score - theirs.score
    return table.drop(columns="matched").assign(
        score=table.score.where(gap.notna()), people=theirs.score.where(gap.notna()), gap=gap
    )


def any_annotator(
    chosen: Iterable[tuple[Piece, Sequence[int], int]], rules: Sequence[Rule], *, partial: bool
) -> pd.DataFrame:
    """For each (piece, references, estimate), the share that matches at least one reference."""
    rows = [
        (
            (piece.annotators[estimate], piece.name),
            Scorer(piece.segments, rules).totals_any(references, estimate, partial=partial),
        )
        for piece, references, estimate in chosen
    ]
    return totals_table(["model", "piece"], rows, rules)


def model_gap(pairs: pd.DataFrame, by: Sequence[str], *, pooled: bool) -> pd.DataFrame:
    """Averages of `model_pairs`, with the 95% interval of the gap and the number of pieces."""
    means = [
        average(pairs, pooled=pooled, by=by, column=column) for column in ("score", "people", "gap")
    ]
    table = pd.concat([*means, interval(pairs, pooled=pooled, by=by, column="gap")], axis=1)
    counts = pairs.dropna(subset="gap").groupby(list(by)).piece.nunique()
    return table.assign(pieces=counts.reindex(table.index, fill_value=0))
