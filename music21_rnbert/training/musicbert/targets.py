"""The class of each sliced note for each of RNBert's tasks."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.harmony import KEY_COUNT, Key, Numeral
from music21_rnbert.core.notes import Ints
from music21_rnbert.core.pitch import pitch_class
from music21_rnbert.model.musicbert.labels import (
    NEW_CHORD,
    NUMERAL_TASKS,
    Labels,
    find_degree,
    key_name,
    numeral_names,
    read_chords,
)
from music21_rnbert.numerics.octuple import PAD, SPECIALS, UNKNOWN
from music21_rnbert.numerics.slicing import Slices, spans_at

_PITCH_CLASSES = tuple(map(str, range(12)))
_NOT_A_FACTOR = 4
_FIXED_LABELS: Labels = {
    "key": tuple(map(key_name, range(KEY_COUNT))),
    "key_pc": _PITCH_CLASSES,
    "mode": ("M", "m"),
    "inversion": ("0", "1", "2", "3"),
    "chord_factors": ("root", "third", "fifth", "seventh", "na"),
    "chord_tone": ("no", "yes"),
    "harmony_onset": ("no", NEW_CHORD),
    "bass_pcs": _PITCH_CLASSES,
    "root_pc": _PITCH_CLASSES,
}
TASKS = (*_FIXED_LABELS, "degree", "quality")


class LabelledPiece:
    """A piece's distinct `readings`, and the one in force at each slice (-1 if there is none)."""

    def __init__(self, slices: Slices, analysis: Analysis) -> None:
        self.slices = slices
        readings: dict[tuple[Key, Numeral], int] = {}
        spans, indices = [], []
        for label in analysis:
            if label.key and (numeral := Numeral.of(label.harmony)):
                spans.append(label.span)
                indices.append(readings.setdefault((label.key, numeral), len(readings)))
        self.readings = list(readings)
        latest, labelled = spans_at(slices, spans)
        self.reading = np.where(labelled, np.array([*indices, -1])[latest], -1)


def choose_labels(
    pieces: Sequence[LabelledPiece], least_pieces: int
) -> tuple[Labels, list[Numeral]]:
    """The classes of each task, and the numerals that they can name, without the rare ones."""
    counts = Counter(
        each
        for piece in pieces
        for each in {(_names(key, numeral), key.minor) for key, numeral in piece.readings}
    )
    enough = min(least_pieces, max(counts.values()))
    common = sorted(each for each, count in counts.items() if count >= enough)
    degrees, _, qualities = zip(*(names for names, _ in common), strict=True)
    numerals = {
        chord._replace(inversion=int(inversion))
        for (degree, inversion, quality), minor in common
        for chord in read_chords(degree, quality, minor)
        if int(inversion) < len(chord.quality.members)
    }
    found = {"degree": sorted(set(degrees)), "quality": sorted(set(qualities))}
    return {task: list(names) for task, names in _FIXED_LABELS.items()} | found, sorted(numerals)


class Targets:
    """The class ids of one piece's notes, in any transposition."""

    def __init__(self, piece: LabelledPiece, labels: Labels) -> None:
        slices = piece.slices
        self._reading = piece.reading[slices.slice]
        self._pitch = slices.notes.pitch[slices.note]
        self._new = (np.diff(piece.reading, prepend=-1) != 0)[slices.slice]
        # The last row of each table stands for notes without a label.
        self._table = np.zeros((len(piece.readings) + 1, 7), dtype=np.int64)
        self._factors = np.full((len(self._table), 12), _NOT_A_FACTOR)
        for row, (key, numeral) in enumerate(piece.readings):
            root = key.tonic + numeral.tonicized + numeral.root
            tones = [pitch_class(root + member.fifths) for member in numeral.quality.members]
            classes = _classes(key, numeral, labels)
            tonic = pitch_class(key.tonic)
            self._table[row] = tonic, key.minor, tones[0], tones[numeral.inversion], *classes
            self._factors[row, tones] = range(len(tones))
        # Accuracy is measured by time, which the notes of a slice share. The square root keeps a
        # few long chords from outweighing all else.
        shares = np.sqrt(slices.length.clip(max=64)) / np.bincount(slices.slice)
        self.importance = shares[slices.slice] * (self._reading >= 0)

    def ids(self, span: slice, shift: int = 0) -> Ints:
        """(notes, TASKS), with `<pad>` for a note that has no label."""
        reading = self._reading[span]
        tonic, minor, root, bass, *numeral = self._table[reading].T
        factor = self._factors[reading, self._pitch[span] % 12]
        classes = {
            "key": (tonic + shift) % 12 + 12 * minor,
            "key_pc": (tonic + shift) % 12,
            "mode": minor,
            "chord_factors": factor,
            "chord_tone": factor != _NOT_A_FACTOR,
            "harmony_onset": self._new[span],
            "bass_pcs": (bass + shift) % 12,
            "root_pc": (root + shift) % 12,
            **dict(zip(NUMERAL_TASKS, numeral, strict=True)),
        }
        ids = SPECIALS + np.stack([classes[task] for task in TASKS], axis=1)
        return np.where(reading[:, None] >= 0, ids, PAD)


def _classes(key: Key, numeral: Numeral, labels: Labels) -> list[int]:
    """For `NUMERAL_TASKS`. A model that is tuned further may spell the degree another way."""
    degree, *others = (
        labels[task].index(name) if name in labels[task] else None
        for task, name in zip(NUMERAL_TASKS, _names(key, numeral), strict=True)
    )
    if degree is None:
        degree = find_degree(labels["degree"], numeral, key.minor)
    return [UNKNOWN - SPECIALS if each is None else each for each in (degree, *others)]


def _names(key: Key, numeral: Numeral) -> tuple[str, str, str]:
    return numeral_names(numeral, key.minor)
