"""A label as it stands in a score file, before its text is read."""

from fractions import Fraction
from typing import NamedTuple

TEXT = "text"
MODELS_TEXT = "the model's text"
EDITED_TEXT = "the model's text, edited"


class PrintedLabel(NamedTuple):
    """`text` is what a reader of the score sees, such as `V7` or `G: ii6`.

    `measure` counts the file's written measures from 0, and `offset` is in quarter notes from the
    start of that one. `row` tells the analyses of one score apart: ours are "1", "2" and so on,
    from the staff down, and a reader names other rows as it likes. `kind` is how the file holds
    it: "numeral", "chord symbol", "lyric", or one of the kinds of plain text above. `may_be_early`
    is for a file from a program that moves a label under a held note to the start of that note.
    Equal labels may then share a place, and `occurrence` counts them.
    """

    measure: int
    offset: Fraction
    text: str
    row: str = "1"
    kind: str = "numeral"
    may_be_early: bool = False
    occurrence: int = 0
