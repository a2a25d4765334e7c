"""Proofread a person's analysis against its score."""

from bisect import bisect_left, bisect_right
from dataclasses import replace

from music21 import stream

from music21_rnbert.converters import dcml
from music21_rnbert.converters.dcml.figures import closest_figure
from music21_rnbert.core.analysis import GLOBAL_KEY, Analysis, Annotator
from music21_rnbert.core.errors import AnalysisError, OptionError, ScoreError
from music21_rnbert.core.files import file_errors
from music21_rnbert.core.harmony import Harmony
from music21_rnbert.core.label import Label
from music21_rnbert.core.notation.figures import write_figure
from music21_rnbert.core.timeline import Span
from music21_rnbert.model.prediction_cache import cached_decoder
from music21_rnbert.pipeline.annotate import analyses_from
from music21_rnbert.pipeline.models import load_model
from music21_rnbert.pipeline.options import DEFAULT_MODEL, ModelChoice, PathName
from music21_rnbert.pipeline.scores import ScoreSource, load_score, naming
from music21_rnbert.pipeline.selection import pick_one
from music21_rnbert.proofreading import Proofreading, proofread, proofread_in_place
from music21_rnbert.proofreading.labels import THRESHOLD


@file_errors()
def check(
    score: ScoreSource,
    analysis: Analysis | PathName | stream.Stream | None = None,
    *,
    annotator: str | None = None,
    threshold: float = THRESHOLD,
    model: ModelChoice = DEFAULT_MODEL,
    device: str = "auto",
    beats: PathName | None = None,
) -> Proofreading:
    """List the probable slips in an analysis, and change nothing.

    Parameters
    ----------
    score
        The music, as a path or a music21 stream.
    analysis
        An Analysis or its file. By default, the numerals that stand in the score; a person's come
        before the model's.
    annotator
        Whose analysis to take, if there are several.
    threshold
        A slip is listed if it is at least this probable.
    model
        The model that gives the second opinion, as for `analyze`.
    device
        Where the model runs, as for `analyze`.
    beats
        If the score is played MIDI: a file with the time of each beat.

    Returns
    -------
    Proofreading
        The findings, in order. It prints as a list, and is false if there are none.

    Examples
    --------
    >>> len(check("triplet-voices.musicxml", "triplet-voices.rntxt"))
    0
    """
    check_threshold(threshold)
    analyses = analyses_from(score if analysis is None else analysis)
    notes = load_score(score, beats)
    chosen = pick_one(analyses, annotator, prefer="person")
    if not any(label.chord for label in chosen):
        raise AnalysisError(f"{chosen.source or 'the analysis'} has no chords to check")
    if not notes.metred:
        with naming(score):
            raise ScoreError("a performance has no bars to check by; give its beat file")
    decoder = cached_decoder(notes, load_model(model, device))
    prediction = decoder.prediction
    if analysis is None or analysis is score:
        if chosen.annotator == Annotator():
            chosen = _cut_short(chosen, decoder.decode(Annotator()))
        dialect = _dcml_figure if GLOBAL_KEY in chosen.metadata else write_figure
        return proofread_in_place(chosen, prediction, threshold, dialect)
    is_dcml = chosen.source.lower().endswith(dcml.FORMAT.suffixes)
    return proofread(chosen, prediction, threshold, _dcml_figure if is_dcml else write_figure)


def check_threshold(threshold: object) -> None:
    if not (isinstance(threshold, int | float) and 0 < threshold <= 1):
        raise OptionError(f"the threshold is {threshold!r}; expected a probability above 0, as 0.5")


def _cut_short(own: Analysis, heard: Analysis) -> Analysis:
    """A numeral does not say how long it lasts. If the next is far off, the model's chord does."""
    starts = [label.start for label in heard]

    def cut(label: Label) -> Label:
        assert label.position
        changes = starts[bisect_right(starts, label.start) : bisect_left(starts, label.end)]
        is_long = label.span.length > label.position.measure.metre.bar_length
        is_alone = len(changes) > (0 if is_long else 1)
        return replace(label, span=Span(label.start, changes[0])) if is_alone else label

    return replace(own, labels=[cut(label) for label in own])


def _dcml_figure(harmony: Harmony) -> str:
    assert harmony.key
    return str(closest_figure(harmony, harmony.key)[0])
