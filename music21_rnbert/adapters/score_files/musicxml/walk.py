"""The notes, bars and chord symbols of a score, straight from its XML."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from xml.etree.ElementTree import Element

from music21.musicxml.xmlToM21 import MusicXMLImporter

from music21_rnbert.adapters.chord_kinds import in_order
from music21_rnbert.adapters.score_files.musicxml.chord_symbols import (
    chord_of,
    is_chord_symbol,
    is_no_chord,
)
from music21_rnbert.adapters.score_files.musicxml.headings import endings_of, headings_of
from music21_rnbert.adapters.score_files.musicxml.mending import MendedScore
from music21_rnbert.adapters.score_files.musicxml.parts import WalkedPart
from music21_rnbert.adapters.streams.bars import LinedUp, timeline_of
from music21_rnbert.adapters.streams.notes import credits_in, notes_of_rows
from music21_rnbert.core.chord_symbol import ChordSymbol
from music21_rnbert.core.errors import ScoreError
from music21_rnbert.core.notes import Note, Notes


class WalkedScore:
    """A <score-partwise> element, which is changed on the way.

    Its notes and `timeline` are those that its stream gives, at a fraction of the cost.
    """

    def __init__(self, root: Element) -> None:
        mended = MendedScore(root)
        mended.warn()
        self.root = root
        self.credits = credits_in(MusicXMLImporter().xmlMetadata(root))
        listed = {each.get("id"): each for each in root.iterfind("part-list/score-part")}
        self._parts = [
            WalkedPart(element, measures, listed[element.get("id")])
            for element, measures in zip(root.iterfind("part"), mended.parts, strict=True)
            if measures
        ]
        if not self._parts:
            raise ScoreError("the score is empty; expected at least one note")
        guide = max(self._parts, key=lambda part: len(part.measures))
        alike = [part for part in self._parts if len(part.measures) == len(guide.measures)]
        self._bars = LinedUp([bars for part in alike for bars in part.staff_bars()])
        endings: dict[int, int] = {}
        for part in alike:
            part.starts = self._bars.starts
            endings |= endings_of(part.measures)
        notes_end = max(part.starts[-1] + part.notes_end(-1) for part in self._parts)
        measures = self._bars.measures(headings_of(guide.measures, endings), notes_end)
        if not measures:
            raise ScoreError("the score is empty; expected at least one note")
        self._rows: list[Note] = []
        self._pitched_staves: list[tuple[WalkedPart, str]] = []
        self._read_notes()
        tempos = (tempo for part in reversed(self._parts) for tempo in part.tempos())
        self.timeline = timeline_of(measures, self._signatures(), tempos)

    def _read_notes(self) -> None:
        staves_above = 0
        for part in self._parts:
            rows = part.rows(staves_above)
            used = {row.part - staves_above for row in rows}
            self._pitched_staves += [(part, s) for n, s in enumerate(part.staves) if n in used]
            self._rows += rows
            staves_above += len(part.staves)

    def _signatures(self) -> Callable[[Fraction], int | None] | None:
        """The sounding key signature, from a staff that does not transpose if there is one."""
        candidates = [
            (part, keys) for part, staff in self._pitched_staves if (keys := part.keys(staff))
        ]
        if not candidates:
            return None
        part, keys = min(candidates, key=lambda pair: pair[0].shift(pair[1][0].offset).fifths != 0)
        return lambda time: None if (n := keys.at(time)) is None else n + part.shift(time).fifths

    def notes(self) -> Notes:
        """Every pitched note that takes time, at sounding pitch."""
        self._bars.warn(self.timeline)
        heads = (note for note in self.root.iter("note") if note.find("rest") is None)
        key = next(filter(None, (part.stated_key() for part in self._parts)), None)
        return notes_of_rows(
            self._rows, self.timeline, self.credits, next(heads, None) is not None, key
        )

    def chord_symbols(self) -> list[ChordSymbol]:
        """The printed chord symbols in order of time, at sounding pitch.

        Where several parts have one at the same moment, that of the top one is given.
        """
        has_any = next(self.root.iter("harmony"), None) is not None
        return in_order(self._chord_symbols(), self.timeline) if has_any else []

    def _chord_symbols(self) -> Iterator[ChordSymbol]:
        for part in self._parts:
            for time, harmony in part.timed("harmony"):
                time = max(time, Fraction(0))
                if chord := chord_of(harmony):
                    yield ChordSymbol(time, chord.transposed(part.shift(time).fifths))
                elif is_no_chord(harmony):
                    yield ChordSymbol(time, None)
                elif is_chord_symbol(harmony):
                    yield ChordSymbol(time, None, unknown=True)
