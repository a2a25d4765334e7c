"""Keep slips out of the training labels: each is repaired where that is certain, or dropped.

Only the notes and the labels' own text are consulted, never a model, so that a model cannot teach
itself its own opinions. The limits in these modules were chosen by reading the training set.
"""

from dataclasses import replace
from typing import NamedTuple

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.label import Label
from music21_rnbert.core.notes import Notes
from music21_rnbert.training.cleaning import chords, conventions, modes, stretches
from music21_rnbert.training.cleaning.listening import Listener

__all__ = ["LabelRepair", "clean", "clean_with_changes"]

# In this order, since a passage must be in its place and key before its chords can be judged.
_STEPS = (
    conventions.restore_inversions,
    conventions.restore_targets,
    stretches.mend_stretches,
    stretches.drop_other_basses,
    modes.mend_modes,
    chords.mend_chords,
    conventions.invert_augmented_sixths,
    conventions.mark_cadential_six_fours,
)


class LabelRepair(NamedTuple):
    """What one step did to one label. `after` is None if the label was dropped."""

    kind: str
    before: Label
    after: Label | None


def clean(analysis: Analysis, notes: Notes) -> Analysis:
    """The analysis with its slips repaired or left as gaps. It must be on the notes' time axis."""
    return clean_with_changes(analysis, notes)[0]


def clean_with_changes(analysis: Analysis, notes: Notes) -> tuple[Analysis, list[LabelRepair]]:
    """As `clean`, with a record. Labels without a key or a chord are left out unrecorded."""
    labels = [label for label in analysis if label.key and label.chord]
    if not labels or not notes.duration.any():
        return replace(analysis, labels=labels), []
    listener, changes = Listener(notes), []
    heard = listener.hear(labels)
    for step in _STEPS:
        edits = list(step(heard))
        if edits:
            changes += [LabelRepair(kind, labels[row], after) for kind, row, after in edits]
            edited = {row: after for _, row, after in edits}
            labels = [new for row, old in enumerate(labels) if (new := edited.get(row, old))]
            if not labels:
                break
            heard = listener.hear(labels)
    return replace(analysis, labels=labels), changes
