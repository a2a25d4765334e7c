"""The texts of one row of a score, read as labels."""

import re
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

from music21_rnbert.annotate.figures import read_figure
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.label import Label
from music21_rnbert.core.timeline import Span, Timeline

_KEY = re.compile(r"(?:^|(?<=\s))([A-Ga-g][#b♯♭-]{0,3}) ?:\s*")


def read_texts(texts: Mapping[Fraction, str], timeline: Timeline) -> list[Label]:
    """Each text is a figure, perhaps after a new key, or a pivot such as `vi G: ii`."""
    key, readings = None, {}
    for time in sorted(texts):
        figures = []
        for index, part in enumerate(_KEY.split(texts[time].strip())):
            if index % 2:
                key = Key.parse(part)
            elif part:
                figures.append((part.strip(), key))
        if figures and time < timeline.end:
            readings[time] = figures
    labels = []
    for start, end in zip(readings, [*readings, timeline.end][1:], strict=True):
        *before, label = (read_figure(*each, Span(start, end)) for each in readings[start])
        if before and before[0].chord and label.chord and len(before) == 1:
            label = replace(label, pivot=before[0].harmony)
        elif before:
            label = read_figure(texts[start], label.key, label.span)
        labels.append(label)
    return labels
