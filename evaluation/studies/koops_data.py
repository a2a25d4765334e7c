"""Every analysis of the subjectivity paper, run on its data set when first asked for."""

from functools import cached_property
from pathlib import Path

import pandas as pd

from music21_rnbert.core.errors import OptionError
from music21_rnbert.evaluation import MIREX_RULES, Piece, alpha, ceiling, pairwise
from music21_rnbert.evaluation import subjectivity as sj
from music21_rnbert.evaluation.subjectivity.difficulty_models import DifficultyModels
from music21_rnbert.evaluation.subjectivity.indicators import MEASURES
from music21_rnbert.pipeline.convert import read, read_all


class Casd:
    """`folder` holds CASD's `jams/ID.jams` and the McGill Billboard labels, `billboard/ID.lab`."""

    def __init__(self, folder: Path) -> None:
        files = sorted(folder.glob("jams/*.jams"), key=lambda path: (len(path.stem), path.stem))
        if not files:
            raise OptionError(f"{folder}: expected jams/ID.jams and billboard/ID.lab in it")
        self.pieces = [Piece(path.stem, read_all(path)) for path in files]
        self.billboard = {p.stem: read(folder / "billboard" / f"{p.stem}.lab") for p in files}
        self.use = sj.label_use(self.pieces)
        self.effort = sj.effort(self.pieces)
        self.pairs = _twelve(pairwise(self.pieces, rules=MIREX_RULES))
        self.alphas = alpha(self.pieces, rules=MIREX_RULES)

    @cached_property
    def ceiling(self) -> pd.DataFrame:
        return ceiling(self.pieces, rules=MIREX_RULES)

    @cached_property
    def against_billboard(self) -> pd.DataFrame:
        return self.score_billboard(sj.ClockSearch())

    @cached_property
    def indicators(self) -> pd.DataFrame:
        return sj.difficulty_indicators(self.effort, self.against_billboard)

    @cached_property
    def models(self) -> DifficultyModels:
        first, later = sj.first_order_models(self.indicators), sj.invariance_models(self.indicators)
        return DifficultyModels({**first.fits, **later.fits}, later.bases)

    @cached_property
    def fit_table(self) -> pd.DataFrame:
        return self.models.table()

    @cached_property
    def personalised(self) -> pd.DataFrame:
        scores = sj.personalisation(self.pieces)
        return scores.pivot_table("score", "vocabulary", "measure", sort=False)

    def score_billboard(self, search: sj.ClockSearch) -> pd.DataFrame:
        return _twelve(
            sj.reference_agreement(self.pieces, self.billboard, search=search, rules=MIREX_RULES)
        )

    def factor_counts(self, without: tuple[str, ...] = ()) -> tuple[int, int]:
        """By parallel analysis and by MAP."""
        rows = self.indicators[~self.indicators["piece"].isin(without)]
        matrix = sj.indicator_correlations(rows)
        return sj.parallel_analysis(matrix, len(rows)), sj.minimum_average_partial(matrix)


def _twelve(scores: pd.DataFrame) -> pd.DataFrame:
    return scores[scores["measure"].isin(MEASURES)]
