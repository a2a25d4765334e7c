"""One analysis out of several, by vote."""

from collections import Counter
from itertools import groupby, product

import numpy as np

from music21_rnbert.core.analysis import Analysis, Annotator
from music21_rnbert.core.errors import AnalysisError
from music21_rnbert.core.label import Alternative, Label
from music21_rnbert.core.notes import Floats, Ints
from music21_rnbert.core.timeline import Span
from music21_rnbert.evaluation.ceilings import near_copies
from music21_rnbert.evaluation.differences import difference
from music21_rnbert.evaluation.label_times import GAP
from music21_rnbert.evaluation.pieces import Piece, Pieces, as_pieces
from music21_rnbert.evaluation.rules import RULES, STRICTEST_RULES
from music21_rnbert.evaluation.scoring import Scorer


def consensus(analyses: Pieces) -> Analysis:
    """At each moment, the label that most of the people chose; its `confidence` is their share.

    Every label is one that somebody wrote. A tie goes to the label that has most in common with
    the others, then to the person who agrees most overall, then to the first. Near-copies share
    one vote. The result is marked automatic, so that it is never counted as one more person.

    Parameters
    ----------
    analyses
        Two or more people's analyses of one piece, or a `Piece`.

    Examples
    --------
    >>> analyses = music21_rnbert.read_all("measuring/songs/song-1.jams")
    >>> [label.figure for label in consensus(analyses)]
    ['C', 'F', 'G', 'C']
    """
    pieces = as_pieces(analyses)
    if len(pieces) != 1:
        raise AnalysisError(f"a consensus is of one piece, but {len(pieces)} were given")
    piece = pieces[0]
    piece.require_two_people()
    segments, people = piece.segments, np.array(piece.people)
    support, winners = _vote(piece)
    codes = segments.codes[people[winners], np.arange(len(winners))]
    labels = []
    for code, run in groupby(range(len(codes)), key=codes.__getitem__):
        indices = list(run)
        if code != GAP:
            labels.append(_label(piece, indices, support, winners[indices[0]]))
    names = ", ".join(piece.annotators[person] for person in people)
    first = piece.analyses[people[0]]
    annotator = Annotator(f"consensus of {names}", automatic=True)
    return Analysis(labels, segments.timeline, annotator, first.title or piece.name, first.composer)


def _vote(piece: Piece) -> tuple[Floats, Ints]:
    """The share of votes for each person's label in each segment, and each segment's winner."""
    segments, people = piece.segments, piece.people
    scorer = Scorer(segments, RULES)
    numeral, chord = map(RULES.index, STRICTEST_RULES)
    copies = Counter(near_copies(piece)[["reference", "estimate"]].to_numpy().ravel())
    weights = [1 / (1 + copies[piece.annotators[person]]) for person in people]
    votes, cast, likeness = np.zeros((3, len(people), len(segments.time)))
    for candidate, voter in product(range(len(people)), repeat=2):
        same, counted = scorer.by_segment(people[candidate], people[voter], partial=True)
        votes[candidate] += weights[voter] * np.where(counted[numeral], same[numeral], same[chord])
        cast[candidate] += weights[voter] * counted[chord]
        likeness[candidate] += weights[voter] * (same.sum(axis=0) - counted.sum(axis=0))
    overall = np.broadcast_to((likeness @ segments.time)[:, None], votes.shape)
    spoke = segments.codes[people] != GAP
    ranks = [-np.round(each, 9) for each in (overall, likeness, votes)]
    return votes / np.where(cast > 0, cast, 1), np.lexsort([*ranks, ~spoke], axis=0)[0]


def _label(piece: Piece, indices: list[int], support: Floats, winner: int) -> Label:
    """`winner` indexes the people. A rival reading that lasts as long becomes an alternative."""
    segments = piece.segments
    won = segments.label(piece.people[winner], indices[0])
    codes, support = segments.codes[:, indices][piece.people], support[:, indices]
    lengths = np.diff(segments.edges[indices[0] : indices[-1] + 2])
    shares = {}
    for code in set(codes[:, 0]):
        share = np.where(codes == code, support, 0).max(axis=0)
        if share.all():
            shares[segments.harmonies[code]] = round(float(np.average(share, weights=lengths)), 6)
    rivals = [Alternative(*each) for each in shares.items() if difference(won.harmony, each[0])]
    return Label(
        Span(segments.exact_edges[indices[0]], segments.exact_edges[indices[-1] + 1]),
        won.harmony,
        "" if won.key else won.text,  # the numerals' text would mix the annotators' dialects
        confidence=shares.get(won.harmony),
        alternatives=tuple(sorted(rivals, key=lambda rival: -shares[rival.harmony])),
    )
