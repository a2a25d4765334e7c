"""How a chord stands to its key, and a key to the piece."""

from collections import defaultdict
from collections.abc import Sequence
from enum import StrEnum

from music21_rnbert.core.chord import Chord, Quality
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Label
from music21_rnbert.core.notation.figures import (
    NEAPOLITAN_ROOT,
    scale_tone,
    write_numeral,
)
from music21_rnbert.core.pitch import Interval, accidental

# Tones are in fifths above the tonic.
_MAJOR_SCALE = frozenset(range(-1, 6))
_NATURAL_MINOR = frozenset(range(-4, 3))
_HARMONIC_MINOR = _NATURAL_MINOR - {-2} | {5}
_MELODIC_MINOR = _HARMONIC_MINOR - {-4} | {3}
_SCALES = {False: (_MAJOR_SCALE,), True: (_NATURAL_MINOR, _HARMONIC_MINOR, _MELODIC_MINOR)}
_FLAT_SIXTH_AND_SHARP_FOURTH = frozenset({-4, 6})
_AUGMENTED_SIXTH = 10
_DOMINANTS = (Quality.MAJOR, Quality.DOMINANT_SEVENTH)


class Family(StrEnum):
    """A chord belongs to the first of these that fits it."""

    NEAPOLITAN = "Neapolitan"
    AUGMENTED_SIXTH = "augmented sixth"
    APPLIED = "applied"
    DIATONIC = "diatonic"
    MIXTURE = "mixture"
    OTHER = "other chromatic"


def family_of(harmony: Harmony) -> Family | None:
    """By its triad or seventh chord, whatever is added. None without a key or a chord."""
    key, target, chord = harmony.key, harmony.tonicized, harmony.chord
    if key is None or target is None or chord is None:
        return None
    members = chord.quality.members
    tones = {chord.root + member.fifths - target.tonic for member in members}
    if chord.root - target.tonic == NEAPOLITAN_ROOT and members[:3] == Quality.MAJOR.members:
        return Family.NEAPOLITAN
    above_bass = {member.fifths - chord.bass_interval.fifths for member in members}
    if tones >= _FLAT_SIXTH_AND_SHARP_FOURTH or _AUGMENTED_SIXTH in above_bass:
        return Family.AUGMENTED_SIXTH
    if target.tonic != key.tonic:
        return Family.APPLIED
    if any(tones <= scale for scale in _SCALES[key.minor]):
        return Family.DIATONIC
    borrowed = (_MAJOR_SCALE, _NATURAL_MINOR, _HARMONIC_MINOR)
    return Family.MIXTURE if any(tones <= scale for scale in borrowed) else Family.OTHER


def degree_of(harmony: Harmony) -> str | None:
    """The root's step in the scale that the numeral counts from: `5`, `b2`, or `#7` in minor."""
    key, chord = harmony.tonicized, harmony.chord
    if key is None or chord is None:
        return None
    step = Interval.from_fifths(chord.root - key.tonic).number
    return f"{accidental((chord.root - scale_tone(key, chord.root)) // 7)}{step}"


def resolves_as_cadential(harmony: Harmony, then: Chord) -> bool:
    """Whether this is a tonic six-four of either mode, and `then` the dominant on the same bass."""
    chord, target = harmony.chord, harmony.tonicized
    return bool(
        chord
        and target
        and chord.inversion == 2
        and then.root == then.bass == chord.bass
        and then.quality in _DOMINANTS
        and chord.root == target.tonic
        and chord.quality in (Quality.MAJOR, Quality.MINOR)
    )


def main_key_of(labels: Sequence[Label]) -> Key | None:
    """The opening or the closing key, whichever lasts longer."""
    keyed = [(label.key, label) for label in labels if label.key]
    if not keyed:
        return None
    opening, closing = keyed[0][0], keyed[-1][0]
    if opening.tonic == closing.tonic:
        return opening  # a piece in minor that ends in major is still in minor
    lengths: dict[Key, float] = defaultdict(float)
    for key, label in keyed:
        lengths[key] += float(label.span.length)
    return max(opening, closing, key=lengths.__getitem__)


def relative_key(key: Key, main: Key) -> str:
    """The numeral of its tonic triad. A key respelt for ease of reading is spelt back."""
    fifths = key.tonic - main.tonic
    if abs(fifths) > 6:
        fifths = (fifths + 6) % 12 - 6
    return write_numeral(main.tonic + fifths, main, lower=key.minor)
