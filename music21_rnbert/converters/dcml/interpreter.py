"""Give each label its meaning, which depends on the keys and pedals named before it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction

from music21_rnbert.converters.dcml import columns
from music21_rnbert.converters.dcml.degrees import read_chain
from music21_rnbert.converters.dcml.expansion import expand
from music21_rnbert.converters.dcml.grammar import (
    NO_CHORD,
    Parts,
    parse_label,
    split_readings,
)
from music21_rnbert.converters.dcml.table import TableRow
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.harmony import Harmony, Key


@dataclass(frozen=True, slots=True)
class LabelEvent:
    """What one row says. `harmony` is None where it has only a cadence or phrase mark."""

    row: TableRow
    time: Fraction
    cadence: str
    phrase: str
    text: str = ""
    harmony: Harmony | None = None
    pedal: int | None = None
    alternatives: tuple[Harmony, ...] = ()

    @property
    def is_blank(self) -> bool:
        return self.text == NO_CHORD


class Interpreter:
    """Reads rows in order of time. `doubts` gathers what had to be corrected or passed over."""

    def __init__(self) -> None:
        self.doubts: list[str] = []
        self.global_key: Key | None = None
        self._home: Key | None = None
        self._key: Key | None = None
        self._first_ending: int | None = None
        self._key_before_endings: Key | None = None
        self._columns_differ = False
        self._pedal: tuple[int, TableRow] | None = None

    def read(self, row: TableRow, time: Fraction, first_ending: int | None) -> LabelEvent:
        """`first_ending` is the number of the row's ending, if a later ending follows that one."""
        if first_ending != self._first_ending:
            # A key that a first ending turns to is not the key in which the next ending starts.
            if self._first_ending:
                self._key = self._key_before_endings or self._key
            self._first_ending, self._key_before_endings = first_ending, self._key
        try:
            return self._read(row, time)
        except FormatError as error:
            raise FormatError(f"{row}: {error}") from error

    def finish(self) -> None:
        if self._pedal:
            self.doubts.append(f"{self._pedal[1]}: this pedal is never closed with ]")

    def _read(self, row: TableRow, time: Fraction) -> LabelEvent:
        text, *others = split_readings(row.text("label"))
        parts = parse_label(text)
        if parts.figure is None:
            if others or not text:
                raise FormatError(f"{row['label']!r} is not a DCML label; expected a chord first")
            return LabelEvent(row, time, parts.cadence, parts.phrase)
        key = self._change_key(parts, row)
        if parts.pedal:
            self.finish()
            self._pedal = read_chain(parts.pedal, key)[-1].tonic, row
        pedal = self._pedal[0] if self._pedal else None
        if parts.pedal_end:
            self._pedal = None
        expansion = expand(parts.figure, key)
        self.doubts += [f"{row}: {doubt}" for doubt in expansion.doubts]
        harmony = expansion.harmony
        if row[columns.KIND_COLUMN] == columns.UNKNOWN and harmony.chord is None:
            harmony = replace(harmony, unknown=True)
        others += split_readings(row.text("alt_label")) if row["alt_label"] else []
        alternatives = tuple(filter(None, (self._alternative(other, row) for other in others)))
        text = str(parts.figure)
        return LabelEvent(
            row, time, parts.cadence, parts.phrase, text, harmony, pedal, alternatives
        )

    def _change_key(self, parts: Parts, row: TableRow) -> Key:
        tabled = _key_columns(row["globalkey"], row["localkey"])
        if self._key is None and tabled and not parts.global_key:
            # An excerpt of an expanded table: its first label no longer names the keys.
            parts = tabled._replace(local_key=parts.local_key or tabled.local_key)
        self._home, self._key = self._keys(parts)
        self.global_key = self.global_key or self._home
        if tabled and not self._columns_differ and self._keys(tabled)[1] != self._key:
            self._columns_differ = True
            self.doubts.append(
                f"{row}: the labels put this row in {self._key}, and were followed, but its key "
                f"columns say {self._keys(tabled)[1]}; was a row that changes key removed?"
            )
        return self._key

    def _keys(self, parts: Parts) -> tuple[Key, Key]:
        """The global and the local key that hold for a label."""
        home, key = self._home, self._key
        if parts.global_key:
            home = key = Key.parse(parts.global_key)
        if home is None or key is None:
            raise FormatError(f"the first label must name the key, as in Bb.{parts.figure}")
        return home, read_chain(parts.local_key, home)[-1] if parts.local_key else key

    def _alternative(self, text: str, row: TableRow) -> Harmony | None:
        try:
            parts = parse_label(text)
            return parts.figure and expand(parts.figure, self._keys(parts)[1]).harmony
        except FormatError:
            self.doubts.append(f"{row}: the alternative {text!r} is no DCML label and was left out")
            return None


def _key_columns(global_key: str, local_key: str) -> Parts | None:
    """A label that names the keys in a row's columns, if they hold keys."""
    with suppress(FormatError):
        if (parts := parse_label(f"{global_key}.{local_key}.I")).global_key:
            return parts
    return None
