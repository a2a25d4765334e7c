"""How long people took over each piece, how hard they found it, and how many labels it needed."""

import math

import numpy as np
import pandas as pd
from scipy import stats

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import AnalysisError
from music21_rnbert.evaluation.pieces import Pieces, as_pieces
from music21_rnbert.evaluation.subjectivity.vocabulary import label_use

REPORTS = {"minutes": "reported_time", "difficulty": "reported_difficulty", "batch": "batch"}
PAIRS = (("difficulty", "minutes"), ("difficulty", "labels"), ("minutes", "labels"))
PIECE_MEANS = "piece means"
_QUANTITIES = ["minutes", "difficulty", "labels"]


def effort(pieces: Pieces) -> pd.DataFrame:
    """A row for each piece and person, with their distinct `labels` and its `length` in seconds.

    `minutes`, `difficulty` and `batch` come from the metadata `reported_time`,
    `reported_difficulty` and `batch`, and are NaN where those are missing.

    Parameters
    ----------
    pieces
        The analyses of one piece, a dict of such lists by each piece's name, or `Piece` values.

    Examples
    --------
    >>> analyses = music21_rnbert.read_all("measuring/songs/song-1.jams")
    >>> effort(analyses).minutes.tolist()
    [2.0, 3.0, 4.0]
    """
    pieces = as_pieces(pieces)
    labels = label_use(pieces).groupby(["piece", "annotator"]).size()
    rows = []
    for piece in pieces:
        length = max((each.seconds(each[-1].end) for each in piece.analyses if each), default=0)
        for person in piece.people:
            who, analysis = (piece.name, piece.annotators[person]), piece.analyses[person]
            reports = [_reported(analysis, field, *who) for field in REPORTS.values()]
            rows.append((*who, *reports, labels.get(who, 0), length))
    return pd.DataFrame(rows, columns=["piece", "annotator", *REPORTS, "labels", "length"])


def effort_summary(effort: pd.DataFrame) -> pd.DataFrame:
    """The mean, sd (over n - 1) and range of each quantity, for each person and for `all`.

    Parameters
    ----------
    effort
        The table from `effort`.

    Examples
    --------
    >>> analyses = music21_rnbert.read_all("measuring/songs/song-1.jams")
    >>> summary = effort_summary(effort(analyses)).set_index(["quantity", "annotator"])
    >>> summary.loc[("minutes", "all"), ["mean", "sd"]].to_dict()
    {'mean': 3.0, 'sd': 1.0}
    """
    everyone = pd.concat([effort, effort.assign(annotator="all")])
    values = everyone.melt("annotator", _QUANTITIES, "quantity").dropna()
    grouped = values.groupby(["quantity", "annotator"], sort=False)["value"]
    return grouped.agg(count="count", mean="mean", sd="std", min="min", max="max").reset_index()


def effort_correlations(effort: pd.DataFrame) -> pd.DataFrame:
    """Pearson's r and the line of `y` on `x`, over the pieces' means and then for each person.

    People's rows are never pooled, since each has their own pace and their own idea of hard.

    Parameters
    ----------
    effort
        The table from `effort`.

    Examples
    --------
    >>> songs = music21_rnbert.agreement("measuring/songs").pieces
    >>> effort_correlations(effort(songs))[["x", "y", "annotator", "slope"]].head(1)
                x        y    annotator  slope
    0  difficulty  minutes  piece means    4.0
    """
    require_reports(effort, "minutes", "difficulty")
    means = effort.groupby("piece")[_QUANTITIES].mean()
    parts = [(PIECE_MEANS, means), *effort.groupby("annotator", sort=False)]
    rows = []
    for x, y in PAIRS:
        for name, part in parts:
            both = part[[x, y]].dropna()
            line = (np.nan,) * 4
            if len(both) > 2 and both.nunique().min() > 1:
                line = stats.linregress(both[x], both[y])[:4]
            rows.append((x, y, name, len(both), *line))
    columns = ["x", "y", "annotator", "count", "slope", "intercept", "r", "p"]
    return pd.DataFrame(rows, columns=columns)


def require_reports(effort: pd.DataFrame, *columns: str) -> None:
    """Refuse a table in which all these columns are empty."""
    if effort[list(columns)].isna().all(axis=None):
        fields = " or ".join(REPORTS[name] for name in columns)
        raise AnalysisError(f"no analysis has {fields} in its metadata")


def _reported(analysis: Analysis, field: str, piece: str, annotator: str) -> float:
    text = str(analysis.metadata.get(field, "")).strip()
    if not text:
        return math.nan
    number = float(pd.to_numeric(text, errors="coerce"))
    if not 0 <= number < math.inf:
        raise AnalysisError(
            f"{analysis.source or piece}: {field} of {annotator} is {text!r}; "
            "expected a number such as 3"
        )
    return number
