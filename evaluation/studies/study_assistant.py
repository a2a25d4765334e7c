"""How far the model's confidence, phrase ends and corrections can be relied on.

    python evaluation/studies/study_assistant.py CORPUS --set test
    python evaluation/studies/study_assistant.py CORPUS --set valid --fit --pieces other

With --fit it prints the calibration and thresholds that suit the set, and what each grain gives,
in place of the corrections. Each of `compact`'s networks has its own calibration, so fit each with
--pieces.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from music21_rnbert import Analysis, Annotator, Harmony, Label, load_model
from music21_rnbert.adapters.corpus import Corpus
from music21_rnbert.core.harmony import KEY_COUNT, Key, Numeral
from music21_rnbert.core.notes import to_ticks
from music21_rnbert.evaluation.rules import RULES
from music21_rnbert.model.compact.features import is_chordal
from music21_rnbert.numerics.decoding import Constraint, Decoder
from music21_rnbert.numerics.decoding.cadences import find_marks
from music21_rnbert.numerics.decoding.search import GRAINS
from music21_rnbert.numerics.prediction import Calibration
from music21_rnbert.voice_leading import add_detail

NUMERAL = next(rule for rule in RULES if rule.name == "numeral").feature
TARGET_ACCURACY = 0.9
_CLASSES: dict[object, int] = {}


def class_of(harmony: Harmony) -> int:
    return _CLASSES.setdefault(NUMERAL(harmony), len(_CLASSES))


@dataclass
class Piece:
    """A reference analysis on the model's slices. `weight` is 0 where it has no label."""

    decoder: Decoder
    reference: Analysis
    label: np.ndarray
    truth: np.ndarray
    weight: np.ndarray

    @classmethod
    def of(cls, decoder: Decoder, reference: Analysis) -> "Piece":
        slices = decoder.prediction.slices
        times = slices.exact_start
        label = labels_at(reference, times)
        ends = np.array([to_ticks(each.end) for each in reference])
        truth = np.array([class_of(each.harmony) for each in reference])[label]
        return cls(
            decoder, reference, label, truth, slices.length * ((label >= 0) & (times < ends[label]))
        )


def labels_at(analysis: Analysis, ticks: np.ndarray) -> np.ndarray:
    return np.searchsorted([to_ticks(label.start) for label in analysis], ticks, "right") - 1


def load_pieces(corpus: Corpus, subset: str, model_name: str) -> list[Piece]:
    entries = corpus.select(subset)
    scores = list(dict.fromkeys(entry.score for entry in entries))
    predictions = load_model(model_name).predict(map(corpus.notes, scores))
    decoders = dict(zip(scores, map(Decoder, predictions), strict=True))
    return [Piece.of(decoders[entry.score], corpus.analysis(entry)) for entry in entries]


# Confidence


def judged_labels(pieces: list[Piece]) -> np.ndarray:
    """For each model label: confidence, time, the share right, and the share in its top three."""
    rows = []
    for piece in pieces:
        prediction = piece.decoder.prediction
        estimate = add_detail(
            piece.decoder.decode(Annotator()), prediction.slices.notes, prediction
        )
        at = labels_at(estimate, prediction.slices.exact_start)
        top = np.full((len(estimate), 3), -1)
        for row, label in zip(top, estimate, strict=True):
            readings = [label.harmony, *(each.harmony for each in label.alternatives[:2])]
            row[: len(readings)] = list(map(class_of, readings))
        hits = top[at] == piece.truth[:, None]
        time, right, near = (
            np.bincount(at, piece.weight * hit, len(estimate))
            for hit in (1, hits[:, 0], hits.any(1))
        )
        rows += [
            (label.confidence, t, r / t, n / t)
            for label, t, r, n in zip(estimate, time, right, near, strict=True)
            if t
        ]
    return np.array(rows)


def calibration_error(confidence: np.ndarray, right: np.ndarray, weight: np.ndarray) -> float:
    """The expected gap between confidence and accuracy, over 15 equal bins."""
    bins = np.minimum(confidence * 15, 14).astype(int)
    return float(np.abs(np.bincount(bins, weight * (confidence - right))).sum() / weight.sum())


def report_confidence(pieces: list[Piece], fit: bool) -> None:
    confidence, time, right, near = judged_labels(pieces).T
    print(f"numeral accuracy {np.average(right, weights=time):.3f}")
    print(f"top-3 accuracy {np.average(near, weights=time):.3f}")
    for name, weight in (("time", time), ("label", np.ones_like(time))):
        print(f"calibration error by {name} {calibration_error(confidence, right, weight):.3f}")
    for least in (0.3, 0.5, 0.7, 0.8, 0.9):
        sure = confidence >= least
        accuracy = np.average(right[sure], weights=time[sure])
        coverage = time[sure].sum() / time.sum()
        print(f"confidence {least}: coverage {coverage:.3f}, accuracy {accuracy:.3f}")
    if fit:
        used = pieces[0].decoder.prediction.calibration
        raw = (logit(confidence.clip(1e-4, 1 - 1e-4)) - used.bias) / used.slope
        weight = time / time.sum() + 1 / len(time)

        def loss(line: np.ndarray) -> float:
            chance = expit(line[0] * raw + line[1]).clip(1e-9, 1 - 1e-9)
            return -weight @ (right * np.log(chance) + (1 - right) * np.log(1 - chance))

        print("best slope and bias", minimize(loss, [1, 0]).x.round(2))


# Phrase ends


def phrase_f1(pieces: list[Piece], threshold: float, tolerance: float) -> tuple[float, int]:
    """F1 and the number of true phrase ends, in the analyses that mark any."""
    hits = guesses = truths = 0
    for piece in pieces:
        if true := [each.start for each in piece.reference if "}" in each.phrase]:
            calibration = Calibration(phrase_end=threshold)
            marks = find_marks(replace(piece.decoder.prediction, calibration=calibration))
            hits += sum(any(abs(mark.time - end) <= tolerance for end in true) for mark in marks)
            guesses, truths = guesses + len(marks), truths + len(true)
    return 2 * hits / max(guesses + truths, 1), truths


def report_marks(pieces: list[Piece], fit: bool) -> None:
    used = pieces[0].decoder.prediction.calibration.phrase_end or 0.3
    (f1, count), (loose, _) = (phrase_f1(pieces, used, tolerance) for tolerance in (0.05, 1))
    print(f"phrase ends: F1 {f1:.2f} exactly, {loose:.2f} within a quarter note, of {count}")
    for threshold in np.arange(0.1, 0.75, 0.1) if fit else ():
        print(f"threshold {threshold:.1f}: {phrase_f1(pieces, threshold, 0.05)[0]:.2f}")


# Grain


def report_grains(pieces: list[Piece]) -> None:
    def changes(analysis: Analysis) -> tuple[int, int]:
        classes = [class_of(label.harmony) for label in analysis]
        return np.count_nonzero(np.diff(classes)), len(analysis.key_changes) - 1

    true = np.sum([changes(piece.reference) for piece in pieces], axis=0)
    for grain in GRAINS:
        found = [changes(piece.decoder.decode(Annotator(), grain=grain)) for piece in pieces]
        chords, keys = np.sum(found, axis=0) / true
        print(f"{grain}: {chords:.2f} chords and {keys:.2f} key changes for each of the analyst's")


# Corrections


def key_stretch(reference: Analysis, index: int) -> Constraint:
    """The reference's key over the whole passage around one label."""
    key = reference[index].key
    start = max(
        each.start for each in reference.key_changes if each.start <= reference[index].start
    )
    ends = (each.start for each in reference.key_changes if each.start > start)
    return Constraint(start, next(ends, reference[-1].end), key)


class Corrector:
    """A user who reads from the start, and mends the first error that is left."""

    def __init__(self, piece: Piece, classes: np.ndarray) -> None:
        self.piece, self.classes = piece, classes
        self.constraints: list[Constraint] = []
        self.keys = np.array([label.key.index for label in piece.reference if label.key])[
            piece.label
        ]

    def decode(self) -> tuple[np.ndarray, np.ndarray]:
        """For each slice, its key and whether it is wrong."""
        choices = self.piece.decoder.search(self.constraints)
        row = (
            np.searchsorted(
                choices.rows.start, self.piece.decoder.prediction.slices.exact_start, "right"
            )
            - 1
        )
        key, numeral, size = choices.key[row], choices.numeral[row], self.classes.shape[1]
        guess = self.classes[key, np.minimum(numeral, size - 1)]
        for index in np.flatnonzero(numeral >= size):
            constraint = self.constraints[numeral[index] - size]
            guess[index] = class_of(constraint.chord(constraint.key))  # type: ignore[misc, arg-type]
        return key, (guess != self.piece.truth) & (self.piece.weight > 0)

    def is_done(self, wrong: np.ndarray) -> bool:
        return bool(self.piece.weight @ wrong <= (1 - TARGET_ACCURACY) * self.piece.weight.sum())

    def edits_by_hand(self) -> int:
        """Each edit writes one label of the reference in full, and nothing else changes."""
        wrong, edits = self.decode()[1], 0
        while not self.is_done(wrong):
            wrong &= self.piece.label != self.piece.label[wrong.argmax()]
            edits += 1
        return edits

    def edits_with_pins(self) -> int:
        """Each edit pins a key over its passage or, if the key is right, one label."""
        key, wrong = self.decode()
        while not self.is_done(wrong):
            self.constraints.append(self._pin(key, int(wrong.argmax())))
            key, wrong = self.decode()
        return len(self.constraints)

    def _pin(self, key: np.ndarray, at: int) -> Constraint:
        index = self.piece.label[at]
        label: Label = self.piece.reference[index]
        stretch = key_stretch(self.piece.reference, index)
        if key[at] != self.keys[at] and stretch not in self.constraints:
            return stretch
        return Constraint(label.start, label.end, label.key, lambda _: label.harmony)


@cache
def classes_in_keys(vocabulary: tuple[Numeral, ...]) -> np.ndarray:
    keys = [Key(index % 12 * 7 % 12, index >= 12) for index in range(KEY_COUNT)]
    return np.array([[class_of(each.in_key(key)) for each in vocabulary] for key in keys])


def count_edits(pieces: list[Piece]) -> Iterator[tuple[int, int, int]]:
    for piece in pieces:
        corrector = Corrector(piece, classes_in_keys(tuple(piece.decoder.prediction.vocabulary)))
        wrong_labels = len(set(piece.label[corrector.decode()[1]]))
        yield wrong_labels, corrector.edits_by_hand(), corrector.edits_with_pins()


def report_corrections(pieces: list[Piece]) -> None:
    wrong, by_hand, pins = np.array(list(count_edits(pieces))).sum(0)
    print(f"pins to reach {TARGET_ACCURACY:.0%}: {pins}")
    print(f"edits by hand to reach it: {by_hand}, ratio {pins / by_hand:.2f}")
    print(f"wrong labels in all: {wrong}, ratio {pins / wrong:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus")
    parser.add_argument("--set", default="test")
    parser.add_argument("--model", default="compact")
    parser.add_argument("--fit", action="store_true")
    parser.add_argument("--pieces", choices=("chordal", "other"), help="only these")
    arguments = parser.parse_args()
    if arguments.fit and arguments.set != "valid":
        parser.error("--fit goes with --set valid")
    pieces = load_pieces(Corpus(arguments.corpus), arguments.set, arguments.model)
    if arguments.pieces:
        chordal = arguments.pieces == "chordal"
        pieces = [each for each in pieces if is_chordal(each.decoder.prediction.slices) == chordal]
    report_confidence(pieces, arguments.fit)
    report_marks(pieces, arguments.fit)
    if arguments.fit:
        report_grains(pieces)
    else:
        report_corrections(pieces)


if __name__ == "__main__":
    main()
