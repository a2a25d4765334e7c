"""The steps of a pattern, and how they move through a progression.

Every start is followed at once, so time grows with the chords times the steps, and no faster.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from music21_rnbert.queries.progressions import Meaning

Reached = dict[int, int]
"""For each place between chords that the steps so far can end at, the latest place to start."""


class Step(Protocol):
    def follow(self, chords: Sequence[Meaning], reached: Reached) -> Reached: ...


def is_held(chords: Sequence[Meaning], place: int, *, exact: bool) -> bool:
    """Whether the chord at this place goes on from the one before, in any inversion."""
    if not 0 < place < len(chords):
        return False
    before, after = chords[place - 1], chords[place]
    return (
        before.harmony == after.harmony if exact else before.root_and_triad == after.root_and_triad
    )


class OneChord:
    """A chord that passes a test, for as long as it is held. With `whole`, all of that time."""

    def __init__(
        self, test: Callable[[Meaning], bool], *, exact: bool, whole: bool = False
    ) -> None:
        self._test, self._exact, self._whole = test, exact, whole
        self._known: dict[Meaning, bool] = {}

    def follow(self, chords: Sequence[Meaning], reached: Reached) -> Reached:
        fits, exact = self._known, self._exact
        for chord in set(chords).difference(fits):
            fits[chord] = any(map(self._test, filter(None, (chord, chord.in_old_mode))))
        found: Reached = {}
        end = len(chords)
        fitting = sorted([place for place in reached if place < end and fits[chords[place]]])
        for place in reversed(fitting):
            start = reached[place]
            must_begin = self._whole or start == place
            if must_begin and is_held(chords, place, exact=exact) and fits[chords[place - 1]]:
                continue
            goes_on = True
            while goes_on and found.get(place := place + 1, -1) < start:
                goes_on = is_held(chords, place, exact=exact) and fits[chords[place]]
                if not (goes_on and self._whole):
                    found[place] = start
        return found


class AnyChords:
    """Any number of chords, or none."""

    def follow(self, chords: Sequence[Meaning], reached: Reached) -> Reached:
        found, start = {}, -1
        for place in range(min(reached, default=len(chords) + 1), len(chords) + 1):
            found[place] = start = max(start, reached.get(place, -1))
        return found


@dataclass(frozen=True)
class InTurn:
    steps: Sequence[Step]

    def follow(self, chords: Sequence[Meaning], reached: Reached) -> Reached:
        for step in self.steps:
            reached = reached and step.follow(chords, reached)
        return reached


@dataclass(frozen=True)
class Either:
    choices: Sequence[Step]

    def follow(self, chords: Sequence[Meaning], reached: Reached) -> Reached:
        found: Reached = {}
        for choice in self.choices:
            for place, start in choice.follow(chords, reached).items():
                found[place] = max(start, found.get(place, -1))
        return found
