"""Read a RomanText file into analyses, each with a timeline of the bars that it names."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

from music21_rnbert.converters.romantext.bars import (
    EARLY_PHRASE_END,
    BarPlan,
    Budget,
    TypedBar,
    lay_out,
)
from music21_rnbert.converters.romantext.header import KEY_SIGNATURE, placed_name, read_annotator
from music21_rnbert.converters.romantext.lines import BarName, Tag, split_movements
from music21_rnbert.converters.romantext.pedals import as_written, parse_pedal
from music21_rnbert.converters.romantext.placed_lines import obey_placed_lines
from music21_rnbert.converters.romantext.problems import Problems
from music21_rnbert.converters.romantext.readings import UNUSED_KEY, BarReading, Reading, read_bar
from music21_rnbert.converters.romantext.variants import read_variants
from music21_rnbert.converters.romantext.words import Kind
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.files import read_text
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.limits import MAX_ROMANTEXT_SIZE
from music21_rnbert.core.timeline import Measure, Span, Timeline
from music21_rnbert.core.variants import with_offers


def read(path: Path, *, lenient: bool = False) -> list[Analysis]:
    """One analysis for each movement in the file.

    If `lenient`, a figure that cannot be read gives a warning, and a label with an `UnreadText`.
    """
    MAX_ROMANTEXT_SIZE.check_size(path)
    problems, budget = Problems(str(path), lenient), Budget()
    analyses = []
    for lines in split_movements(read_text(path), problems):
        movement = _Movement(lay_out(lines, problems, budget), problems, budget)
        analyses.append(movement.analysis(path))
    if not analyses:
        raise FormatError(f"{path}: this is not RomanText; expected lines such as m1 C: I b3 V")
    problems.warn()
    return analyses


@dataclass
class _Movement:
    """`spans` runs from each bar's downbeat to its end, and `keys` holds the key it opens in."""

    layout: BarPlan
    problems: Problems
    budget: Budget
    measures: list[Measure] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    keys: list[Key | None] = field(default_factory=list)
    starts: list[Fraction] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)
    repeat_starts: set[Fraction] = field(default_factory=set)
    repeat_ends: set[Fraction] = field(default_factory=set)

    def analysis(self, path: Path) -> Analysis:
        self._read_bars()
        if not self.readings:
            raise FormatError(f"{path}: there are bars but no chords; expected m1 C: I or the like")
        self._read_pedals()
        timeline = Timeline(tuple(self._written_measures()))
        times = pairwise([*self.starts, timeline.end])
        labels = [
            reading.label(Span(*span), timeline=timeline)
            for reading, span in zip(self.readings, times, strict=True)
        ]
        opening = next(((label.pivot or label).key for label in labels if label.key), None)
        keys = [key or opening for key in self.keys]
        variants = read_variants(self.layout, self.spans, keys, self.problems, self.budget)
        texts = self.layout.texts
        labels, marks = obey_placed_lines(labels, texts, self._locate)
        # Of several lines with one of these names the last counts, and the others stay as text.
        title, composer, analyst = (
            (texts.get(name) or [""]).pop()
            for name in ("Title" if "Title" in texts else "Piece", "Composer", "Analyst")
        )
        analysis = Analysis(
            labels,
            timeline,
            annotator=read_annotator(analyst, path.name),
            title=title,
            composer=composer,
            marks=marks,
            metadata={name: "\n".join(values) for name, values in texts.items() if values},
            source=str(path),
            variants=variants,
        )
        try:
            return with_offers(analysis)
        except FormatError as error:
            raise FormatError(f"{path}: {error}") from None

    def _read_bars(self) -> None:
        key, key_signature = None, None
        for bar in self.layout.bars:
            self.keys.append(key)
            try:
                content = read_bar(bar, key, self.problems)
            except FormatError as error:
                raise self.problems.error(bar.line, error) from None
            key = content.key
            if content.key_signature is not None:
                key_signature = content.key_signature
                self._keep(KEY_SIGNATURE, len(self.measures))[:] = [str(key_signature)]
            span = self._add_measure(bar, content, key_signature)

            if content.opens_with_phrase_end and self.readings:
                self.readings[-1].ends_phrase = True
            elif content.opens_with_phrase_end:
                self.problems.doubt(bar.line, EARLY_PHRASE_END)
            for position, reading in content.readings.items():
                if reading.held and self.readings and reading.harmony == self.readings[-1].harmony:
                    self.readings[-1].ends_phrase |= reading.ends_phrase
                else:
                    self.starts.append(span.start + position)
                    self.readings.append(reading)
            for sign, place in content.repeats:
                time = span.end if place is None else min(span.start + place, span.end)
                time = max(time, Fraction(0))
                (self.repeat_starts if sign is Kind.REPEAT_START else self.repeat_ends).add(time)
        if self.readings and self.readings[-1].harmony.key not in (None, key):
            self.problems.doubt(bar.line, UNUSED_KEY, key)

    def _keep(self, name: str, bar: int) -> list[str]:
        """The texts of this name that stand before a bar."""
        place = placed_name(name, str(self.layout.bars[bar].name)) if bar else name
        return self.layout.texts.setdefault(place, [])

    def _add_measure(self, bar: TypedBar, content: BarReading, key_signature: int | None) -> Span:
        metre = bar.signature.metre
        lead, reach = Fraction(0), metre.bar_length
        if content.readings:
            if bar.name.number == 0 and not self.measures:
                lead = next(iter(content.readings))
            last = next(reversed(content.readings))
            if last >= reach:
                beat = bar.signature.beats[-1]
                reach += beat * ((last - reach) // beat + 1)
                self.problems.doubt(
                    bar.line,
                    "a beat lies past the end of its bar, which is read as longer",
                    f"m{bar.name} in {metre}",
                )
        start = self.spans[-1].end if self.spans else Fraction(0)
        suffix = bar.name.suffix
        self.measures.append(
            Measure(
                start,
                reach - lead if lead else reach,
                bar.name.number,
                metre,
                lead,
                suffix,
                ending=ord(suffix) - ord("a") + 1 if suffix else None,
                key_signature=key_signature,
            )
        )
        downbeat = start - lead if lead else start
        self.spans.append(Span(downbeat, downbeat + reach))
        return self.spans[-1]

    def _written_measures(self) -> Iterator[Measure]:
        """The bars with their repeat signs; one inside a bar splits it in two."""
        signs = sorted(self.repeat_starts | self.repeat_ends)
        if not signs:
            yield from self.measures
            return
        for bar in self.measures:
            inside = signs[bisect_right(signs, bar.start) : bisect_left(signs, bar.end)]
            for start, end in pairwise([bar.start, *inside, bar.end]):
                yield replace(
                    bar,
                    start=start,
                    length=end - start,
                    lead=bar.lead + start - bar.start,
                    starts_repeat=start in self.repeat_starts,
                    ends_repeat=end in self.repeat_ends,
                )

    def _in_force(self, time: Fraction) -> int:
        return max(bisect_right(self.starts, time) - 1, 0)

    def _read_pedals(self) -> None:
        pedals = []
        for near, tag in self.layout.pedals:
            try:
                pedals.append((*self._read_pedal(near, tag), tag))
            except FormatError as error:
                raise self.problems.error(tag.line, error) from None
        done = 0
        for first, stop, note, bar, is_exact, tag in sorted(pedals):
            for reading in self.readings[max(first, done) : stop]:
                reading.pedal = note
            # A label has one pedal, for its whole length. What the line says beyond that is kept.
            if first < done or not is_exact:
                self._keep("Note", bar).append(as_written(tag.value))
            done = max(done, stop)

    def _read_pedal(self, near: int, tag: Tag) -> tuple[int, int, int, int, bool]:
        """The range of labels above a pedal, its note, its first bar, and whether that says all."""
        pedal = parse_pedal(tag.value)
        first_bar, end_beat = self.layout.find(pedal.first, near), pedal.end_beat
        if cut_short := pedal.last.number > self.measures[-1].number >= pedal.first.number:
            # Analyses stop at their last chord, which may be long before the last bar.
            last_bar, end_beat = len(self.spans) - 1, None
        else:
            last_bar = self.layout.find(pedal.last, first_bar)
        start = self._time(first_bar, pedal.beat)
        end = self._time(last_bar, end_beat) if end_beat else self.spans[last_bar].end
        if end < start:
            raise FormatError("this pedal ends before it starts")
        first = self._in_force(start)
        stop = max(bisect_left(self.starts, end), first + 1)
        reach = self.starts[stop] if stop < len(self.starts) else self.spans[-1].end
        is_exact = (start, end) == (self.starts[first], reach) and not (
            cut_short or pedal.has_remark
        )
        return first, stop, pedal.tone(self.readings[first].harmony.key), first_bar, is_exact

    def _locate(self, name: BarName, beat: str) -> Fraction:
        return self._time(self.layout.find(name, 0), beat)

    def _time(self, bar: int, beat: str) -> Fraction:
        return self.spans[bar].start + self.layout.bars[bar].signature.since_downbeat(beat)
