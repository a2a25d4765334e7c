"""An analysis with what is known of its piece, and its rows in the table of a corpus."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from music21 import stream

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.label import Label
from music21_rnbert.core.table import label_rows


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

    def rows(self, labels: Iterable[Label] | None = None) -> list[dict[str, Any]]:
        """A row for each of its labels, or of those given."""
        analysis, cells = self.analysis, self.cells
        chosen = analysis.labels if labels is None else labels
        own = label_rows(chosen, analysis.annotator.name, analysis.seconds, analysis.main_key)
        return [cells | row for row in own]
