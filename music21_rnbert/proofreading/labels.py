"""Proofread labels that are already in their places: first their keys, and then each chord.

Each chord that may have been meant is weighed by the evidence for it, and by the odds of writing
the label instead. The probability of a slip is the share of those that are more than an opinion.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Label
from music21_rnbert.core.notes import Floats, Ints
from music21_rnbert.numerics.prediction import Prediction
from music21_rnbert.proofreading import wording
from music21_rnbert.proofreading.chords import (
    WRITING_ODDS,
    Relation,
    chord_number,
    relations,
    transposed,
)
from music21_rnbert.proofreading.evidence import Evidence, chords_in_c
from music21_rnbert.proofreading.findings import Finding, Kind
from music21_rnbert.proofreading.keys import KeyPassage, find_passages, read_in

THRESHOLD = 0.3
_KINDS: dict[int, Kind] = {Relation.INVERSION: "inversion", Relation.QUALITY: "quality"}


def find_slips(
    labels: Sequence[Label],
    prediction: Prediction,
    dialect: wording.Dialect,
    threshold: float = THRESHOLD,
) -> list[Finding]:
    """The slips whose probability reaches `threshold`. The labels must be on the score's bars."""
    evidence = Evidence(labels, prediction)
    if not evidence.labels:
        return []
    passages = [each for each in find_passages(evidence) if each.probability >= threshold]
    readings = [label.harmony for label in evidence.labels]
    for passage in passages:
        for row in passage.rows:
            readings[row] = read_in(readings[row], passage.key)
    chords = _chord_slips(evidence, readings, dialect, threshold)
    return [*_key_slips(evidence.labels, passages), *chords]


def _key_slips(labels: Sequence[Label], passages: Sequence[KeyPassage]) -> Iterator[Finding]:
    starts = {passage.rows.start for passage in passages}
    for rows, key, probability in passages:
        written = labels[rows.start].key
        opens = rows.start == 0 or labels[rows.start - 1].key != written
        after = labels[rows.stop] if rows.stop < len(labels) and rows.stop not in starts else None
        resumes = after if after and after.key == written else None
        passage = labels[rows.start : rows.stop]
        yield wording.wrong_key(passage, key, probability, opens=opens, resumes=resumes)


def _chord_slips(
    evidence: Evidence, readings: Sequence[Harmony], dialect: wording.Dialect, threshold: float
) -> Iterator[Finding]:
    heard_keys = evidence.spell(evidence.key_shares.argmax(axis=1).tolist())
    keys = [reading.key or heard for reading, heard in zip(readings, heard_keys, strict=True)]
    numerals, scores = evidence.hear([key.index for key in keys])
    relation = np.empty(scores.shape, dtype=np.int64)
    for row, (label, reading) in enumerate(zip(evidence.labels, readings, strict=True)):
        assert reading.chord
        written = chord_number(reading.chord)
        allowance = evidence.allowance(row, reading.chord)
        scores[row, written] += allowance
        relation[row] = relations()[written]
        # A chord that is not there is no matter of opinion, unless a pedal or the like explains it.
        if allowance <= 0:
            scores[row, relation[row] <= Relation.OPINION] -= evidence.absence(row, reading.chord)
        # A variant that the analyst wrote down is a considered opinion.
        variants = [each.harmony.chord for each in label.alternatives if each.probability is None]
        relation[row, [chord_number(chord) for chord in variants if chord]] = Relation.OPINION
    slips = softmax(scores + WRITING_ODDS[relation], axis=1) * (relation > Relation.OPINION)

    for row in np.flatnonzero(slips.sum(axis=1) >= threshold).tolist():
        meant, number = _likeliest(slips[row], numerals[row], keys[row], evidence.prediction)
        kind, reading = _KINDS.get(relation[row, number], "chord"), readings[row]
        probability = round(float(slips[row].sum()), 3)
        label, meant = evidence.labels[row], _in_own_terms(meant, reading)
        shares = evidence.shares[row]
        yield wording.wrong_chord(kind, label, reading, meant, shares, probability, dialect)


def _likeliest(
    chords: Floats, numerals: Floats, key: Key, prediction: Prediction
) -> tuple[Harmony, int]:
    """The likeliest chord that has a numeral in this key: its best numeral, and its number."""
    numbers: Ints = transposed(chords_in_c(tuple(prediction.vocabulary)), key.index)
    best = np.lexsort((numerals, chords[numbers]))[-1]
    return prediction.vocabulary[best].in_key(key), int(numbers[best])


def _in_own_terms(meant: Harmony, written: Harmony) -> Harmony:
    """Keep the analyst's view of the key, and of what a rightly named chord is applied to."""
    assert meant.chord
    assert written.chord
    if written.key is None:
        return Harmony(None, meant.chord)
    same = (meant.chord.root, meant.chord.quality) == (written.chord.root, written.chord.quality)
    if same and not (meant.cadential or written.cadential):
        return replace(meant, applied_to=written.applied_to)
    return meant
