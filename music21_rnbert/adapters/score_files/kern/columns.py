"""The columns of a Humdrum file, which split, merge and change places."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from music21_rnbert.core.limits import MAX_STAVES


@dataclass(slots=True)
class TimedToken:
    """A note, chord or rest. `offset` counts from the last bar line."""

    spine: int
    voice: int
    row: int
    offset: Fraction
    token: str


@dataclass(slots=True)
class Column:
    spine: int
    sounds_until: Fraction = Fraction(0)
    last: TimedToken | None = None
    overhang: tuple[Fraction, Fraction] | None = None  # of `last`: before and after a bar line
    strophe: str = ""
    is_silent: bool = False


def columns_after(
    columns: list[Column], tokens: list[str], now: Fraction, new_spine: Callable[[], int]
) -> list[Column]:
    """The columns after a line of interpretations."""
    exchanged = [index for index, token in enumerate(tokens) if token == "*x"]
    for a, b in zip(exchanged[::2], exchanged[1::2], strict=False):
        columns[a], columns[b] = columns[b], columns[a]
    following: list[Column] = []
    for column, token, before in zip(columns, tokens, ["", *tokens], strict=False):
        if token == before == "*v":
            kept = following[-1]
            kept.is_silent &= column.is_silent
            kept.strophe = kept.strophe if kept.strophe == column.strophe else ""
            if kept.sounds_until <= now < column.sounds_until or column.overhang:
                kept.sounds_until, kept.last = column.sounds_until, column.last
                kept.overhang = column.overhang
        elif token != "*-":
            following.append(column)
        if token == "*^":
            following.append(Column(column.spine, is_silent=column.is_silent))
        elif token == "*+":
            following.append(Column(new_spine()))
    MAX_STAVES.check(len(following))
    return following
