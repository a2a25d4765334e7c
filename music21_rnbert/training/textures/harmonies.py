"""An analysis as columns: what a new texture has to preserve."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cache

import numpy as np

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.harmony import Harmony
from music21_rnbert.core.notes import Bools, Ints, Notes, to_ticks
from music21_rnbert.core.pitch import pitch_class, pitch_class_bits
from music21_rnbert.training.textures.columns import cell_at, class_sets, holds, least, overlaps

_UNLABELLED = (0, 0, 0, 0, 0, 0)


@dataclass(frozen=True, eq=False)
class Harmonies:
    """Spans of one harmony and at most one bar, between `edges`.

    `tones` and `telling` are sets of pitch classes: the chord's, and those that it cannot be named
    without. `bass` is a pitch class. `root` is a place on the line of fifths, and `signature` and
    `minor` describe the tonicized key. Where nothing is `labelled`, those three mean nothing, and
    each beat is a span whose chord is whatever sounds first in it, and any tone may be telling.
    """

    edges: Ints
    labelled: Bools
    tones: Ints
    telling: Ints
    bass: Ints
    root: Ints
    signature: Ints
    minor: Bools

    def at(self, ticks: Ints) -> Ints:
        return cell_at(self.edges, ticks)

    def __len__(self) -> int:
        return len(self.labelled)


def label_times(analysis: Analysis, notes: Notes) -> tuple[Ints, Ints]:
    """Where each label starts and ends, in ticks."""
    times: list[Fraction | float] = [t for label in analysis for t in (label.start, label.end)]
    if analysis.timeline is None:
        times = [notes.timeline.tempo.to_offset(float(seconds)) for seconds in times]
    ticks = np.array([to_ticks(time) for time in times], dtype=np.int64)
    return ticks[::2], ticks[1::2]


def harmonies_of(
    notes: Notes, analysis: Analysis, times: tuple[Ints, Ints], barlines: Ints, beats: Ints
) -> Harmonies:
    """`times` are the labels' own, and `barlines` take in every note."""
    starts, ends = times
    rows = np.array([*(_row(label.harmony) for label in analysis), _UNLABELLED])

    def rows_at(ticks: Ints) -> Ints:
        latest = np.searchsorted(starts, ticks, "right") - 1
        return rows[np.where(ticks < np.append(ends, 0)[latest], latest, -1)]

    edges = np.concatenate([barlines, starts, ends, beats[rows_at(beats)[:, 0] == 0]])
    edges = np.unique(np.clip(edges, barlines[0], barlines[-1]))
    tones, telling, bass, root, signature, minor = rows_at(edges[:-1]).T
    labelled = tones > 0
    if not labelled.all():
        heard, first, lowest = _sounds(notes, edges)
        tones, bass = np.where(labelled, tones, first), np.where(labelled, bass, lowest % 12)
        # Beside a sixth, the fifth above the bass is the chord's seventh.
        plain = ~(holds(heard, lowest + 8) | holds(heard, lowest + 9))
        telling = np.where(labelled, telling, heard & ~(plain << (lowest + 7) % 12))
    return Harmonies(edges, labelled, tones, telling, bass, root, signature, minor.astype(bool))


@cache
def _row(harmony: Harmony) -> tuple[int, ...]:
    chord, key = harmony.chord, harmony.tonicized
    if chord is None or key is None:
        return _UNLABELLED
    tones = pitch_class_bits(chord.tones)
    # Only a perfect fifth is understood when it is left out.
    telling = pitch_class_bits(tone for tone in chord.tones if tone != chord.root + 1)
    bass = pitch_class(chord.bass)
    return tones, telling | 1 << bass, bass, chord.root, key.signature, key.minor


def _sounds(notes: Notes, edges: Ints) -> tuple[Ints, Ints, Ints]:
    """Each span's pitch classes, those with which it begins, and the lowest pitch among these."""
    note, span = overlaps(notes, edges)
    size, entry = len(edges) - 1, np.maximum(notes.onset[note], edges[span])
    first = entry == least(span, entry, size, edges[-1])[span]
    opening = span[first], notes.pitch[note[first]], size
    return class_sets(span, notes.pitch[note], size), class_sets(*opening), least(*opening)
