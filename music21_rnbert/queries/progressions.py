"""An analysis as progressions: the unbroken stretches of chords that are heard from one tonic."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.chord import Chord, Quality
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Label
from music21_rnbert.core.notation.figures import cadential_six_four, write_figure
from music21_rnbert.core.relations import Family, family_of, resolves_as_cadential

_TRIADS: dict[object, Quality] = {each.members: each for each in Quality if len(each.members) == 3}


@dataclass(frozen=True, slots=True, eq=False)
class Meaning:
    """What a label says apart from its key: it is moved to C major or C minor.

    `name` has no inversion, seventh or added tone, and `root_and_triad` is equal for the labels of
    one chord however they are written. Meanings are shared, and so make quick keys.
    """

    harmony: Harmony
    key: Key
    target: Key
    chord: Chord
    family: Family
    name: str
    root_and_triad: tuple[object, ...]
    in_old_mode: "Meaning | None" = None  # of a pivot between the two modes of one tonic

    @property
    def figure(self) -> str:
        return write_figure(self.harmony)


class Progression(NamedTuple):
    """`readings` has each label's harmony in this key, which for a pivot may be the old one."""

    labels: list[Label]
    readings: list[Harmony]
    meanings: list[Meaning]

    def heard(self, place: int) -> Label:
        """The label at this place, as it reads in this key."""
        label, reading = self.labels[place], self.readings[place]
        return label if reading is label.harmony else replace(label, harmony=reading)


def progressions(analysis: Analysis) -> list[Progression]:
    """A pivot ends one and begins the next. So does a gap, but not a change of mode."""
    found: list[Progression] = []
    tonic, end = None, None
    known: dict[int, Meaning] = {}  # readers share equal harmonies, and hashing one is slow
    for label in analysis.labels:
        if label.span.start is not end and label.span.start != end:
            tonic = None
        end = label.span.end
        for harmony in readings_of(label):
            if harmony.key is None or harmony.chord is None:
                tonic = None
                continue
            if harmony.key.tonic != tonic:
                tonic = harmony.key.tonic
                found.append(Progression([], [], []))
                labels, readings, meanings = found[-1]
            elif meanings[-1].chord.inversion == 2:
                _mark_cadential(found[-1], harmony.chord)
            labels.append(label)
            readings.append(harmony)
            meanings.append(
                known.get(id(harmony)) or known.setdefault(id(harmony), _meaning(harmony))
            )
        if label.pivot and tonic is not None and len(readings_of(label)) == 1:
            meanings[-1] = _with_old_mode(meanings[-1], label.pivot)
    return found


def _with_old_mode(meaning: Meaning, pivot: Harmony) -> Meaning:
    return replace(meaning, in_old_mode=_meaning(pivot)) if pivot.key and pivot.chord else meaning


def _mark_cadential(found: Progression, then: Chord) -> None:
    """Many analysts write `I64` for the six-four, and may write it again in each bar."""
    place = len(found.readings) - 1
    while place >= 0 and resolves_as_cadential(found.readings[place], then):
        found.meanings[place] = _meaning(replace(found.readings[place], cadential=True))
        place -= 1


def readings_of(label: Label) -> tuple[Harmony, ...]:
    """Both of a pivot's, unless only the mode changes, which would double the chord."""
    old, new = label.pivot, label.harmony
    if old and old.key and new.key and old.key.tonic != new.key.tonic:
        return old, new
    return (new,)


def triad_of(quality: Quality) -> Quality:
    """The triad under a seventh chord. Each augmented sixth stays itself."""
    return quality if quality.is_augmented_sixth else _TRIADS[quality.members[:3]]


@lru_cache(maxsize=1 << 15)
def _meaning(harmony: Harmony) -> Meaning:
    assert harmony.key
    return _meaning_in_c(harmony.transposed(-harmony.key.tonic))


@lru_cache(maxsize=1 << 15)
def _meaning_in_c(harmony: Harmony) -> Meaning:
    key, target, chord = harmony.key, harmony.tonicized, harmony.chord
    family = family_of(harmony)
    if not (key and target and chord and family):
        raise ValueError("only a chord in a key has a meaning")
    triad = triad_of(chord.quality)
    plain = cadential_six_four(target) if harmony.cadential else Chord(chord.root, triad)
    name = write_figure(
        replace(harmony, chord=plain, applied_to=harmony.applied_to if target.tonic else ())
    )
    if triad.is_augmented_sixth and name.startswith(triad.value):
        name = triad.value + "".join(name.partition("/")[1:])
    identity = plain.root, plain.quality, target.tonic, harmony.cadential
    return Meaning(harmony, key, target, chord, family, name, identity)
