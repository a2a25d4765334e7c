"""A few lines of RomanText about a score whose bars are known, and whose keys come later."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from music21_rnbert.converters.romantext.bars import BarPlan, BarPlanner, Budget, TypedBar
from music21_rnbert.converters.romantext.beats import BeatCounting
from music21_rnbert.converters.romantext.header import placed_name, read_annotator
from music21_rnbert.converters.romantext.lines import BarLine, BarName, Line, PhraseEnd, Tag
from music21_rnbert.converters.romantext.pedals import Pedal, as_written, parse_pedal
from music21_rnbert.converters.romantext.problems import Problems
from music21_rnbert.converters.romantext.readings import read_bar
from music21_rnbert.converters.romantext.variants import read_variants
from music21_rnbert.converters.romantext.words import Kind, Word
from music21_rnbert.core.analysis import MODEL_RECORD, Analysis
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.label import Label
from music21_rnbert.core.timeline import Span, Timeline
from music21_rnbert.core.variants import sounding_in

_MOMENT = Fraction(1, 1000)


class Excerpt:
    def __init__(self, timeline: Timeline, source: str) -> None:
        self.timeline, self._source = timeline, source
        self._builder = BarPlanner(Problems(source), Budget())
        self.layout = self._builder.layout
        self._typed_keys: list[Key | None] = []
        self._variant_keys: dict[BarName, Key | None] = {}
        self._words: dict[BarName, list[Word]] = {}

    def add(self, line: Line, key: Key | None, next_bar: BarName | None) -> Iterator[TypedBar]:
        """Take the next line, which opens in `key` if the text has named one, and give its bars."""
        if isinstance(line, Tag):
            self._builder.obey(line, next_bar)
            self._check_pedals(line)
        elif isinstance(line, PhraseEnd):
            self._builder.end_phrase(line.line)
        elif line.variant:
            self.span(line.first)
            self._variant_keys.setdefault(line.first, key)
            self.layout.variants.append((0, line))
        else:
            for name, words in self._written_out(line):
                self._words[name] = words
                self._typed_keys.append(key)
                self._variant_keys[name] = key
                self.layout.bars.append(self._bar(name, line.line, words))
                yield self.layout.bars[-1]
                key = next((Key.parse(w.text) for w in reversed(words) if w.kind is Kind.KEY), key)

    def span(self, name: BarName | str) -> Span:
        """From a bar's downbeat, which a pickup lacks, to its end."""
        first = self.timeline.locate(self.timeline.offset(str(name))).measure
        return Span(first.start - first.lead, self.timeline.bars[first.name][-1].end)

    def time(self, bar: TypedBar, beat: str) -> Fraction:
        name, since_downbeat = str(bar.name), bar.signature.since_downbeat(beat)
        metre = self.timeline.locate(self.timeline.offset(name)).measure.metre
        if since_downbeat >= metre.bar_length and metre.beat_length * metre.denominator == 12:
            raise FormatError(
                f"{metre} has {len(bar.signature.beats)} beats, so there is no {beat}; its units "
                "fall on b1, b1.33, b1.67, b2 and so on"
            )
        return self.timeline.offset(name, 1 + since_downbeat / metre.beat_length)

    def as_analysis(self, decoded: Analysis) -> Analysis:
        """What the text says, with the keys and ends that it leaves open taken from `decoded`."""
        problems = Problems(self._source)
        labels = {label.start: label for label in self._labels(decoded, problems)}
        lines = {name: list(texts) for name, texts in self.layout.texts.items()}
        for _, tag in self.layout.pedals:
            span, pedal = self._pedal(tag)
            over = [decoded[index] for index in sounding_in(decoded, span)]
            if pedal.has_remark or not over or span != Span(over[0].start, over[-1].end):
                place = placed_name("Note", str(pedal.first))
                lines.setdefault(place, []).append(as_written(tag.value))
            for label in over:
                theirs = labels.get(label.start) or replace(label, cadence="", phrase="")
                labels[label.start] = replace(theirs.taken_over(), pedal=pedal.tone(over[0].key))
        whole = self._every_bar()
        spans = [self.span(bar.name) for bar in whole.bars]
        keys = [self._variant_key(bar, decoded) for bar in whole.bars]
        variants = read_variants(whole, spans, keys, problems, Budget())
        problems.warn()
        texts = {name: "\n".join(each) for name, each in lines.items()}
        title, composer, analyst, _ = (
            texts.pop(name, "") for name in ("Title", "Composer", "Analyst", MODEL_RECORD)
        )
        return Analysis(
            [labels[start] for start in sorted(labels)],
            self.timeline,
            read_annotator(analyst, ""),
            title,
            composer,
            metadata=texts,
            variants=variants,
        )

    def _written_out(self, line: BarLine) -> Iterator[tuple[BarName, list[Word]]]:
        if line.copied is None:
            yield line.first, line.words
            return
        model = line.copied[0]
        if model not in self._words:
            raise FormatError(f"bar {model} is not among these pins, so it cannot be copied")
        for step in range(line.last.number - line.first.number + 1):
            words = self._words.get(model._replace(number=model.number + step), [])
            yield line.first._replace(number=line.first.number + step), list(words)

    def _bar(self, name: BarName, line: int, words: list[Word]) -> TypedBar:
        """Beats are counted as the text says, else as the score's metre has them."""
        metre = self.timeline.locate(self.timeline.offset(str(name))).measure.metre
        signature = self._builder.signature
        if not self._builder.section or signature.metre.bar_length != metre.bar_length:
            signature = BeatCounting.of(metre)
        beats = (signature.since_downbeat(word.text) for word in words if word.kind is Kind.BEAT)
        if len(signature.beats) == 1 and max(beats, default=0) >= metre.bar_length:
            signature = signature.in_units()
        return TypedBar(name, line, words, signature, 0, self._builder.dialect, ())

    def _labels(self, decoded: Analysis, problems: Problems) -> Iterator[Label]:
        for bar, key in zip(self.layout.bars, self._typed_keys, strict=True):
            span, start = self.span(bar.name), self.timeline.offset(str(bar.name))
            # A figure before the bar's first key is a pivot's reading in the key that it leaves.
            before = start - _MOMENT if _opens_with_pivot(bar) else start
            content = read_bar(bar, key or _key_at(decoded, before), problems)
            for position, reading in content.readings.items():
                if label := decoded.at_time(max(span.start + position, start)):
                    yield replace(reading.label(label.span), harmony=label.harmony)

    def _variant_key(self, bar: TypedBar, decoded: Analysis) -> Key | None:
        """A variant opens in the key at the bar line, before any that the main line names."""
        start = self.timeline.offset(str(bar.name))
        names_a_key = any(word.kind is Kind.KEY for word in bar.words[:2])
        before = start - _MOMENT if names_a_key else start
        return self._variant_keys.get(bar.name) or _key_at(decoded, before)

    def _check_pedals(self, tag: Tag) -> None:
        if self.layout.pedals and self.layout.pedals[-1][1].line == tag.line:
            self._pedal(tag)

    def _pedal(self, tag: Tag) -> tuple[Span, Pedal]:
        pedal = parse_pedal(tag.value)

        def time(name: BarName, beat: str) -> Fraction:
            bar = self._bar(name, tag.line, [Word(Kind.BEAT, beat)])
            return self.span(name).start + bar.signature.since_downbeat(beat)

        start = time(pedal.first, pedal.beat)
        end = time(pedal.last, pedal.end_beat) if pedal.end_beat else self.span(pedal.last).end
        if end <= start:
            raise FormatError("this pedal ends before it starts")
        return Span(start, end), pedal

    def _every_bar(self) -> BarPlan:
        """Variants may belong to any bar of the score."""
        whole = replace(self.layout, bars=[], indices={})
        for first, *_ in self.timeline.bars.values() if whole.variants else ():
            name = BarName(first.number, first.suffix)
            whole.indices[name] = [len(whole.bars)]
            whole.bars.append(self._bar(name, 0, self._words.get(name, [])))
        return whole


def _key_at(decoded: Analysis, time: Fraction) -> Key | None:
    label = decoded.at_time(max(time, decoded[0].start))
    return label.key if label else None


def _opens_with_pivot(bar: TypedBar) -> bool:
    return [word.kind for word in bar.words[:2]] == [Kind.FIGURE, Kind.KEY]
