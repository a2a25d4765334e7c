"""The objects that we put into a user's score."""

from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, Self

from music21 import base, expressions, interval, key, roman, stream

from music21_rnbert.adapters.streams.values import to_music21_key, tpc_of
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.label import Label, Mark, Variant

GROUP = "rnbert"
_PLAYED_CLASSES = ("GeneralNote", "NotRest", "ChordBase", "Chord")


@dataclass(frozen=True, eq=False)
class Origin:
    """Where an inserted object came from.

    `header` is its analysis without the labels, `row` the line under the staff that it takes, and
    `index` its place in the analysis. `label` keeps what music21 has no place for, and `marks` and
    `variants` are those that start during it. All are as they were inserted; `fifths` is how far
    the object has been transposed since.
    """

    header: Analysis
    row: int
    label: Label
    index: int = 0
    marks: tuple[Mark, ...] = ()
    variants: tuple[Variant, ...] = ()
    fifths: int = 0
    starts_key: bool = False
    before_gap: bool = False  # the next label does not follow at once
    cadences: bool = False  # the analysis's cadences are printed
    coloured: bool = False  # the analysis's non-chord tones are marked
    beside_own: bool = False  # the score already had numerals that say otherwise

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


class Inserted:
    """Marks an object as ours, so that our hooks into music21 leave all others alone."""

    origin: Origin | None = None
    groups: Any

    def sign(self, origin: Origin) -> None:
        self.origin = origin
        self.groups.append(GROUP)

    def transpose(self, value: Any, *, inPlace: bool = False) -> Any:
        moved = self if inPlace else deepcopy(self)
        if (origin := self.origin) and origin.label.key:
            now = to_music21_key(origin.label.key.transposed(origin.fifths)).transpose(value)
            moved.origin = replace(origin, fifths=tpc_of(now.tonic) - origin.label.key.tonic)
        moved.follow_transposition(value)
        return None if inPlace else moved

    def follow_transposition(self, value: Any) -> None:
        """Move, in place, whatever pitches the object has."""


class Anchor(Inserted, base.Music21Object):
    """Stands unseen with each label, as its receipt.

    Whatever music21 does to the music, it does to both. So a label that has left its anchor, or
    says something else, was edited, and an anchor that stands alone has lost its label.
    """

    classSortOrder: Any = 19.6


class InsertedNumeral(Inserted, roman.RomanNumeral):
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

    def follow_transposition(self, value: Any) -> None:
        before = self.key.tonic
        roman.RomanNumeral.transpose(self, value, inPlace=True)
        if self.pivotChord:
            # Moved by semitones, the two keys might be spelled far apart.
            self.pivotChord.transpose(interval.Interval(before, self.key.tonic), inPlace=True)
        if alternatives := self.editorial.get("alternatives"):
            fifths = tpc_of(self.key.tonic) - tpc_of(before)
            self.editorial.alternatives = tuple(each.transposed(fifths) for each in alternatives)


def key_text(named: key.Key) -> str:
    return named.tonicPitchNameWithCase.replace("-", "b") + ":"


class KeyChange(Inserted, expressions.TextExpression):
    """The start of a key, printed as `G:` or `f#:`. Unlike a `key.Key` it is no key signature.

    In an analysed score, change, add, move or delete one to make that passage's key your own.

    Parameters
    ----------
    new_key
        The key that starts here, as a `music21.key.Key`. By default C major.
    **keywords
        As for music21's `TextExpression`.

    Examples
    --------
    >>> change = KeyChange(music21.key.Key("G"))
    >>> change.key = music21.key.Key("f#")
    >>> change.content
    'f#:'
    """

    classSortOrder: Any = 19.4

    def __init__(self, new_key: key.Key | None = None, **keywords: Any) -> None:
        super().__init__(**keywords)
        self.key = key.Key() if new_key is None else new_key

    @property
    def key(self) -> key.Key:
        """The key that starts here. Setting it changes the printed text too."""
        return self._key

    @key.setter
    def key(self, new_key: "key.Key") -> None:
        self._key = new_key
        self.content = key_text(new_key)

    def follow_transposition(self, value: Any) -> None:
        self.key = self.key.transpose(value)


class NoHarmony(Inserted, expressions.TextExpression):
    """A label that says that there is no chord, or that the annotator could not tell."""

    classSortOrder: Any = 19.5
    in_key: key.Key | None = None

    def follow_transposition(self, value: Any) -> None:
        self.in_key = self.in_key.transpose(value) if self.in_key else None


class Cadence(Inserted, expressions.TextExpression):
    """A cadence, printed as `PAC` and the like, or the end of a phrase, printed as `||`."""


class InsertedSignature(Inserted, key.Key):
    """A true key signature. It holds the score's own that it displaced, to give them back."""

    displaced: tuple[key.KeySignature, ...] = ()

    def follow_transposition(self, value: Any) -> None:
        key.Key.transpose(self, value, inPlace=True)
        self.displaced = tuple(each.transpose(value) for each in self.displaced)


def find_inserted(music: stream.Stream) -> list[tuple[stream.Stream, Any]]:
    """Each of our objects in a stream, with the stream that holds it."""
    found = []
    for element in music.elements:
        if isinstance(element, Inserted) and element.origin:
            found.append((music, element))
        elif isinstance(element, stream.Stream):
            found += find_inserted(element)
    return found


def remove(inserted: list[tuple[stream.Stream, Any]]) -> None:
    for container, element in inserted:
        offset = container.elementOffset(element)
        container.remove(element)
        for own in element.displaced if isinstance(element, InsertedSignature) else ():
            container.insert(offset, own)


def unlabel(copy: stream.Stream) -> stream.Stream:
    """Take all our objects out of a copy, but for key signatures, which are part of the music."""
    remove([pair for pair in find_inserted(copy) if not isinstance(pair[1], InsertedSignature)])
    return copy
