"""The colour of a marked note, which also says what colour the note had before."""

import re
from collections.abc import Callable, Sequence
from fractions import Fraction

IsMarked = Callable[[int, Fraction, Fraction, int], bool]
"""Is asked with a note's measure, its offset there, its length and its sounding pitch class."""

COLOUR = "#D55E00"
_MOST_OWN_COLOURS = 63
_IN_HEX = re.compile("#[0-9A-Fa-f]{6}([0-9A-Fa-f]{2})?")


class Recolouring:
    """The trace of blue in a mark counts along the user's `own` colours, and 0 stands for none.

    That goes wherever the note goes. `earlier` is the list of the last marking, if there was one.
    """

    def __init__(self, earlier: Sequence[str] | None, is_marked: IsMarked | None = None) -> None:
        self.is_marked: IsMarked = is_marked or (lambda *_: False)
        self.own: list[str] = []
        self._before = {
            _mark(number): colour if _IN_HEX.fullmatch(colour) else ""
            for number, colour in enumerate(() if earlier is None else ("", *earlier))
        }

    def colour(self, present: str, *, marked: bool) -> str:
        """As MusicXML writes it, with "" for none."""
        own = self._before.get(present.upper(), present)
        if marked and _IN_HEX.fullmatch(own) and own not in self.own:
            self.own += [own] * (len(self.own) < _MOST_OWN_COLOURS)
        if not marked or (own and own not in self.own):
            return own
        return _mark(self.own.index(own) + 1 if own else 0)


def _mark(number: int) -> str:
    return f"{COLOUR[:-2]}{number:02X}"
