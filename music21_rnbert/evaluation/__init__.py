"""How good an analysis is, given how far people differ. See docs/evaluation.md.

Whatever needs pandas is imported on first use, since plugins load the rules at every start.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from music21_rnbert.evaluation.rules import MIREX_RULES, NUMERAL_RULES, RULES, Rule

if TYPE_CHECKING:
    from music21_rnbert.evaluation.comparison import accuracy, compare, pairwise
    from music21_rnbert.evaluation.pieces import Piece

_HOME = {
    "Piece": "pieces",
    "accuracy": "comparison",
    "compare": "comparison",
    "pairwise": "comparison",
}

__all__ = [
    "MIREX_RULES",
    "NUMERAL_RULES",
    "RULES",
    "Piece",
    "Rule",
    "accuracy",
    "compare",
    "pairwise",
]


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOME[name]}"), name)


def __dir__() -> list[str]:
    return __all__
