"""An analysis with what is known of its piece, and its rows in the table of a corpus."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from music21 import stream

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Label
from music21_rnbert.core.table import label_rows
from music21_rnbert.core.timeline import Span


@dataclass(frozen=True, eq=False)
class PieceAnalysis:
    """Analyses of one piece share its name, and `whose` tells them apart if there are several.

    `trained` is None where the notes were not read.
    """

    piece: str
    composer: str
    analysis: Analysis
    score: Path | stream.Stream | None = None
    trained: bool | None = None
    whose: str = ""

    @property
    def cells(self) -> dict[str, Any]:
        """The columns that are the same for every label."""
        analysis = self.analysis
        return {
            "piece": self.piece,
            "composer": self.composer,
            "title": analysis.title,
            "annotator": analysis.annotator.name,
            "automatic": analysis.annotator.automatic,
            "trained": self.trained,
            "file": analysis.source,
        }

    @cached_property
    def main_key(self) -> Key | None:
        return self.analysis.main_key

    def rows(self, labels: Iterable[Label]) -> list[dict[str, Any]]:
        analysis, cells = self.analysis, self.cells
        own = label_rows(labels, analysis.annotator.name, analysis.seconds, self.main_key)
        return [cells | row for row in own]


@cache
def column_names() -> list[str]:
    blank = Label(Span(Fraction(0), Fraction(1)), Harmony(None, None))
    return list(PieceAnalysis("", "", Analysis([blank], None)).rows([blank])[0])
