"""Find the labels that stand in a stream, and sort them into rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

from music21 import roman, stream

from music21_rnbert.adapters.streams import Layout
from music21_rnbert.adapters.streams.values import exact
from music21_rnbert.annotate.elements import Anchor, Cadence, KeyChange, NoHarmony, Origin
from music21_rnbert.core.analysis import Annotator

NAMELESS = Annotator()


class Standing(NamedTuple):
    """An object in the score, with its time in the piece and the stream that holds it."""

    time: Fraction
    container: stream.Stream
    element: Any


@dataclass
class LabelRow:
    """One annotator's objects, by time. `added` are numerals that the user put into a draft."""

    labels: dict[Fraction, Standing] = field(default_factory=dict)
    added: dict[Fraction, Standing] = field(default_factory=dict)
    anchors: dict[Fraction, Standing] = field(default_factory=dict)
    key_changes: dict[Fraction, Standing] = field(default_factory=dict)
    cadences: dict[Fraction, Standing] = field(default_factory=dict)

    @property
    def origins(self) -> dict[Fraction, Origin]:
        """What was inserted where. Labels that were copied without anchors speak for themselves."""
        signed = self.anchors or self.labels
        return {time: origin for time, each in signed.items() if (origin := origin_of(each))}


def share_a_row(one: Annotator, other: Annotator) -> bool:
    """Each annotator has a row of their own, and all of our models count as one."""
    return one == other or (one.is_our_model and other.is_our_model)


def rows_in(layout: Layout) -> dict[Annotator, LabelRow]:
    """Numerals that we did not insert make a nameless row, unless they were added to a draft."""
    rows: dict[Annotator, LabelRow] = {}
    for each in standing_in(layout, (roman.RomanNumeral, NoHarmony, Anchor, KeyChange, Cadence)):
        origin, tie = origin_of(each), getattr(each.element, "tie", None)
        if tie is None or tie.type == "start":
            row = rows.setdefault(origin.header.annotator if origin else NAMELESS, LabelRow())
            kinds = {Anchor: row.anchors, KeyChange: row.key_changes, Cadence: row.cadences}
            kinds.get(type(each.element), row.labels)[each.time] = each
    draft = next((row for author, row in rows.items() if author.is_our_model and row.labels), None)
    if draft and NAMELESS in rows:
        draft.key_changes |= rows[NAMELESS].key_changes
        if not any(origin.beside_own for origin in draft.origins.values()):
            draft.added = rows.pop(NAMELESS).labels
    return {annotator: row for annotator, row in rows.items() if row.labels}


def standing_in(layout: Layout, kind: Any) -> list[Standing]:
    """Every object of a kind, in order of time."""

    def search(container: stream.Stream, start: Fraction) -> Iterator[Standing]:
        for element in container.elements:
            if isinstance(element, kind):
                yield Standing(start + exact(container.elementOffset(element)), container, element)
            elif isinstance(element, stream.Voice):
                yield from search(element, start + exact(container.elementOffset(element)))

    found = {
        id(each.element): each
        for staff in layout.staves
        for start, cell in staff.cells()
        for each in search(cell.container, start)
        if each.time < layout.timeline.end
    }
    return sorted(found.values(), key=lambda each: each.time)


def origin_of(standing: Standing) -> Origin | None:
    return getattr(standing.element, "origin", None)
