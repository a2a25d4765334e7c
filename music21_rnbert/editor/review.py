"""Where the work is: the findings of `check`, and disagreements. Slower than an edit."""

from collections.abc import Sequence
from fractions import Fraction

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.notes import to_ticks
from music21_rnbert.editor.views import Json
from music21_rnbert.numerics.prediction import Prediction
from music21_rnbert.page.disputes import Disputes
from music21_rnbert.page.rows import PageRow
from music21_rnbert.proofreading import Finding, proofread_in_place


def findings(analysis: Analysis, prediction: Prediction) -> list[Json]:
    """Each with the edit that takes its suggestion."""
    found = proofread_in_place(analysis, prediction).findings
    keys = {x.start: each.suggestion for each in found if each.kind == "key" for x in each.labels}
    return [_finding(each, keys) for each in found]


def disagreements(analysis: Analysis, others: Sequence[PageRow]) -> list[int]:
    """The starts of the labels from which any other row differs."""
    if not others:
        return []
    own = PageRow(-1, analysis, "", is_draft=True)
    rivals = Disputes([own, *others]).rivals
    return [to_ticks(label.start) for label in analysis if rivals[own, label.start]]


def _finding(finding: Finding, keys: dict[Fraction, str]) -> Json:
    """A chord's suggestion is in the key that the check believes in, which `keys` may change."""
    first, last = finding.labels[0], finding.labels[-1]
    is_key = finding.kind == "key"
    text = finding.suggestion if is_key else f"{keys.get(first.start, '')} {finding.suggestion}"
    return {
        "start": to_ticks(first.start),
        "end": to_ticks(last.end),
        "message": finding.message,
        "edit": "figuresInKey" if is_key else "chord",
        "text": text.strip(),
    }
