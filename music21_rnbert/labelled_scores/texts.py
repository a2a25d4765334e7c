"""An analysis as the texts of one row under the staff, and back."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from music21_rnbert.annotate.figures import read_figure
from music21_rnbert.annotate.marks import cadence_texts
from music21_rnbert.converters.dcml import typed
from music21_rnbert.converters.dcml.grammar import CADENCE
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.label import Alternative, Label, UnreadText
from music21_rnbert.core.notation.figures import write_figure
from music21_rnbert.core.timeline import Span, Timeline

KEY = re.compile(r"(?:^|(?<=\s))([A-Ga-g][#b♯♭-]{0,3}) ?:\s*")
_MARKS = re.compile(rf"(?:(?:^|\s+|\|)({CADENCE.pattern}))?\s*(\|\||\}})?$")


def write_texts(analysis: Analysis, *, cadences: bool) -> dict[Fraction, str]:
    """By time: a figure, perhaps after its key or a pivot's other reading, and before its marks."""
    texts, key = {}, None
    for label in analysis:
        words = []
        readings = [(label.pivot.key, write_figure(label.pivot))] if label.pivot else []
        for own_key, figure in (*readings, (label.key, label.printed)):
            words += [f"{own_key}:"] * (own_key is not None and own_key != key) + [figure]
            key = own_key or key
        texts[label.start] = " ".join(words)
    for time, marks in cadence_texts(analysis).items() if cadences else ():
        texts[time] = f"{texts.get(time, '')} {marks}".strip()
    return texts


def read_texts(
    texts: Mapping[Fraction, list[str]], timeline: Timeline, key: Key | None
) -> tuple[list[Label], dict[Fraction, str]]:
    """The labels, opening in `key`, and the cadences and phrase ends that are typed after them.

    Of several figures at one moment the first counts, and the others are its alternatives.
    """
    readings, marks = {}, {}
    for time in sorted(texts):
        chords = []
        for text in sorted(texts[time], key=lambda text: not KEY.fullmatch(text)):
            ending = _MARKS.search(text)
            assert ending is not None
            if ending[0]:
                marks[time] = " ".join(filter(None, (ending[1], ending[2] and "||")))
            figures, key = _figures(text[: ending.start()], key)
            chords += [(text, figures)] if figures else []
        if chords:
            readings[time] = chords
    labels = []
    for start, end in zip(readings, [*readings, timeline.end][1:], strict=True):
        first, *others = (_label(*each, Span(start, end)) for each in readings[start])
        unread = next((each for each in others if isinstance(each.text, UnreadText)), None)
        alternatives = tuple(Alternative(each.harmony) for each in others)
        labels.append(unread or replace(first, alternatives=alternatives))
    return labels, marks


def _figures(text: str, key: Key | None) -> tuple[list[tuple[str, Key | None]], Key | None]:
    """Each figure with its key, and the key afterwards. A pivot may be typed `vi//G: ii`."""
    figures = []
    for index, part in enumerate(KEY.split(text.replace("//", " ").strip())):
        if index % 2:
            key = Key.parse(part)
        elif part:
            figures.append((part.strip(), key))
    return figures, key


def _label(text: str, figures: list[tuple[str, Key | None]], span: Span) -> Label:
    *before, label = _read(figures, span)
    if not before:
        return label
    if len(before) == 1 and before[0].chord and label.chord:
        return replace(label, pivot=before[0].harmony)
    return read_figure(text, label.key, span)


def _read(figures: list[tuple[str, Key | None]], span: Span) -> Iterator[Label]:
    """People mix the dialects, so what is no RomanText may be DCML, as `V(64)` is."""
    for figure, key in figures:
        label = read_figure(figure, key, span)
        if key and isinstance(label.text, UnreadText):
            with suppress(FormatError):
                label = Label(span, typed.read_figure(figure, key), figure)
        yield label
