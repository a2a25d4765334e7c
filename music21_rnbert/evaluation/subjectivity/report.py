"""The paper's tables and figures that apply to any set of annotated pieces, ready for a report."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from music21_rnbert.core.errors import AnalysisError
from music21_rnbert.evaluation.pieces import Piece, Pieces, as_pieces
from music21_rnbert.evaluation.scoring import SEGMENTATION
from music21_rnbert.evaluation.subjectivity.chromagrams import chroma
from music21_rnbert.evaluation.subjectivity.personal import personalisation
from music21_rnbert.evaluation.subjectivity.plots.annotators import (
    plot_chroma,
    plot_effort,
    plot_overlap,
)
from music21_rnbert.evaluation.subjectivity.plots.scores import plot_boxes, plot_heat_map
from music21_rnbert.evaluation.subjectivity.significance import by_piece, inversion_tests
from music21_rnbert.evaluation.subjectivity.vocabulary import (
    label_use,
    vocabularies,
    vocabulary_overlap,
)
from music21_rnbert.evaluation.subjectivity.workload import (
    PAIRS,
    effort,
    effort_correlations,
    effort_summary,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_PEOPLE_DRAWN = 12
_Content = tuple[pd.DataFrame | None, "Figure | None"]


@dataclass(frozen=True)
class Exhibit:
    """One section of the page on agreement.

    Parameters
    ----------
    name
        A short name that suits a file.
    title
        Its heading.
    caption
        How to read it or, with neither table nor figure, what was missing.
    table
        Its numbers, if any.
    figure
        Its matplotlib figure, if any.

    Examples
    --------
    >>> Exhibit("effort", "Time and difficulty", "Not shown: nobody reported any.").figure is None
    True
    """

    name: str
    title: str
    caption: str
    table: pd.DataFrame | None = None
    figure: "Figure | None" = None


def exhibits(pieces: Pieces, pairs: pd.DataFrame, alphas: pd.DataFrame) -> list[Exhibit]:
    """The captioned tables and figures of `rnbert agreement --report`.

    Parameters
    ----------
    pieces
        The analyses of one piece, a dict of such lists by each piece's name, or `Piece` values.
    pairs
        The table from `pairwise`.
    alphas
        The table from `alpha`.

    Examples
    --------
    >>> result = music21_rnbert.agreement("partial-annotator.jams")
    >>> [each.name for each in exhibits(result.pieces, result.pairs, result.alphas)]
    ['vocabulary', 'agreement-by-piece', ...]
    """
    pieces = as_pieces(pieces)
    work = effort(pieces)
    pairs = pairs[~pairs["measure"].isin(SEGMENTATION) & ~pairs["measure"].str.endswith("_slice")]
    return [
        _exhibit(
            "vocabulary",
            "Vocabulary",
            "Each person's distinct labels, and those that two people share. Numerals are counted "
            f"without their key. At most {_MOST_PEOPLE_DRAWN} people are drawn.",
            partial(_vocabulary, pieces),
        ),
        _exhibit(
            "agreement-by-piece",
            "Agreement by piece",
            "The mean over each piece's pairs of people; grey where nothing was comparable. In the "
            "means at the right every pair weighs the same, near-copies included.",
            partial(_heat_map, pairs, "score", "mean pairwise agreement", work),
        ),
        _exhibit(
            "agreement-by-measure",
            "Agreement by measure, and the cost of inversions",
            "One value for each pair of people in each piece. The table gives the drop when the "
            "bass must match too, with Wilcoxon's p; no drop is negative, so read its size.",
            lambda: (
                inversion_tests(pairs).set_index("measure"),
                plot_boxes(pairs, "pairwise agreement"),
            ),
        ),
        _exhibit(
            "alpha-by-piece",
            "Krippendorff's alpha by piece",
            "Agreement beyond chance, on beats: .8 is good, and .667 allows tentative conclusions.",
            partial(_heat_map, alphas, "alpha", "Krippendorff's alpha", work),
        ),
        _exhibit(
            "chroma",
            "The most disputed piece",
            "The pitch classes of each person's labels, orange where no two agree on the triad.",
            partial(_chroma, pieces, pairs),
        ),
        _exhibit(
            "personalisation",
            "Personalisation",
            "Each person predicted from the others' votes, in their own vocabulary from other "
            "pieces and, as a control, in everyone else's. Only the gain is personal. The vote is "
            "on root, third and seventh, so it knows nothing of the fifth or the bass.",
            partial(_personalisation, pieces),
        ),
        *_effort_exhibits(work),
    ]


def _exhibit(name: str, title: str, caption: str, content: Callable[[], _Content]) -> Exhibit:
    try:
        return Exhibit(name, title, caption, *content())
    except AnalysisError as error:
        return Exhibit(name, title, f"Not shown: {error}.")


def _busiest(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of the people with the most pieces."""
    pieces = table.groupby("annotator")["piece"].nunique()
    return table[table["annotator"].isin(pieces.nlargest(_MOST_PEOPLE_DRAWN).index)]


def _vocabulary(pieces: list[Piece]) -> _Content:
    use = label_use(pieces)
    return vocabularies(use), plot_overlap(vocabulary_overlap(_busiest(use)))


def _heat_map(values: pd.DataFrame, column: str, label: str, work: pd.DataFrame) -> _Content:
    difficulty = work.groupby("piece")["difficulty"].mean()
    table, means = by_piece(values, column), values.groupby("measure")[column].mean()
    return None, plot_heat_map(table, means, label, difficulty if difficulty.count() else None)


def _chroma(pieces: list[Piece], pairs: pd.DataFrame) -> _Content:
    lowest = by_piece(pairs).columns[0]
    return None, plot_chroma(chroma(next(piece for piece in pieces if piece.name == lowest)))


def _personalisation(pieces: list[Piece]) -> _Content:
    table = personalisation(pieces).pivot_table("score", "measure", "vocabulary", sort=False)
    return table.assign(gain=table["own"] - table["others"]), None


def _effort_exhibits(work: pd.DataFrame) -> list[Exhibit]:
    def scatter(x: str, y: str) -> _Content:
        table = lines[(lines["x"] == x) & (lines["y"] == y)].set_index("annotator")
        return table[["count", "r", "p"]], plot_effort(_busiest(work), lines, x, y)

    name, title = "effort", "Time and difficulty"
    try:
        lines = effort_correlations(work)
    except AnalysisError as error:
        return [Exhibit(name, title, f"Not shown: {error}.")]
    summary = effort_summary(work).set_index("quantity")
    return [
        Exhibit(name, title, "Reported minutes and difficulty, and labels a piece.", summary),
        *(
            _exhibit(
                f"{y}-by-{x}",
                f"{y.capitalize()} against {x}",
                "Pearson's r over the pieces' means, and for each person.",
                partial(scatter, x, y),
            )
            for x, y in PAIRS
        ),
    ]
