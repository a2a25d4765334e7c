"""Corrections typed as RomanText: any few bars, as constraints on the score's own timeline."""

import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import zip_longest
from typing import NamedTuple

from music21_rnbert.converters.romantext.bars import TypedBar
from music21_rnbert.converters.romantext.excerpt import Excerpt
from music21_rnbert.converters.romantext.lines import BarLine, Tag, split_movements
from music21_rnbert.converters.romantext.problems import Problems
from music21_rnbert.converters.romantext.words import Kind, is_figure
from music21_rnbert.core.errors import FormatError, RnbertError
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.notation.roman_figures import parse_figure
from music21_rnbert.core.timeline import Timeline
from music21_rnbert.numerics.decoding import Constraint

# RomanText proper has no way to name a key for a range of bars.
_RANGE = r"\s*m{1,2}\.? ?(\d{1,9}[a-h]?) ?[-–] ?m? ?(\d{1,9}[a-h]?):?\s+"
_KEY_RANGE = re.compile(rf"{_RANGE}([a-g][#b♯♭-]{{0,2}}) ?(major|minor)? ?:?\s*", re.IGNORECASE)
_OTHER_RANGE = re.compile(rf"{_RANGE}(?![=m])\S", re.IGNORECASE)
_RANGE_TAG = "Held over these bars"


class TypedPins(NamedTuple):
    """What decoding must keep, and the text with all else that it says."""

    constraints: list[Constraint]
    excerpt: Excerpt


def read_pins(text: str, timeline: Timeline, source: str) -> TypedPins:
    """`m5-8 G:` holds a key, `m6 b3 V7` a chord. A key carries on to the figures after it."""
    problems = Problems(source)
    lines = [_as_tag(line, number, problems) for number, line in enumerate(text.splitlines(), 1)]
    # The closing bar keeps a text with nothing but key ranges from counting as empty.
    movements = split_movements("\n".join([*lines, "m0"]), problems)
    if len(movements) > 1:
        raise FormatError(f"{source} has {len(movements)} movements; expected pins for one piece")
    excerpt = Excerpt(timeline, source)
    reader = _PinReader(excerpt)
    body = movements[0][:-1]
    upcoming = [line.first for line in body if isinstance(line, BarLine) and not line.variant][::-1]
    for line in body:
        try:
            if isinstance(line, Tag) and line.name == _RANGE_TAG:
                reader.read_key_range(*line.value.split())
            else:
                for bar in excerpt.add(line, reader.key, upcoming[-1] if upcoming else None):
                    reader.read_bar(bar)
                if isinstance(line, BarLine) and not line.variant:
                    upcoming.pop()
        except RnbertError as error:
            raise problems.error(line.line, error) from error
    problems.warn()
    if not (reader.keys or reader.chords or excerpt.layout.pedals or excerpt.layout.variants):
        raise FormatError(f"{source} pins nothing; expected lines such as 'm5-8 G:' or 'm6 b3 V7'")
    return TypedPins([*reader.keys, *_joined(reader.chords, timeline)], excerpt)


def _as_tag(line: str, number: int, problems: Problems) -> str:
    if match := _KEY_RANGE.fullmatch(line):
        first, last, key, mode = match.groups()
        if mode:
            key = key.lower() if mode.lower() == "minor" else key.capitalize()
        return f"{_RANGE_TAG}: {first} {last} {key}"
    if _OTHER_RANGE.match(line):
        raise problems.error(
            number, f"{line.strip()!r}: a range of bars takes only a key, as in 'm5-8 G:'"
        )
    return line


class _PinReader:
    def __init__(self, excerpt: Excerpt) -> None:
        self.excerpt, self.timeline = excerpt, excerpt.timeline
        self.keys: list[Constraint] = []
        self.chords: list[Constraint] = []
        self.key: Key | None = None

    def read_key_range(self, first: str, last: str, key: str) -> None:
        start, end = self.timeline.offset(first), self.excerpt.span(last).end
        if end <= start:
            raise FormatError(f"the range m{first}-{last} runs backwards")
        self.keys.append(Constraint(start, end, Key.parse(key), name=f"m{first}-{last} {key}:"))
        self.key = None

    def read_bar(self, bar: TypedBar) -> None:
        time, end = self.timeline.offset(str(bar.name)), self.excerpt.span(bar.name).end
        new_key: Constraint | None = None
        on_beat: dict[Fraction, Constraint] = {}
        for word in bar.words:
            if word.kind is Kind.BEAT:
                time = self.excerpt.time(bar, word.text)
            elif word.kind is Kind.KEY:
                self.key = Key.parse(word.text)
                new_key = Constraint(time, end, self.key, name=self._name(time, ""))
            elif is_figure(word):
                chord = partial(parse_figure, word.text, dialect=bar.dialect)
                chord(self.key or Key(0))
                constraint = Constraint(time, None, self.key, chord, self._name(time, word.text))
                # Of a pivot's two readings, the one in the new key stands.
                self.chords += [on_beat[time]] if time in on_beat and not new_key else []
                on_beat[time], new_key = constraint, None
        self.chords += on_beat.values()
        self.keys += [new_key] if new_key else []

    def _name(self, time: Fraction, figure: str) -> str:
        key = f"{self.key}:" if self.key else ""
        return " ".join(filter(None, (str(self.timeline.locate(time)), key, figure)))


def _joined(chords: list[Constraint], timeline: Timeline) -> Iterator[Constraint]:
    """A chord lasts until the next if that comes by the next downbeat; else the notes decide."""
    ordered = sorted(chords, key=lambda constraint: constraint.start)
    for constraint, following in zip_longest(ordered, ordered[1:]):
        bar_end = timeline.bars[timeline.locate(constraint.start).measure.name][-1].end
        joins = following and constraint.start < following.start <= bar_end
        yield replace(constraint, end=following.start) if joins else constraint
