"""One piece of a score, with the analyses that stand in it."""

from dataclasses import dataclass, replace
from functools import cached_property

from music21_rnbert.adapters.streams import Layout
from music21_rnbert.annotate.extract import extract_analyses
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.label import UnreadText
from music21_rnbert.core.notes import Notes
from music21_rnbert.labelled_scores.files import LabelledFile
from music21_rnbert.labelled_scores.printed_rows import PrintedRow
from music21_rnbert.labelled_scores.stream_texts import text_rows


@dataclass
class ScorePiece:
    """It is one `among` so many. In a `file` that can hold labels it starts at `first_measure`."""

    notes: Notes
    among: int = 1
    notation: Layout | None = None
    file: LabelledFile | None = None
    first_measure: int = 0

    @property
    def layout(self) -> Layout:
        """For a piece that was opened with its notation."""
        assert self.notation is not None
        return self.notation

    @cached_property
    def rows(self) -> list[PrintedRow]:
        if self.file:
            return self.file.rows(self.notes, self.first_measure)
        return [row for row, _ in text_rows(self.notation)] if self.notation else []

    def analyses(self) -> list[Analysis]:
        """Those that stand in it, as the user has left them."""
        return self._inserted() + [
            self._credited(row.analysis) for row in self.rows if row.analysis
        ]

    def draft(self) -> Analysis | None:
        """Our model's earlier analysis, or else plain text that may once have been one."""
        if self.file and not self.file.may_have_draft:
            return None
        ours = [each for each in self._inserted() if each.annotator.is_our_model]
        ours = ours or [row.analysis for row in self.rows if row.annotator.is_our_model]
        texts = (row.analysis for row in self.rows if row.is_plain_text)
        read = (each for each in texts if not any(isinstance(e.text, UnreadText) for e in each))
        return ours[0] if ours else next(read, None)

    def _inserted(self) -> list[Analysis]:
        return extract_analyses(self.notation) if self.notation and not self.file else []

    def _credited(self, analysis: Analysis) -> Analysis:
        return replace(
            analysis,
            title=analysis.title or self.notes.title,
            composer=analysis.composer or self.notes.composer,
            source=str(self.file.path) if self.file else "",
        )
