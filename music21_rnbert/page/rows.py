"""The analyses of a page: their names, and which labels are doubtful or a person's."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.label import Author, Label, Mark
from music21_rnbert.core.names import short_name
from music21_rnbert.core.timeline import Span

DOUBTFUL, VERY_DOUBTFUL = 0.5, 0.25


@dataclass(frozen=True, eq=False)
class PageRow:
    """An analysis with its place on the page and a short name for the margin.

    It `is_draft` if our model wrote it, so that a person's labels in it are to stand out.
    """

    number: int
    analysis: Analysis
    name: str
    is_draft: bool

    @property
    def is_model(self) -> bool:
        return self.analysis.annotator.automatic

    @property
    def css_class(self) -> str:
        """The class of whatever goes when the reader hides the model."""
        return "of-model" if self.is_model else ""

    @property
    def cadences(self) -> dict[Fraction, str]:
        at_labels = (Mark(label.start, label.cadence) for label in self.analysis)
        marks = sorted((*at_labels, *self.analysis.marks))
        return {mark.time: mark.cadence for mark in marks if mark.cadence}

    @property
    def pedals(self) -> list[tuple[Span, int]]:
        """Each pedal's time, and its note on the line of fifths."""
        pedals: list[tuple[Span, int]] = []
        for label in self.analysis:
            if label.pedal is not None:
                goes_on = pedals and (pedals[-1][0].end, pedals[-1][1]) == (
                    label.start,
                    label.pedal,
                )
                start = pedals.pop()[0].start if goes_on else label.start
                pedals.append((Span(start, label.end), label.pedal))
        return pedals

    def is_correction(self, label: Label) -> bool:
        return self.is_draft and label.author is Author.PERSON


def has_confidence(analysis: Analysis) -> bool:
    return any(label.confidence is not None for label in analysis)


def doubt_marks(label: Label) -> str:
    confidence = 1.0 if label.confidence is None else label.confidence
    return "?" * ((confidence < DOUBTFUL) + (confidence < VERY_DOUBTFUL))


def percent(probability: float | None) -> str:
    """Just short of a limit in the legend, it is not rounded up to that limit."""
    if probability is None:
        return ""
    for limit in (VERY_DOUBTFUL, DOUBTFUL):
        if limit - 0.01 < probability < limit:
            probability = limit - 0.01
    return "<1%" if probability < 0.01 else f"{probability:.0%}"


def make_rows(analyses: Sequence[Analysis]) -> list[PageRow]:
    rows = []
    for number, (analysis, name) in enumerate(zip(analyses, _names(analyses), strict=True)):
        if is_draft := _is_draft(analysis):
            labels = [
                each.taken_over() if each.author is Author.PERSON else each for each in analysis
            ]
            analysis = replace(analysis, labels=labels)
        rows.append(PageRow(number, analysis, name, is_draft))
    return rows


def _is_draft(analysis: Analysis) -> bool:
    """Older files have confidences but no authors, and so cannot tell who wrote a label."""
    return any(label.author is not Author.PERSON for label in analysis) or (
        analysis.annotator.is_our_model and not has_confidence(analysis)
    )


def _names(analyses: Sequence[Analysis]) -> Iterator[str]:
    names = [_short_name(each) for each in analyses]
    counts, seen = Counter(names), Counter[str]()
    for name in names:
        seen[name] += 1
        yield name if counts[name] == 1 else f"{seen[name]}. {name}"


def _short_name(analysis: Analysis) -> str:
    """A model's draft in a file may have been edited, so it goes by the file's name."""
    file = Path(analysis.source).stem
    if analysis.annotator.automatic:
        return file or "Model"
    return short_name(analysis.annotator.name) or file or "Analyst"
