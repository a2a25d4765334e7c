"""Mark pedal points, and count the inversions above them as DCML does."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from music21_rnbert.core.chord import Chord
from music21_rnbert.core.label import Label
from music21_rnbert.core.notes import Ints
from music21_rnbert.core.pitch import pitch_class
from music21_rnbert.numerics.spelling import SCALE_CENTRE
from music21_rnbert.voice_leading.pedal_clues import Runs, is_foreign, pedal_clues
from music21_rnbert.voice_leading.rereading import reread
from music21_rnbert.voice_leading.surface import Surface
from music21_rnbert.voice_leading.trees import as_table, fitted

_LEAST_PROBABILITY = 0.15  # chosen on `valid`
_FEWEST_CHORDS = 3
_FIFTH = 2  # among a chord's members


def with_pedals(labels: Sequence[Label], surface: Surface) -> list[Label]:
    """The labels, of which those over a pedal name it."""
    labels = list(labels)
    at, tones = _find_pedals(surface)
    runs = Runs(at, tones)
    for head in np.unique(runs.head).tolist():
        run, tone = at[head : runs.tail[head] + 1], int(tones[head])
        pedal = _spelled(tone, surface.labels[run[0]])
        for each in run[surface.is_ours[run]].tolist():
            index = surface.index[each]
            labels[index] = _over_pedal(labels[index], pedal, surface.pitches(each))
    return labels


def off_tonic_pedals(
    cadences: Mapping[int, str], labels: Sequence[Label], surface: Surface
) -> dict[int, str]:
    """Chords that come and go over a tonic pedal prolong the tonic, and make no cadence."""

    def prolongs(at: int) -> bool:
        index = surface.index[surface.label[at]]
        before, label = labels[max(index - 1, 0)], labels[index]
        return label.key is not None and before.pedal == label.pedal == label.key.tonic

    return {at: name for at, name in cadences.items() if not prolongs(at)}


def _find_pedals(surface: Surface) -> tuple[Ints, Ints]:
    """Labels and the pitch classes under them, in order of time."""
    label, tone, clues = pedal_clues(surface)
    chance = np.zeros((len(surface.labels), 12))
    chance[label, tone] = fitted("pedals").probabilities(as_table(clues))[:, 0]
    # One doubtful chord does not break a pedal.
    chance[1:-1] = np.maximum(chance[1:-1], np.minimum(chance[:-2], chance[2:]))
    label = np.flatnonzero((chance.max(1) >= _LEAST_PROBABILITY) & (surface.chords.root >= 0))
    tone = chance.argmax(1)[label]
    runs = Runs(label, tone)
    kept = (runs.size >= _FEWEST_CHORDS) & (runs.total(is_foreign(surface, label, tone)) > 0)
    # A bass that every chord contains, as in I IV64 I, is just their bass, unless it goes on.
    if not surface.is_exercise:
        root = surface.chords.root[label]
        kept |= (runs.size > _FEWEST_CHORDS) & (runs.total(root != root[runs.head]) > 0)
    return label[kept], tone[kept]


def _spelled(tone: int, label: Label) -> int:
    """As in the first chord over it, or else nearest to that chord's key."""
    assert label.key
    assert label.chord
    flattest = label.key.signature + SCALE_CENTRE - 5
    spellings = (*label.chord.tones, *range(flattest, flattest + 12))
    return next(each for each in spellings if pitch_class(each) == tone)


def _over_pedal(label: Label, pedal: int, pitches: Ints) -> Label:
    assert label.chord
    inversion = _inversion(label.chord, pitch_class(pedal), pitches)
    if label.harmony.cadential or inversion == label.chord.inversion:
        return replace(label, pedal=pedal)
    chord = replace(label.chord, inversion=inversion)
    pivot = label.pivot and replace(label.pivot, chord=chord)
    return reread(label, replace(label.harmony, chord=chord), pedal=pedal, pivot=pivot)


def _inversion(chord: Chord, pedal: int, pitches: Ints) -> int:
    """From the lowest other note, unless DCML's analysts would hear the pedal as the bass."""
    members = [pitch_class(chord.root + each.fifths) for each in chord.quality.members]
    if pedal in members and pedal != members[_FIFTH]:
        return chord.inversion
    others = (each % 12 for each in np.unique(pitches).tolist() if each % 12 != pedal)
    return next((members.index(each) for each in others if each in members), chord.inversion)
