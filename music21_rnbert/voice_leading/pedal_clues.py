"""What tells a pedal point: a bass that stays while chords come and go above it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from music21_rnbert.core.notes import Bools, Floats, Ints
from music21_rnbert.numerics.groups import firsts
from music21_rnbert.numerics.slicing import STEPS_PER_QUARTER
from music21_rnbert.voice_leading.surface import Surface
from music21_rnbert.voice_leading.trees import Clues

_PITCH_CLASSES = np.arange(12)


class Runs:
    """Pairs of a label and a tone, grouped where one tone lasts from label to label."""

    def __init__(self, label: Ints, tone: Ints) -> None:
        self._place = np.arange(len(label))
        begins = firsts(tone, label - self._place)
        self.number = np.cumsum(begins) - 1
        self.head = np.flatnonzero(begins)[self.number]
        self.size = np.bincount(self.number)[self.number]
        self.tail = self.head + self.size - 1

    def total(self, values: NDArray[Any]) -> Floats:
        """For each case, the sum over its run."""
        return np.bincount(self.number, values)[self.number]

    def so_far(self, values: NDArray[Any]) -> Floats:
        """For each case, the sum over those before it in its run."""
        sums = np.cumsum(values) - values
        return sums - sums[self.head]


def is_foreign(surface: Surface, label: Ints, tone: Ints) -> Bools:
    """Whether each pitch class lies outside its label's chord."""
    return surface.chords.tones[label] >> tone & 1 == 0


def pedal_clues(surface: Surface) -> tuple[Ints, Ints, Clues]:
    """Each label and pitch class that might be its pedal, and the clues for each such pair."""
    chords, lowest = surface.chords, np.minimum.reduceat(surface.bass, surface.first)
    in_bass = surface.share(surface.bass[:, None] % 12 == _PITCH_CLASSES)
    is_lowest = lowest[:, None] % 12 == _PITCH_CLASSES
    # A pedal may be struck again only after a chord or two.
    padded = np.pad(is_lowest, ((2, 2), (0, 0)))
    bridged = (padded[:-4] | padded[1:-3]) & (padded[3:-1] | padded[4:])
    tone, label = np.nonzero((is_lowest | bridged | (in_bass >= 0.5)).T)
    lasting = Runs(label, tone).size > 2
    label, tone = label[lasting], tone[lasting]

    runs, span, first = Runs(label, tone), surface.span[label], surface.first[label]
    heard, foreign = surface.share(surface.sounding), is_foreign(surface, label, tone)
    own_lowest, bass_row = is_lowest[label, tone], surface.lowest_row[first]
    traits = {
        "foreign": foreign,
        "lowest": own_lowest,
        "foreign and lowest": foreign & own_lowest,
        "in the bass": in_bass[label, tone],
        "heard": heard[label, tone],
        "the label's bass": chords.bass[label] == tone,
        "root": chords.root[label] == tone,
        "held": surface.slices.held[bass_row] & (surface.bass[first] % 12 == tone),
        "confidence": surface.confidence[label],
    }
    clues: Clues = dict(traits)
    for name, values in traits.items():
        clues[f"{name}, mean"] = runs.total(values) / runs.size
    for name, values in {
        "labels": np.ones(len(label)),
        "bars": span / surface.bar_length[label],
        "foreign and lowest": traits["foreign and lowest"].astype(float),
        "root and lowest": (traits["root"] & own_lowest).astype(float),
        "other basses": 1.0 - own_lowest,
    }.items():
        total, so_far = runs.total(values), runs.so_far(values)
        clues |= {f"{name}, all": total, f"{name}, so far": so_far}
        clues[f"{name}, to come"] = total - so_far - values
    for step in (-2, -1, 1, 2):
        other = surface.near(label, step)
        clues |= {
            f"above the root {step}": (tone - chords.root[other]) * 7 % 12,
            f"in the bass {step}": in_bass[other, tone],
            f"lowest {step}": (lowest[other] - tone + 6) % 12,
            f"register {step}": lowest[other] - lowest[label],
        }
    return (
        label,
        tone,
        clues
        | {
            "above the root": (tone - chords.root[label]) * 7 % 12,
            "degree": (tone - chords.tonic[label]) * 7 % 12,
            "degree at home": (tone - chords.tonic[-1]) * 7 % 12,
            "quality": chords.quality[label],
            "length": span,
            "length in bars": span / surface.bar_length[label],
            "strength": surface.strength[first],
            "bass note": surface.slices.note_length[bass_row] / STEPS_PER_QUARTER / span,
            "register": lowest[label],
            "voices": surface.share(surface.voices)[label],
            "slices to a label": np.full(len(label), len(surface.slices) / len(surface.labels)),
        },
    )
