"""A spelled chord, apart from any key."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self

from music21_rnbert.core.errors import AnalysisError
from music21_rnbert.core.pitch import Interval


class Quality(StrEnum):
    """The triad or seventh chord under any added or omitted tones.

    The root of the German and Italian sixths is the raised fourth degree, and of the French the
    second, so that all three are stacks of thirds like the rest.

    Attributes
    ----------
    MAJOR, MINOR, DIMINISHED, AUGMENTED
        The triads.
    DOMINANT_SEVENTH, MINOR_SEVENTH, MAJOR_SEVENTH, HALF_DIMINISHED_SEVENTH, DIMINISHED_SEVENTH
        The common seventh chords.
    MINOR_MAJOR_SEVENTH, AUGMENTED_SEVENTH, AUGMENTED_MAJOR_SEVENTH
        A minor triad with a major seventh, and an augmented one with a minor or a major seventh.
    GERMAN, ITALIAN, FRENCH
        The augmented sixths.

    Examples
    --------
    >>> music21_rnbert.read("triplet-voices.rntxt").at(2, 3).chord.quality
    <Quality.DOMINANT_SEVENTH: 'Mm7'>
    """

    MAJOR = "M"
    MINOR = "m"
    DIMINISHED = "o"
    AUGMENTED = "+"
    DOMINANT_SEVENTH = "Mm7"
    MINOR_SEVENTH = "mm7"
    MAJOR_SEVENTH = "MM7"
    HALF_DIMINISHED_SEVENTH = "%7"
    DIMINISHED_SEVENTH = "o7"
    MINOR_MAJOR_SEVENTH = "mM7"
    AUGMENTED_SEVENTH = "+7"
    AUGMENTED_MAJOR_SEVENTH = "+M7"
    GERMAN = "Ger"
    ITALIAN = "It"
    FRENCH = "Fr"

    @property
    def members(self) -> tuple[Interval, ...]:
        """Root, third, fifth and any seventh."""
        return _MEMBERS[self]

    @property
    def is_augmented_sixth(self) -> bool:
        """Whether it is the German, Italian or French sixth."""
        return self in (Quality.GERMAN, Quality.ITALIAN, Quality.FRENCH)


def _stack(*alterations: int) -> tuple[Interval, ...]:
    return tuple(map(Interval, (1, 3, 5, 7), (0, *alterations)))


_MEMBERS = {
    Quality.MAJOR: _stack(0, 0),
    Quality.MINOR: _stack(-1, 0),
    Quality.DIMINISHED: _stack(-1, -1),
    Quality.AUGMENTED: _stack(0, 1),
    Quality.DOMINANT_SEVENTH: _stack(0, 0, -1),
    Quality.MINOR_SEVENTH: _stack(-1, 0, -1),
    Quality.MAJOR_SEVENTH: _stack(0, 0, 0),
    Quality.HALF_DIMINISHED_SEVENTH: _stack(-1, -1, -1),
    Quality.DIMINISHED_SEVENTH: _stack(-1, -1, -2),
    Quality.MINOR_MAJOR_SEVENTH: _stack(-1, 0, 0),
    Quality.AUGMENTED_SEVENTH: _stack(0, 1, -1),
    Quality.AUGMENTED_MAJOR_SEVENTH: _stack(0, 1, 0),
    Quality.GERMAN: _stack(-2, -1, -2),
    Quality.ITALIAN: _stack(-2, -1),
    Quality.FRENCH: _stack(0, -1, -1),
}


@dataclass(frozen=True, slots=True)
class Chord:
    """A spelled chord apart from any key: root, quality, inversion, and departures from them.

    Attributes
    ----------
    root
        Its place on the line of fifths: F is -1, C 0, G 1 and F-sharp 6.
    quality
        The triad or seventh chord that it is built on.
    inversion
        0 for root position, 1 with the third in the bass, and so on.
    added
        The tones beyond the triad or seventh chord, as intervals above the root.
    omitted
        The members (1, 3, 5, 7) that do not sound. A suspended fourth omits 3 and adds a fourth.
    other_bass
        The lowest tone as an interval above the root, only if it is not the one `inversion` names.

    Examples
    --------
    G7 over B has the tones B, G, D and F:

    >>> Chord(1, Quality.DOMINANT_SEVENTH, inversion=1).tones
    (5, 1, 2, -1)
    """

    root: int
    quality: Quality
    inversion: int = 0
    added: frozenset[Interval] = frozenset()
    omitted: frozenset[int] = frozenset()
    other_bass: Interval | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.inversion < len(self.quality.members):
            raise AnalysisError(
                f"a chord of quality {self.quality} has no inversion {self.inversion}"
            )

    @classmethod
    def from_intervals(
        cls,
        root: int,
        intervals: Iterable[Interval],
        bass: Interval,
        *,
        prefer: Quality = Quality.MAJOR,
    ) -> Self:
        """Name the chord that has these tones.

        Parameters
        ----------
        root
            Its place on the line of fifths.
        intervals
            Every tone as an interval above the root, the root included. `Interval(3, -1)` is a
            minor third.
        bass
            The lowest tone, likewise.
        prefer
            The quality that settles a tie, as when the third is missing.

        Examples
        --------
        >>> tones = [Interval(1, 0), Interval(3, -1), Interval(5, 0)]
        >>> chord = Chord.from_intervals(0, tones, bass=Interval(5, 0))
        >>> chord.quality.name, chord.inversion
        ('MINOR', 2)
        """
        tones = frozenset(intervals)

        def likeness(quality: Quality) -> tuple[int, bool, bool]:
            same_third = quality.members[1] == prefer.members[1]
            return len(tones.intersection(quality.members)), quality is prefer, same_third

        quality = max((each for each in Quality if _may_name(each, tones)), key=likeness)
        members = quality.members
        return cls(
            root,
            quality,
            inversion=next((i for i, m in enumerate(members) if m.number == bass.number), 0),
            added=tones.difference(members),
            omitted=frozenset(member.number for member in members if member not in tones),
            other_bass=None if bass in members else bass,
        )

    @property
    def intervals(self) -> tuple[Interval, ...]:
        """The tones above the root, in rising order. A bass foreign to them is left out."""
        members = (m for m in self.quality.members if m.number not in self.omitted)
        return tuple(sorted({*members, *self.added}))

    @property
    def bass_interval(self) -> Interval:
        """The lowest tone, as an interval above the root."""
        return self.other_bass or self.quality.members[self.inversion]

    @property
    def bass(self) -> int:
        """The lowest tone's place on the line of fifths."""
        return self.root + self.bass_interval.fifths

    @property
    def tones(self) -> tuple[int, ...]:
        """Every spelled pitch class once: the bass, then the rest in order above the root."""
        above = (self.root + interval.fifths for interval in self.intervals)
        return tuple(dict.fromkeys((self.bass, *above)))

    def plain(self) -> Self:
        """The underlying triad or seventh chord, in the same inversion.

        Examples
        --------
        >>> Chord(0, Quality.MAJOR, omitted=frozenset({5})).plain().tones
        (0, 4, 1)
        """
        return type(self)(self.root, self.quality, self.inversion)

    def transposed(self, fifths: int) -> Self:
        """The same chord on another root.

        Parameters
        ----------
        fifths
            How many fifths up; down if negative.

        Examples
        --------
        >>> Chord(0, Quality.MAJOR).transposed(2).root
        2
        """
        return replace(self, root=self.root + fifths)


def _may_name(quality: Quality, tones: frozenset[Interval]) -> bool:
    if quality.is_augmented_sixth:
        return tones.issuperset(quality.members)
    return tones.issuperset(quality.members[3:])
