"""The analyses of one piece, gathered for comparison."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import AnalysisError
from music21_rnbert.core.notes import Notes
from music21_rnbert.evaluation.grid import Grid, cut


@dataclass(frozen=True, eq=False)
class Piece:
    """Analyses by people and by models on one time axis, which is that of `notes` if given.

    `trained` names the automatic annotators that saw this piece in training.
    """

    name: str
    analyses: Sequence[Analysis]
    notes: Notes | None = None
    trained: frozenset[str] = frozenset()

    @cached_property
    def grid(self) -> Grid:
        return cut(self.analyses, self.notes)

    @cached_property
    def annotators(self) -> list[str]:
        """A different name for each analysis."""
        seen: Counter[str] = Counter()
        names = []
        for analysis in self.analyses:
            name = analysis.annotator.name or Path(analysis.source).name or "annotator"
            seen[name] += 1
            names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
        return names

    @property
    def people(self) -> list[int]:
        """Indices of the analyses that are not automatic."""
        return [i for i, each in enumerate(self.analyses) if not each.annotator.automatic]

    @property
    def models(self) -> list[int]:
        return [i for i, each in enumerate(self.analyses) if each.annotator.automatic]

    def require_two_people(self) -> None:
        if len(self.people) >= 2:
            return
        names = [self.annotators[i] for i in self.people]
        found = f"a single annotator ({names[0]})" if names else "no analysis by a person"
        if self.models:
            found += "; automatic analyses do not count as people"
        raise AnalysisError(f"{self.name}: agreement needs two or more people, but it has {found}")


Pieces = Iterable[Piece] | Mapping[str, Sequence[Analysis]] | Iterable[Analysis] | Piece
"""Pieces, each piece's analyses by its name, or the analyses of a single piece."""


def as_pieces(pieces: Pieces) -> list[Piece]:
    if isinstance(pieces, Piece):
        return [pieces]
    if isinstance(pieces, Mapping):
        return [Piece(str(name), analyses) for name, analyses in pieces.items()]
    items = list(pieces)
    if loose := [item for item in items if isinstance(item, Analysis)]:
        return [Piece(loose[0].title or "piece", loose)]
    return [item for item in items if isinstance(item, Piece)]
