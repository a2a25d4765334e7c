"""When two harmonies count as the same.

Rules see what a label means and never its text, so dialect cannot count as disagreement.
"""

import operator
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from music21_rnbert.core.chord import Chord, Quality
from music21_rnbert.core.harmony import Harmony
from music21_rnbert.core.pitch import pitch_class

Feature = Callable[[Harmony], Hashable | None]


@dataclass(frozen=True, slots=True)
class Rule:
    """One measure of agreement: when two harmonies count as the same.

    Parameters
    ----------
    name
        What the measure is called in tables.
    feature
        Picks out of a `Harmony` what is compared, such as its bass note. It gives None where a
        harmony does not say, as a chord symbol names no key.
    description
        A few words on when it matches.
    match
        Whether the reference's feature and then the estimate's agree. By default, when they are
        equal.
    counts
        Which of the reference's harmonies are judged. An unknown chord never is.
    category
        The classes for Krippendorff's alpha, where they are not the features.
    per_slice
        Add a second measure, `<name>_per_slice`, that counts slices instead of time.

    Examples
    --------
    Three of these two people's four chords have the same bass.

    >>> bass = Rule("bass", lambda harmony: harmony.chord and harmony.chord.bass)
    >>> a, b, c = music21_rnbert.read_all("measuring/songs/song-1.jams")
    >>> float(music21_rnbert.evaluate(b, a, rules=[bass]).scores["bass"])
    0.75
    """

    name: str
    feature: Feature
    description: str = ""
    match: Callable[[Any, Any], bool] = operator.eq
    counts: Callable[[Harmony], bool] | None = None
    category: Feature | None = None
    per_slice: bool = False

    def __repr__(self) -> str:
        return f"<Rule {self.name}>"


# Roman numerals, in the classes of the RNBert paper.

_AUGMENTED_SIXTH = "augmented sixth"


def _key(harmony: Harmony) -> int | None:
    """Not mir_eval's key score, which gives credit for near keys and refuses Cb and E#."""
    return harmony.key.index if harmony.key else None


def _degree(harmony: Harmony) -> Hashable | None:
    key, target, chord = harmony.key, harmony.tonicized, harmony.chord
    if key is None or target is None or chord is None:
        return None
    if chord.quality.is_augmented_sixth:
        return _AUGMENTED_SIXTH
    return target.tonic - key.tonic, chord.root - target.tonic


def _quality(harmony: Harmony) -> str | None:
    if harmony.chord is None:
        return None
    quality = harmony.chord.quality
    return _AUGMENTED_SIXTH if quality.is_augmented_sixth else quality.value


def _inversion(harmony: Harmony) -> int | None:
    return harmony.chord.inversion if harmony.chord else None


def _numeral(harmony: Harmony) -> Hashable | None:
    degree = _degree(harmony)
    if degree is None:
        return None
    return _key(harmony), degree, _quality(harmony), _inversion(harmony)


class _ChordInKeys(NamedTuple):
    """A chord, and the keys in which it is heard. `tonic` is the tonicized key's pitch class."""

    numeral: Hashable
    chord: Hashable
    key: int
    tonic: int
    applied: bool
    is_tonic_triad: bool


def _chord_in_keys(harmony: Harmony) -> _ChordInKeys | None:
    key, target, chord = harmony.key, harmony.tonicized, harmony.chord
    if key is None or target is None or chord is None:
        return None
    root, tonic = pitch_class(chord.root), pitch_class(target.tonic)
    return _ChordInKeys(
        numeral=_numeral(harmony),
        chord=(root, _quality(harmony), chord.inversion),
        key=key.index,
        tonic=tonic,
        applied=bool(harmony.applied_to),
        is_tonic_triad=root == tonic
        and chord.quality is (Quality.MINOR if target.minor else Quality.MAJOR),
    )


def _same_but_for_modulation(one: _ChordInKeys, other: _ChordInKeys) -> bool:
    """In C, V/V then V is V then I in G: the applied chord and its goal are both forgiven."""
    if one.numeral == other.numeral:
        return True
    same_goal = one.tonic == other.tonic and (one.applied or other.applied)
    is_goal = one.tonic != other.tonic and (one.is_tonic_triad or other.is_tonic_triad)
    return one.chord == other.chord and (same_goal or is_goal)


def _tonicized_chord(harmony: Harmony) -> Hashable | None:
    reading = _chord_in_keys(harmony)
    return (reading.tonic, reading.chord) if reading else None


NUMERAL_RULES = (
    Rule("key", _key, "same tonic pitch class and mode", per_slice=True),
    Rule("degree", _degree, "same degree of the same tonicized degree", per_slice=True),
    Rule("quality", _quality, "same kind of triad or seventh chord", per_slice=True),
    Rule("inversion", _inversion, "same inversion", per_slice=True),
    Rule("numeral", _numeral, "same key, degree, quality and inversion", per_slice=True),
    Rule(
        "numeral_lenient",
        _chord_in_keys,
        "numeral, forgiving a modulation read as a tonicization",
        match=_same_but_for_modulation,
        category=_tonicized_chord,
    ),
)


# The MIREX chord measures, as mir_eval defines them; the tests hold them to its values. They are
# written here because it takes 70 times as long, and scores 0 where nothing can be compared.


class UnspelledChord(NamedTuple):
    """A chord without spelling: root pitch class, then tones and bass in semitones above it."""

    root: int
    semitones: frozenset[int]
    bass: int

    @property
    def pitch_classes(self) -> frozenset[int]:
        return frozenset((self.root + step) % 12 for step in self.semitones)


_NO_CHORD = UnspelledChord(-1, frozenset(), -1)
_UNKNOWN_CHORD = UnspelledChord(-1, frozenset(range(12)), -1)
_TRIAD_RANGE = frozenset(range(8))
_MAJOR, _MINOR = frozenset({0, 4, 7}), frozenset({0, 3, 7})
_MAJMIN = {_NO_CHORD.semitones, _MAJOR, _MINOR}
_SEVENTHS = _MAJMIN | {_MAJOR | {10}, _MAJOR | {11}, _MINOR | {10}}


def sound(harmony: Harmony, *, extended: bool = False) -> UnspelledChord:
    """The bass joins the tones. Ninths and above are dropped, or folded in if `extended`."""
    if harmony.chord is None:
        return _UNKNOWN_CHORD if harmony.unknown else _NO_CHORD
    return _chord_sound(harmony.chord, extended)


@lru_cache(maxsize=2**14)
def _chord_sound(chord: Chord, extended: bool) -> UnspelledChord:
    bass = chord.bass_interval.semitones % 12
    steps = (interval.semitones for interval in chord.intervals)
    tones = frozenset(step % 12 for step in steps if extended or step < 12)
    return UnspelledChord(pitch_class(chord.root), tones | {bass}, bass)


def _tones_rule(
    name: str,
    description: str,
    within: frozenset[int],
    *,
    only: set[frozenset[int]] | None = None,
    classes_within: frozenset[int] | None = None,
) -> tuple[Rule, Rule]:
    """A rule on the root and the tones `within` some semitones, and its form with the bass."""

    def counts(harmony: Harmony) -> bool:
        return only is None or sound(harmony).semitones & within in only

    def make(name: str, description: str, with_bass: bool) -> Rule:
        def feature(harmony: Harmony, within: frozenset[int] = within) -> Hashable:
            root, semitones, bass = sound(harmony)
            return root, semitones & within, bass if with_bass else None

        def category(harmony: Harmony) -> Hashable:
            return feature(harmony, classes_within or within) if counts(harmony) else "other"

        return Rule(name, feature, description, counts=counts if only else None, category=category)

    return make(name, description, False), make(f"{name}_inv", f"{name}, and the same bass", True)


def _pitch_classes(harmony: Harmony) -> frozenset[int]:
    return sound(harmony).pitch_classes


def _three_in_common(reference: frozenset[int], estimate: frozenset[int]) -> bool:
    if not reference:
        return estimate in (_NO_CHORD.semitones, _UNKNOWN_CHORD.semitones)
    return len(reference & estimate) >= 3


_OCTAVE = frozenset(range(12))

MIREX_RULES = (
    Rule("root", lambda harmony: sound(harmony).root, "same root"),
    *_tones_rule("majmin", "triads, on major and minor chords only", _TRIAD_RANGE, only=_MAJMIN),
    Rule(
        "mirex",
        _pitch_classes,
        "three pitch classes in common",
        match=_three_in_common,
        counts=lambda harmony: len(sound(harmony).semitones) not in (1, 2),
    ),
    *_tones_rule(
        "thirds",
        "same root; both have a minor third or neither",
        frozenset({3}),
        classes_within=frozenset({3, 4}),
    ),
    *_tones_rule("triads", "same root and tones up to the fifth", _TRIAD_RANGE),
    *_tones_rule("tetrads", "same root and tones within the octave", _OCTAVE),
    *_tones_rule("sevenths", "tetrads, on maj, min, 7, maj7, min7 only", _OCTAVE, only=_SEVENTHS),
)

RULES = (*NUMERAL_RULES, *MIREX_RULES)
RULE_NAMED = {rule.name: rule for rule in RULES}
STRICTEST_RULES = (RULE_NAMED["numeral"], RULE_NAMED["tetrads_inv"])
