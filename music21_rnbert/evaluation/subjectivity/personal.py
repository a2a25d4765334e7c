"""Predict one person's labels from what the others wrote, in that person's vocabulary."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from music21_rnbert.core.errors import AnalysisError
from music21_rnbert.core.harmony import Harmony
from music21_rnbert.evaluation.label_times import GAP
from music21_rnbert.evaluation.pieces import Piece, Pieces, as_pieces
from music21_rnbert.evaluation.rules import MIREX_RULES, sound
from music21_rnbert.evaluation.scoring import Scorer, share

_PRIOR_VOTES = 0.01
_NO_VOTE = (-2, -2, -2)


def personalisation(pieces: Pieces) -> pd.DataFrame:
    """A row for each piece, person, `vocabulary` and MIREX measure, with the person as reference.

    The others vote on the root, third and seventh. The prediction is the chord with the largest
    product of votes among those that the person used in other pieces (`own`) or, as a control,
    that everyone else did (`others`). Only what `own` gains on `others` is personal.

    Parameters
    ----------
    pieces
        The analyses of one piece, a dict of such lists by each piece's name, or `Piece` values.

    Examples
    --------
    >>> songs = music21_rnbert.agreement("measuring/songs").pieces
    >>> personalisation(songs).vocabulary.unique().tolist()
    ['own', 'others']
    """
    pieces = as_pieces(pieces)
    chords, use = _chord_use(pieces)
    parts = np.array([_parts(chord) for chord in chords])
    rows: list[tuple[str, str, str, str, float]] = []
    for index, piece in enumerate(pieces):
        guesses = dict(_guesses(piece, use[use["piece"] != index], parts))
        rows += _scores(piece, guesses, chords) if guesses else []
    if not rows:
        raise AnalysisError(
            "personalisation needs a piece with two people, one of whom also annotated another"
        )
    return pd.DataFrame(rows, columns=["piece", "annotator", "vocabulary", "measure", "score"])


def _chord_use(pieces: Sequence[Piece]) -> tuple[list[Harmony], pd.DataFrame]:
    """Every chord apart from its key, and the beats on which each person has it in each piece."""
    numbers: dict[Harmony, int] = {}
    use: Counter[tuple[int, str, int]] = Counter()
    for index, piece in enumerate(pieces):
        segments = piece.segments
        for person in piece.people:
            for code in np.unique(segments.codes[person]):
                if segments.known[code]:
                    chord = Harmony(None, segments.harmonies[code].chord)
                    key = index, piece.annotators[person], numbers.setdefault(chord, len(numbers))
                    use[key] += int(segments.beats[segments.codes[person] == code].sum())
    rows = [(*key, beats) for key, beats in use.items()]
    return list(numbers), pd.DataFrame(rows, columns=["piece", "annotator", "chord", "beats"])


def _guesses(
    piece: Piece, elsewhere: pd.DataFrame, parts: np.ndarray
) -> Iterator[tuple[tuple[int, str], np.ndarray]]:
    """For each person and vocabulary, the index of a chord for each segment."""
    said = np.array([*map(_parts, piece.segments.harmonies), _NO_VOTE])
    for person in piece.people:
        voters = [other for other in piece.people if other != person]
        own = elsewhere["annotator"] == piece.annotators[person]
        if not voters or own.all() or not own.any():
            continue
        ballots, of_segment = np.unique(piece.segments.codes[voters], axis=1, return_inverse=True)
        for vocabulary, use in (("own", elsewhere[own]), ("others", elsewhere[~own])):
            beats = use.groupby("chord")["beats"].sum()
            known = beats.sort_values(ascending=False, kind="stable").index.to_numpy()
            yield (person, vocabulary), _vote(said[ballots], known, parts)[of_segment.ravel()]


def _parts(harmony: Harmony) -> tuple[int, int, int]:
    if harmony.unknown:
        return _NO_VOTE
    root, semitones, _ = sound(harmony)
    third, seventh = (max(semitones & steps, default=0) for steps in ({3, 4}, {10, 11}))
    return root, third, seventh


def _vote(said: np.ndarray, candidates: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """The first best candidate for each ballot, or `GAP`. `said` is by voter, ballot and part."""
    votes = (said[:, :, None, :] == parts[candidates]).sum(axis=0)
    support = np.sort(votes + _PRIOR_VOTES).prod(axis=-1)  # sorted, so that ties are exact
    return np.where((said == _NO_VOTE).all(axis=(0, 2)), GAP, candidates[support.argmax(axis=1)])


def _scores(
    piece: Piece, guesses: dict[tuple[int, str], np.ndarray], chords: list[Harmony]
) -> Iterator[tuple[str, str, str, str, float]]:
    """Score the guesses as further rows of the piece's segments."""
    segments, guessed = piece.segments, np.array(list(guesses.values()))
    chosen = np.unique(guessed[guessed != GAP])
    codes = np.where(
        guessed == GAP, GAP, np.searchsorted(chosen, guessed) + len(segments.harmonies)
    )
    harmonies = [*segments.harmonies, *(chords[index] for index in chosen)]
    wider = replace(segments, codes=np.vstack([segments.codes, codes]), harmonies=harmonies)
    scorer = Scorer(wider, MIREX_RULES)
    for row, (person, vocabulary) in enumerate(guesses, start=len(segments.codes)):
        scores = share(*scorer.totals(person, row, partial=True))
        for rule, score in zip(MIREX_RULES, scores, strict=False):
            yield piece.name, piece.annotators[person], vocabulary, rule.name, score
