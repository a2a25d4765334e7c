"""One bar as the writer has it, and the words of its line."""

import re
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import pairwise
from math import ceil

from music21_rnbert.converters.romantext.beats import (
    slowed,
    write_beat,
)
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Label, Variant
from music21_rnbert.core.notation.figures import write_figure
from music21_rnbert.core.timeline import Measure, Metre

_ENDING_LETTER = re.compile("[a-h]")


@dataclass(slots=True)
class WrittenBar:
    """What one line holds: a bar, whole even if a repeat sign splits it, and its labels."""

    measures: list[Measure]
    labels: list[Label] = field(default_factory=list)
    variants: list[Variant] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)

    @property
    def start(self) -> Fraction:
        return self.measures[0].start

    @property
    def downbeat(self) -> Fraction:
        lead = self.measures[0].lead
        return self.start - lead if lead else self.start

    @property
    def end(self) -> Fraction:
        return self.measures[-1].end

    @property
    def number(self) -> int:
        return max(self.measures[0].number, 0)

    @property
    def letter(self) -> str:
        suffix = self.measures[0].suffix
        return suffix if _ENDING_LETTER.fullmatch(suffix) else ""

    @property
    def name(self) -> str:
        return f"{self.number}{self.letter}"

    @property
    def metre(self) -> Metre:
        """Lengthened by whole beats if a label lies past the bar line, which music21 refuses."""
        metre = self.measures[0].metre
        if all(
            labels[-1].start - self.downbeat < metre.bar_length
            for labels in (self.labels, *(variant.labels for variant in self.variants))
            if labels
        ):
            return metre
        beats = ceil((self.end - self.downbeat) / metre.beat_length)
        if metre.beat_length == Fraction(4, metre.denominator):
            return slowed(beats, metre.denominator)
        return Metre(3 * beats, metre.denominator)

    def beat(self, time: Fraction) -> str:
        return write_beat(1 + (time - self.downbeat) / self.measures[0].metre.beat_length)


def bar_words(bar: WrittenBar, key: Key | None) -> tuple[list[str], Key | None]:
    """A bar's beats, keys, figures and repeat signs, and the key in force after them."""
    words = ["||:"] if bar.measures[0].starts_repeat else []
    signs = {
        after.start: [":||"] * before.ends_repeat + ["||:"] * after.starts_repeat
        for before, after in pairwise(bar.measures)
    }
    for label in bar.labels:
        for time in [time for time in signs if time < label.start]:
            if passed := signs.pop(time):
                words += [bar.beat(time), *passed]
        if label.start > bar.downbeat:
            words.append(bar.beat(label.start))
        words += signs.pop(label.start, [])
        said, key = label_words(label, key)
        words += said
    # A beat after the last chord would shorten the bar in music21, so these go to the bar line.
    closing = {sign for passed in signs.values() for sign in passed}
    if bar.measures[-1].ends_repeat:
        closing.add(":||")
    return words + sorted(closing), key


def label_words(label: Label, key: Key | None) -> tuple[list[str], Key | None]:
    """A label's pivot, key, figure and phrase end, and the key in force after them."""
    words = []
    for harmony in filter(None, (written_pivot(label), label.harmony)):
        if harmony.key and harmony.key != key:
            words.append(f"{(key := harmony.key)}:")
        words.append(write_figure(harmony))
    return words + ["||"] * ("}" in label.phrase), key


def written_pivot(label: Label) -> Harmony | None:
    """RomanText tells a pivot only by the key between its two readings."""
    pivot = label.pivot
    if pivot and pivot.chord and label.chord and pivot.key not in (None, label.key):
        return pivot
    return None
