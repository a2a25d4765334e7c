"""Warnings about how a person's corrections sit with the notes, or with each other."""

import warnings
from collections.abc import Sequence

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import RnbertWarning, listed
from music21_rnbert.core.label import Author
from music21_rnbert.core.notes import Notes
from music21_rnbert.corrections.kept import HOW_TO_DROP
from music21_rnbert.numerics.decoding import Constraint
from music21_rnbert.numerics.note_time import share_in_chord

_LEAST_FIT = 0.4
_LONG_EDIT = 16  # quarter notes


def warn_of_misfits(analysis: Analysis, constraints: Sequence[Constraint], notes: Notes) -> None:
    """A pinned chord that the notes do not bear out is most often in a key that was not meant."""
    starts = [each.start for each in constraints if _is_checked(each)]
    labels = [label for time in starts if (label := analysis.at_time(time))]
    shares = share_in_chord(labels, notes) if labels else ()
    misfits = [
        f"{label} ({' '.join(label.pitch_names)})"
        for label, share in zip(labels, shares, strict=True)
        if share < _LEAST_FIT
    ]
    if misfits:
        warnings.warn(
            "pinned as asked, though most of the notes lie outside the chord: "
            f"{listed(misfits)}; if another key was meant, name it before the figure",
            RnbertWarning,
            stacklevel=2,
        )


def _is_checked(constraint: Constraint) -> bool:
    """An edit is checked only if it is long, as when the labels after it were all deleted."""
    is_long = constraint.end is not None and constraint.end - constraint.start > _LONG_EDIT
    return constraint.chord is not None and (is_long or not constraint.yields)


def warn_of_what_became_of(draft: Analysis, analysis: Analysis) -> None:
    """Say if pins have replaced edits, or if the edits left the model nothing to do."""
    replaced = [
        label
        for label in draft
        if label.key
        and label.author is not Author.MODEL
        and (now := analysis.at_time(label.start))
        and (
            now.harmony != label.harmony if label.author is Author.PERSON else now.key != label.key
        )
    ]
    if replaced:
        message = f"the pins replace what you had set before: {listed(replaced)}"
    elif all(label.author is Author.PERSON for each in (draft, analysis) for label in each):
        message = (
            "every label in the score is yours, or lacks the proof that the model wrote it, so "
            f"all are kept; {HOW_TO_DROP}"
        )
    else:
        return
    warnings.warn(message, RnbertWarning, stacklevel=2)
