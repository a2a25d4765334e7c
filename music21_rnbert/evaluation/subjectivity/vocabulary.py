"""Which labels each person uses, and how far those vocabularies overlap.

Chord symbols are compared as written. Roman numerals are compared without their key, and in one
dialect.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import AnalysisError
from music21_rnbert.core.label import Label
from music21_rnbert.core.notation.figures import write_figure
from music21_rnbert.core.notation.harte import write_harte
from music21_rnbert.evaluation.label_times import GAP
from music21_rnbert.evaluation.pieces import Pieces, as_pieces

_COLUMNS = ["piece", "annotator", "label", "root_position", "chord", "inverted", "beats"]


def label_use(pieces: Pieces) -> pd.DataFrame:
    """A row for each piece, person and label, with the `beats` on which it stands.

    `chord` is false for "no chord" and "unknown"; `root_position` is the label without its bass.

    Parameters
    ----------
    pieces
        The analyses of one piece, a dict of such lists by each piece's name, or `Piece` values.

    Examples
    --------
    >>> a, b, c = music21_rnbert.read_all("measuring/songs/song-1.jams")
    >>> label_use([a])[["label", "beats"]].to_numpy().tolist()
    [['C', 2], ['F', 1], ['G', 1]]
    """
    rows = []
    for piece in as_pieces(pieces):
        for person in piece.people:
            analysis, on_segment = piece.analyses[person], piece.segments.labels[person]
            beats = np.bincount(on_segment - GAP, piece.segments.beats, len(analysis) + 1)[1:]
            for alike in _alike(analysis):
                described = _describe(analysis[alike[0]])
                rows.append((piece.name, piece.annotators[person], *described, beats[alike].sum()))
    if not rows:
        raise AnalysisError("there are no labels by people here, so there is no vocabulary")
    table = pd.DataFrame(rows, columns=_COLUMNS).astype({"beats": int})
    return table.groupby(_COLUMNS[:-1], sort=False, as_index=False).sum()


def vocabularies(use: pd.DataFrame) -> pd.DataFrame:
    """From `label_use`, a row for each person, then for the `union` and for what is `shared`.

    The shares of inversions are among the distinct labels, and among the beats with a chord.

    Parameters
    ----------
    use
        The table from `label_use`.

    Examples
    --------
    >>> analyses = music21_rnbert.read_all("measuring/songs/song-1.jams")
    >>> vocabularies(label_use(analyses)).labels.to_dict()
    {'a': 3, 'b': 3, 'c': 3, 'union': 6, 'shared': 1}
    """

    def describe(part: pd.DataFrame) -> dict[str, float]:
        distinct, chord_beats = part.drop_duplicates("label"), part["beats"][part["chord"]].sum()
        return {
            "labels": len(distinct),
            "without_bass": part["root_position"].nunique(),
            "inverted_labels": distinct["inverted"].sum(),
            "inverted_label_share": distinct["inverted"].mean(),
            "inverted_beat_share": part["beats"][part["inverted"]].sum() / (chord_beats or np.nan),
        }

    def used_by_all(column: str) -> pd.DataFrame:
        users = use.groupby(column)["annotator"].transform("nunique")
        return use[users == use["annotator"].nunique()]

    rows = [(name, describe(part)) for name, part in use.groupby("annotator", sort=False)]
    shared = describe(used_by_all("label"))
    shared["without_bass"] = used_by_all("root_position")["root_position"].nunique()
    names, values = zip(*rows, ("union", describe(use)), ("shared", shared), strict=True)
    return pd.DataFrame(values, index=pd.Index(names, name="annotator"))


def vocabulary_overlap(use: pd.DataFrame) -> pd.DataFrame:
    """From `label_use`, how many labels each two people both use. The diagonal has their own.

    Parameters
    ----------
    use
        The table from `label_use`.

    Examples
    --------
    >>> analyses = music21_rnbert.read_all("measuring/songs/song-1.jams")
    >>> vocabulary_overlap(label_use(analyses)).loc["a"].to_dict()
    {'a': 3, 'b': 1, 'c': 2}
    """
    uses = pd.crosstab(use["annotator"], use["label"]).clip(upper=1).loc[use["annotator"].unique()]
    return uses @ uses.T


def _alike(analysis: Analysis) -> list[list[int]]:
    """The indices of labels that are surely alike, so that each kind is described once."""
    alike: dict[tuple[str, int], list[int]] = {}
    for index, label in enumerate(analysis):
        alike.setdefault((label.text, id(label.harmony)), []).append(index)
    return list(alike.values())


def _describe(label: Label) -> tuple[str, str, bool, bool]:
    name, chord = label.figure or write_harte(label.harmony), label.chord
    if chord is None:
        return name, name, False, False
    if label.key is None:
        root_position = name.partition("/")[0]
    else:
        upright = replace(chord, inversion=0, other_bass=None)
        root_position = write_figure(replace(label.harmony, chord=upright, cadential=False))
    return name, root_position, True, chord.bass != chord.root
