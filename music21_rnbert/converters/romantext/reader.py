"""Read a RomanText file into analyses, each with a timeline of the bars that it names."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

from music21_rnbert.converters.romantext.bars import Bar, Budget, Layout, lay_out
from music21_rnbert.converters.romantext.header import read_annotator
from music21_rnbert.converters.romantext.lines import BarLine, BarName, Tag, split_movements
from music21_rnbert.converters.romantext.problems import Problems
from music21_rnbert.converters.romantext.readings import BarReading, Reading, read_bar
from music21_rnbert.converters.romantext.words import Kind
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.figures import scale_tone
from music21_rnbert.core.files import read_text
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.label import Alternative, Label
from music21_rnbert.core.limits import MAX_ROMANTEXT_SIZE
from music21_rnbert.core.pitch import Interval, parse_note
from music21_rnbert.core.timeline import Measure, Span, Timeline

_BEAT = r"(?: (b[\d.]+))?"
_PEDAL = re.compile(
    rf"(?P<note>[A-Ga-g][#b♯♭-]{{0,2}}|[1-7]) m ?(\d{{1,9}})([a-h]?){_BEAT}"
    rf"(?:(?: ?[-–] ?| )m{{0,2}} ?(\d{{1,9}})([a-h]?))?{_BEAT}(?: \(.*\))?"
)


def read(path: Path) -> list[Analysis]:
    """One analysis for each movement in the file."""
    MAX_ROMANTEXT_SIZE.check_size(path)
    problems, budget = Problems(str(path)), Budget()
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

    layout: Layout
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
        self._read_variants()
        self._read_pedals()
        timeline = Timeline(tuple(self._written_measures()))
        labels = [
            Label(
                Span(start, end),
                reading.harmony,
                reading.text,
                pivot=reading.pivot,
                pedal=reading.pedal,
                phrase="}" if reading.ends_phrase else "",
                alternatives=tuple(map(Alternative, reading.alternatives)),
                line=reading.line,
                timeline=timeline,
            )
            for reading, (start, end) in zip(
                self.readings, pairwise([*self.starts, timeline.end]), strict=True
            )
        ]
        texts = self.layout.texts
        title, composer, analyst = (
            texts.pop(name, [""])[-1] for name in ("Title", "Composer", "Analyst")
        )
        return Analysis(
            labels,
            timeline,
            annotator=read_annotator(analyst, path.name),
            title=title or (texts.pop("Piece")[-1] if "Piece" in texts else ""),
            composer=composer,
            metadata={name: "\n".join(values) for name, values in texts.items()},
            source=str(path),
        )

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
            span = self._add_measure(bar, content, key_signature)

            if content.opens_with_phrase_end and self.readings:
                self.readings[-1].ends_phrase = True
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

    def _add_measure(self, bar: Bar, content: BarReading, key_signature: int | None) -> Span:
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

    def _read_variants(self) -> None:
        # A variant that goes on in the next bar stays in the key that it has changed to.
        own_keys: dict[tuple[str, int], Key | None] = {}
        for near, line in self.layout.variants:
            try:
                self._read_variant(near, line, own_keys)
            except FormatError as error:
                self.problems.doubt(line.line, "a variant is left out", error)

    def _read_variant(
        self, near: int, line: BarLine, own_keys: dict[tuple[str, int], Key | None]
    ) -> None:
        first = self.layout.find(line.first, near)
        contents = [line.words]
        if line.copied:
            start, stop = (self.layout.find(name, first) for name in line.copied)
            self.budget.spend(0, abs(stop - start))
            contents = [bar.words for bar in self.layout.bars[start : stop + 1]]
        for index, words in zip(range(first, len(self.spans)), contents, strict=False):
            self.budget.spend(0, len(words))
            key = own_keys.get((line.variant, index), self.keys[index])
            key = key or self.readings[self._in_force(self.spans[index].start)].harmony.key
            bar = replace(self.layout.bars[index], line=line.line, words=words)
            content = read_bar(bar, key, self.problems)
            if (line.variant, index) in own_keys or content.key != key:
                own_keys[line.variant, index + 1] = content.key
            self._add_alternatives(content, self.spans[index])

    def _add_alternatives(self, content: BarReading, bar: Span) -> None:
        """Offer each of a variant's chords for every label that sounds with it."""
        times = [*(bar.start + position for position in content.readings), bar.end]
        if len(times) > 1 and times[-2] >= bar.end:
            raise FormatError("a beat lies past the end of its bar")
        for variant, (start, end) in zip(content.readings.values(), pairwise(times), strict=True):
            together = self.readings[self._in_force(start) : bisect_left(self.starts, end)]
            self.budget.spend(0, len(together))
            for reading in together:
                if variant.harmony != reading.harmony:
                    reading.alternatives[variant.harmony] = None

    def _read_pedals(self) -> None:
        pedals = []
        for near, tag in self.layout.pedals:
            try:
                pedals.append(self._read_pedal(near, tag))
            except FormatError as error:
                self.problems.doubt(tag.line, "a pedal is left out", error)
        done = 0
        for first, stop, note in sorted(pedals):
            for reading in self.readings[max(first, done) : stop]:
                reading.pedal = note
            done = max(done, stop)

    def _read_pedal(self, near: int, tag: Tag) -> tuple[int, int, int]:
        """The range of labels above a pedal, and its note. An end without a beat takes the bar."""
        match = _PEDAL.fullmatch(tag.value)
        if not match:
            raise FormatError(f"expected one such as G m14 b3 m19 b1, not {tag.value[:60]!r}")
        note, number, suffix, beat, end_number, end_suffix, end_beat = match.groups()
        first_bar = last_bar = self.layout.find(BarName(int(number), suffix), near)
        if end_number and int(end_number) > self.measures[-1].number >= int(number):
            # Analyses stop at their last chord, which may be long before the last bar.
            last_bar, end_beat = len(self.spans) - 1, None
        elif end_number:
            last_bar = self.layout.find(BarName(int(end_number), end_suffix), first_bar)
        start = self._time(first_bar, beat or "b1")
        end = self._time(last_bar, end_beat) if end_beat else self.spans[last_bar].end
        if end < start:
            raise FormatError("it ends before it starts")
        first = self._in_force(start)
        key = self.readings[first].harmony.key
        if note.isdigit() and key:
            tone = scale_tone(key, key.tonic + Interval(int(note)).fifths)
        else:
            tone = parse_note(note)
        return first, max(bisect_left(self.starts, end), first + 1), tone

    def _time(self, bar: int, beat: str) -> Fraction:
        return self.spans[bar].start + self.layout.bars[bar].signature.since_downbeat(beat)
