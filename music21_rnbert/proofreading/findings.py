"""Probable slips, and the list of them that a person reads."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

import pandas as pd

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.label import Label
from music21_rnbert.core.timeline import Position
from music21_rnbert.evaluation.results import JSON_VERSION, Block, Result, count

Kind = Literal["chord", "quality", "inversion", "key", "bars"]
_COLUMNS = (
    "bar",
    "beat",
    "line",
    "kind",
    "written",
    "suggestion",
    "probability",
    "labels",
    "message",
)


@dataclass(frozen=True, repr=False)
class Finding:
    """One probable slip, at a position in the score.

    `labels` are those that it calls into question. `suggestion` is a figure, or a key such as
    `G:`. Bars that are out of step have neither of these, and no probability.
    """

    kind: Kind
    position: Position
    message: str
    labels: tuple[Label, ...] = ()
    written: str = ""
    suggestion: str = ""
    probability: float | None = None
    line: int | None = None

    @property
    def bar(self) -> str:
        """The bar's name in the score, such as `12` or `12a`."""
        return self.position.measure.name

    @property
    def beat(self) -> Fraction:
        return self.position.beat

    def to_dict(self) -> dict[str, Any]:
        plain = {"beat": float(self.beat), "labels": len(self.labels)}
        return {name: getattr(self, name) for name in _COLUMNS} | plain

    def __str__(self) -> str:
        chance = "" if self.probability is None else f" [{min(self.probability, 0.99):.0%}]"
        return f"{self.position}: {self.message}{chance}"

    def __repr__(self) -> str:
        return f"<Finding {self}>"


@dataclass(frozen=True, repr=False)
class Proofreading(Result):
    """The findings in order of time, and the analysis as it was placed on the score.

    `remarks` tell of repeats that only one of the two writes out, which need no mending.
    """

    findings: tuple[Finding, ...]
    analysis: Analysis
    remarks: tuple[str, ...] = ()

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)

    def __len__(self) -> int:
        return len(self.findings)

    def __getitem__(self, index: int) -> Finding:
        return self.findings[index]

    @property
    def summary(self) -> str:
        slips = count(len(self), "probable slip") if self else "No probable slips"
        aside = f" To fit the score, the check {'; '.join(self.remarks)}." if self.remarks else ""
        return f"{slips} in {count(len(self.analysis), 'label')}.{aside}"

    def to_dataframe(self) -> pd.DataFrame:
        """One row a finding."""
        table = pd.DataFrame([finding.to_dict() for finding in self], columns=_COLUMNS)
        return table.astype({"line": "Int64", "probability": float})

    def to_dict(self) -> dict[str, Any]:
        return {
            "version": JSON_VERSION,
            "source": self.analysis.source,
            "annotator": self.analysis.annotator.name,
            "labels": len(self.analysis),
            "findings": [finding.to_dict() for finding in self],
            "remarks": list(self.remarks),
        }

    def blocks(self) -> Iterator[Block]:
        yield self.summary
        if self:
            table = self.to_dataframe()[["line", "kind", "message", "probability"]]
            yield table.set_axis([str(finding.position) for finding in self])

    def __repr__(self) -> str:
        """A line a finding, led by file and line as editors and CI logs expect."""
        source = self.analysis.source
        places = (f"{source}:{each.line}: " if source and each.line else "" for each in self)
        lines = (f"{place}{finding}" for place, finding in zip(places, self, strict=True))
        return "\n".join([*lines, self.summary])
