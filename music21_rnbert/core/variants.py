"""A variant's chords as alternatives of the labels that sound with them."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.harmony import Harmony
from music21_rnbert.core.label import Alternative, Author, Label, Variant
from music21_rnbert.core.limits import MAX_WORDS
from music21_rnbert.core.timeline import Span


def sounding_in(analysis: Analysis, span: Span) -> range:
    """The indices of the labels that overlap a span."""
    first = bisect_right(analysis.labels, span.start, key=lambda label: label.end)
    return range(first, bisect_left(analysis.labels, span.end, key=lambda label: label.start))


def with_offers(analysis: Analysis) -> Analysis:
    """The analysis with each variant's chords among its labels' `alternatives`."""
    labels = list(analysis)
    for index, offered in _offers(analysis).items():
        own = labels[index].alternatives
        known = {other.harmony for other in own}
        new = (Alternative(harmony) for harmony in offered if harmony not in known)
        labels[index] = replace(labels[index], alternatives=(*own, *new))
    return replace(analysis, labels=labels) if analysis.variants else analysis


def without_offers(analysis: Analysis) -> Analysis:
    """The analysis without the `alternatives` that only repeat a variant."""
    labels = list(analysis)
    for index, offered in _offers(analysis).items():
        own = (other for other in labels[index].alternatives if other.harmony not in offered)
        labels[index] = replace(labels[index], alternatives=tuple(own))
    return replace(analysis, labels=labels) if analysis.variants else analysis


def persons_variants(analysis: Analysis) -> tuple[Variant, ...]:
    """The variants in which a person wrote something."""
    return tuple(variant for variant in analysis.variants if not is_models(variant.labels))


def is_models(labels: Iterable[Label]) -> bool:
    return all(label.author is not Author.PERSON for label in labels)


def _offers(analysis: Analysis) -> dict[int, dict[Harmony, None]]:
    """By a label's index, the other harmonies that variants have with it, in order."""
    offers: dict[int, dict[Harmony, None]] = defaultdict(dict)
    pairs = 0
    for variant in analysis.variants:
        for other in variant.labels:
            indices = sounding_in(analysis, other.span)
            MAX_WORDS.check(pairs := pairs + len(indices), FormatError)
            for index in indices:
                if other.harmony != analysis[index].harmony:
                    offers[index][other.harmony] = None
    return offers
