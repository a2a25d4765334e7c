"""Write variants, and labels' own alternatives, as `m3var1` lines."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

from music21_rnbert.converters.base import Losses
from music21_rnbert.converters.romantext.variants import checksum
from music21_rnbert.converters.romantext.words import split_words
from music21_rnbert.converters.romantext.written_bar import WrittenBar, label_words
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Author, Label, Variant
from music21_rnbert.core.limits import MAX_WORDS
from music21_rnbert.core.timeline import Span
from music21_rnbert.core.variants import is_models, sounding_in

_NAME = re.compile("[0-9A-Z]*")


def add_variants(bars: Sequence[WrittenBar], analysis: Analysis, losses: Losses) -> None:
    """Give each bar the part of each variant that lies in it, then its labels' alternatives."""
    ends = [bar.end for bar in bars]
    written = 0
    for variant in analysis.variants:
        parts: dict[int, list[Label]] = defaultdict(list)
        for label in variant.labels:
            if not (_has_key(label.harmony) and bars[0].start <= label.start < ends[-1]):
                losses["variant chords without a key or a bar left out"] += 1
                continue
            index = bisect_right(ends, label.start)
            while index < len(bars) and bars[index].start < label.end:
                MAX_WORDS.check(written := written + 1, FormatError)
                parts[index].append(label)
                index += 1
        name = variant.name
        if not _NAME.fullmatch(name):
            losses["variants renamed"] += 1
            name = next(_free_names([bars[index] for index in parts]))
        for index, labels in parts.items():
            filled = tuple(_filled(labels, bars[index], analysis))
            bars[index].variants.append(Variant(name, filled))
    for bar in bars:
        if any(label.alternatives for label in bar.labels):
            readings = (*_ranked(bar, Author.PERSON), *_ranked(bar, Author.MODEL))
            bar.variants += list(map(Variant, _free_names([bar]), readings))


def _has_key(harmony: Harmony) -> bool:
    return bool(harmony.key or not harmony.chord)


def _free_names(bars: Sequence[WrittenBar]) -> Iterator[str]:
    taken = {variant.name for bar in bars for variant in bar.variants}
    return (name for name in map(str, count(1)) if name not in taken)


def _filled(labels: list[Label], bar: WrittenBar, analysis: Analysis) -> Iterator[Label]:
    """A chord on a line lasts until the next, so the main reading has to fill a variant's gaps."""
    for label, until in zip(labels, [*(each.start for each in labels[1:]), bar.end], strict=True):
        yield label
        for index in sounding_in(analysis, Span(label.end, until)) if label.end < until else ():
            main = analysis[index]
            span = Span(max(main.start, label.end), min(main.end, until))
            yield Label(span, main.harmony, author=label.author)


def _ranked(bar: WrittenBar, author: Author) -> Iterator[tuple[Label, ...]]:
    """The whole bar again for each label's first alternative by this author, and so on."""
    others = [
        [
            harmony
            for harmony, probability in label.alternatives
            if harmony != label.harmony
            and _has_key(harmony)
            and (probability is None) == (author is Author.PERSON)
        ]
        for label in bar.labels
    ]
    for rank in range(max(map(len, others))):
        yield tuple(
            Label(label.span, own[rank] if rank < len(own) else label.harmony, author=author)
            for label, own in zip(bar.labels, others, strict=True)
        )


@dataclass
class VariantLines:
    """Writes one bar's variants after another's. `checksums` are those of the model's lines."""

    checksums: list[str] = field(default_factory=list)
    _named_a_key: set[str] = field(default_factory=set)

    def of(self, bar: WrittenBar, key: Key | None) -> list[str]:
        """The lines for a bar that opens in `key`. They name a key wherever there is any doubt."""
        if not (bar.variants or self._named_a_key):
            return []
        harmonies = (each for label in bar.labels for each in (label.pivot, label.harmony) if each)
        keys = {key, *(harmony.key for harmony in harmonies)} - {None}
        plain = keys.pop() if len(keys) == 1 else None
        lines, named = [], set()
        for name, labels in bar.variants:
            # The model's line names its key, so that it means the same whatever else is edited.
            in_doubt = is_models(labels) or name in self._named_a_key
            text, closing = _text(labels, bar, None if in_doubt else plain)
            if closing != plain or plain is None or in_doubt:
                named.add(name)
            if is_models(labels):
                self.checksums.append(checksum(bar.name, split_words(text)))
            lines.append(f"m{bar.name}var{name} {text}")
        self._named_a_key = named
        return lines


def _text(labels: Sequence[Label], bar: WrittenBar, key: Key | None) -> tuple[str, Key | None]:
    words = []
    for label in labels:
        if (start := max(label.start, bar.start)) > bar.downbeat:
            words.append(bar.beat(start))
        is_held = label.start < bar.start
        said, key = label_words(Label(label.span, label.harmony) if is_held else label, key)
        words += [*said[:-1], "(", said[-1], ")"] if is_held else said
    return " ".join(words), key
