"""Give short pieces, exercises and further corpora their shares of the windows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import torch

from music21_rnbert.core.harmony import Numeral
from music21_rnbert.core.notes import Notes, to_ticks
from music21_rnbert.model.compact.features import describe
from music21_rnbert.model.compact.model import CompactModel
from music21_rnbert.training.compact.prepared_examples import (
    PreparedExample,
    rearranged,
    with_teachers,
)
from music21_rnbert.training.compact.settings import Settings
from music21_rnbert.training.data import Example
from music21_rnbert.training.exercises import (
    Progression,
    make_exercises,
    stands_alone,
    stays_in_its_key,
)

_FIGURED_EXERCISES, _FIGURATIONS = 0.3, ("ornamented", "arpeggiated")
_SPELL_EVERY = 3
_Group = list[PreparedExample]


def mix_in(
    prepared_examples: Sequence[PreparedExample],
    examples: Sequence[Example],
    further: Sequence[Example],
    vocabulary: Sequence[Numeral],
    settings: Settings,
    teachers: Sequence[CompactModel] = (),
) -> list[PreparedExample]:
    """What was prepared from `examples` keeps whatever share the other groups leave.

    Short pieces are set apart only if that gives them more. Teachers know them and the exercises
    less well than the student is to, so give only their cadences and phrase ends there.
    """
    classes = {numeral: index for index, numeral in enumerate(vocabulary)}

    def exercises(of: Sequence[Example], will_do: Callable[[Progression], bool]) -> _Group:
        made = list(_exercises(of, will_do, classes))
        if not (teachers and settings.teacher_share):
            return made
        return [each.with_teachers_events_only() for each in with_teachers(made, teachers, classes)]

    songs = exercises(further, stays_in_its_key) if settings.chordal else _further(further, classes)
    groups = [(list(songs), settings.further_share)]
    if settings.exercises:
        groups.append((exercises(examples, stands_alone), settings.exercises))
    rest, short = list(prepared_examples), [each for each in prepared_examples if each.is_short]
    if _mass(short) < settings.short_pieces * _mass(rest):
        groups.append(([x.with_teachers_events_only() for x in short], settings.short_pieces))
        rest = [each for each in rest if not each.is_short]
    groups = [(group, share) for group, share in groups if _mass(group)]
    mixed = []
    for number, (group, share) in enumerate([(rest, 1 - sum(x for _, x in groups)), *groups]):
        scale = share / _mass(group)
        mixed += [replace(each, weight=each.weight * scale, group=number) for each in group]
    return mixed


def _mass(prepared_examples: Sequence[PreparedExample]) -> float:
    return sum(each.mass for each in prepared_examples)


def _exercises(
    examples: Sequence[Example],
    will_do: Callable[[Progression], bool],
    classes: Mapping[Numeral, int],
) -> Iterator[PreparedExample]:
    random = np.random.default_rng(int(torch.randint(2**62, ())))
    for example in examples:
        for exercise in make_exercises(example.analysis, random, will_do):
            prepared = PreparedExample.of(exercise, describe(exercise.notes), classes)
            if random.random() < _FIGURED_EXERCISES:
                prepared = rearranged(
                    prepared, exercise, 1, random, str(random.choice(_FIGURATIONS))
                )
            yield prepared


def _further(
    examples: Sequence[Example], classes: Mapping[Numeral, int]
) -> Iterator[PreparedExample]:
    """Their labels alone are followed, since the teachers may not know such music."""
    for index, example in enumerate(examples):
        if index % _SPELL_EVERY or example.notes.spelled.any():
            features = describe(example.notes)
        else:
            # Music from MIDI is met in notation too. Its signature may be a label, so stays hidden.
            features = replace(describe(_spelled_in_its_keys(example)), signed=False)
        yield PreparedExample.of(example, features, classes)


def _spelled_in_its_keys(example: Example) -> Notes:
    notes, changes = example.notes, example.analysis.key_changes
    if not changes:
        return notes
    # Twelve fifths: in C major from A-flat to C-sharp, and in A minor from E-flat to G-sharp.
    flattest = np.array([x.key.signature - 4 + x.key.minor for x in changes if x.key])
    later_starts = [to_ticks(each.start) for each in changes[1:]]
    lowest = flattest[np.searchsorted(later_starts, notes.onset, "right")]
    return replace(notes, tpc=lowest + (7 * notes.pitch - lowest) % 12)
