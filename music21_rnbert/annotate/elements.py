"""The objects that we put into a user's score."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Self

from music21 import expressions, key, roman

from music21_rnbert.adapters.streams.values import tpc_of
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.label import Label

GROUP = "rnbert"
ROMANTEXT_MINOR: dict[str, Any] = dict.fromkeys(
    ("sixthMinor", "seventhMinor"), roman.Minor67Default.CAUTIONARY
)
_PLAYED_CLASSES = ("GeneralNote", "NotRest", "ChordBase", "Chord")


@dataclass(frozen=True, eq=False)
class Origin:
    """Where an inserted object came from.

    `header` is its analysis without the labels, and `row` the line under the staff that it takes.
    `label` keeps what music21 has no place for; `before_gap` says that the next label does not
    follow at once. `corrected` marks a model's label that the user has edited, and `coloured` an
    analysis whose non-chord tones are marked.
    """

    header: Analysis
    row: int
    label: Label
    before_gap: bool = False
    corrected: bool = False
    coloured: bool = False

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


class Inserted:
    """Marks an object as ours, so that our hooks into music21 leave all others alone."""

    origin: Origin | None = None


class Numeral(Inserted, roman.RomanNumeral):
    """A RomanNumeral that labels the music without being part of it.

    Streams find it as a RomanNumeral or Harmony but not as a Chord or note, so `.notes`,
    `chordify` and `toSoundingPitch` pass it by.
    """

    classSortOrder = 19.5  # after chord symbols and a KeyChange, before notes

    @property
    def classSet(self) -> frozenset[str | type]:
        if "_class_set" not in type(self).__dict__:
            type(self)._class_set = frozenset(
                each
                for each in super().classSet
                if getattr(each, "__name__", str(each)).rpartition(".")[2] not in _PLAYED_CLASSES
            )
        return self._class_set

    _class_set: frozenset[str | type]

    def transpose(self, value: Any, *, inPlace: bool = False) -> Self | None:
        moved = self if inPlace else deepcopy(self)
        before = tpc_of(moved.key.tonic)
        roman.RomanNumeral.transpose(moved, value, inPlace=True)
        if moved.pivotChord:
            moved.pivotChord.transpose(value, inPlace=True)
        if alternatives := moved.editorial.get("alternatives"):
            fifths = tpc_of(moved.key.tonic) - before
            moved.editorial.alternatives = tuple(each.transposed(fifths) for each in alternatives)
        return None if inPlace else moved


class KeyChange(Inserted, expressions.TextExpression):
    """The start of a key, printed as `G:` or `f#:`. Unlike a `key.Key` it is no key signature."""

    classSortOrder: Any = 19.4

    def __init__(self, new_key: key.Key | None = None, **keywords: Any) -> None:
        super().__init__(**keywords)
        self.key = key.Key() if new_key is None else new_key

    @property
    def key(self) -> key.Key:
        return self._key

    @key.setter
    def key(self, new_key: "key.Key") -> None:
        self._key = new_key
        self.content = new_key.tonicPitchNameWithCase.replace("-", "b") + ":"

    def transpose(self, value: Any, *, inPlace: bool = False) -> Self | None:
        moved = self if inPlace else deepcopy(self)
        moved.key = self.key.transpose(value)
        return None if inPlace else moved


class NoHarmony(Inserted, expressions.TextExpression):
    """A label that says that there is no chord, or that the annotator could not tell."""

    classSortOrder: Any = 19.5


class Cadence(Inserted, expressions.TextExpression):
    """A cadence, printed as `PAC` and the like, or the end of a phrase, printed as `||`."""


class Signature(Inserted, key.Key):
    """A true key signature. It holds the score's own that it displaced, to give them back."""

    displaced: tuple[key.KeySignature, ...] = ()
