"""Give a label another harmony."""

from dataclasses import replace
from typing import Any

from music21_rnbert.core.harmony import Harmony
from music21_rnbert.core.label import Label
from music21_rnbert.core.notation.figures import write_figure


def reread(label: Label, harmony: Harmony, **changes: Any) -> Label:
    """The label with this harmony, which is then no alternative, and any other `changes`."""
    others = tuple(each for each in label.alternatives if each.harmony != harmony)
    text = write_figure(harmony)
    return replace(label, harmony=harmony, text=text, alternatives=others, **changes)
