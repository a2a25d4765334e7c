"""Labels as plain words, which is how releases 0.1 and 0.2 printed them.

They moved each to the right by too little to see, and the amount says who wrote it.
"""

from contextlib import suppress
from zlib import crc32

from music21_rnbert.core.printed_label import EDITED_TEXT, MODELS_TEXT, TEXT

# The model's labels add a checksum of their text to `_MADE`; release 0.1 did not.
_MADE, _CHECKSUM_RANGE, _EDITED = 0.013, 0.001, 0.017
_FIRST_PERSON, _LAST_PERSON = 0.02, 0.03


def kind_of_words(text: str, relative_x: float | str | None) -> str:
    """A `PrintedLabel.kind`. `text` is a key, a figure or both."""
    sign = 0.0
    with suppress(ValueError):  # music21 passes over a position that is no number, too
        sign = float(relative_x or 0)
    figure = text.rpartition(":")[2].strip()
    checksum = round(_MADE + crc32(figure.encode()) / 2**32 * _CHECKSUM_RANGE, 9)
    if sign == _EDITED or 0 <= sign - _MADE <= _CHECKSUM_RANGE:
        return MODELS_TEXT if not figure or sign in (_MADE, checksum) else EDITED_TEXT
    return "numeral" if _FIRST_PERSON <= sign <= _LAST_PERSON else TEXT
