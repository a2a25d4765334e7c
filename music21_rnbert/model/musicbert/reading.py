"""From the heads' separate logits for each slice to log-probabilities of keys and numerals."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product

import numpy as np
import torch
from torch import Tensor

from music21_rnbert.core.chord import Quality
from music21_rnbert.core.harmony import KEY_COUNT, Numeral
from music21_rnbert.core.notes import Bools, Floats, Ints
from music21_rnbert.core.pitch import pitch_class
from music21_rnbert.model.musicbert.labels import (
    ANY_SIXTH,
    Labels,
    key_index,
    read_chords,
    whole_number,
)
from music21_rnbert.numerics.slicing import Slices

_IMPOSSIBLE = 1e-30
_SIXTHS = (Quality.ITALIAN, Quality.FRENCH, Quality.GERMAN)


def read_keys(logits: Mapping[str, Tensor], labels: Labels) -> Floats:
    """By `Key.index`, from the key model's head or the unconditioned model's two."""
    if "key" in logits:
        keys = _chances(logits["key"], labels["key"], key_index, KEY_COUNT)
    else:
        tonics = _chances(logits["key_pc"], labels["key_pc"], whole_number, 12)
        modes = _chances(logits["mode"], labels["mode"], {"M": 0, "m": 1}.get, 2)
        keys = (modes[:, :, None] * tonics[:, None]).flatten(1)
    return _log(keys).log_softmax(1).numpy()


class NumeralReader:
    """Multiplies the degree, quality and inversion heads into one distribution.

    Its vocabulary is every combination that is a chord, or only those among `allowed`.
    """

    def __init__(self, labels: Labels, allowed: Sequence[Numeral] = ()) -> None:
        self._inversions = labels["inversion"]
        meanings = [
            (minor, degree, quality, chord)
            for minor, (degree, degree_name), (quality, quality_name) in product(
                (0, 1), enumerate(labels["degree"]), enumerate(labels["quality"])
            )
            for chord in read_chords(degree_name, quality_name, bool(minor))
        ]
        qualities = {chord: quality for *_, quality, chord in meanings}
        wanted, inversions = set(allowed), set(map(whole_number, self._inversions))
        self.vocabulary = [
            numeral
            for chord in qualities
            for inversion in range(len(chord.quality.members))
            if inversion in inversions
            if (numeral := chord._replace(inversion=inversion)) in wanted or not wanted
        ]
        chords = [numeral._replace(inversion=0) for numeral in self.vocabulary]
        column = {chord: index for index, chord in enumerate(dict.fromkeys(chords))}
        self._chord = torch.tensor([column[chord] for chord in chords])
        self._inversion = torch.tensor([numeral.inversion for numeral in self.vocabulary])
        self._quality = torch.tensor([qualities[chord] for chord in column])
        # What a degree means depends on the key's mode, and two degrees may mean the same.
        degrees = np.zeros((2, len(labels["degree"]), len(column)), dtype=np.float32)
        for minor, degree, _, chord in meanings:
            if chord in column:
                degrees[minor, degree, column[chord]] = 1
        self._degrees = torch.from_numpy(degrees).flatten(0, 1)
        self._sixths = {
            index: chord
            for chord, index in column.items()
            if labels["quality"][qualities[chord]] == ANY_SIXTH
        }

    def read(
        self, logits: Mapping[str, Tensor], slices: Slices, key_path: Ints, starts: Bools
    ) -> Floats:
        """(slices, vocabulary). `starts` marks where chords begin, to name augmented sixths."""
        minor = torch.from_numpy(key_path >= 12)[:, None]
        degrees = logits["degree"].softmax(1)
        chords = torch.cat([degrees * ~minor, degrees * minor], dim=1) @ self._degrees
        chords *= logits["quality"].softmax(1)[:, self._quality]
        kinds = {
            tonicized: torch.from_numpy(_kinds_of_sixth(slices, key_path, starts, tonicized))
            for tonicized in {chord.tonicized for chord in self._sixths.values()}
        }
        for column, chord in self._sixths.items():
            chords[:, column] *= kinds[chord.tonicized] == _SIXTHS.index(chord.quality)
        inversions = _chances(logits["inversion"], self._inversions, whole_number, 4)
        numerals = _log(chords)[:, self._chord].add_(_log(inversions)[:, self._inversion])
        return numerals.log_softmax(1).numpy()


def _kinds_of_sixth(slices: Slices, key_path: Ints, starts: Bools, tonicized: int) -> Ints:
    """For each slice, the index in `_SIXTHS` that its chord's notes suggest.

    RNBert has one class for all three. The German has the minor third, the French the second.
    """
    chord = np.cumsum(starts | (np.diff(key_path, prepend=-1) != 0)) - 1
    tonic = key_path[slices.slice] + pitch_class(tonicized)
    above_tonic = (slices.notes.pitch[slices.note] - tonic) % 12
    length = slices.length[slices.slice]
    second, third = (np.bincount(chord[slices.slice], length * (above_tonic == n)) for n in (2, 3))
    return np.argmax([np.zeros_like(second), second, third], axis=0)[chord]


def _chances(
    logits: Tensor, names: Sequence[str], index_of: Callable[[str], int | None], count: int
) -> Tensor:
    """A head's probabilities in our order, without the classes that mean nothing to us."""
    matches = [[index_of(name) == index for index in range(count)] for name in names]
    return logits.softmax(1) @ torch.tensor(matches, dtype=logits.dtype)


def _log(chances: Tensor) -> Tensor:
    return chances.clamp_min(_IMPOSSIBLE).log()
