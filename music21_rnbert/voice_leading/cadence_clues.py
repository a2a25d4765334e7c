"""What tells a cadence: the chords, the outer voices, the rhythm, and the network's own guess."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from music21_rnbert.core.notes import Floats, Ints
from music21_rnbert.numerics.groups import firsts
from music21_rnbert.numerics.prediction import CADENCES, Prediction
from music21_rnbert.numerics.slicing import STEPS_PER_QUARTER
from music21_rnbert.voice_leading.surface import Surface
from music21_rnbert.voice_leading.trees import UNKNOWN, Clues

_TONIC, _SUBDOMINANT, _DOMINANT, _LEADING_NOTE = 0, 5, 7, 11
_MAJOR_THIRD = 4
_LEAST_HINT = 0.03
_FAR = 32  # quarter notes
_HINTED = ("PAC", "IAC", "HC", "DC", "EC", "PC", "phrase end")


def hints_of(prediction: Prediction | None) -> Floats | None:
    """A model's probabilities for each slice: of each cadence, and then of a phrase end."""
    if prediction is None or prediction.cadences is None or prediction.phrase_ends is None:
        return None
    # Outputs that were never trained hear a cadence everywhere.
    if prediction.cadences[:, 0].max() < 0.9:
        return None
    return np.column_stack([prediction.cadences[:, 1:], prediction.phrase_ends])


def root_changes(surface: Surface) -> tuple[Ints, Ints]:
    """For each label, the first and the last of the labels around it that have its root."""
    begins = firsts(surface.chords.root)
    starts, run = np.flatnonzero(begins), np.cumsum(begins) - 1
    return starts[run], np.append(starts[1:], len(begins))[run] - 1


def soprano(surface: Surface) -> Ints:
    """Each label's first top note that is in its chord, so that a suspension has resolved."""
    fits = surface.chords.tones[surface.label] >> surface.top % 12 & 1
    slices = np.where(fits, np.arange(len(fits)), surface.stop[surface.label] - 1)
    return surface.top[np.minimum.reduceat(slices, surface.first)]


def textbook_cadences(surface: Surface) -> Ints:
    """The cadence that each label would make if a phrase ended on it, as a place in `CADENCES`."""
    chords = surface.chords
    before = root_changes(surface)[0] - 1
    came_from = (chords.root[before] - chords.tonic) % 12
    is_major = chords.third == _MAJOR_THIRD
    from_dominant = (came_from == _DOMINANT) & is_major[before]
    on_tonic = (chords.degree == _TONIC) & (chords.inversion < 2)
    in_root_position = (chords.inversion == 0) & (chords.inversion[before] == 0)
    sings_root = soprano(surface) % 12 == chords.root
    definitions = {
        "": (before < 0) | (chords.degree[before] == UNKNOWN),
        "PAC": on_tonic & from_dominant & in_root_position & sings_root,
        "IAC": on_tonic & (from_dominant | (came_from == _LEADING_NOTE)),
        "PC": on_tonic & (came_from == _SUBDOMINANT),
        "HC": (chords.degree == _DOMINANT) & is_major,
        "DC": from_dominant & (((chords.bass - chords.tonic) % 12) // 2 == 4),  # the sixth degree
    }
    return np.select(list(definitions.values()), [CADENCES.index(each) for each in definitions], 0)


def cadence_clues(surface: Surface, hints: Floats | None) -> tuple[Ints, Clues]:
    """The slices at which a cadence might arrive, and the clues for each."""
    chords, textbook = surface.chords, textbook_cadences(surface)
    head, tail = root_changes(surface)
    # In another key than ours, these would be a dominant or a dominant's goal.
    falls_a_fifth = (chords.root[head - 1] - chords.root) % 12 == _DOMINANT
    may_rest = (chords.inversion == 0) & (falls_a_fifth | (chords.third == _MAJOR_THIRD))
    possible = np.zeros(len(surface.slices), dtype=bool)
    possible[surface.first] = (textbook > 0) | may_rest
    if hints is not None:
        # An analyst may wait for a suspension to resolve, or hear the chord later than we do.
        possible |= hints[:, :-1].sum(1) > _LEAST_HINT
    first = np.flatnonzero(possible & ((head > 0) & (chords.degree != UNKNOWN))[surface.label])
    at = surface.label[first]
    before, after = head[at] - 1, surface.near(tail[at], 1)
    return first, {
        "textbook": textbook[at],
        "labels since the root came": at - head[at],
        "time into the label": surface.start[first] - surface.start[surface.first[at]],
        "time the root stays": surface.start[surface.first[tail[at]]]
        + surface.span[tail[at]]
        - surface.start[first],
        **_chord_clues(surface, at, before, after),
        **_voice_clues(surface, first, before),
        **_rhythm_clues(surface, first),
        **_hint_clues(surface, first, hints),
    }


def _chord_clues(surface: Surface, at: Ints, before: Ints, after: Ints) -> Clues:
    chords = surface.chords
    clues: Clues = {
        name: getattr(chords, name)[at] for name in ("minor", "degree", "quality", "inversion")
    }
    others = {
        "before": before,
        "two before": surface.near(before, -1),
        "three before": surface.near(before, -2),
        "after": after,
        "two after": surface.near(after, 1),
    }
    for name, other in others.items():
        clues[f"root {name}"] = (chords.root[other] - chords.root[at]) * 7 % 12
        clues[f"bass {name}"] = (chords.bass[other] - chords.root[at]) % 12
        clues[f"quality {name}"] = chords.quality[other]
        clues[f"length {name}"] = surface.span[other] / surface.span[at]
    return clues | {
        "inversion before": chords.inversion[before],
        "key after": (chords.tonic[others["two after"]] - chords.tonic[at]) * 7 % 12,
        "home key": (chords.tonic[at] - chords.tonic[-1]) * 7 % 12,
        "confidence": surface.confidence[at],
    }


def _voice_clues(surface: Surface, first: Ints, before: Ints) -> Clues:
    chords, top, bass = surface.chords, surface.top, surface.bass
    at = surface.label[first]
    last, root = surface.stop[at] - 1, chords.root[at]
    foreign = (1 - (chords.tones[surface.label, None] >> np.arange(12) & 1)) * surface.sounding
    sung, above_root = soprano(surface), (top - chords.root[surface.label]) % 12
    highest = np.maximum.reduceat(top, surface.first)
    lowest = np.minimum.reduceat(bass, surface.first)
    return {
        "soprano": (sung[at] - root) % 12,
        "first top": above_root[first],
        "last top": above_root[last],
        "highest": (highest[at] - root) % 12,
        "top before": (top[first - 1] - root) % 12,
        "soprano before": (sung[before] - root) % 12,
        "highest before": (highest[before] - root) % 12,
        "step of the top": top[first] - top[first - 1],
        "step of the soprano": sung[at] - sung[before],
        "step of the highest": highest[at] - highest[before],
        "next step of the top": top[np.minimum(first + 1, len(top) - 1)] - top[first],
        "leap to the next soprano": sung[surface.near(at, 1)] - sung[at],
        "root on top": surface.share(above_root == 0)[at],
        "third on top": surface.share(above_root == chords.third[surface.label])[at],
        "first bass": (bass[first] - root) % 12,
        "step of the bass": bass[first] - bass[first - 1],
        "step of the lowest": lowest[at] - lowest[before],
        "leap to the next lowest": lowest[surface.near(at, 1)] - lowest[at],
        "range": top[first] - bass[first],
        "foreign tones": foreign[first].sum(1),
        "foreign tones before": foreign[first - 1].sum(1),
    }


def _rhythm_clues(surface: Surface, first: Ints) -> Clues:
    slices, at = surface.slices, surface.label[first]
    span = surface.span[at]
    time, lengths = surface.start[first], slices.note_length / STEPS_PER_QUARTER
    voices, struck = surface.voices, np.bincount(slices.slice, ~slices.held)
    top_length, usual = lengths[surface.highest_row], surface.usual_span
    return {
        "strength": surface.strength[first],
        "next strength": surface.strength[surface.first[surface.near(at, 1)]],
        "length": span,
        "length in bars": span / surface.bar_length[at],
        "length against the usual": span / usual,
        "usual length": np.full(len(at), usual),
        "slices to a label": np.full(len(at), len(slices) / len(surface.labels)),
        "slices": surface.stop[at] - first,
        "first slice against the last": surface.length[first] / surface.length[first - 1],
        "top note against the last": top_length[first] / top_length[first - 1],
        "top note against the usual": top_length[first] / np.median(top_length),
        "bass note": lengths[surface.lowest_row[first]] / span,
        "top is held": slices.held[surface.highest_row[first]],
        "bass is held": slices.held[surface.lowest_row[first]],
        "sound": surface.share(np.ones(len(slices)))[at],
        "voices": voices[first],
        "voices left": surface.share(voices)[at] / voices[first],
        "notes struck": struck[first] / voices[first],
        "notes after and before": (1 + _around(surface, struck, time, 0.01, 2))
        / (1 + _around(surface, struck, time, -2, 0)),
        "time gone": np.minimum(time, _FAR),
        "time left": np.minimum(surface.start[-1] - time, _FAR),
        "labels left": np.minimum(len(surface.labels) - at, 8),
    }


def _hint_clues(surface: Surface, first: Ints, hints: Floats | None) -> Clues:
    given = np.zeros((len(surface.slices), len(_HINTED))) if hints is None else hints
    time, any_cadence = surface.start[first], given[:, :-1].sum(1)
    clues = {
        "any cadence": any_cadence[first],
        "share of those near": any_cadence[first]
        / (_around(surface, any_cadence, time, -2, 2) + 1e-6),
        "just before": _around(surface, any_cadence, time, -2, 0),
        "just after": _around(surface, any_cadence, time, 0.01, 2),
        "earlier": _around(surface, any_cadence, time, -8, -2),
        "later": _around(surface, any_cadence, time, 2, 8),
        "phrase end later": _around(surface, given[:, -1], time, 2, 8),
    }
    near = _around(surface, given, time, -1, 2)
    for column, name in enumerate(_HINTED):
        clues |= {name: given[first, column], f"{name} near": near[:, column]}
    return clues if hints is not None else dict.fromkeys(clues, np.full(len(first), UNKNOWN))


def _around(
    surface: Surface, values: NDArray[Any], time: Floats, start: float, end: float
) -> Floats:
    """The sum of the slices' values between two distances from each time."""
    sums = np.concatenate([np.zeros_like(values[:1]), np.cumsum(values, 0, dtype=np.float64)])
    return (
        sums[surface.start.searchsorted(time + end)]
        - sums[surface.start.searchsorted(time + start)]
    )
