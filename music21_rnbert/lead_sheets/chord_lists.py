"""A list of timed chords as a lead sheet without a tune, and the way back to its own times."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import groupby, pairwise
from statistics import median_low

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import AnalysisError, FormatError
from music21_rnbert.core.label import Label
from music21_rnbert.core.limits import MAX_BARS
from music21_rnbert.core.notation.harte import parse_harte
from music21_rnbert.core.notes import Notes
from music21_rnbert.core.timeline import Measure, Span, Timeline
from music21_rnbert.lead_sheets.sheet import LeadSheet, PrintedChord
from music21_rnbert.numerics.decoding import Constraint

# In beats: the usual chord, a bar, and the most that any chord is given.
_USUAL, _BAR, _LONGEST = 4, 4, 16


def sheet_of_list(listed: Analysis) -> LeadSheet:
    """Each chord starts a bar, and lasts a whole number of beats."""
    _check(listed)
    usual = median_low(label.span.length for label in listed if label.chord)
    chords, measures, start = [], list[Measure](), 0
    for label in listed:
        end = start + min(max(round(_USUAL * label.span.length / usual), 1), _LONGEST)
        chords.append(PrintedChord(Span(Fraction(start), Fraction(end)), label.chord))
        for bar, following in pairwise([*range(start, end, _BAR), end]):
            measures.append(Measure(Fraction(bar), Fraction(following - bar), len(measures) + 1))
        start = end
    timeline = Timeline(tuple(measures))
    tune = Notes.from_rows([], timeline, title=listed.title, composer=listed.composer)
    return LeadSheet(tuple(chords), tune, listed=listed)


def _check(listed: Analysis) -> None:
    whose = f"the analysis by {listed.annotator}" if listed.annotator.name else "this"
    where = f"{listed.source}: " if listed.source else ""
    MAX_BARS.check(len(listed), lambda why: AnalysisError(f"{where}{why}, at a chord to a bar"))
    if not any(label.chord for label in listed):
        raise AnalysisError(f"{where}{whose} has no chords; expected at least one")
    if any(map(_is_numeral, listed)):
        raise AnalysisError(
            f"{where}{whose} has Roman numerals already; expected a score, or chord symbols alone"
        )


def _is_numeral(label: Label) -> bool:
    with suppress(FormatError):
        parse_harte(label.text)
        return False
    return label.key is not None


def listed_keys(sheet: LeadSheet) -> Iterator[Constraint]:
    """The keys that come with a list, as in a JAMS file with chords and keys."""
    pairs = zip(sheet.listed or (), sheet.chords, strict=False)
    for key, run in groupby(pairs, lambda pair: pair[0].key):
        spans = [chord.span for _, chord in run]
        if key:
            yield Constraint(spans[0].start, spans[-1].end, key, name=f"{key}", yields=True)


def in_listed_times(analysis: Analysis, listed: Analysis) -> Analysis:
    """`analysis` has a label for each of the list's."""
    labels = [
        replace(
            label,
            span=given.span,
            harmony=replace(label.harmony, unknown=given.harmony.unknown),
            cadence=given.cadence,
            phrase=given.phrase,
        )
        for label, given in zip(analysis, listed, strict=True)
    ]
    annotator = analysis.annotator
    if listed.annotator.name:
        annotator = replace(annotator, name=f"{annotator}, on the chords of {listed.annotator}")
    return replace(
        analysis,
        labels=labels,
        timeline=listed.timeline,
        annotator=annotator,
        marks=listed.marks,
        metadata={**listed.metadata, **analysis.metadata},
    )
