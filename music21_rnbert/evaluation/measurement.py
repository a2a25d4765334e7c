"""What `Evaluation` and `Agreement` are both made from."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from music21_rnbert.evaluation.averaging import pools_by_default
from music21_rnbert.evaluation.pieces import Piece
from music21_rnbert.evaluation.results import JSON_VERSION, Result, count, some
from music21_rnbert.evaluation.rules import RULES, Rule


@dataclass(repr=False, eq=False)
class Measurement(Result):
    """Pieces to measure. `skipped` says why each of the others was left out."""

    pieces: Sequence[Piece]
    rules: Sequence[Rule] = RULES
    pooled: bool | None = None
    skipped: Mapping[str, str] = field(default_factory=dict, kw_only=True)

    def __post_init__(self) -> None:
        self.pooled = pools_by_default(self.pieces) if self.pooled is None else self.pooled

    @property
    def _weighting(self) -> str:
        return "long pieces weigh more" if self.pooled else "every pair weighs the same"

    def _left_out(self) -> Iterator[str]:
        """A sentence for each reason that recurs, and one for the rest."""
        reasons = Counter(self.skipped.values())
        rare = [reason for reason, number in reasons.items() if number == 1]
        groups = defaultdict(list)
        for name, reason in self.skipped.items():
            is_one_of_many = len(rare) > 1 and reasons[reason] == 1
            groups["each for its own reason" if is_one_of_many else reason].append(name)
        for reason, names in groups.items():
            yield f"Left out {count(len(names), 'piece')} ({some(names)}): {reason}."

    def to_dict(self) -> dict[str, Any]:
        return {"version": JSON_VERSION, "pooled": self.pooled, "skipped": dict(self.skipped)}
