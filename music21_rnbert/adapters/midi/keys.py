"""How long each stroke of a key sounds, and at what pitch. Times are in ticks."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, pairwise
from statistics import mode

import numpy as np

from music21_rnbert.adapters.midi.channels import RESET_CONTROLLERS
from music21_rnbert.core.notes import Bools, Ints

_SUSTAIN, _SOSTENUTO, _PEDAL_DOWN = 64, 66, 64
_ALL_SOUND_OFF, _ALL_NOTES_OFF = 120, 123  # 124 to 127 end notes too
_NEVER = np.iinfo(np.int64).max
_SHORTEST_BEND = 0.5  # quarter notes; anything quicker is a slide or vibrato
_LONGEST_UNLIFTED = 4  # quarter notes; a key that is soon struck again needs no lift
_SAMPLES = 9


@dataclass
class ChannelHistory:
    """What acts on all the keys of a channel. Each pedal has the ticks of its falls and rises."""

    quarter: float
    pedals: dict[int, list[int]] = field(default_factory=lambda: {_SUSTAIN: [], _SOSTENUTO: []})
    stops: dict[int, list[int]] = field(
        default_factory=lambda: {_ALL_SOUND_OFF: [], _ALL_NOTES_OFF: []}
    )
    shifts: list[tuple[int, int]] = field(default_factory=lambda: [(0, 0)])

    def control(self, tick: int, number: int, value: int) -> None:
        for pedal, moves in self.pedals.items():
            is_down = number == pedal and value >= _PEDAL_DOWN
            if number in (pedal, RESET_CONTROLLERS) and is_down != len(moves) % 2:
                moves.append(tick)
        if number == _ALL_SOUND_OFF or number >= _ALL_NOTES_OFF:
            self.stops[min(number, _ALL_NOTES_OFF)].append(tick)

    def shift(self, tick: int, semitones: int) -> None:
        if self.shifts[-1][1] != semitones:
            self.shifts.append((tick, semitones))

    @cached_property
    def _arrays(self) -> dict[int, Ints]:
        """For use once the history is complete. A pedal that never rises is ignored."""
        stops = {number: np.array([*ticks, _NEVER]) for number, ticks in self.stops.items()}
        return stops | {
            pedal: np.array([*moves[: len(moves) // 2 * 2], _NEVER, _NEVER])
            for pedal, moves in self.pedals.items()
        }

    def ends(self, onset: Ints, lifts: list[int], last: int) -> tuple[Ints, Ints, Bools]:
        """For the strokes of one key: release, damping, and whether the file never ends it."""
        arrays, again = self._arrays, np.append(onset[1:], _NEVER)
        lifted = _releases(onset, lifts, last)
        release = _cut_short(onset, lifted, arrays[_ALL_NOTES_OFF])
        unended = np.zeros(len(onset), dtype=bool)
        if len(lifts) < len(onset):
            stop = np.minimum(*(_cut_short(onset, _NEVER, arrays[each]) for each in self.stops))
            is_long = (again == _NEVER) | (lifted - onset > _LONGEST_UNLIFTED * self.quarter)
            unended = is_long & (stop > lifted) & ~np.isin(lifted, lifts)
        if self.pedals[_SOSTENUTO]:
            falls, rises = arrays[_SOSTENUTO][::2], arrays[_SOSTENUTO][1::2]
            latest = np.searchsorted(falls, release) - 1
            is_caught = (latest >= 0) & (falls[latest] >= onset)
            held = np.maximum(np.minimum(rises[latest], again), release)
            release = np.where(is_caught, held, release)
        move = np.searchsorted(arrays[_SUSTAIN], release)
        pedalled = np.maximum(np.minimum(arrays[_SUSTAIN][move], again), release)
        damped = np.where(move % 2, pedalled, release)
        release, damped = (_cut_short(onset, t, arrays[_ALL_SOUND_OFF]) for t in (release, damped))
        return release, damped, unended

    @cached_property
    def _turns(self) -> list[int]:
        """Where a steady pitch starts or ends."""
        runs = pairwise([*(tick for tick, _ in self.shifts), _NEVER])
        return [t for run in runs if run[1] - run[0] >= _SHORTEST_BEND * self.quarter for t in run]

    def bent(self, onset: int, release: int, damped: int, key: int) -> Iterator[list[int]]:
        """The same four values for each pitch that one stroke dwells on."""
        shortest, cuts = _SHORTEST_BEND * self.quarter, [onset]
        while (turn := self._turns[bisect_left(self._turns, cuts[-1] + shortest)]) <= (
            release - shortest
        ):
            cuts.append(turn)
        for shift, run in groupby(pairwise([*cuts, release]), self._usual_shift):
            spans = list(run)
            start, end = spans[0][0], spans[-1][1]
            pitch = key + shift
            pitch = min(max(pitch, pitch % 12), 127 - (127 - pitch) % 12)
            yield [start, end, damped if end == release else end, pitch]

    def _usual_shift(self, span: tuple[int, int]) -> int:
        start, end = span
        ticks = (start + (end - start) * (i + 0.5) / _SAMPLES for i in range(_SAMPLES))
        return mode(self.shifts[bisect_right(self.shifts, (t, _NEVER)) - 1][1] for t in ticks)


def _releases(onset: Ints, lifts: list[int], end: int) -> Ints:
    """Pair the strikes of one key with its lifts in turn or, if some are missing, by nearness."""
    if len(lifts) == len(onset) and (onset <= lifts).all():
        return np.array(lifts)
    stops = np.sort([*lifts, *onset, end])
    return stops[np.minimum(np.searchsorted(stops, onset, "right"), len(stops) - 1)]


def _cut_short(onset: Ints, end: Ints | int, stops: Ints) -> Ints:
    return np.minimum(end, stops[np.searchsorted(stops, onset, "right")])
