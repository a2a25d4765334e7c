"""The bars of a model's analysis that most need a person's eye."""

from collections.abc import Sequence
from typing import NamedTuple

from music21_rnbert.core.errors import AnalysisError
from music21_rnbert.core.label import Label
from music21_rnbert.core.timeline import Timeline


class DoubtfulBar(NamedTuple):
    """`confidence` is the mean over the bar's time, and `label` its least certain label."""

    bar: str
    confidence: float
    label: Label

    def __str__(self) -> str:
        label = self.label
        rivals = ", ".join(map(str, label.alternatives[:2]))
        doubt = f"{label} ({label.confidence:.0%})" + (f", or {rivals}" if rivals else "")
        return f"m{self.bar:<5} {self.confidence:>4.0%}  {doubt}"

    def __repr__(self) -> str:
        return f"<{' '.join(str(self).split())}>"


def doubtful_bars(
    labels: Sequence[Label], timeline: Timeline | None, below: float
) -> list[DoubtfulBar]:
    if timeline is None:
        raise AnalysisError("this analysis has seconds and no bars; sort its labels by confidence")
    if all(label.confidence is None for label in labels):
        raise AnalysisError("this analysis has no confidences; expected one made by a model")
    shares: dict[str, list[tuple[float, float, Label]]] = {}
    for label in labels:
        confidence = 1.0 if label.confidence is None else label.confidence
        first, last = (timeline.locate(time).measure_index for time in (label.start, label.end))
        for measure in timeline.measures[first : last + 1]:
            if (time := float(min(label.end, measure.end) - max(label.start, measure.start))) > 0:
                shares.setdefault(measure.name, []).append((confidence, time, label))
    bars = [
        DoubtfulBar(
            name,
            sum(confidence * time for confidence, time, _ in parts)
            / sum(part[1] for part in parts),
            min(parts, key=lambda part: part[0])[2],
        )
        for name, parts in shares.items()
    ]
    return sorted((bar for bar in bars if bar.confidence < below), key=lambda bar: bar.confidence)
