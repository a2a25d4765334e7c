"""Write the chord that two keys have in common in both of them."""

from collections.abc import Iterable, Sequence

import numpy as np

from music21_rnbert.core.chord import Chord, Quality
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Author, Label
from music21_rnbert.core.notation.figures import scale_tone
from music21_rnbert.voice_leading.rereading import reread
from music21_rnbert.voice_leading.surface import Surface

_DOMINANT, _LEADING_NOTE = 1, 5  # in fifths above the tonic
# Chosen on `valid`: the most time, in usual labels, that a move may be expected to get wrong.
_MOST_RISK = 0.3


def with_pivots(labels: Sequence[Label], surface: Surface, cadences: Iterable[int]) -> list[Label]:
    """The pivot is the new key's first chord, if the old key has it too, or else the one before.

    The one before is also preferred to the new dominant. It stays in the old key alone if it ends
    a phrase, or if the model can hardly hear it in the new one. `cadences` are slices.
    """
    labels, index = list(labels), surface.index.tolist()
    closes = set(surface.label[list(cadences)].tolist())
    for at in (np.flatnonzero(np.diff(surface.chords.tonic)) + 1).tolist():
        last, first = labels[index[at - 1]], labels[index[at]]
        old, new = last.key, first.key
        if not (old and new and last.chord and first.chord):
            continue
        if not surface.is_ours[at] or last.end < first.start:
            continue
        choices = [index[at]]
        if at - 1 not in closes and _may_move(surface, at - 1):
            choices.insert(first.chord.root != new.tonic + _DOMINANT, index[at - 1])
        for each in choices:
            if _is_common(labels[each], old, new):
                chord = labels[each].chord
                labels[each] = reread(labels[each], Harmony(new, chord), pivot=Harmony(old, chord))
                break
    return labels


def closed_in_old_keys(surface: Surface) -> list[Label]:
    """In an exercise, a long tonic after its V7 closes that key, and does not open the next."""
    labels = list(surface.analysis)
    for at in (np.flatnonzero(np.diff(surface.chords.tonic[:-1])) + 1).tolist():
        last, first, following = surface.labels[at - 1 : at + 2]
        if first.author is not Author.MODEL or surface.span[at] < 2 * surface.usual_span:
            continue
        if not (last.key and last.chord and first.chord and following.key == first.key):
            continue
        tonic = Chord(last.key.tonic, Quality.MINOR if last.key.minor else Quality.MAJOR)
        dominant = Chord(tonic.root + _DOMINANT, Quality.DOMINANT_SEVENTH)
        if first.chord == tonic and last.chord == dominant:
            labels[surface.index[at]] = reread(first, Harmony(last.key, tonic))
    return labels


def _may_move(surface: Surface, at: int) -> bool:
    """Whether the last label in a key may go into the next."""
    label, following = surface.labels[at : at + 2]
    if not label.author is following.author is Author.MODEL or label.phrase:
        return False
    if at == 0 or surface.labels[at - 1].key != label.key:
        return False
    moved = Harmony(following.key, label.chord)
    chance = sum(each.probability or 0 for each in label.alternatives if each.harmony == moved)
    risk = ((label.confidence or 0) - chance) * surface.span[at] / surface.usual_span
    return surface.is_exercise or risk <= _MOST_RISK


def _is_common(label: Label, old: Key, new: Key) -> bool:
    """A cadential six-four or a dominant seventh already belongs to one key."""
    chord = label.chord
    if chord is None or label.harmony.cadential or chord.quality is Quality.DOMINANT_SEVENTH:
        return False
    return _is_diatonic(chord, old) and _is_diatonic(chord, new)


def _is_diatonic(chord: Chord, key: Key) -> bool:
    """In minor, the chords on the dominant and the leading note may have the leading note."""
    raises = chord.root - key.tonic in (_DOMINANT, _LEADING_NOTE)
    return all(
        tone == scale_tone(key, tone) or (raises and tone == key.tonic + _LEADING_NOTE)
        for tone in chord.tones
    )
