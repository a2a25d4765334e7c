"""Keys, and chords heard in keys."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from music21_rnbert.core.chord import Chord, Quality
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.pitch import note_name, parse_note, pitch_class

KEY_COUNT = 24


@dataclass(frozen=True, slots=True)
class Key:
    """A spelled tonic and a mode. It prints as `Bb` in major and as `f#` in minor.

    Attributes
    ----------
    tonic
        Its place on the line of fifths: F is -1, C 0, G 1 and F-sharp 6.
    minor
        True for a minor key.

    Examples
    --------
    >>> key = Key(6, minor=True)
    >>> str(key), key.signature
    ('f#', 3)
    """

    tonic: int
    minor: bool = False

    @classmethod
    def parse(cls, name: str) -> Self:
        """Read a key's name.

        Parameters
        ----------
        name
            The tonic, with a capital for major: `Bb` is B-flat major and `bb` B-flat minor.

        Examples
        --------
        >>> Key.parse("bb")
        <Key Bb minor>
        """
        try:
            return cls(parse_note(name), name[0].islower())
        except FormatError as error:
            raise FormatError(
                f"{name!r} is not a key; expected one such as Bb (major) or f# (minor)"
            ) from error

    @property
    def signature(self) -> int:
        """Sharps in the key signature; flats are negative."""
        return self.tonic - 3 * self.minor

    @property
    def index(self) -> int:
        """The key without its spelling, as models see it: C to B major 0-11, minor 12-23."""
        return pitch_class(self.tonic) + 12 * self.minor

    def transposed(self, fifths: int) -> Self:
        """The key of the same mode on another tonic.

        Parameters
        ----------
        fifths
            How many fifths up; down if negative.

        Examples
        --------
        >>> Key.parse("a").transposed(-1)
        <Key D minor>
        """
        return replace(self, tonic=self.tonic + fifths)

    def __str__(self) -> str:
        name = note_name(self.tonic)
        return name.lower() if self.minor else name

    def __repr__(self) -> str:
        return f"<Key {note_name(self.tonic)} {'minor' if self.minor else 'major'}>"


@dataclass(frozen=True, slots=True)
class Harmony:
    """What a label means, whatever dialect it was written in.

    Attributes
    ----------
    key
        The key in force. None for a bare chord symbol.
    chord
        The chord. None where there is none, or the annotator could not tell.
    applied_to
        The keys after the slashes, outermost first: V/V/V in C has (G, D).
    cadential
        True for a cadential six-four, whose chord is the tonic triad in second inversion.
    unknown
        True where the annotator could not tell the chord.

    Examples
    --------
    >>> harmony = music21_rnbert.read("minor-six-seven.rntxt").at(3).harmony  # V/VI
    >>> harmony.key, harmony.applied_to
    (<Key D minor>, (<Key Bb major>,))
    """

    key: Key | None
    chord: Chord | None
    applied_to: tuple[Key, ...] = ()
    cadential: bool = False
    unknown: bool = False

    @property
    def tonicized(self) -> Key | None:
        """The key that the numeral is counted from: `key` itself when there is no slash."""
        return self.applied_to[-1] if self.applied_to else self.key

    def transposed(self, fifths: int) -> Self:
        """The same numeral in another key.

        Parameters
        ----------
        fifths
            How many fifths up; down if negative.

        Examples
        --------
        >>> Harmony(Key(0), Chord(1, Quality.MAJOR)).transposed(2).key
        <Key D major>
        """
        return replace(
            self,
            key=self.key and self.key.transposed(fifths),
            chord=self.chord and self.chord.transposed(fifths),
            applied_to=tuple(key.transposed(fifths) for key in self.applied_to),
        )

    def heard_in(self, key: Key) -> Self:
        """The same chord in another key: V7 of G becomes V7/V in C, and I becomes V.

        Parameters
        ----------
        key
            The key to hear it in.

        Examples
        --------
        >>> dominant = Harmony(Key.parse("G"), Chord(2, Quality.DOMINANT_SEVENTH))
        >>> dominant.heard_in(Key.parse("C")).applied_to
        (<Key G major>,)
        """
        target, chord = self.tonicized, self.chord
        if chord is None or target is None:
            return replace(self, key=key)
        scale = {*range(key.signature - 1, key.signature + 6), key.tonic + 5}
        is_dominant = chord.root - target.tonic in (1, 5) and not scale.issuperset(chord.tones)
        leads_there = is_dominant or self.cadential or chord.quality.is_augmented_sixth
        is_applied = leads_there and target.tonic != key.tonic
        return replace(self, key=key, applied_to=(target,) if is_applied else ())


class Numeral(NamedTuple):
    """A Roman numeral apart from its key: one class of a model's vocabulary.

    `tonicized` is in fifths above the key's tonic, and `root` in fifths above the tonicized one.
    """

    tonicized: int
    tonicized_minor: bool
    root: int
    quality: Quality
    inversion: int
    cadential: bool = False

    @classmethod
    def of(cls, harmony: Harmony) -> Self | None:
        """The class of a harmony, or None if it lacks a key or a chord."""
        key, target, chord = harmony.key, harmony.tonicized, harmony.chord
        if key is None or target is None or chord is None:
            return None
        degree, root = target.tonic - key.tonic, chord.root - target.tonic
        return cls(degree, target.minor, root, chord.quality, chord.inversion, harmony.cadential)

    def in_key(self, key: Key) -> Harmony:
        target = Key(key.tonic + self.tonicized, self.tonicized_minor)
        chord = Chord(target.tonic + self.root, self.quality, self.inversion)
        return Harmony(key, chord, () if target == key else (target,), self.cadential)
