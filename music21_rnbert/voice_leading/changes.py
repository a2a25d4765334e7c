"""Add the suspensions, ninths and other tones that DCML calls a chord's changes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from music21_rnbert.core.chord import Chord
from music21_rnbert.core.label import Label
from music21_rnbert.core.pitch import Interval, pitch_class
from music21_rnbert.core.timeline import Span
from music21_rnbert.numerics.groups import firsts
from music21_rnbert.voice_leading.change_clues import change_clues
from music21_rnbert.voice_leading.rereading import reread
from music21_rnbert.voice_leading.surface import Surface
from music21_rnbert.voice_leading.trees import as_table, fitted

_LEAST_PROBABILITY = 0.35  # chosen on `valid`
# By semitones above the root: a tone's name, and the member of the chord that it leans on.
_TONES = {
    1: (Interval(2, -1), 1),
    2: (Interval(2), 1),
    3: (Interval(2, 1), 3),
    4: (Interval(4, -1), 3),
    5: (Interval(4), 3),
    6: (Interval(4, 1), 5),
    8: (Interval(6, -1), 5),
    9: (Interval(6), 5),
    11: (Interval(7), 1),
}


class _Stay(NamedTuple):
    """A pitch class that is part of a label from one slice up to another."""

    tone: int
    first: int
    stop: int


class _Change(NamedTuple):
    interval: Interval
    replaces: int | None
    first: int
    stop: int


def with_changes(labels: Sequence[Label], surface: Surface) -> list[Label]:
    """The labels with their changes, each split where one comes or goes."""
    parts = {
        int(surface.index[at]): _split(labels[surface.index[at]], at, stays, surface)
        for at, stays in _find_stays(surface).items()
    }
    return [part for index, label in enumerate(labels) for part in parts.get(index, [label])]


def _find_stays(surface: Surface) -> dict[int, list[_Stay]]:
    at, tone, clues = change_clues(surface)
    may_change = surface.is_ours & (surface.chords.cadential == 0)
    likely = fitted("changes").probabilities(as_table(clues))[:, 0] >= _LEAST_PROBABILITY
    at, tone = (each[likely & may_change[surface.label[at]]] for each in (at, tone))
    label = surface.label[at]
    heads = np.flatnonzero(firsts(tone, label, at - np.arange(len(at)))).tolist()
    stays = defaultdict(list)
    for head, stop in pairwise([*heads, len(at)]):
        heard = at[head:stop][surface.sounding[at[head:stop], tone[head]]]
        if len(heard):
            # In a broken chord the tone counts from the label's start, before it is struck.
            first = at[head] if at[head] == surface.first[label[head]] else heard[0]
            stays[int(label[head])].append(_Stay(int(tone[head]), int(first), at[stop - 1] + 1))
    return stays


def _split(label: Label, at: int, stays: list[_Stay], surface: Surface) -> list[Label]:
    assert label.chord
    changes = [each for stay in stays if (each := _change(label, stay, surface))]
    first, stop = surface.first[at], surface.stop[at]
    edges = {edge for each in changes for edge in (each.first, each.stop) if first < edge < stop}
    cuts = [first, *sorted(edge for edge in edges if surface.time_of(edge) < label.end)]
    chords = list(_chords(label.chord, changes, cuts))
    times = [label.start, *(surface.time_of(cut) for cut, _ in chords[1:]), label.end]
    parts = []
    for (_, chord), span in zip(chords, pairwise(times), strict=True):
        pivot = label.pivot and replace(label.pivot, chord=chord)
        parts.append(
            reread(label, replace(label.harmony, chord=chord), span=Span(*span), pivot=pivot)
        )
        label = replace(label, pivot=None, cadence="", phrase="")
    return parts


def _chords(plain: Chord, changes: list[_Change], cuts: list[int]) -> Iterator[tuple[int, Chord]]:
    """The chord from each cut at which it differs from the one before."""

    def chord_at(cut: int) -> Chord:
        # Of two forms of one tone, or two tones for one member, a label can name only one.
        now = [each for each in changes if each.first <= cut < each.stop]
        now = list({each.interval.number % 7: each for each in now}.values())
        now = list({each.replaces or each.interval: each for each in now}.values())
        bass = (each.interval for each in now if each.replaces == plain.bass_interval.number)
        return replace(
            plain,
            added=frozenset(each.interval for each in now),
            omitted=frozenset(each.replaces for each in now if each.replaces),
            other_bass=next(bass, None),
        )

    return ((next(alike), chord) for chord, alike in groupby(cuts, chord_at))


def _change(label: Label, stay: _Stay, surface: Surface) -> _Change | None:
    """A tone replaces the member that it leans on if that is silent, and is added if it sounds."""
    chord, during = label.chord, slice(stay.first, stay.stop)
    assert chord
    interval, number = _TONES.get((stay.tone - pitch_class(chord.root)) % 12, (None, 0))
    members = {each.number: pitch_class(chord.root + each.fifths) for each in chord.quality.members}
    if interval is None or interval.number in members or chord.quality.is_augmented_sixth:
        return None
    if label.pedal is not None and pitch_class(label.pedal) == stay.tone:
        return None
    if number == chord.bass_interval.number:
        replaces = surface.bass[during].min() % 12 == stay.tone
    else:
        replaces = not surface.sounding[during, members[number]].any()
    if interval.number == 7 and not chord.inversion:
        replaces = False  # neither DCML nor RomanText can put it in the place of the bass
    if interval.number == 2 and not replaces:
        interval = Interval(9, interval.alteration)
    return _Change(interval, number if replaces else None, stay.first, stay.stop)
