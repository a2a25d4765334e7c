"""The labels in a MusicXML or MuseScore file, and the file with new ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import ModuleType

from music21_rnbert.adapters.score_files import musescore, musicxml
from music21_rnbert.adapters.score_files.note_colours import Recolouring
from music21_rnbert.core.garbage import without_collecting
from music21_rnbert.core.notes import Notes
from music21_rnbert.core.printed_label import PrintedLabel
from music21_rnbert.labelled_scores.printed_rows import PrintedRow
from music21_rnbert.labelled_scores.record import Record, read_record, write_record
from music21_rnbert.labelled_scores.relabelling import Relabelling, Shown
from music21_rnbert.labelled_scores.row_finding import printed_rows

_FORMATS = dict.fromkeys(musicxml.MUSICXML_SUFFIXES, musicxml)
_FORMATS |= dict.fromkeys(musescore.MUSESCORE_SUFFIXES, musescore)


def format_of(suffix: str) -> ModuleType | None:
    """The module that reads and writes the labels of such a file, if there is one."""
    return _FORMATS.get(suffix.lower())


@dataclass
class LabelledFile:
    """`may_have_draft` is False where a glance shows that none of its labels are our model's."""

    path: Path
    may_have_draft: bool

    @cached_property
    def _contents(self) -> tuple[list[PrintedLabel], Record]:
        with without_collecting():
            labels, record = _FORMATS[self.path.suffix.lower()].read_labels(self.path)
            return labels, read_record(record)

    def rows(self, notes: Notes, first_measure: int) -> list[PrintedRow]:
        """Those of the piece that starts at this measure of the file."""
        (labels, record), measures = self._contents, notes.timeline.measures
        timed = (
            (each, measures[each.measure - first_measure].start + each.offset)
            for each in labels
            if 0 <= each.measure - first_measure < len(measures)
        )
        recorded = record.rows_of(first_measure, len(measures))
        return printed_rows(timed, recorded, notes.timeline, lambda: notes)

    def with_labels(self, change: Relabelling, suffix: str) -> bytes:
        """The file's content with nothing else changed, compressed if the suffix says so."""
        format = _FORMATS[self.path.suffix.lower()]
        return _relabelled(format, self.path, self._contents[1], change, suffix)


def printed_into(exported: bytes, analyses: Sequence[Shown]) -> bytes:
    """MusicXML that has none of our labels, with these analyses printed in it."""
    change = Relabelling()
    own = musicxml.labels_in(musicxml.tree_of(exported))
    change.add(analyses, [], elsewhere={each.row for each in own})
    return _relabelled(musicxml, exported, Record(), change, None)


def _relabelled(
    format: ModuleType, score: Path | bytes, was: Record, change: Relabelling, suffix: str | None
) -> bytes:
    record = Record(change.record, was.own_colours)
    with without_collecting():
        if change.colouring or (was.is_coloured and not record.is_coloured):
            colours = Recolouring(was.own_colours if was.is_coloured else None, change.is_marked)
            score = format.with_colours(score, colours)
            record = Record(change.record, colours.own)
        return format.with_labels(
            score, change.new, write_record(record), change.replaced, suffix=suffix
        )
