"""A user's corrections, from text, files, analyses and the score itself."""

import re
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from music21_rnbert.adapters.streams import Layout
from music21_rnbert.annotate.extract import corrected_labels, own_labels
from music21_rnbert.converters.romantext.pins import read_pins
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import OptionError
from music21_rnbert.core.files import read_text
from music21_rnbert.core.label import Label
from music21_rnbert.core.notes import Notes
from music21_rnbert.numerics.decoding import Hold
from music21_rnbert.pipeline.convert import find_format, read
from music21_rnbert.pipeline.scores import PathName

Pin = PathName | Analysis | Label
Pins = Pin | Sequence[Pin]
OWN_NUMERALS = "score"
_TYPED = re.compile(r"\s*[mM] ?\d+[a-h]?(?:[-–]m?\d+[a-h]?)?\s|.*\n")


def as_list(pins: Pins) -> list[Pin]:
    return list(pins) if isinstance(pins, list | tuple) else [pins]  # type: ignore[list-item]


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
        return read_pins(read_text(path), notes.timeline, str(path))
    return holds_of(read(path), notes)


def holds_in_score(layout: Layout | None, *, own: bool) -> list[Hold]:
    """The user's edits to the model's labels and, with `own`, the numerals that they added.

    A numeral in a score does not say how long it lasts, so the notes decide.
    """
    added = own_labels(layout) if layout and own else []
    if own and not added:
        raise OptionError(
            f"pins={OWN_NUMERALS!r} takes a stream's own RomanNumeral objects, and there are none"
        )
    edited = corrected_labels(layout) if layout else []
    return [*map(hold_label, edited), *(replace(hold_label(each), end=None) for each in added)]


def hold_label(label: Label) -> Hold:
    if label.key is None:
        raise OptionError(f"the pin {label} has no key; expected a Roman numeral")
    return Hold(label.start, label.end, label.key, lambda _: label.harmony, str(label))
