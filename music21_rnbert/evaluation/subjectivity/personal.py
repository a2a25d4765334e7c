"""Predict one person's labels from what the others wrote, in that person's vocabulary."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from music21_rnbert.core.errors import AnalysisError
from music21_rnbert.core.harmony import Harmony
from music21_rnbert.evaluation.grid import GAP, Grid
from music21_rnbert.evaluation.pieces import Piece, Pieces, as_pieces
from music21_rnbert.evaluation.rules import MIREX_RULES, sound
from music21_rnbert.evaluation.tally import Judge, share

_PRIOR_VOTES = 0.01
_NO_VOTE = (-2, -2, -2)


def personalisation(pieces: Pieces) -> pd.DataFrame:
    """A row for each piece, person, `vocabulary` and MIREX measure, with the person as reference.

    The others vote on the root, third and seventh. The prediction is the chord with the largest
    product of votes among those that the person used in other pieces (`own`) or, as a control,
    that everyone else did (`others`). Only what `own` gains on `others` is personal.
    """
    pieces = as_pieces(pieces)
    chords, use = _chord_use(pieces)
    parts = np.array([_parts(chord) for chord in chords])
    rows = []
    for index, piece in enumerate(pieces):
        elsewhere = use[use["piece"] != index]
        for person in piece.people if len(piece.people) > 1 else []:
            name, others = piece.annotators[person], [p for p in piece.people if p != person]
            own = elsewhere["annotator"] == name
            if own.all() or not own.any():
                continue
            for vocabulary, part in (("own", elsewhere[own]), ("others", elsewhere[~own])):
                beats = part.groupby("chord")["beats"].sum()
                known = beats.sort_values(ascending=False, kind="stable").index.to_numpy()
                winners = _vote(piece.grid, others, parts[known])
                guess = np.where(winners == GAP, GAP, known[winners])
                scores = _score(piece.grid, person, guess, chords)
                rows += [
                    (piece.name, name, vocabulary, rule.name, score)
                    for rule, score in zip(MIREX_RULES, scores, strict=True)
                ]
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
        grid = piece.grid
        for person in piece.people:
            for code in np.unique(grid.codes[person]):
                if code != GAP and not grid.harmonies[code].unknown:
                    chord = Harmony(None, grid.harmonies[code].chord)
                    key = index, piece.annotators[person], numbers.setdefault(chord, len(numbers))
                    use[key] += int(grid.beats[grid.codes[person] == code].sum())
    rows = [(*key, beats) for key, beats in use.items()]
    return list(numbers), pd.DataFrame(rows, columns=["piece", "annotator", "chord", "beats"])


def _parts(harmony: Harmony) -> tuple[int, int, int]:
    if harmony.unknown:
        return _NO_VOTE
    root, semitones, _ = sound(harmony)
    third, seventh = (max(semitones & steps, default=0) for steps in ({3, 4}, {10, 11}))
    return root, third, seventh


def _vote(grid: Grid, voters: list[int], candidates: np.ndarray) -> np.ndarray:
    """The first best candidate in each segment, or `GAP` where nobody votes."""
    ballots, of_segment = np.unique(grid.codes[voters], axis=1, return_inverse=True)
    said = np.array([*map(_parts, grid.harmonies), _NO_VOTE])[ballots]
    votes = (said[:, :, None, :] == candidates).sum(axis=0)
    winners = (
        np.sort(votes + _PRIOR_VOTES).prod(axis=-1).argmax(axis=1)
    )  # sorted, so ties are exact
    return np.where((said == _NO_VOTE).all(axis=(0, 2)), GAP, winners)[of_segment.ravel()]


def _score(grid: Grid, person: int, guess: np.ndarray, chords: list[Harmony]) -> np.ndarray:
    """Judge a guess, which is an index of `chords` for each segment, as one more row of a grid."""
    chosen, codes = np.unique(guess, return_inverse=True)
    codes = np.where(guess == GAP, GAP, codes + len(grid.harmonies))
    both = replace(
        grid,
        codes=np.array([grid.codes[person], codes]),
        harmonies=[*grid.harmonies, *(chords[index] for index in chosen)],
    )
    return share(*Judge(both, MIREX_RULES).tally(0, 1, partial=True))[: len(MIREX_RULES)]
