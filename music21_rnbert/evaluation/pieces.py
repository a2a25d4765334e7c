"""The analyses of one piece, gathered for comparison."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import AnalysisError, OptionError
from music21_rnbert.core.notes import Notes
from music21_rnbert.evaluation.common_timeline import line_up
from music21_rnbert.evaluation.segments import Segments, cut_into_segments


class TooFewPeopleError(AnalysisError):
    """A piece has nobody to agree with."""

    REASON = "fewer than two people"

    def __init__(
        self, piece: str, people: Sequence[str], automatic: Sequence[Analysis] = ()
    ) -> None:
        found = f"a single annotator ({people[0]})" if people else "no analysis by a person"
        aside = "; automatic analyses do not count as people" if automatic else ""
        if files := ", ".join(dict.fromkeys(each.source for each in automatic if each.source)):
            aside += (
                f". If a person has corrected {files}, replace the whole Analyst line (or the "
                "annotator) with their name, and take 'automatic' out of the file's name"
            )
        super().__init__(f"agreement needs two or more people, but {piece} has {found}{aside}")


@dataclass(frozen=True, eq=False)
class Piece:
    """The analyses of one piece, by people and by models.

    Parameters
    ----------
    name
        What the piece is called in tables.
    analyses
        One for each annotator.
    notes
        The score's notes. With them, rests are left out and the per-slice measures are added.
    trained
        The names of the automatic annotators that saw this piece in training.

    Examples
    --------
    >>> piece = Piece("song", music21_rnbert.read_all("measuring/songs/song-1.jams"))
    >>> piece.annotators
    ['a', 'b', 'c']
    """

    name: str
    analyses: Sequence[Analysis]
    notes: Notes | None = None
    trained: frozenset[str] = frozenset()

    @cached_property
    def segments(self) -> Segments:
        return cut_into_segments(self.analyses, self.notes)

    @cached_property
    def annotators(self) -> list[str]:
        """A different name for each analysis."""
        names = (each.annotator.name or Path(each.source).name for each in self.analyses)
        return distinct(name or "annotator" for name in names)

    @property
    def people(self) -> list[int]:
        """Indices of the analyses that are not automatic."""
        return [i for i, each in enumerate(self.analyses) if not each.annotator.automatic]

    @property
    def models(self) -> list[int]:
        return [i for i, each in enumerate(self.analyses) if each.annotator.automatic]

    def aligned(self, *, check: bool = True) -> Self:
        """With every analysis on one time axis, and checked to be of the same music."""
        return replace(self, analyses=line_up(self.analyses, self.notes, check=check))

    def require_two_people(self) -> None:
        if len(self.people) < 2:
            names = [self.annotators[i] for i in self.people]
            raise TooFewPeopleError(self.name, names, [self.analyses[i] for i in self.models])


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
    if not all(isinstance(item, Piece) for item in items):
        raise OptionError("expected pieces or analyses; for paths, use music21_rnbert.agreement")
    found = [item for item in items if isinstance(item, Piece)]
    named = zip(found, distinct(piece.name for piece in found), strict=True)
    return [piece if piece.name == name else replace(piece, name=name) for piece, name in named]


def distinct(names: Iterable[str]) -> list[str]:
    """Number the repeats: `a`, `a (2)`."""
    seen: Counter[str] = Counter()
    numbered = []
    for name in names:
        seen[name] += 1
        numbered.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return numbered
