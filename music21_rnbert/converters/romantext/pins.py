"""Corrections typed as RomanText: any few bars, placed on the score's own timeline."""

import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import zip_longest

from music21_rnbert.adapters.roman_figures import parse_figure
from music21_rnbert.converters.romantext.beats import Signature, parse_signature
from music21_rnbert.converters.romantext.header import tag_id
from music21_rnbert.converters.romantext.lines import BarLine, BarName, Tag, split_movements
from music21_rnbert.converters.romantext.problems import Problems
from music21_rnbert.converters.romantext.words import Kind, Word, is_figure
from music21_rnbert.core.errors import FormatError, RnbertError
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.timeline import Timeline
from music21_rnbert.numerics.decoding import Hold

# RomanText proper has no way to name a key for a range of bars.
_RANGE = r"\s*m{1,2}\.? ?(\d{1,9}[a-h]?) ?[-–] ?m? ?(\d{1,9}[a-h]?):?\s+"
_KEY_RANGE = re.compile(rf"{_RANGE}([a-g][#b♯♭-]{{0,2}}) ?(major|minor)? ?:?\s*", re.IGNORECASE)
_OTHER_RANGE = re.compile(rf"{_RANGE}(?![=m])\S", re.IGNORECASE)
_RANGE_TAG = "key range"


def read_pins(text: str, timeline: Timeline, source: str) -> list[Hold]:
    """`m5-8 G:` holds a key, `m6 b3 V7` a chord. A key carries on to the figures after it."""
    problems = Problems(source)
    lines = [_as_tag(line, number, problems) for number, line in enumerate(text.splitlines(), 1)]
    # The closing bar keeps a text with nothing but key ranges from counting as empty.
    movements = split_movements("\n".join([*lines, "m0"]), problems)
    if len(movements) > 1:
        raise FormatError(f"{source} has {len(movements)} movements; expected pins for one piece")
    reader = _PinReader(timeline)
    for line in movements[0][:-1]:
        try:
            if isinstance(line, Tag):
                reader.read_tag(line)
            elif isinstance(line, BarLine) and not line.variant:
                reader.read_bars(line)
        except RnbertError as error:
            raise problems.error(line.line, error) from error
    problems.warn()
    if not reader.keys and not reader.chords:
        raise FormatError(f"{source} pins nothing; expected lines such as 'm5-8 G:' or 'm6 b3 V7'")
    return [*reader.keys, *_joined(reader.chords, timeline)]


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
    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.keys: list[Hold] = []
        self.chords: list[Hold] = []
        self._key: Key | None = None
        self._signature: Signature | None = None
        self._words: dict[BarName, list[Word]] = {}

    def read_tag(self, tag: Tag) -> None:
        if tag_id(tag.name) == tag_id("Time Signature"):
            self._signature = parse_signature(tag.value)
        elif tag.name == _RANGE_TAG:
            first, last, key = tag.value.split()
            start, end = self.timeline.offset(first), self._end_of(last)
            if end <= start:
                raise FormatError(f"the range m{first}-{last} runs backwards")
            self.keys.append(Hold(start, end, Key.parse(key), name=f"m{first}-{last} {key}:"))
            self._key = None

    def read_bars(self, line: BarLine) -> None:
        if line.copied is None:
            self._read_bar(line.first, line.words)
            return
        model = line.copied[0]
        if model not in self._words:
            raise FormatError(f"bar {model} is not among these pins, so it cannot be copied")
        for step in range(line.last.number - line.first.number + 1):
            words = self._words.get(model._replace(number=model.number + step), [])
            self._read_bar(line.first._replace(number=line.first.number + step), words)

    def _read_bar(self, bar: BarName, words: list[Word]) -> None:
        self._words[bar] = words
        time = self.timeline.offset(str(bar))
        new_key: Hold | None = None
        on_beat: dict[Fraction, Hold] = {}
        for word in words:
            if word.kind is Kind.BEAT:
                time = self._time(str(bar), word.text)
            elif word.kind is Kind.KEY:
                self._key = Key.parse(word.text)
                new_key = Hold(time, self._end_of(str(bar)), self._key, name=self._name(time, ""))
            elif is_figure(word):
                parse_figure(word.text, self._key or Key(0))
                hold = Hold(
                    time,
                    None,
                    self._key,
                    partial(parse_figure, word.text),
                    self._name(time, word.text),
                )
                # Of a pivot's two readings, the one in the new key stands.
                self.chords += [on_beat[time]] if time in on_beat and not new_key else []
                on_beat[time], new_key = hold, None
        self.chords += on_beat.values()
        self.keys += [new_key] if new_key else []

    def _time(self, bar: str, beat: str) -> Fraction:
        metre = self.timeline.locate(self.timeline.offset(bar)).measure.metre
        signature = self._signature
        if signature is None or signature.metre.bar_length != metre.bar_length:
            signature = Signature.of(metre)
        if signature.since_downbeat(beat) >= metre.bar_length:
            if len(signature.beats) == 1:
                signature = signature.in_units()
            elif metre.beat_length * metre.denominator == 12:
                raise FormatError(
                    f"{metre} has {len(signature.beats)} beats, so there is no {beat}; its units "
                    "fall on b1, b1.33, b1.67, b2 and so on"
                )
        return self.timeline.offset(bar, 1 + signature.since_downbeat(beat) / metre.beat_length)

    def _end_of(self, bar: str) -> Fraction:
        measure = self.timeline.locate(self.timeline.offset(bar)).measure
        return self.timeline.bars[measure.name][-1].end

    def _name(self, time: Fraction, figure: str) -> str:
        key = f"{self._key}:" if self._key else ""
        return " ".join(filter(None, (str(self.timeline.locate(time)), key, figure)))


def _joined(chords: list[Hold], timeline: Timeline) -> Iterator[Hold]:
    """A chord lasts until the next if that comes by the next downbeat; else the notes decide."""
    ordered = sorted(chords, key=lambda hold: hold.start)
    for hold, following in zip_longest(ordered, ordered[1:]):
        bar_end = timeline.bars[timeline.locate(hold.start).measure.name][-1].end
        joins = following and hold.start < following.start <= bar_end
        yield replace(hold, end=following.start) if joins else hold
