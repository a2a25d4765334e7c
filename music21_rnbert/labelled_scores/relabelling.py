"""What goes into a file, and what comes out, when analyses are printed in it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import count
from typing import NamedTuple

from music21_rnbert.annotate.figures import check_has_keys
from music21_rnbert.annotate.standing import share_a_row
from music21_rnbert.annotate.tones import is_outside
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.label import Author
from music21_rnbert.core.printed_label import PrintedLabel
from music21_rnbert.labelled_scores.printed_rows import PrintedRow
from music21_rnbert.labelled_scores.record import RecordedRow
from music21_rnbert.labelled_scores.texts import write_texts


class Shown(NamedTuple):
    """An analysis to print, and which of its marks go with it."""

    analysis: Analysis
    cadences: bool = False
    non_chord_tones: bool = False


@dataclass
class Relabelling:
    """The labels to put in, those that they replace, and the record of all our rows afterwards.

    `colouring` has the new rows whose non-chord tones are to be marked.
    """

    new: list[PrintedLabel] = field(default_factory=list)
    replaced: list[PrintedLabel] = field(default_factory=list)
    record: list[RecordedRow] = field(default_factory=list)
    colouring: list[RecordedRow] = field(default_factory=list)

    def add(
        self,
        analyses: Sequence[Shown],
        rows: Sequence[PrintedRow],
        first_measure: int = 0,
        elsewhere: Collection[str] = (),
    ) -> None:
        """One piece's analyses, and its present rows.

        Each takes its annotator's row, or else a free one. All other rows stay as they are, and
        so do those that are only named in `elsewhere`.
        """
        others, taken = list(rows), {*elsewhere, *(row.name for row in rows)}
        added = []
        for analysis, cadences, coloured in analyses:
            check_has_keys(analysis)
            own = next((row for row in others if gives_way(row, analysis)), None)
            if own:
                others = [row for row in others if row is not own]
                self.replaced += own.printed
            free = next(name for number in count(1) if (name := str(number)) not in taken)
            name = own.name if own and own.name.isdecimal() else free
            taken.add(name)
            self.new += _printed(analysis, cadences, name, own, first_measure)
            added.append(RecordedRow(name, analysis, cadences, coloured, first_measure))
        kept = [row.recorded for row in others if row.recorded]
        if colouring := [row for row in added if row.non_chord_tones][-1:]:
            self.colouring += colouring
            kept = [row._replace(non_chord_tones=False) for row in kept]
        is_alone = len(added) + len(others) + len(elsewhere) == 1
        self.record += (row._replace(is_alone=is_alone) for row in added + kept)

    def is_marked(self, measure: int, offset: Fraction, length: Fraction, tone: int) -> bool:
        """Whether a note of the file is a non-chord tone that is to be coloured."""
        for row in self.colouring:
            assert row.analysis.timeline is not None
            measures = row.analysis.timeline.measures
            if 0 <= measure - row.first_measure < len(measures):
                start = measures[measure - row.first_measure].start + offset
                return is_outside(row.analysis, start, start + length, tone)
        return False


def gives_way(row: PrintedRow, analysis: Analysis) -> bool:
    """A row that we did not write does so only if all that it says is printed again."""
    if row.recorded or row.annotator.is_our_model:
        return share_a_row(row.annotator, analysis.annotator)
    if row.is_plain_text and analysis.annotator.is_our_model:
        kept = {(each.start, each.harmony) for each in analysis if each.author is Author.PERSON}
        return all((each.start, each.harmony) in kept for each in row.analysis)
    texts = write_texts(analysis, cadences=False)
    return texts == {time: " ".join(together) for time, together in row.texts.items()}


def _printed(
    analysis: Analysis, cadences: bool, row: str, was: PrintedRow | None, first_measure: int
) -> Iterator[PrintedLabel]:
    """A label that stands there already stays, as the user has typed it or dragged it."""
    assert analysis.timeline is not None
    standing: dict[tuple[Fraction, str], PrintedLabel] = {}
    if was and was.recorded and was.name == row:
        meant = write_texts(was.analysis, cadences=cadences)
        theirs = {each.start for each in was.analysis if each.author is Author.PERSON}
        for label, time in was.printed.items():
            is_retyped = time in theirs and len(was.texts[time]) == 1
            measure = was.timeline.measures[label.measure - first_measure]
            if time == measure.start + label.offset and was.meaning(label) == label.text:
                standing[time, meant.get(time, label.text) if is_retyped else label.text] = label
    for time, text in write_texts(analysis, cadences=cadences).items():
        measure, index, _ = analysis.timeline.locate(time)
        new = PrintedLabel(first_measure + index, time - measure.start, text, row)
        yield standing.get((time, text), new)
