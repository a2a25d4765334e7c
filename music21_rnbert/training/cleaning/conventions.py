"""Restore what a conversion lost, and give one name to what the collections name differently."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from music21_rnbert.core.chord import Chord, Quality
from music21_rnbert.core.label import Label
from music21_rnbert.core.notation.figures import cadential_six_four
from music21_rnbert.core.pitch import pitch_class
from music21_rnbert.core.relations import resolves_as_cadential
from music21_rnbert.training.cleaning.listening import Edit, Heard

# The bass must side with the text so many times, and so many times as often as against it.
LEAST_VOTES = 3
MAJORITY = 3
_USUAL_INVERSION = {Quality.GERMAN: 1, Quality.ITALIAN: 1, Quality.FRENCH: 2}


def restore_inversions(heard: Heard) -> Iterator[Edit]:
    """Follow the text where it names other inversions and, over the whole piece, the bass agrees.

    Some tables carry the last figure on into labels that have none. Others leave the figures out
    of the text, and there the bass votes against it.
    """
    disputed, for_text, against = {}, 0, 0
    for row, (_, _, chord, written, *_) in enumerate(heard.readings):
        if written and written.chord and written.chord.inversion != chord.inversion:
            disputed[row] = other = replace(chord, inversion=written.chord.inversion)
            for_text += _has_bass(heard, row, other)
            against += _has_bass(heard, row, chord)
    if for_text >= max(LEAST_VOTES, MAJORITY * against):
        for row, chord in disputed.items():
            yield "inversion against the text", row, _with_chord(heard, row, chord)


def restore_targets(heard: Heard) -> Iterator[Edit]:
    """`V/ii` that was converted as `VI` is an applied chord again."""
    for row, (harmony, key, _, written, *_) in enumerate(heard.readings):
        if not (written and written.applied_to) or written.applied_to[-1].tonic == key.tonic:
            continue
        if all(target.tonic == key.tonic for target in harmony.applied_to):
            applied = replace(harmony, applied_to=written.applied_to[-1:])
            yield "lost tonicization", row, heard.with_harmony(row, applied)


def invert_augmented_sixths(heard: Heard) -> Iterator[Edit]:
    """Some analysts call the usual position, with the flat sixth in the bass, root position."""
    for row, reading in enumerate(heard.readings):
        if reading.chord.inversion == 0 and reading.chord.quality in _USUAL_INVERSION:
            usual = replace(reading.chord, inversion=_USUAL_INVERSION[reading.chord.quality])
            if _has_bass(heard, row, usual):
                yield "augmented sixth's bass", row, _with_chord(heard, row, usual)


def mark_cadential_six_fours(heard: Heard) -> Iterator[Edit]:
    """`I64` before `V` on the same bass is `Cad64`, unless the analyst tells the two apart."""
    if any(reading.harmony.cadential for reading in heard.readings):
        return
    for row, (first, then) in enumerate(pairwise(heard.readings)):
        follows = heard.edges[row, 1] == heard.edges[row + 1, 0]
        target = first.harmony.tonicized
        is_plain = target and first.chord == cadential_six_four(target)
        if follows and is_plain and resolves_as_cadential(first.harmony, then.chord):
            cadential = replace(first.harmony, cadential=True)
            yield "unmarked cadential six-four", row, heard.with_harmony(row, cadential)


def _has_bass(heard: Heard, row: int, chord: Chord) -> bool:
    return bool(heard.opening_bass[row] == pitch_class(chord.bass))


def _with_chord(heard: Heard, row: int, chord: Chord) -> Label:
    return heard.with_harmony(row, replace(heard.labels[row].harmony, chord=chord))
