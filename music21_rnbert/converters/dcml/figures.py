"""From a harmony to the DCML figure that comes closest to it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import islice, product

from music21_rnbert.converters.dcml.degrees import write_chain, write_degree
from music21_rnbert.converters.dcml.expansion import (
    DOMINANT,
    FORMS,
    OCTAVE,
    SPECIALS,
    affected_member,
    expand,
    inversion_figures,
    unaltered,
    written_quality,
)
from music21_rnbert.converters.dcml.grammar import NO_CHORD, Figure, ToneChange
from music21_rnbert.core.chord import Chord, Quality
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.notation.figures import AUGMENTED_SIXTH_ROOTS
from music21_rnbert.core.pitch import Interval, accidental

_MOST_TRIES = 500
_RAISED_SEVENTH = 12
_LOSSES = (
    "chords written with another root, quality or inversion",
    "chords written with other tones",
    "bass notes outside the chord changed",
    "cadential six-fours written as tonic chords",
)
"""From the gravest to the slightest."""


@lru_cache(maxsize=1 << 14)
def closest_figure(harmony: Harmony, key: Key) -> tuple[Figure, str]:
    """The figure, and what it loses if it is not exact.

    Whether a tone in brackets replaces its upper or its lower neighbour depends on its accidental
    and on the chord, so each way of writing it is read back until one gives the same harmony.
    """
    if harmony.chord is None:
        return Figure(NO_CHORD), ""
    tried = []
    for figure in _candidates(harmony, harmony.chord, (key, *harmony.applied_to)):
        with suppress(FormatError):
            faults = _faults(harmony, expand(figure, key).harmony)
            if not any(faults):
                return figure, ""
            tried.append((faults, figure))
    faults, figure = min(tried, key=lambda attempt: attempt[0])
    return figure, _LOSSES[faults.index(True)]


def _faults(wanted: Harmony, read: Harmony) -> tuple[bool, ...]:
    """Which of `_LOSSES` it would be to write `read` for `wanted`."""
    assert wanted.chord
    assert read.chord
    return (
        wanted.chord.plain() != read.chord.plain(),
        set(wanted.chord.tones) != set(read.chord.tones),
        wanted.chord.bass != read.chord.bass,
        wanted.cadential != read.cadential,
    )


def _candidates(harmony: Harmony, chord: Chord, keys: tuple[Key, ...]) -> Iterator[Figure]:
    if harmony.cadential:
        yield from _with_changes(_as_dominant(chord, keys[-1]), keys)
    if chord.root - keys[-1].tonic == _RAISED_SEVENTH and not keys[-1].minor:
        keys = (*keys, replace(keys[-1], minor=True))  # in major, #vii would be read as vii
    yield from _with_changes(chord, keys)
    yield from _with_changes(chord.plain(), keys)


def _as_dominant(chord: Chord, key: Key) -> Chord:
    """The tones of a cadential six-four, counted from the dominant."""
    root, members = key.tonic + DOMINANT, Quality.MAJOR.members
    tones = {Interval.from_fifths(tone - root) for tone in chord.tones}
    tones = {Interval(9, tone.alteration) if tone.number == 2 else tone for tone in tones}
    return Chord(
        root,
        Quality.MAJOR,
        added=frozenset(tones.difference(members)),
        omitted=frozenset(member.number for member in members if member not in tones),
    )


def _with_changes(chord: Chord, keys: tuple[Key, ...]) -> Iterator[Figure]:
    """Ways to write a chord, the most usual first."""
    head, scale = _head(chord, keys)
    extras = set(chord.added)
    if chord.other_bass and chord.other_bass not in chord.intervals:
        extras.add(chord.other_bass)
    sounding = (*chord.intervals, chord.bass_interval)
    absent = {member.number for member in chord.quality.members if member not in sounding}
    if special := SPECIALS.get(chord.quality.value):
        chord = replace(chord, quality=written_quality(special))  # what changes count from
    ways = [_ways(tone, chord, absent, scale) for tone in sorted(extras, reverse=True)]
    for choice in islice(product(*ways), _MOST_TRIES):
        unreplaced = absent.difference(replaced for _, replaced in choice)
        changes = [str(change) for change, _ in choice]
        removals = [f"-{number}" for number in sorted(unreplaced, reverse=True)]
        yield head._replace(changes="".join([head.changes, *changes, *removals]))


def _head(chord: Chord, keys: tuple[Key, ...]) -> tuple[Figure, Key]:
    """The figure of the plain chord, and the key whose scale its changes count from."""
    quality, key, chain = chord.quality, keys[-1], write_chain(keys)
    figbass = inversion_figures(quality)[chord.inversion]
    special = SPECIALS.get(quality.value)
    in_place = AUGMENTED_SIXTH_ROOTS.get(quality) == chord.root - key.tonic
    if special and in_place and figbass and special.each_change()[0].number not in chord.omitted:
        figbass = "6" if figbass == special.figbass else figbass
        return Figure(quality.value, "", figbass, "", chain), Key(key.tonic + DOMINANT)
    numeral = write_degree(Key(chord.root, minor=quality.members[1].alteration < 0), key)
    form, changes = (special.form, special.changes) if special else (FORMS[quality], "")
    return Figure(numeral, form, figbass, changes, chain), key


def _ways(
    tone: Interval, chord: Chord, absent: set[int], scale: Key
) -> list[tuple[ToneChange, int | None]]:
    """Ways to write one tone, each with the number of the member whose place it takes, if any."""
    simple = Interval.from_fifths(tone.fifths).number
    signs = accidental(tone.alteration - unaltered(simple, chord, scale).alteration)
    if simple == 1:
        return [(ToneChange("+", signs, OCTAVE), None)]
    ways: list[tuple[ToneChange, int | None]] = []
    if tone.number < OCTAVE or tone == chord.other_bass:
        # ms3 heeds neither `v` nor an altered seventh in an inversion, so these are not written.
        for change in ToneChange("", signs, simple), ToneChange("^", signs, simple):
            member = affected_member(change, chord)
            if member in absent and not (member == simple == 7 and chord.inversion):
                ways.append((change, member))
    bare = ToneChange("", signs, tone.number)
    is_clear = tone.number > 6 and affected_member(bare, chord) is None
    return [*ways, (bare if is_clear else bare._replace(operation="+"), None)]
