"""The pieces as the network will meet them: described, labelled, taught and rearranged."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import torch

from music21_rnbert.core.analysis import Analysis, Annotator
from music21_rnbert.core.harmony import Numeral
from music21_rnbert.core.notes import Bools, Notes
from music21_rnbert.model.compact.features import Features, describe
from music21_rnbert.model.compact.model import CompactModel
from music21_rnbert.numerics.slicing import to_steps
from music21_rnbert.training.compact.settings import Settings
from music21_rnbert.training.compact.targets import UNKNOWN, Target, place_events, slice_targets
from music21_rnbert.training.compact.teacher_targets import Shorts, TeacherTargets, ask_teachers
from music21_rnbert.training.data import Example
from music21_rnbert.training.textures import retexture

SHORT_SLICES = 48


@dataclass(frozen=True, eq=False)
class PreparedExample:
    """Both kinds of target have a row for each slice. `weight` is how often it is drawn.

    Those of one `group` lie side by side, so that their windows hold nothing else.
    """

    features: Features
    targets: Shorts
    teacher_targets: TeacherTargets
    annotator: str
    weight: float
    group: int = 0

    @classmethod
    def of(
        cls, example: Example, features: Features, classes: Mapping[Numeral, int]
    ) -> "PreparedExample":
        """As yet without teachers."""
        targets = slice_targets(features.slices, example.analysis, classes).astype(np.int16)
        teacher_targets = TeacherTargets.none(targets[:, Target.KEY])
        annotator = example.analysis.annotator.name
        return cls(features, targets, teacher_targets, annotator, example.weight)

    def with_teachers_events_only(self) -> "PreparedExample":
        none = TeacherTargets.none(self.targets[:, Target.KEY])
        return replace(self, teacher_targets=none._replace(events=self.teacher_targets.events))

    @property
    def is_short(self) -> bool:
        is_labelled = (self.targets[:, Target.KEY] != UNKNOWN).any()
        return bool(is_labelled) and len(self.features) < SHORT_SLICES

    @property
    def mass(self) -> float:
        """The chance of a window on it, in proportion to that of the others."""
        return float(self.weight * self.taught.sum())

    @property
    def taught(self) -> Bools:
        """The slices on which the analyst or the teachers have something to say."""
        return (self.targets[:, Target.KEY] != UNKNOWN) | (self.teacher_targets.chances[:, 0] > 0)


def prepare_examples(
    examples: Sequence[Example],
    unlabelled: Sequence[Notes],
    teachers: Sequence[CompactModel],
    vocabulary: Sequence[Numeral],
    settings: Settings,
    track: Callable[[Iterable[PreparedExample], int], Iterable[PreparedExample]] = lambda x, _: x,
) -> Iterator[PreparedExample]:
    """`track` may show the teachers' progress, given the number of pieces."""
    classes = {numeral: index for index, numeral in enumerate(vocabulary)}
    described = cache(describe)
    bare = [Example(notes, Analysis([], notes.timeline, Annotator())) for notes in unlabelled]
    sources = [*examples, *bare]
    prepared_examples = [
        PreparedExample.of(source, described(source.notes), classes) for source in sources
    ]

    first = 0 if teachers and settings.teacher_share else len(examples)
    if asked := prepared_examples[first:]:
        prepared_examples[first:] = track(with_teachers(asked, teachers, classes), len(asked))

    random = np.random.default_rng(int(torch.randint(2**62, ())))
    for group, share in (
        (slice(len(examples)), 1 - settings.unlabelled_share),
        (slice(len(examples), None), settings.unlabelled_share),
    ):
        total = sum(each.mass for each in prepared_examples[group])
        for source, prepared in zip(sources[group], prepared_examples[group], strict=True):
            weight = prepared.weight * share / total
            yield replace(prepared, weight=weight * (1 - settings.textures))
            if settings.textures:
                yield rearranged(prepared, source, weight * settings.textures, random)


def with_teachers(
    prepared_examples: Sequence[PreparedExample],
    teachers: Sequence[CompactModel],
    classes: Mapping[Numeral, int],
) -> Iterator[PreparedExample]:
    pieces = [each.features for each in prepared_examples]
    keys = [each.targets[:, Target.KEY] for each in prepared_examples]
    answers = ask_teachers(teachers, pieces, keys, classes)
    return (replace(x, teacher_targets=y) for x, y in zip(prepared_examples, answers, strict=True))


def rearranged(
    prepared: PreparedExample,
    source: Example,
    weight: float,
    random: np.random.Generator,
    texture: str | None = None,
) -> PreparedExample:
    """Each slice of the new texture learns what the original had at that time."""
    variant = retexture(source.notes, source.analysis, random, texture)
    features = describe(variant.notes)
    times = to_steps(variant.source_ticks(features.slices.exact_start))
    original = np.maximum(np.searchsorted(prepared.features.slices.start, times, "right") - 1, 0)
    targets = prepared.targets[original]
    # An event falls on the first new slice from its time on, however many the old one became.
    for column in (Target.CHORD_CHANGE, Target.CADENCE, Target.PHRASE_END):
        events = np.flatnonzero(prepared.targets[:, column] > 0)
        moved = place_events(original, events, prepared.targets[events, column])
        targets[:, column] = np.where(targets[:, column] == UNKNOWN, UNKNOWN, moved)
    teacher_targets = TeacherTargets(*(each[original] for each in prepared.teacher_targets))  # type: ignore[arg-type]
    # The teachers' events belong to single slices of the original.
    teacher_targets.events[:] = 0
    return replace(
        prepared,
        features=features,
        targets=targets,
        teacher_targets=teacher_targets,
        weight=weight * len(prepared.features) / len(features),
    )
