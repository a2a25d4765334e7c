"""One piece of a score, with the analyses that stand in it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from music21 import stream

from music21_rnbert.adapters.streams import Layout, notes_of
from music21_rnbert.adapters.streams.origins import relatives, versions
from music21_rnbert.annotate.elements import find_inserted
from music21_rnbert.annotate.extract import extract_analyses
from music21_rnbert.annotate.figures import check_readable
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.chord_symbol import ChordSymbol
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.label import UnreadText
from music21_rnbert.core.notes import Notes
from music21_rnbert.labelled_scores.files import LabelledFile
from music21_rnbert.labelled_scores.printed_rows import PrintedRow
from music21_rnbert.labelled_scores.stream_texts import text_rows
from music21_rnbert.lead_sheets.sheet import LeadSheet


@dataclass
class ScorePiece:
    """It is one `among` so many. In a `file` that can hold labels it starts at `first_measure`.

    `chord_symbols` reads those that are printed. A list of timed chords has only `listed_chords`.
    """

    notes: Notes
    among: int = 1
    notation: Layout | None = None
    file: LabelledFile | None = None
    first_measure: int = 0
    chord_symbols: Callable[[], list[ChordSymbol]] = list
    listed_chords: LeadSheet | None = None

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
        inserted = self._inserted() or self._before_merging()
        ours = [each for each in inserted if each.annotator.is_our_model]
        ours = ours or [row.analysis for row in self.rows if row.annotator.is_our_model]
        texts = (row.analysis for row in self.rows if row.is_plain_text)
        read = (each for each in texts if not any(isinstance(e.text, UnreadText) for e in each))
        return ours[0] if ours else next(read, None)

    def checked(self, analysis: Analysis, remedy: str = "") -> Analysis:
        """One of its analyses, or else an error with the file and bar of each mistyped label."""
        try:
            return check_readable(analysis, remedy)
        except FormatError as error:
            if self.file:
                error.args = (f"{self.file.path}: {error}",)
            raise

    def _inserted(self) -> list[Analysis]:
        return extract_analyses(self.notation) if self.notation and not self.file else []

    def _before_merging(self) -> list[Analysis]:
        """`implode` and `chordify` drop the labels, but know the score that had them."""
        music = self.notation.music if self.notation else None
        steps = [each.derivation.method for each in versions(music)] if music else []
        if music is None or not {"partsToVoices", "template", "chordify"}.intersection(steps):
            return []
        for origin in relatives(music):
            if origin is not music and isinstance(origin, stream.Score) and find_inserted(origin):
                layout = Layout(origin)
                is_same_music = layout.timeline.end == self.notes.timeline.end and (
                    set(notes_of(layout).pitch) == set(self.notes.pitch)
                )
                analyses = extract_analyses(layout) if is_same_music else []
                return [replace(each, timeline=self.notes.timeline) for each in analyses]
        return []

    def _credited(self, analysis: Analysis) -> Analysis:
        return replace(
            analysis,
            timeline=self.notes.timeline,
            title=analysis.title or self.notes.title,
            composer=analysis.composer or self.notes.composer,
            source=str(self.file.path) if self.file else "",
        )
