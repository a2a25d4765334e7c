"""Find cadences and name them."""

import numpy as np

from music21_rnbert.core.notes import Floats
from music21_rnbert.numerics.decoding.cadences import peaks
from music21_rnbert.numerics.prediction import CADENCES, Prediction
from music21_rnbert.voice_leading.cadence_clues import (
    cadence_clues,
    hints_of,
    root_changes,
    textbook_cadences,
)
from music21_rnbert.voice_leading.surface import Surface
from music21_rnbert.voice_leading.trees import as_table, fitted

# The trees' classes after "none", with the least probability of each, as chosen on `valid`.
THRESHOLDS = {"PAC": 0.35, "IAC": 0.27, "HC": 0.27, "DC": 0.25, "PC": 0.25}
# The hinted trees met the network on its own training music, and so trust it too far.
_TRUST_IN_HINTS = 0.7
_HOPELESS = 0.05


def find_cadences(surface: Surface, prediction: Prediction | None) -> dict[int, str]:
    """The cadences, by the slices at which they arrive."""
    hints = hints_of(prediction)
    at, clues = cadence_clues(surface, hints)
    chances = np.zeros((len(surface.slices), len(THRESHOLDS)))
    chances[at] = _chances(as_table(clues), hinted=hints is not None)
    names, margins = list(THRESHOLDS), chances / list(THRESHOLDS.values())
    likely = margins.max(1) >= 1
    found = {
        each: names[margins[each].argmax()]
        for each, _ in peaks(surface.slices, chances * likely[:, None])
    }
    return _without_false_halves(
        surface, _as_taught(surface, found) if surface.is_exercise else found
    )


def _without_false_halves(surface: Surface, found: dict[int, str]) -> dict[int, str]:
    """A dominant that leads straight into a close makes no half cadence, however long it is."""
    head = root_changes(surface)[0]
    closes = surface.label[[at for at, name in found.items() if name != "HC"]]
    leading = set(head[head[closes] - 1].tolist())
    return {
        at: name
        for at, name in found.items()
        if name != "HC" or head[surface.label[at]] not in leading
    }


def _chances(table: Floats, *, hinted: bool) -> Floats:
    unhinted = fitted("cadences without hints")
    if not hinted:
        return unhinted.probabilities(table)[:, 1:]
    chances = fitted("cadences").probabilities(table)[:, 1:]
    open_ = chances.sum(1) > _HOPELESS
    second_opinion = unhinted.probabilities(table[open_])[:, 1:]
    chances[open_] = _TRUST_IN_HINTS * chances[open_] + (1 - _TRUST_IN_HINTS) * second_opinion
    return chances


def _as_taught(surface: Surface, found: dict[int, str]) -> dict[int, str]:
    """In an exercise the textbook names the cadences, and the last chord and long ones make one."""
    textbook, (head, _) = textbook_cadences(surface), root_changes(surface)
    ends = surface.span >= 2 * surface.usual_span
    ends[surface.label[list(found)]] = ends[-1] = True
    labels = np.flatnonzero(ends & (textbook > 0))
    # One root makes one cadence, however many labels it has, and where it arrives if it can.
    arrivals = np.where(textbook[head[labels]] > 0, head[labels], labels)
    return {int(surface.first[each]): CADENCES[textbook[each]] for each in arrivals}
