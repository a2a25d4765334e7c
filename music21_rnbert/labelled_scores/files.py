"""The labels in a MusicXML or MuseScore file, and the file with new ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from music21_rnbert.adapters.score_files import musescore, musicxml
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.garbage import without_collecting
from music21_rnbert.core.notes import Notes
from music21_rnbert.core.printed_label import PrintedLabel
from music21_rnbert.labelled_scores.printed_rows import PrintedRow, printed_rows
from music21_rnbert.labelled_scores.record import read_record, write_record
from music21_rnbert.labelled_scores.relabelling import Relabelling

_FORMATS = dict.fromkeys(musicxml.MUSICXML_SUFFIXES, musicxml)
_FORMATS |= dict.fromkeys(musescore.MUSESCORE_SUFFIXES, musescore)
LABELLED_SUFFIXES = tuple(_FORMATS)


def format_of(suffix: str) -> ModuleType | None:
    """The module that reads and writes the labels of such a file, if there is one."""
    return _FORMATS.get(suffix.lower())


@dataclass
class LabelledFile:
    """`may_have_draft` is False where a glance shows that none of its labels are our model's."""

    path: Path
    may_have_draft: bool
    _read: tuple[list[PrintedLabel], str] | None = None

    def rows(self, notes: Notes, first_measure: int) -> list[PrintedRow]:
        """Those of the piece that starts at this measure of the file."""
        if self._read is None:
            with without_collecting():
                self._read = _FORMATS[self.path.suffix.lower()].read_labels(self.path)
        labels, record = self._read
        measures = notes.timeline.measures
        timed = (
            (each, measures[each.measure - first_measure].start + each.offset)
            for each in labels
            if 0 <= each.measure - first_measure < len(measures)
        )
        recorded = read_record(record, notes.timeline, first_measure) if labels else []
        return printed_rows(timed, recorded, notes.timeline, lambda: notes)

    def with_labels(self, change: Relabelling, suffix: str) -> bytes:
        """The file's content with nothing else changed, compressed if the suffix says so."""
        with without_collecting():
            return _FORMATS[self.path.suffix.lower()].with_labels(
                self.path, change.new, write_record(change.record), change.replaced, suffix=suffix
            )


def printed_into(exported: bytes, analyses: Sequence[tuple[Analysis, bool]]) -> bytes:
    """MusicXML that has none of our labels, with these analyses printed in it."""
    change = Relabelling()
    taken = musicxml.labels_in(musicxml.tree_of(exported))
    change.add(analyses, [], taken={each.row for each in taken})
    with without_collecting():
        return musicxml.with_labels(exported, change.new, write_record(change.record))
