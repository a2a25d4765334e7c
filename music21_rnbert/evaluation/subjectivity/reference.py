"""Agreement with a reference analysis, and with it the published scores of automatic systems."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import AnalysisError, RnbertWarning
from music21_rnbert.evaluation.comparison import score_pairs
from music21_rnbert.evaluation.pieces import Piece, Pieces, as_pieces
from music21_rnbert.evaluation.results import some
from music21_rnbert.evaluation.rules import RULES, Rule
from music21_rnbert.evaluation.subjectivity.clock import Clock, ClockSearch

_MIREX_MEASURES = ("root", "majmin", "majmin_inv", "sevenths", "sevenths_inv")
# The best scores in audio chord estimation at MIREX 2017, as Koops et al. (2017) list them.
_MIREX_2017 = {
    "Isophonics2009": (0.87, 0.87, 0.83, 0.76, 0.73),
    "Billboard2012": (0.86, 0.86, 0.83, 0.63, 0.61),
    "Billboard2013": (0.81, 0.78, 0.76, 0.58, 0.56),
    "JayChou29": (0.83, 0.82, 0.79, 0.62, 0.59),
    "RobbieWilliams": (0.89, 0.88, 0.85, 0.83, 0.81),
    "RWC-Popular": (0.87, 0.87, 0.81, 0.70, 0.68),
    "USPOP2002Chords": (0.82, 0.81, 0.78, 0.69, 0.66),
}


def reference_agreement(
    pieces: Pieces,
    references: Mapping[str, Analysis],
    *,
    search: ClockSearch | None = None,
    rules: Sequence[Rule] = RULES,
) -> pd.DataFrame:
    """Score each person against the piece's reference, in a table like that of `pairwise`.

    Parameters
    ----------
    pieces
        The analyses of one piece, a dict of such lists by each piece's name, or `Piece` values.
    references
        Each piece's reference analysis, by the piece's name. It must be of the same music, and
        people count where they annotated.
    search
        A `ClockSearch`, if the references are of other recordings. Each is then moved by the
        `stretch`, `offset` and `shift` in the table and counts whole, and people say "no chord"
        wherever they are silent.
    rules
        What counts as the same chord. By default, all the numeral and chord-symbol measures.

    Examples
    --------
    >>> a, b, c = music21_rnbert.read_all("measuring/songs/song-1.jams")
    >>> scores = reference_agreement({"song": [b, c]}, {"song": a})
    >>> scores.query("measure == 'root'").score.tolist()
    [1.0, 0.75]
    """
    chosen, clocks = [], []
    for piece in _with_references(as_pieces(pieces), references):
        reference = references[piece.name]
        people = [
            replace(analysis, annotator=replace(analysis.annotator, name=name))
            for analysis, name in zip(piece.analyses, piece.annotators, strict=True)
            if not analysis.annotator.automatic
        ]
        fitted = search.fit(reference, people) if search else [Clock()] * len(people)
        for clock in dict.fromkeys(fitted):
            alike = [person for person, own in zip(people, fitted, strict=True) if own == clock]
            if search:
                together = Piece(piece.name, [*alike, clock.apply(reference)])
            else:
                together = Piece(piece.name, [*alike, reference], piece.notes).aligned()
            chosen.append((together, [(len(alike), index) for index in range(len(alike))]))
            clocks += [(piece.name, person.annotator.name, *clock) for person in alike]
    scores = score_pairs(chosen, rules, partial=search is None)
    return scores.merge(pd.DataFrame(clocks, columns=["piece", "estimate", *Clock._fields]))


def mirex_2017(ceiling: pd.DataFrame) -> pd.DataFrame:
    """The best MIREX 2017 `score` on each data set, and its `gap` above people's agreement.

    Parameters
    ----------
    ceiling
        The table from `ceiling`, or the `summary` of an `Agreement`.

    Examples
    --------
    >>> result = music21_rnbert.agreement("measuring/songs")
    >>> mirex_2017(result.summary).head(1)
             data_set measure  score  ceiling  low  high  gap
    0  Isophonics2009    root   0.87      ...
    """
    rows = [
        (name, measure, score)
        for name, scores in _MIREX_2017.items()
        for measure, score in zip(_MIREX_MEASURES, scores, strict=True)
    ]
    table = pd.DataFrame(rows, columns=["data_set", "measure", "score"])
    table = table.join(ceiling[["ceiling", "low", "high"]], on="measure")
    return table.assign(gap=table["score"] - table["ceiling"])


def _with_references(pieces: list[Piece], references: Mapping[str, Analysis]) -> list[Piece]:
    missing = [piece.name for piece in pieces if piece.name not in references]
    names = some(missing, 5)
    if len(missing) == len(pieces):
        raise AnalysisError(f"no piece has a reference analysis; expected one named for {names}")
    if missing:
        message = f"left out the pieces that have no reference analysis: {names}"
        warnings.warn(message, RnbertWarning, stacklevel=3)
    return [piece for piece in pieces if piece.name in references]
