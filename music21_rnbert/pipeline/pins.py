"""A user's corrections, from text, files, analyses and the score itself."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from music21_rnbert.adapters.streams import Layout
from music21_rnbert.annotate.edits import HOW_TO_DROP, Edit, EditFinder
from music21_rnbert.annotate.extract import own_labels
from music21_rnbert.converters.romantext.pins import read_pins
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import OptionError, RnbertWarning
from music21_rnbert.core.figures import write_figure
from music21_rnbert.core.files import read_text
from music21_rnbert.core.label import Label
from music21_rnbert.core.limits import MAX_ROMANTEXT_SIZE
from music21_rnbert.core.notes import Notes, to_ticks
from music21_rnbert.core.pitch import pitch_class
from music21_rnbert.core.timeline import Timeline
from music21_rnbert.numerics.decoding import Hold
from music21_rnbert.pipeline.convert import find_format, read
from music21_rnbert.pipeline.scores import PathName

Pin = PathName | Analysis | Label
Pins = Pin | Sequence[Pin]
OWN_NUMERALS = "score"
_TYPED = re.compile(r"\s*[mM]{1,2}\.? ?\d+[a-h]?(?:[-–]m?\d+[a-h]?)?[\s:]|.*\n")
_LEAST_FIT = 0.4


def holds_of(pin: Pin, notes: Notes) -> list[Hold]:
    if not notes.metred:
        raise OptionError("pins name bars, and this performance has none; give its beat file")
    if isinstance(pin, Label):
        return [hold_label(pin)]
    if isinstance(pin, Analysis):
        from music21_rnbert.numerics.alignment import align

        return [hold_label(label) for label in align(pin, notes)]
    if not isinstance(pin, str | PathLike):
        raise OptionError(
            f"a pin is text, a file, an Analysis or a Label, got {type(pin).__name__}"
        )
    if isinstance(pin, str) and _TYPED.match(pin) and (":" in pin or not Path(pin).is_file()):
        return read_pins(pin, notes.timeline, "pin")
    path = Path(pin).expanduser()
    if not path.is_file():
        raise OptionError(
            f"the pin {str(pin)!r} is no file; expected a file, or text such "
            "as 'm5-8 G:' or 'm6 b3 V7'"
        )
    if find_format(path, None, "read").name == "romantext":
        MAX_ROMANTEXT_SIZE.check_size(path)
        return read_pins(read_text(path), notes.timeline, str(path))
    return holds_of(read(path), notes)


def holds_in_score(layout: Layout | None, *, edits_of: EditFinder, own: bool) -> list[Hold]:
    """The user's edits to the model's labels, and their `own` numerals.

    A numeral in a score does not say how long it lasts, so the notes decide.
    """
    added = own_labels(layout) if layout and own else []
    if own and not added:
        raise OptionError(
            f"pins={OWN_NUMERALS!r} takes a stream's own RomanNumeral objects, and there are none"
        )
    holds = [hold_edit(each, layout.timeline) for each in edits_of(layout)] if layout else []
    return holds + [replace(hold_label(each), end=None) for each in added]


def hold_edit(edit: Edit, timeline: Timeline) -> Hold:
    span, key, harmony = edit
    written = f"{timeline.locate(span.start)} {key}: {write_figure(harmony) if harmony else ''}"
    name = f"your edit in the score, {written.strip()} ({HOW_TO_DROP})"
    return Hold(span.start, span.end, key, (lambda _: harmony) if harmony else None, name)


def warn_of_misfits(analysis: Analysis, holds: Sequence[Hold], notes: Notes) -> None:
    """A pinned chord that the notes do not bear out is most often in a key that was not meant."""
    misfits = []
    release, classes = notes.release, notes.pitch % 12
    for label in (analysis.at_time(hold.start) for hold in holds if hold.chord):
        if label and label.chord:
            time = np.minimum(release, to_ticks(label.end)) - np.maximum(
                notes.onset, to_ticks(label.start)
            )
            sounding = np.bincount(classes, time.clip(0), 12)
            inside = sounding[list({pitch_class(each) for each in label.chord.tones})].sum()
            if inside < _LEAST_FIT * sounding.sum():
                misfits.append(f"{label} ({' '.join(label.pitch_names)})")
    if misfits:
        more = f" and {len(misfits) - 3} more" * (len(misfits) > 3)
        warnings.warn(
            "pinned as asked, though most of the notes lie outside the chord: "
            f"{', '.join(misfits[:3])}{more}; if another key was meant, name it before the figure",
            RnbertWarning,
            stacklevel=2,
        )


def hold_label(label: Label) -> Hold:
    if label.key is None:
        raise OptionError(f"the pin {label} has no key; expected a Roman numeral")
    return Hold(label.start, label.end, label.key, lambda _: label.harmony, str(label))
