"""Fit the weights by which `rnbert check` judges a chord, for study_proofreading.py --fit.

Each label is a case as it stands, and again wherever slips.py gives it a wrong chord. The weights
make the chord that was meant as probable as they can, among the likeliest candidates.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax
from slips import Slip, corrupt

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.chord import Chord
from music21_rnbert.core.notes import Bools, Floats
from music21_rnbert.core.pitch import pitch_class
from music21_rnbert.numerics.prediction import Prediction
from music21_rnbert.proofreading import evidence as shipped
from music21_rnbert.proofreading.chords import (
    CHORDS,
    WRITING_ODDS,
    Relation,
    chord_number,
    pitch_classes,
    relations,
)
from music21_rnbert.proofreading.evidence import Evidence
from music21_rnbert.proofreading.labels import THRESHOLD

NAMES = ("MODEL_WEIGHT", "FIT_WEIGHT", "OPENING_BASS", "DEEPEST_BASS", "ABSENCE_WEIGHT")
SLIPS = list(Relation)[Relation.INVERSION :]
SHIPPED = np.array([*(getattr(shipped, name) for name in NAMES), *WRITING_ODDS[SLIPS]])
ROUNDS = 5  # slips are drawn this often, and each counts that much less
CANDIDATES = 16
# What a wrong answer is worth. References have slips of their own, so doubting one costs less.
DOUBTED_REFERENCE, MISSED_SLIP = 0.25, 1e-4
PULL = 0.1  # towards the shipped weights, for those that a small sample leaves open

_TONES = np.array([pitch_classes(chord.tones) for chord in CHORDS])
_BASS = np.array([pitch_class(chord.bass) for chord in CHORDS])


class Cases(NamedTuple):
    """By case and candidate. `features` has a last axis more, in the order of `SHIPPED`."""

    features: Floats
    worth: Floats
    slipped: Bools


def print_fit(references: Sequence[Analysis], predictions: Iterable[Prediction], seed: int) -> None:
    rounds = zip(*(corrupt(references, seed + each) for each in range(ROUNDS)), strict=True)
    found = [
        case
        for reference, prediction, versions in zip(references, predictions, rounds, strict=True)
        for case in _cases_of(reference, prediction, versions)
    ]
    cases = Cases(*map(np.array, zip(*found, strict=True)))
    weights = fit(cases).round(2)
    print(f"{len(references)} analyses, {len(found):,} cases, seed {seed}\n")
    print("# evaluation/proofreading/evidence.py")
    for name, weight in zip(NAMES, weights, strict=False):
        print(f"{name} = {weight}")
    print("# evaluation/proofreading/chords.py")
    print(f"WRITING_ODDS = np.array({[0.0, 0.0, *weights[len(NAMES) :].tolist()]})\n")
    print("| Weights | Loss | Chord slips flagged | Untouched flagged |\n|---|---|---|---|")
    is_slip = cases.features[..., len(NAMES) :].any(axis=2)
    for name, each in (("shipped", SHIPPED), ("fitted", weights)):
        flagged = (softmax(cases.features @ each, axis=1) * is_slip).sum(axis=1) >= THRESHOLD
        shares = (f"{flagged[rows].mean():.1%}" for rows in (cases.slipped, ~cases.slipped))
        print(f"| {name} | {_loss(each, cases)[0]:.1f} | {' | '.join(shares)} |")


def fit(cases: Cases) -> Floats:
    return minimize(_loss, SHIPPED, args=(cases,), jac=True, method="L-BFGS-B").x


def _loss(weights: Floats, cases: Cases) -> tuple[float, Floats]:
    """The negative log of the expected worth, and its gradient."""
    scores = cases.features @ weights
    worthy = scores + np.log(cases.worth)
    counts = np.where(cases.slipped, 1 / ROUNDS, 1)
    loss = counts @ (logsumexp(scores, axis=1) - logsumexp(worthy, axis=1))
    excess = counts[:, None] * (softmax(scores, axis=1) - softmax(worthy, axis=1))
    drift = weights - SHIPPED
    return loss + PULL * drift @ drift / 2, np.tensordot(excess, cases.features) + PULL * drift


def _cases_of(
    reference: Analysis, prediction: Prediction, versions: Sequence[tuple[Analysis, list[Slip]]]
) -> Iterable[tuple[Floats, Floats, bool]]:
    evidence = Evidence(reference.labels, prediction)
    if not evidence.labels:
        return
    wrong = [
        analysis[slip.rows.start]
        for analysis, slips in versions
        for slip in slips
        if slip.kind != "key"
    ]
    heard = _heard(evidence)
    rows = {label.start: row for row, label in enumerate(evidence.labels)}
    for label in (*evidence.labels, *wrong):
        if (row := rows.get(label.start)) is not None:
            yield _case(evidence, row, heard[row], label.chord)


def _heard(evidence: Evidence) -> Floats:
    """(labels, chords, 4): the terms of `Evidence.hear`, without their weights."""
    basses = (evidence.opening_bass, evidence.deepest_bass)
    by_notes = np.stack([evidence.shares @ _TONES.T, *(b[:, None] == _BASS for b in basses)], 2)
    scores = evidence.hear([label.key.index for label in evidence.labels]).scores
    return np.dstack([(scores - by_notes @ SHIPPED[1:4]) / shipped.MODEL_WEIGHT, by_notes])


def _case(
    evidence: Evidence, row: int, heard: Floats, written: Chord
) -> tuple[Floats, Floats, bool]:
    number, meant = chord_number(written), chord_number(evidence.labels[row].chord)
    relation = relations()[number]
    stands = relation <= Relation.OPINION
    absence = evidence.absence(row, written) / shipped.ABSENCE_WEIGHT
    features = np.column_stack([heard, -absence * stands, relation[:, None] == SLIPS])
    rank = features @ SHIPPED
    rank[[number, meant]] = np.inf
    kept = np.argpartition(-rank, CANDIDATES)[:CANDIDATES]
    if number == meant:
        return features[kept], np.where(stands[kept], 1, DOUBTED_REFERENCE), False
    return features[kept], np.where(kept == meant, 1, MISSED_SLIP), True
