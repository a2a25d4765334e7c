"""Put seeded, plausible slips into an analysis, for study_proofreading.py.

One label in 20 gets a slip, and the four kinds are equally likely. No slip is passed over for
being hard to find: the only condition is that it changes the label.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from random import Random
from typing import NamedTuple

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.chord import Chord, Quality
from music21_rnbert.core.harmony import Harmony
from music21_rnbert.core.label import Label
from music21_rnbert.core.notation.figures import diatonic_interval, scale_tone
from music21_rnbert.core.notation.roman_figures import parse_figure
from music21_rnbert.core.pitch import Interval

RATE = 1 / 20
KINDS = ("degree", "inversion", "quality", "key")

# The wrong case, or a sign that is dropped, added or mistaken for another.
MISTAKEN_QUALITIES = {
    "M": "m",
    "m": "M o",
    "o": "m",
    "+": "M",
    "Mm7": "mm7 MM7",
    "mm7": "Mm7 %7",
    "MM7": "Mm7 mm7",
    "%7": "o7 mm7",
    "o7": "%7 mm7",
    "mM7": "mm7",
    "+7": "Mm7",
    "+M7": "MM7",
    "Ger": "o7",
    "It": "o",
    "Fr": "%7",
}
# A step up or down, or a stroke too many, too few or on the wrong side: IV for VI, ii for vii.
MISTAKEN_DEGREES = {
    1: (2, 4, 6, 7),
    2: (1, 3, 7),
    3: (2, 4),
    4: (3, 5, 6),
    5: (4, 6),
    6: (4, 5, 7),
    7: (1, 2, 6),
}


class Slip(NamedTuple):
    """`rows` are the labels that it changes: one, or all those under a dropped key change."""

    kind: str
    rows: range


def corrupt(analyses: Sequence[Analysis], seed: int) -> list[tuple[Analysis, list[Slip]]]:
    """Each analysis with its slips. Places are drawn from all the analyses together."""
    random = Random(seed)
    each_kind = round(sum(map(len, analyses)) * RATE / len(KINDS))
    labels = [list(analysis) for analysis in analyses]
    slips: list[list[Slip]] = [[] for _ in analyses]

    changes = [(n, rows) for n, each in enumerate(labels) for rows in _stretches(each)[1:]]
    touched: set[tuple[int, int]] = set()
    dropped = 0
    for n, rows in random.sample(changes, len(changes)):
        # Two dropped changes in a row could cancel each other.
        if dropped < each_kind and not touched & {(n, rows.start - 1), (n, rows.stop)}:
            key = labels[n][rows.start - 1].key
            for row in rows:
                labels[n][row] = _with(labels[n][row], parse_figure(labels[n][row].figure, key))
            slips[n].append(Slip("key", rows))
            touched.update((n, row) for row in rows)
            dropped += 1

    places = [(n, row) for n, each in enumerate(labels) for row in range(len(each))]
    free = [place for place in places if place not in touched]
    for count, (n, row) in enumerate(random.sample(free, 3 * each_kind)):
        kind, harmony = KINDS[count % 3], labels[n][row].harmony
        chord = _MISTAKES[kind](harmony, random)
        labels[n][row] = _with(labels[n][row], replace(harmony, chord=chord, cadential=False))
        slips[n].append(Slip(kind, range(row, row + 1)))
    return [(replace(a, labels=ls), s) for a, ls, s in zip(analyses, labels, slips, strict=True)]


def _stretches(labels: Sequence[Label]) -> list[range]:
    runs = (list(rows) for _, rows in groupby(range(len(labels)), lambda row: labels[row].key))
    return [range(rows[0], rows[-1] + 1) for rows in runs]


def _with(label: Label, harmony: Harmony) -> Label:
    return replace(label, harmony=harmony, text="")


def _wrong_degree(harmony: Harmony, random: Random) -> Chord:
    """The key's own chord on another degree, with the same figures, so it looks innocent."""
    chord, key = harmony.chord, harmony.tonicized
    degree = random.choice(MISTAKEN_DEGREES[Interval.from_fifths(chord.root - key.tonic).number])
    root = scale_tone(key, key.tonic + Interval(degree).fifths)
    if key.minor and degree == 7:
        root += 7
    tones = [Interval(1)]
    tones += [diatonic_interval(root, each.number, key) for each in chord.quality.members[1:]]
    if key.minor and degree == 5:
        tones[1] = Interval(3)
    return Chord.from_intervals(root, tones, tones[chord.inversion])


def _wrong_inversion(harmony: Harmony, random: Random) -> Chord:
    chord = harmony.chord
    others = [place for place in range(len(chord.quality.members)) if place != chord.inversion]
    return replace(chord, inversion=random.choice(others))


def _wrong_quality(harmony: Harmony, random: Random) -> Chord:
    chord = harmony.chord
    return replace(chord, quality=Quality(random.choice(MISTAKEN_QUALITIES[chord.quality].split())))


_MISTAKES = {"degree": _wrong_degree, "inversion": _wrong_inversion, "quality": _wrong_quality}
