"""Give the kinds of music that are too seldom drawn their shares of the windows."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import filterfalse
from operator import attrgetter

import numpy as np
import torch

from music21_rnbert.core.errors import RnbertWarning
from music21_rnbert.core.harmony import Numeral
from music21_rnbert.core.notes import Notes, to_ticks
from music21_rnbert.model.compact.features import describe
from music21_rnbert.training.compact.prepared_examples import PreparedExample, rearranged
from music21_rnbert.training.compact.settings import Settings
from music21_rnbert.training.compact.targets import UNKNOWN, Target
from music21_rnbert.training.data import Example
from music21_rnbert.training.exercises import make_exercises

_FIGURED_EXERCISES, _FIGURATIONS = 0.3, ("ornamented", "arpeggiated")
_SPELL_EVERY = 3


def mix_in(
    prepared_examples: Sequence[PreparedExample],
    examples: Sequence[Example],
    further: Sequence[Example],
    vocabulary: Sequence[Numeral],
    settings: Settings,
) -> list[PreparedExample]:
    """What was prepared from `examples` keeps whatever share the other groups leave.

    A group of those pieces is set apart only if that gives it more. Teachers know short and
    emphasised pieces less well than the student is to, so have no say there.
    """
    classes = {numeral: index for index, numeral in enumerate(vocabulary)}
    groups = [(list(_further(further, classes)), settings.further_share)]
    if settings.exercises:
        groups.append((list(_exercises(examples, classes)), settings.exercises))
    rest, whole = list(prepared_examples), _mass(prepared_examples)
    for belongs, share, is_taught in (
        (attrgetter("is_short"), settings.short_pieces, False),
        (lambda each: each.collection in settings.emphasis, settings.emphasis_share, False),
        (_marks_cadences, settings.cadence_share, True),
    ):
        group = list(filter(belongs, rest))
        if _mass(group) < share * whole:
            groups.append(([x if is_taught else x.without_teachers() for x in group], share))
            rest = list(filterfalse(belongs, rest))
    groups = [(group, share) for group, share in groups if _mass(group)]
    mixed = []
    for number, (group, share) in enumerate([(rest, 1 - sum(x for _, x in groups)), *groups]):
        scale = share / (_mass(group) or 1)
        mixed += [replace(each, weight=each.weight * scale, group=number) for each in group]
    return mixed


def warn_of_missing_collections(examples: Sequence[Example], settings: Settings) -> None:
    known = sorted({each.collection for each in examples if each.collection})
    if missing := [name for name in settings.emphasis if name not in known]:
        message = (
            f"emphasis names {', '.join(missing)}, where no training analysis is; the `corpus` "
            f"column of the data has {', '.join(known) or 'no names'}"
        )
        warnings.warn(message, RnbertWarning, stacklevel=2)


def _mass(prepared_examples: Sequence[PreparedExample]) -> float:
    return sum(each.mass for each in prepared_examples)


def _marks_cadences(prepared: PreparedExample) -> bool:
    return bool((prepared.targets[:, Target.CADENCE] != UNKNOWN).any())


def _exercises(
    examples: Sequence[Example], classes: Mapping[Numeral, int]
) -> Iterator[PreparedExample]:
    random = np.random.default_rng(int(torch.randint(2**62, ())))
    for example in examples:
        for exercise in make_exercises(example.analysis, random):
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
