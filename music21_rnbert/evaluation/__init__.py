"""How good an analysis is, given how far people differ. See docs/guide/evaluation.md.

Whatever needs pandas is imported on first use, since plugins load the rules at every start.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from music21_rnbert.evaluation.rules import MIREX_RULES, NUMERAL_RULES, RULES, Rule

if TYPE_CHECKING:
    from music21_rnbert.evaluation.annotator_agreement import Agreement
    from music21_rnbert.evaluation.ceilings import ceiling, near_copies
    from music21_rnbert.evaluation.comparison import accuracy, compare, pairwise
    from music21_rnbert.evaluation.disagreement_tables import disagreements
    from music21_rnbert.evaluation.estimate_against_references import Evaluation
    from music21_rnbert.evaluation.pieces import Piece
    from music21_rnbert.evaluation.reliability import alpha
    from music21_rnbert.evaluation.voting import consensus

_HOME = {
    "Agreement": "annotator_agreement",
    "Evaluation": "estimate_against_references",
    "Piece": "pieces",
    "accuracy": "comparison",
    "alpha": "reliability",
    "ceiling": "ceilings",
    "compare": "comparison",
    "consensus": "voting",
    "disagreements": "disagreement_tables",
    "near_copies": "ceilings",
    "pairwise": "comparison",
}

__all__ = [
    "MIREX_RULES",
    "NUMERAL_RULES",
    "RULES",
    "Agreement",
    "Evaluation",
    "Piece",
    "Rule",
    "accuracy",
    "alpha",
    "ceiling",
    "compare",
    "consensus",
    "disagreements",
    "near_copies",
    "pairwise",
]


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOME[name]}"), name)


def __dir__() -> list[str]:
    return __all__
