"""Pins in whatever form the user gives them."""

import re
from os import PathLike
from pathlib import Path

from music21_rnbert.converters.romantext.pins import read_pins
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import OptionError
from music21_rnbert.core.files import file_errors, read_text
from music21_rnbert.core.label import Label
from music21_rnbert.core.limits import MAX_ROMANTEXT_SIZE
from music21_rnbert.core.notes import Notes
from music21_rnbert.corrections import Corrections
from music21_rnbert.corrections.in_score import own_numerals
from music21_rnbert.pipeline.convert import find_format, read
from music21_rnbert.pipeline.options import Pin
from music21_rnbert.pipeline.scores import ScorePiece

OWN_NUMERALS = "score"
_TYPED = re.compile(r"\s*[mM]{1,2}\.? ?\d+[a-h]?(?:var\w*|[-–]m?\d+[a-h]?)?[\s:]|Pedal:|.*\n")


@file_errors()
def corrections_of(pin: Pin, piece: ScorePiece) -> Corrections:
    notes = piece.notes
    if pin == OWN_NUMERALS:
        return own_numerals(
            [each if each.annotator.automatic else piece.checked(each) for each in piece.analyses()]
        )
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
    return corrections_of(read(path), piece)


def _typed(text: str, notes: Notes, source: str) -> Corrections:
    pins = read_pins(text, notes.timeline, source)
    return Corrections(tuple(pins.constraints), (pins.excerpt.as_analysis,))
