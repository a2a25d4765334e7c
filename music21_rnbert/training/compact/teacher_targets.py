"""What several teachers together make of a piece, worked out once before training."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from music21_rnbert.core.harmony import KEY_COUNT, Numeral
from music21_rnbert.core.notes import Floats
from music21_rnbert.model.compact.features import Features
from music21_rnbert.model.compact.model import CompactModel
from music21_rnbert.numerics.prediction import CADENCES, Prediction, likeliest
from music21_rnbert.training.compact.targets import UNKNOWN
from music21_rnbert.voice_leading.cadence_clues import hints_of

# Millions of slices are kept in memory.
Shorts = NDArray[np.int16]
_NUMERALS = 8
# The columns of `TeacherTargets.events` for cadences, and for phrase ends.
EVENTS = (len(CADENCES), 2)


class TeacherTargets(NamedTuple):
    """For each slice: the chances of the keys, one key, and the likely numerals in that key.

    `events` has the chances of each kind of cadence, and then of a phrase going on or ending.
    """

    keys: Floats
    key: Shorts
    numerals: Shorts
    chances: Floats
    events: Floats

    @classmethod
    def none(cls, key: Shorts) -> "TeacherTargets":
        """Chances of 0 teach nothing."""
        shortlist = np.zeros((len(key), _NUMERALS), np.int16)
        keys, chances, events = (
            np.zeros((len(key), size), np.float16) for size in (KEY_COUNT, _NUMERALS, sum(EVENTS))
        )
        return cls(keys, key.clip(0).astype(np.int16), shortlist, chances, events)


def ask_teachers(
    teachers: Sequence[CompactModel],
    pieces: Sequence[Features],
    true_keys: Sequence[Shorts],
    classes: Mapping[Numeral, int],
) -> Iterator[TeacherTargets]:
    """Where the true key is UNKNOWN, one is drawn from the teachers' mean."""
    renumbered = [np.array([classes[each] for each in model.vocabulary]) for model in teachers]
    readings = (model.predict_features(pieces) for model in teachers)
    for true_key, *predictions in zip(true_keys, *readings, strict=True):
        keys = np.mean([np.exp(each.keys) for each in predictions], axis=0)
        drawn = torch.multinomial(torch.from_numpy(keys), 1)[:, 0].numpy()
        key, slices = np.where(true_key == UNKNOWN, drawn, true_key), np.arange(len(keys))
        total = np.zeros((len(keys), max(len(classes), _NUMERALS)), np.float32)
        for prediction, numbers in zip(predictions, renumbered, strict=True):
            assert prediction.shortlist
            numerals, chances = prediction.shortlist(slices, key, min(_NUMERALS, len(numbers)))
            total[slices[:, None], numbers[numerals]] += chances
        numerals, chances = likeliest(total, _NUMERALS)
        yield TeacherTargets(
            keys.astype(np.float16),
            key.astype(np.int16),
            np.minimum(numerals, len(classes) - 1).astype(np.int16),
            (chances / chances.sum(1, keepdims=True)).astype(np.float16),
            _events(predictions).astype(np.float16),
        )


def _events(predictions: Sequence[Prediction]) -> Floats:
    """A teacher that never learnt cadences has no say."""
    hints = [each for each in map(hints_of, predictions) if each is not None]
    if not hints:
        return np.zeros((len(predictions[0].keys), sum(EVENTS)))
    cadences, ends = np.hsplit(np.mean(hints, axis=0), [-1])
    return np.column_stack([1 - cadences.sum(1), cadences, 1 - ends, ends])
