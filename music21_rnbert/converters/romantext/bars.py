"""Lay a movement's lines out as one bar after another, with copies and skipped bars filled in."""

import re
from bisect import bisect_left
from dataclasses import dataclass, field
from itertools import groupby

from music21_rnbert.converters.romantext.beats import BeatCounting, parse_beat, parse_signature
from music21_rnbert.converters.romantext.header import (
    MODEL_VARIANTS,
    is_usual,
    placed_name,
    tag_id,
    usual_name,
)
from music21_rnbert.converters.romantext.lines import BarLine, BarName, Line, PhraseEnd, Tag
from music21_rnbert.converters.romantext.problems import Problems
from music21_rnbert.converters.romantext.words import Kind, Word, figure_beats, is_figure
from music21_rnbert.core.analysis import MODEL_RECORD
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.limits import MAX_BARS, MAX_WORDS
from music21_rnbert.core.notation.roman_figures import ROMANTEXT, Dialect, MinorDegree
from music21_rnbert.core.timeline import Metre

EARLY_PHRASE_END = "a phrase end before the first chord is left out"

_COMMON_TIME = BeatCounting.of(Metre())
_REPEAT_SIGNS = (Kind.REPEAT_START, Kind.REPEAT_END)


@dataclass(slots=True)
class TypedBar:
    """`section` is the line of its time signature, and `held` restates the chord before it."""

    name: BarName
    line: int
    words: list[Word]
    signature: BeatCounting
    section: int
    dialect: Dialect
    held: tuple[Word, ...]


@dataclass
class Budget:
    """What a file has spent, so that a few lines cannot ask for endless copies."""

    bars: int = 0
    words: int = 0

    def spend(self, bars: int, words: int) -> None:
        self.bars += bars
        self.words += words
        MAX_BARS.check(self.bars, FormatError)
        MAX_WORDS.check(self.words, FormatError)


@dataclass
class BarPlan:
    """A movement in written order. Variants and pedals carry the index of the bar they follow."""

    bars: list[TypedBar] = field(default_factory=list)
    indices: dict[BarName, list[int]] = field(default_factory=dict)
    variants: list[tuple[int, BarLine]] = field(default_factory=list)
    pedals: list[tuple[int, Tag]] = field(default_factory=list)
    texts: dict[str, list[str]] = field(default_factory=dict)
    model_variants: set[str] = field(default_factory=set)

    def find(self, name: BarName, near: int) -> int:
        """The bar of this name that is nearest to an index; a plain number finds an ending too."""
        found = self.indices.get(name) or self.indices.get(BarName(name.number, "a"))
        found = found or (None if name.suffix else self.indices.get(BarName(name.number, "b")))
        if not found:
            raise FormatError(f"there is no bar {name}")
        after = bisect_left(found, near)
        return min(found[max(after - 1, 0) : after + 1], key=lambda index: abs(index - near))


def lay_out(lines: list[Line], problems: Problems, budget: Budget) -> BarPlan:
    builder = BarPlanner(problems, budget)
    upcoming = [line.first for line in lines if isinstance(line, BarLine) and not line.variant]
    upcoming.reverse()
    for line in lines:
        try:
            if isinstance(line, Tag):
                builder.obey(line, upcoming[-1] if upcoming else None)
            elif isinstance(line, PhraseEnd):
                builder.end_phrase(line.line)
            elif line.variant:
                builder.layout.variants.append((len(builder.layout.bars) - 1, line))
            else:
                upcoming.pop()
                builder.add(line, upcoming[-1] if upcoming else None)
        except FormatError as error:
            raise problems.error(line.line, error) from None
    for _, section in groupby(builder.layout.bars, lambda bar: bar.section):
        _find_slow_counting(list(section), problems)
    return builder.layout


@dataclass
class BarPlanner:
    problems: Problems
    budget: Budget
    layout: BarPlan = field(default_factory=BarPlan)
    signature: BeatCounting = _COMMON_TIME
    section: int = 0
    dialect: Dialect = ROMANTEXT
    held: tuple[Word, ...] = ()
    waiting: list[Word] = field(default_factory=list)
    latest: tuple[BeatCounting, int] = (_COMMON_TIME, 0)

    def obey(self, tag: Tag, next_bar: BarName | None) -> None:
        self.budget.spend(0, 1)
        name = tag_id(tag.name)
        if name == "timesignature":
            self.signature, self.section = parse_signature(tag.value), tag.line
            if self.signature != BeatCounting.of(self.signature.metre):
                # A `Metre` has no unequal beats.
                self._keep("Note", f"{tag.name}: {tag.value}", next_bar)
        elif name == "keysignature":
            self.waiting.append(Word(Kind.KEY_SIGNATURE, _sharps(tag.value)))
        elif name in ("sixthminor", "seventhminor"):
            degree = name.removesuffix("minor")
            self.dialect = self.dialect._replace(**{degree: _minor_degree(tag.value, degree)})
        elif name == "pedal":
            self.layout.pedals.append((len(self.layout.bars), tag))
        elif usual_name(tag.name) == MODEL_RECORD:
            self.layout.texts[MODEL_RECORD] = [tag.value]
        elif usual_name(tag.name) == MODEL_VARIANTS:
            self.layout.model_variants.update(tag.value.split())
        # Among the bars, a name alone says something, as `Coda:` does.
        elif name != "rtversion" and (tag.value or (self.layout.bars and not is_usual(tag.name))):
            self._keep(usual_name(tag.name), tag.value, next_bar)

    def _keep(self, name: str, value: str, next_bar: BarName | None) -> None:
        texts = self.layout.texts
        is_late_field = name in ("Title", "Composer", "Analyst") and name not in texts
        if self.layout.bars and next_bar and not is_late_field:
            name = placed_name(name, str(next_bar))
        texts.setdefault(name, []).append(value)

    def end_phrase(self, line: int) -> None:
        if self.layout.bars:
            self.layout.bars[-1].words.append(Word(Kind.PHRASE_END, "||"))
        else:
            self.problems.doubt(line, EARLY_PHRASE_END)

    def add(self, line: BarLine, following: BarName | None) -> None:
        bars = self.layout.bars
        if bars and self._continues(line):
            self.budget.spend(0, len(line.words))
            bars[-1].words += line.words
            self._hold(line.words)
            return
        if bars:
            line = self._renumbered(line, following)
            self._fill(line)
        self.latest = self.signature, self.section
        if line.copied:
            self._copy(line, *line.copied)
        else:
            self._append(line.first, line.line, line.words, *self.latest)

    def _continues(self, line: BarLine) -> bool:
        """Whether the line gives the rest of the bar before, as after a repeat sign."""
        last = self.layout.bars[-1]
        if line.copied or line.first != last.name or not (beats := figure_beats(line.words)):
            return False
        reached = next((word.text for word in reversed(last.words) if word.kind is Kind.BEAT), "b1")
        return parse_beat(beats[0], compound=False) > parse_beat(reached, compound=False)

    def _renumbered(self, line: BarLine, following: BarName | None) -> BarLine:
        """A stray number is a slip for the next one if that is free, or else a fresh start."""
        before = self.layout.bars[-1].name
        in_order = _follows(line.first, before)
        if following and not line.copied:
            free = following.number - before.number - 1
            too_high = free == 1 and line.first.number > following.number and not following.suffix
            if too_high or (free > 0 and not in_order):
                name = BarName(before.number + 1, line.first.suffix)
                self.problems.doubt(
                    line.line, "a bar number is out of order", f"m{line.first} is read as m{name}"
                )
                return line._replace(first=name, last=name)
        if not in_order:
            self.problems.doubt(
                line.line,
                "a bar number comes again, and is read as a new bar",
                f"m{line.first} follows m{before}",
            )
        return line

    def _fill(self, line: BarLine) -> None:
        """Add the bars that were skipped, in the metre of the last bar named."""
        before = self.layout.bars[-1].name
        numbers = range(before.number + 1, line.first.number)
        suffix = before.suffix if before.suffix == line.first.suffix else ""
        waiting, self.waiting = self.waiting, []
        for number in numbers:
            self._append(BarName(number, suffix), line.line, [], *self.latest)
        self.waiting = waiting

    def _copy(self, line: BarLine, first: BarName, last: BarName) -> None:
        if line.last.number - line.first.number != last.number - first.number:
            raise FormatError(
                f"m{line.first}-{line.last} cannot copy m{first}-{last}, which has another "
                "number of bars"
            )
        bars, count = self.layout.bars, last.number - first.number + 1
        # A range may run on into its own copy: in `m5-9 = m1-5`, bar 9 is bar 1 again.
        overlaps = bool(bars) and bars[-1].name.number < line.first.number <= last.number
        try:
            stop = len(bars) - 1 if overlaps else self.layout.find(last, len(bars))
            sources = bars[self.layout.find(first, stop - count) : stop + 1]
        except FormatError as error:
            raise FormatError(f"{error} to copy; expected bars that come earlier") from None
        if not sources:
            raise FormatError(f"m{first} comes after m{last}, so they cannot be copied as a range")

        shift = line.first.number - first.number
        has_endings = len({source.name.number for source in sources}) < len(sources)
        for source in sources:
            number = source.name.number + shift
            suffix = source.name.suffix if has_endings else line.first.suffix
            words = [word for word in source.words if word.kind not in _REPEAT_SIGNS]
            if source is sources[0] and figure_beats(words)[:1] != ["b1"]:
                words[:0] = source.held
            name = BarName(
                number, line.last.suffix or suffix if number == line.last.number else suffix
            )
            self._append(name, line.line, words, source.signature, source.section)
            if overlaps and number <= last.number:
                sources.append(bars[-1])
        bars[-1].words += line.words

    def _append(
        self, name: BarName, line: int, words: list[Word], signature: BeatCounting, section: int
    ) -> None:
        self.budget.spend(1, len(words))
        self.layout.indices.setdefault(name, []).append(len(self.layout.bars))
        self.layout.bars.append(
            TypedBar(name, line, self.waiting + words, signature, section, self.dialect, self.held)
        )
        self.waiting = []
        self._hold(words)

    def _hold(self, words: list[Word]) -> None:
        """Remember the last chord, with its key if it was the first in that key."""
        new_key: tuple[Word, ...] = ()
        for word in words:
            if word.kind is Kind.KEY:
                new_key = (word,)
            elif is_figure(word):
                self.held, new_key = (*new_key, Word(Kind.HELD_FIGURE, word.text)), ()


def _sharps(text: str) -> str:
    # The format's own files write no sharps as nothing, and one flat as `Bb`.
    sharps = {"": "0", "Bb": "-1"}.get(text, text)
    if not re.fullmatch(r"[+-]?[0-7]", sharps):
        raise FormatError(
            f"{text[:60]!r} is not a key signature; expected a number of sharps, from -7 to 7"
        )
    return sharps


def _follows(name: BarName, before: BarName) -> bool:
    """A later ending may go back to the number at which the one before began."""
    later_ending = name.suffix > before.suffix and (before.suffix or name.number == before.number)
    return name.number > before.number or bool(later_ending)


def _minor_degree(text: str, degree: str) -> MinorDegree:
    other_names = {"courtesy": "cautionary", "harmonic": "flat" if degree == "sixth" else "sharp"}
    try:
        return MinorDegree(other_names.get(text.lower(), text.lower()))
    except ValueError:
        raise FormatError(
            f"{text!r} is not a rule for the {degree} degree; expected cautionary, quality, "
            "flat, sharp or harmonic"
        ) from None


def _find_slow_counting(bars: list[TypedBar], problems: Problems) -> None:
    """Notice bars in 3/8 or 6/8 that count every eighth without saying `slow`.

    If most bars under one time signature do, so do those whose beats would fit either way.
    """
    signature = bars[0].signature
    units = signature.in_units()
    if len(units.beats) == len(signature.beats):
        return
    fitting, overflowing = [], []
    for bar in bars:
        beats = [parse_beat(beat, compound=True) for beat in figure_beats(bar.words)]
        latest = max(beats, default=1)
        in_thirds = any(beat.denominator % 3 == 0 for beat in beats)
        if len(signature.beats) + 1 <= latest < len(units.beats) + 1 and not in_thirds:
            overflowing.append(bar)
        elif latest > 1:
            fitting.append(bar)
    throughout = len(overflowing) > len(fitting)
    if not (throughout or len(signature.beats) == 1):
        return
    for bar in overflowing:
        problems.doubt(
            bar.line,
            f"{signature.metre} is counted in {len(units.beats)}",
            f"read as if the time signature were 'slow {signature.metre}'",
        )
    for bar in bars if throughout else overflowing:
        bar.signature = units
