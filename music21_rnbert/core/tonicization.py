"""Which degree a chord leads to, by rule."""

from music21_rnbert.core.chord import Chord, Quality
from music21_rnbert.core.harmony import Key

_DOMINANTS = (Quality.MAJOR, Quality.DOMINANT_SEVENTH, Quality.AUGMENTED_SEVENTH)


def target_of(chord: Chord) -> int | None:
    """The tonic of which this may be the dominant or the leading-tone chord."""
    if chord.quality in _DOMINANTS:
        return chord.root - 1
    if chord.quality.members[1:3] == Quality.DIMINISHED.members[1:]:
        return chord.root - 5
    return None


def applied_to(chord: Chord, key: Key) -> tuple[Key, ...]:
    """A chromatic dominant or leading-tone chord is applied to the degree that it leads to."""
    target = target_of(chord)
    is_picardy = chord.root == key.tonic and chord.quality == Quality.MAJOR
    is_chromatic = not set(chord.tones) <= set(_scale(key))
    # The last of the scale, in fifths, bears a diminished triad and so is no key.
    if target is None or target == key.tonic or target not in _scale(key)[:-1]:
        return ()
    tonicized = Key(target, triad_on(target, key) == Quality.MINOR)
    return (tonicized,) if is_chromatic and not is_picardy else ()


def triad_on(root: int, key: Key) -> Quality:
    """The dominant and chromatic degrees are major."""
    is_minor = root in _scale(key) and root + 4 not in _scale(key) and root != key.tonic + 1
    return Quality.MINOR if is_minor else Quality.MAJOR


def _scale(key: Key) -> range:
    return range(key.signature - 1, key.signature + 6)
