"""The two steps that an analysis by chord symbols takes differently from any other."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from music21_rnbert.core.analysis import Analysis, Annotator
from music21_rnbert.core.authorship import is_persons
from music21_rnbert.core.label import Author
from music21_rnbert.core.notes import to_ticks
from music21_rnbert.lead_sheets.chord_lists import in_listed_times, listed_keys
from music21_rnbert.lead_sheets.key_odds import with_key_odds
from music21_rnbert.lead_sheets.numerals import ended_by_symbols, with_printed_chords
from music21_rnbert.lead_sheets.sheet import LeadSheet
from music21_rnbert.numerics.decoding import Constraint, Decoder


def decode_sheet(
    sheet: LeadSheet,
    decoder: Decoder,
    annotator: Annotator,
    constraints: Sequence[Constraint],
    grain: str,
) -> Analysis:
    """`decoder` has heard the sheet's chords played."""
    constraints = [*listed_keys(sheet), *ended_by_symbols(constraints, sheet)]
    if not len(sheet.notes):
        decoder = Decoder(with_key_odds(decoder.prediction, sheet))
    return with_printed_chords(decoder.decode(annotator, constraints, grain), sheet)


def finish_sheet(sheet: LeadSheet, analysis: Analysis) -> Analysis:
    """Take away what rests only on the notes that we added: a cadence needs its tune."""
    if sheet.listed is not None:
        return in_listed_times(analysis, sheet.listed)
    onset, release = sheet.notes.onset, sheet.notes.release

    def has_tune(time: Fraction) -> bool:
        return bool(((onset <= to_ticks(time)) & (to_ticks(time) < release)).any())

    labels = [
        replace(each, cadence="")
        if each.cadence and each.author is not Author.PERSON and not has_tune(each.start)
        else each
        for each in analysis
    ]
    marks = (each for each in analysis.marks if has_tune(each.time) or is_persons(each, analysis))
    return replace(analysis, labels=labels, marks=tuple(marks))
