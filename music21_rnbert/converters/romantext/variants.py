"""Read the `m3var1` lines as readings with times of their own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import pairwise
from zlib import crc32

from music21_rnbert.converters.romantext.bars import BarPlan, Budget, TypedBar
from music21_rnbert.converters.romantext.lines import BarLine, BarName
from music21_rnbert.converters.romantext.problems import Problems
from music21_rnbert.converters.romantext.readings import BarReading, read_bar
from music21_rnbert.converters.romantext.words import Kind, Word
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.label import Author, Label, Variant
from music21_rnbert.core.timeline import Span


def checksum(bar: BarName | str, words: Sequence[Word]) -> str:
    """What the line `Model variants:` lists for each variant line that the model wrote."""
    return f"{crc32(' '.join([str(bar), *(word.text for word in words)]).encode()):08x}"


def read_variants(
    layout: BarPlan,
    spans: Sequence[Span],
    keys: Sequence[Key | None],
    problems: Problems,
    budget: Budget,
) -> tuple[Variant, ...]:
    """One variant for each run of bars under one name, by one author.

    For each of the layout's bars, `spans` runs from its downbeat to its end, and `keys` has the key
    that it opens in.
    """
    reader = _Reader(layout, spans, keys, problems, budget)
    for near, line in layout.variants:
        try:
            reader.read(near, line)
        except FormatError as error:
            raise problems.error(line.line, error) from None
    runs = sorted(reader.runs, key=lambda run: run.first_bar)
    return tuple(Variant(run.name, tuple(run.labels)) for run in runs if run.labels)


@dataclass
class _Run:
    """A variant so far. Once it has changed key, it stays in its `own_key` in the next bar."""

    name: str
    first_bar: int
    author: Author
    labels: list[Label] = field(default_factory=list)
    own_key: Key | None = None


@dataclass
class _Reader:
    layout: BarPlan
    spans: Sequence[Span]
    keys: Sequence[Key | None]
    problems: Problems
    budget: Budget
    runs: list[_Run] = field(default_factory=list)
    reaching: dict[tuple[str, int], _Run] = field(default_factory=dict)

    def read(self, near: int, line: BarLine) -> None:
        first = self.layout.find(line.first, near)
        contents = [line.words]
        if line.copied:
            start, stop = (self.layout.find(name, first) for name in line.copied)
            self.budget.spend(0, abs(stop - start))
            contents = [bar.words for bar in self.layout.bars[start : stop + 1]]
        if not 0 < len(contents) <= len(self.spans) - first:
            raise FormatError("this variant copies bars that have no place in the analysis")
        name = line.variant.removeprefix("var")
        for index, words in enumerate(contents, first):
            self.budget.spend(0, len(words))
            is_models = checksum(self.layout.bars[index].name, words) in self.layout.model_variants
            author = Author.MODEL if is_models else Author.PERSON
            run = self.reaching.pop((name, index), None)
            if run is None or run.author is not author:
                self.runs.append(run := _Run(name, index, author))
            self.reaching[name, index + 1] = run
            self._read_bar(
                run, index, replace(self.layout.bars[index], line=line.line, words=words)
            )

    def _read_bar(self, run: _Run, index: int, bar: TypedBar) -> None:
        key, span = run.own_key or self.keys[index], self.spans[index]
        content = read_bar(bar, key, self.problems)
        if _overflows(content, span) and len(bar.signature.beats) == 1:
            self.problems.doubt(bar.line, f"a variant counts each unit of {bar.signature.metre}")
            content = read_bar(replace(bar, signature=bar.signature.in_units()), key, self.problems)
        if _overflows(content, span):
            raise FormatError(f"a beat of this variant lies past the end of bar {bar.name}")
        if run.own_key or content.key != key:
            run.own_key = content.key
        for what in self._left_out(content, index):
            self.problems.doubt(bar.line, f"{what} is left out")

        times = [*(max(span.start + at, Fraction(0)) for at in content.readings), span.end]
        for reading, (start, end) in zip(content.readings.values(), pairwise(times), strict=True):
            label = reading.label(Span(start, end), run.author)
            last = run.labels[-1] if run.labels else None
            if start == end:
                self.problems.doubt(bar.line, "a variant's chord before the pickup is left out")
            elif reading.held and last and (last.end, last.harmony) == (start, label.harmony):
                phrase = label.phrase or last.phrase
                run.labels[-1] = replace(last, span=Span(last.start, end), phrase=phrase)
            else:
                run.labels.append(label)

    def _left_out(self, content: BarReading, index: int) -> Iterator[str]:
        """A sign that only repeats the main line's is no loss."""
        main = {word.kind for word in self.layout.bars[index].words}
        if not content.readings:
            yield "a variant without a chord"
        elif content.opens_with_phrase_end and Kind.PHRASE_END not in main:
            yield "a phrase end before a variant's first chord"
        if {sign for sign, _ in content.repeats} - main or content.key_signature is not None:
            yield "a variant's repeat sign or key signature"


def _overflows(content: BarReading, bar: Span) -> bool:
    return max(content.readings, default=0) >= bar.length
