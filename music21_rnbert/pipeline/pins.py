"""A user's corrections, from text, files, analyses and the score itself."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from music21_rnbert.adapters.streams import Layout
from music21_rnbert.annotate.extract import analysis_of
from music21_rnbert.annotate.figures import check_readable
from music21_rnbert.annotate.standing import rows_in
from music21_rnbert.converters.romantext.pins import read_pins
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import OptionError, RnbertWarning, listed
from music21_rnbert.core.files import file_errors, read_text
from music21_rnbert.core.label import Label
from music21_rnbert.core.limits import MAX_ROMANTEXT_SIZE
from music21_rnbert.core.notes import Notes, to_ticks
from music21_rnbert.core.pitch import pitch_class
from music21_rnbert.corrections import HOW_TO_DROP, Corrections
from music21_rnbert.labelled_scores.streams import draft_in
from music21_rnbert.numerics.decoding import Constraint
from music21_rnbert.pipeline.convert import find_format, read
from music21_rnbert.pipeline.scores import PathName

Pin = PathName | Analysis | Label
Pins = Pin | Sequence[Pin]
OWN_NUMERALS = "score"
_TYPED = re.compile(r"\s*[mM]{1,2}\.? ?\d+[a-h]?(?:[-–]m?\d+[a-h]?)?[\s:]|.*\n")
_LEAST_FIT = 0.4
_LONG_EDIT = 16  # quarter notes


@file_errors()
def corrections_of(pin: Pin, notes: Notes) -> Corrections:
    if not notes.metred:
        raise OptionError("pins name bars, and this performance has none; give its beat file")
    if isinstance(pin, Label):
        return Corrections.pinning(Analysis([pin], notes.timeline))
    if isinstance(pin, Analysis):
        from music21_rnbert.numerics.alignment import align

        return Corrections.pinning(align(pin, notes))
    if not isinstance(pin, str | PathLike):
        raise OptionError(
            f"a pin is text, a file, an Analysis or a Label, got {type(pin).__name__}"
        )
    if isinstance(pin, str) and _TYPED.match(pin) and (":" in pin or not Path(pin).is_file()):
        return _typed(pin, notes, "pin")
    path = Path(pin).expanduser()
    if not path.is_file():
        raise OptionError(
            f"the pin {str(pin)!r} is no file; expected a file, or text such "
            "as 'm5-8 G:' or 'm6 b3 V7'"
        )
    if find_format(path, None, "read").name == "romantext":
        MAX_ROMANTEXT_SIZE.check_size(path)
        return _typed(read_text(path), notes, str(path))
    return corrections_of(read(path), notes)


def _typed(text: str, notes: Notes, source: str) -> Corrections:
    pins = read_pins(text, notes.timeline, source)
    return Corrections(tuple(pins.constraints), (pins.excerpt.as_analysis,))


def own_numerals(layout: Layout | None) -> Corrections:
    """A numeral in a score does not say how long it lasts, so the notes decide."""
    rows = rows_in(layout) if layout else {}
    theirs = [row for annotator, row in rows.items() if not annotator.automatic]
    if not (theirs or any(row.added for row in rows.values())):
        raise OptionError(
            f"pins={OWN_NUMERALS!r} takes a stream's own RomanNumeral objects, and there are none"
        )
    assert layout is not None
    own = Corrections.joined(
        Corrections.pinning(check_readable(analysis_of(row, layout))) for row in theirs
    )
    return replace(
        own, constraints=tuple(replace(constraint, end=None) for constraint in own.constraints)
    )


def edited_draft(layout: Layout | None) -> Analysis | None:
    draft = draft_in(layout) if layout else None
    return draft and check_readable(draft, f" ({HOW_TO_DROP})")


def warn_of_misfits(analysis: Analysis, constraints: Sequence[Constraint], notes: Notes) -> None:
    """A pinned chord that the notes do not bear out is most often in a key that was not meant."""
    misfits = []
    release, classes = notes.release, notes.pitch % 12
    for label in (
        analysis.at_time(constraint.start) for constraint in constraints if _is_checked(constraint)
    ):
        if label and label.chord:
            time = np.minimum(release, to_ticks(label.end)) - np.maximum(
                notes.onset, to_ticks(label.start)
            )
            sounding = np.bincount(classes, time.clip(0), 12)
            inside = sounding[list({pitch_class(each) for each in label.chord.tones})].sum()
            if inside < _LEAST_FIT * sounding.sum():
                misfits.append(f"{label} ({' '.join(label.pitch_names)})")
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
