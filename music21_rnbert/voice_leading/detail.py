"""From a decoded analysis to a finished one."""

from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import OptionError
from music21_rnbert.core.label import Author, Label, Mark
from music21_rnbert.core.notes import Notes
from music21_rnbert.numerics.prediction import Prediction
from music21_rnbert.numerics.slicing import slice_notes
from music21_rnbert.voice_leading.cadences import find_cadences
from music21_rnbert.voice_leading.changes import with_changes
from music21_rnbert.voice_leading.pedals import off_tonic_pedals, with_pedals
from music21_rnbert.voice_leading.pivots import closed_in_old_keys, with_pivots
from music21_rnbert.voice_leading.surface import Surface

DETAILS = ("normal", "full")


def check_detail(detail: str) -> str:
    """Return `detail` if it is one of `DETAILS`, and raise `OptionError` otherwise."""
    if detail not in DETAILS:
        raise OptionError(f"there is no detail {detail!r}; expected {' or '.join(DETAILS)}")
    return detail


def add_detail(
    analysis: Analysis,
    notes: Notes,
    prediction: Prediction | None = None,
    detail: str = "normal",
    *,
    keep_chords: bool = False,
) -> Analysis:
    """Give a model's labels their cadences, pivots and pedals. A person's stay as they are.

    Parameters
    ----------
    analysis
        As decoded, in quarter notes or in seconds.
    notes
        The score that it analyses.
    prediction
        What it was decoded from. Cadences are found more surely if this has outputs for them.
    detail
        `"full"` also adds suspensions, ninths and other added or replaced tones, and splits a
        label where they resolve.
    keep_chords
        True where the chords are printed: they then get no pedal and no further tones.

    Examples
    --------
    >>> from music21_rnbert.pipeline.scores import open_piece
    >>> notes = open_piece("faults/sus43.musicxml").notes
    >>> plain = music21_rnbert.analyze("faults/sus43.musicxml")
    >>> [label.figure for label in add_detail(plain, notes, detail="full")]
    ['I', 'IV', 'V[no3][add4]', 'V', 'I']
    """
    check_detail(detail)
    slices = prediction.slices if prediction else slice_notes(notes)
    if not len(analysis) or not len(slices):
        return analysis
    surface = Surface(analysis, slices)
    if surface.is_exercise:
        analysis = replace(analysis, labels=closed_in_old_keys(surface))
        surface = Surface(analysis, slices)
    cadences = find_cadences(surface, prediction)
    labels = with_pivots(analysis.labels, surface, cadences)
    labels = labels if keep_chords else with_pedals(labels, surface)
    if surface.is_exercise:
        cadences = off_tonic_pedals(cadences, labels, surface)
    if detail == "full" and not keep_chords:
        labels = with_changes(labels, surface)
    in_time = (
        (surface.time_of(at), name)
        for at, name in cadences.items()
        if surface.is_ours[surface.label[at]]
    )
    return _with_marks(analysis, labels, in_time)


def _with_marks(
    analysis: Analysis, labels: list[Label], cadences: Iterable[tuple[Fraction, str]]
) -> Analysis:
    """Each mark goes on any label of the model's that starts with it. None replaces another."""
    # As pairs of integers, times are much quicker to look up.
    marks = {mark.time.as_integer_ratio(): mark for mark in analysis.marks}
    for time, name in cadences:
        mark = marks.get(time.as_integer_ratio(), Mark(time))
        marks[time.as_integer_ratio()] = mark._replace(cadence=mark.cadence or name)
    for at, label in enumerate(labels):
        start = label.start.as_integer_ratio()
        if start in marks and label.author is not Author.PERSON:
            mark = marks.pop(start)
            cadence, phrase = label.cadence or mark.cadence, label.phrase or mark.phrase
            labels[at] = replace(label, cadence=cadence, phrase=phrase)
    between = sorted(marks.values())
    return replace(analysis, labels=labels, marks=tuple(between))
