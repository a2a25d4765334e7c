"""How far annotators agree, and where a model stands among them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import pandas as pd

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import AnalysisError, OptionError
from music21_rnbert.evaluation import (
    ceilings,
    comparison,
    disagreement_tables,
    model_against_annotators,
    reliability,
    voting,
)
from music21_rnbert.evaluation.averaging import average
from music21_rnbert.evaluation.comparison import PAIR
from music21_rnbert.evaluation.measurement import Measurement
from music21_rnbert.evaluation.pieces import Piece, TooFewPeopleError
from music21_rnbert.evaluation.results import Block, bounds, count, nested, numbers, some
from music21_rnbert.evaluation.rules import RULE_NAMED

_MOST_ROWS_SHOWN = 20
_MAIN_MEASURES = {
    "numeral": ("key", "degree", "inversion", "numeral", "root"),
    "majmin": ("root", "majmin", "majmin_inv", "sevenths", "mirex"),
}


@dataclass(repr=False, eq=False)
class Agreement(Measurement):
    """How far annotators agree, as `music21_rnbert.agreement` returns it.

    Each table, such as `summary`, is worked out when first asked for.

    Parameters
    ----------
    pieces
        `Piece` values, of which those with one person move to `skipped`. `Piece.aligned` checks
        that a piece's analyses are of the same music.
    rules
        What counts as the same chord. By default, all the numeral and chord-symbol measures.
    pooled
        Whether long pieces weigh more. By default they do for scores, and not for recordings.
    include_trained
        Also count the pieces that the model trained on, which flatter it.
    all_measures
        Print every measure, and not only the five main ones. The tables always hold them all.
    skipped
        Why each of the other pieces was left out, by its name.

    Examples
    --------
    >>> analyses = music21_rnbert.read_all("measuring/songs/song-1.jams")
    >>> result = Agreement([Piece("song", analyses).aligned()])
    >>> [label.figure for label in result.consensus()]
    ['C', 'F', 'G', 'C']
    """

    include_trained: bool = False
    all_measures: bool = False

    def __post_init__(self) -> None:
        if not self.pieces:
            raise AnalysisError("agreement needs the analyses of a piece, but none were given")
        lone = [piece for piece in self.pieces if len(piece.people) < 2]
        if len(lone) == len(self.pieces):
            lone[0].require_two_people()
        self.skipped = {**self.skipped, **{piece.name: TooFewPeopleError.REASON for piece in lone}}
        self.pieces = [piece for piece in self.pieces if len(piece.people) >= 2]
        super().__post_init__()

    @cached_property
    def near_copies(self) -> pd.DataFrame:
        return ceilings.near_copies(self.pieces)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """A row for each piece, pair of people and measure."""
        table = comparison.pairwise(self.pieces, rules=self.rules)
        return ceilings.mark_near_copies(table, self.near_copies)

    @cached_property
    def alphas(self) -> pd.DataFrame:
        """A row for each piece and rule."""
        return reliability.alpha(self.pieces, rules=self.rules)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row a measure: `pairwise`, `alpha`, and `ceiling` with its interval and `pairs`."""
        table = ceilings.ceiling_of_pairs(self.pairs, self.rules, bool(self.pooled))
        table.insert(0, "pairwise", average(self.pairs, pooled=bool(self.pooled)))
        table.insert(1, "alpha", self.alphas.groupby("measure").alpha.mean())
        return table

    @cached_property
    def by_annotators(self) -> pd.DataFrame:
        """A row for each two annotators and measure, over all the `pieces` that they share."""
        one, other = self.pairs.reference, self.pairs.estimate
        pairs = self.pairs.assign(
            annotator=one.where(one < other, other), other=other.where(one < other, one)
        )
        by = ["annotator", "other", "measure"]
        table = average(pairs, pooled=bool(self.pooled), by=by).to_frame()
        return table.assign(pieces=pairs.groupby(by).size()).reset_index()

    @cached_property
    def model_pairs(self) -> pd.DataFrame:
        """A row for each model, piece, ordered pair of people and measure."""
        table = model_against_annotators.model_pairs(self._for_models, self.rules)
        return ceilings.mark_near_copies(table, self.near_copies)

    @cached_property
    def models(self) -> pd.DataFrame:
        """A row for each model and measure: its `score` against a person beside the `people`'s.

        `gap` is the difference, with the interval `low` to `high`; `any` is the share on which
        the model agrees with at least one person.
        """
        by, pooled = ["model", "measure"], bool(self.pooled)
        chosen = [(each, each.people, model) for each in self._for_models for model in each.models]
        matches = model_against_annotators.any_annotator(chosen, self.rules, partial=False)
        compared = self._independent_model_pairs[["model", "piece"]].drop_duplicates()
        table = model_against_annotators.model_gap(self._independent_model_pairs, by, pooled=pooled)
        table.insert(5, "any", average(matches.merge(compared), pooled=pooled, by=by))
        return table.reset_index()

    @cached_property
    def models_by_person(self) -> pd.DataFrame:
        """`models`, for each person as the `reference`."""
        by = ["model", "reference", "measure"]
        return model_against_annotators.model_gap(
            self._independent_model_pairs, by, pooled=bool(self.pooled)
        ).reset_index()

    @cached_property
    def people_disagreements(self) -> pd.DataFrame:
        return disagreement_tables.disagreements(self.pieces)

    @cached_property
    def disagreements(self) -> pd.DataFrame:
        """Those among the people, and then those of each person with each model (`other`)."""
        with_models = disagreement_tables.list_disagreements(
            (piece, list(product(piece.people, piece.models))) for piece in self._for_models
        )
        tables = [each for each in (self.people_disagreements, with_models) if len(each)]
        return pd.concat(tables, ignore_index=True) if tables else with_models

    def consensus(self, piece: str | None = None) -> Analysis:
        """The label that most people chose at each moment.

        Parameters
        ----------
        piece
            The piece's name, if there are several.

        Examples
        --------
        >>> len(music21_rnbert.agreement("measuring/songs").consensus("song-1"))
        4
        """
        chosen = [each for each in self.pieces if piece in (None, each.name)]
        if len(chosen) != 1:
            raise OptionError(f"name one of the pieces: {some(each.name for each in self.pieces)}")
        return voting.consensus(chosen[0])

    @property
    def headline(self) -> str:
        """The measure that says most: `numeral`, or `majmin` for chord symbols."""
        scored = self.summary.pairwise.dropna().index
        return next((each for each in ("numeral", "majmin", *scored) if each in scored), "")

    @property
    def _independent_model_pairs(self) -> pd.DataFrame:
        return self.model_pairs[~self.model_pairs.near_copy]

    @cached_property
    def _for_models(self) -> list[Piece]:
        """The pieces, less the analyses that a model made of its own training data."""

        def unseen(piece: Piece) -> Piece:
            named = zip(piece.annotators, piece.analyses, strict=True)
            return replace(piece, analyses=[a for name, a in named if name not in piece.trained])

        pieces = (unseen(p) if p.trained and not self.include_trained else p for p in self.pieces)
        return [piece for piece in pieces if piece.models]

    def to_dict(self) -> dict[str, Any]:
        alphas = nested(self.alphas, ["piece"], alpha="alpha")
        return {
            **super().to_dict(),
            **{name: numbers(self.summary[name]) for name in ("pairwise", "alpha", "ceiling")},
            "ceiling_interval": bounds(self.summary),
            "models": {
                name: self._model_dict(name, table.set_index("measure"))
                for name, table in self.models.groupby("model", sort=False)
            },
            "annotators": nested(
                self.by_annotators, ["annotator", "other", "pieces"], scores="score"
            ),
            "near_copies": self.near_copies.to_dict("records"),
            "pieces": [
                {
                    "piece": piece.name,
                    "people": [piece.annotators[i] for i in piece.people],
                    "automatic": [piece.annotators[i] for i in piece.models],
                    "trained": bool(piece.trained),
                    "alpha": row["alpha"],
                }
                for piece, row in zip(self.pieces, alphas, strict=True)
            ],
            "pairs": nested(self.pairs, [*PAIR, "near_copy"], scores="score"),
        }

    def _model_dict(self, name: str, table: pd.DataFrame) -> dict[str, Any]:
        by_person = self.models_by_person[self.models_by_person.model == name]
        return {
            "pieces": int(table.pieces.max()),
            "scores": numbers(table.score),
            **{column: numbers(table[column]) for column in ("people", "gap", "any")},
            "gap_interval": bounds(table),
            "by_person": nested(by_person, ["reference"], scores="score", people="people"),
        }

    def blocks(self) -> Iterator[Block]:
        pairs = len(self.pairs.drop_duplicates(PAIR))
        yield (
            f"{count(len(self.pieces), 'piece')} and {count(pairs, 'pair')} of people; "
            f"{self._weighting}."
        )
        if not self.headline:
            yield "No two people annotated the same music, so nothing can be compared."
            return
        scored = self.summary.dropna(subset="pairwise").drop(columns="pairs")
        yield (shown := self._shown(scored))
        if hidden := len(scored) - len(shown):
            yield f"`all_measures=True` shows {hidden} more."
        rows = self.by_annotators[self.by_annotators.measure == self.headline]
        if 1 < len(rows) <= _MOST_ROWS_SHOWN:
            table = rows.set_index(["annotator", "other"])[["pieces", "score"]]
            yield table.rename(columns={"score": self.headline})
        if len(copies := self.near_copies):
            yield (
                f"Near-copies (above {ceilings.NEAR_COPY}), left out of the ceiling: "
                f"{count(len(copies), 'pair')}, in {some(copies.piece.unique())}."
            )
        yield from self._model_blocks()
        yield from self._left_out()

    def _shown(self, table: pd.DataFrame) -> pd.DataFrame:
        """The rows of the main measures, and of any that the user or a plugin has added."""
        main = _MAIN_MEASURES.get(self.headline, ())
        if self.all_measures or not {*main} <= {rule.name for rule in self.rules} or not main:
            return table
        own = [rule.name for rule in self.rules if rule.name not in RULE_NAMED]
        return table[table.index.isin([*main, *own])]

    def _model_blocks(self) -> Iterator[Block]:
        for name, table in self.models.dropna(subset="score").groupby("model", sort=False):
            yield (
                f"{name} against a person, beside the people against each other, on "
                f"{count(table.pieces.max(), 'piece')}:"
            )
            yield self._shown(table.set_index("measure").drop(columns=["model", "pieces"]))
            rows = self.models_by_person.query("model == @name and measure == @self.headline")
            if len(rows) <= _MOST_ROWS_SHOWN:
                yield f"{self.headline}, against each person:"
                yield rows.set_index("reference").drop(columns=["model", "measure"])
        if trained := [piece.name for piece in self.pieces if piece.trained]:
            fate = "in" if self.include_trained else "left out of"
            yield (
                f"The model trained on {count(len(trained), 'piece')}, {fate} its figures: "
                f"{some(trained)}."
            )
