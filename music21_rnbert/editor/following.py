"""The model's draft around all that is a person's."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.authorship import is_persons
from music21_rnbert.core.errors import RnbertWarning
from music21_rnbert.core.label import Author, Label
from music21_rnbert.core.notes import to_ticks
from music21_rnbert.core.timeline import Span
from music21_rnbert.core.variants import sounding_in
from music21_rnbert.labelled_scores.pieces import ScorePiece
from music21_rnbert.model.prediction_cache import cached_decoder
from music21_rnbert.numerics.prediction import Prediction
from music21_rnbert.pipeline.analyze import analyze_requests, request_for
from music21_rnbert.pipeline.models import load_model
from music21_rnbert.pipeline.options import Options


class Follower:
    """The model's view of one piece. A lead sheet's `notes` include its chords."""

    def __init__(self, piece: ScorePiece, options: Options) -> None:
        self._request = request_for(piece, replace(options, keep_edits=False))
        self.notes, self.options = self._request.notes, options

    @cached_property
    def unaided(self) -> Analysis:
        """What the model says without any correction."""
        return next(analyze_requests([self._request], self.options))

    @cached_property
    def prediction(self) -> Prediction:
        model = load_model(self.options.model, self.options.device)
        return cached_decoder(self.notes, model, self.options.style).prediction

    def follow(self, edited: Analysis) -> Analysis:
        """Decode again. A person's labels keep even their length, and the analysis its name."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RnbertWarning)  # the page shows findings in their place
            decoded = next(analyze_requests([self._request._replace(draft=edited)], self.options))
        theirs = replace(edited, labels=[each for each in edited if each.author is Author.PERSON])
        drafted = (part for label in decoded for part in _outside(label, theirs, edited))
        labels = sorted((*theirs, *drafted), key=lambda label: label.start)
        marks = {mark.time: mark for mark in decoded.marks if not theirs.at_time(mark.time)}
        marks |= {mark.time: mark for mark in edited.marks if is_persons(mark, edited)}
        return replace(
            edited,
            labels=labels,
            marks=tuple(sorted(marks.values())),
            variants=decoded.variants,
            annotator=decoded.annotator if edited.annotator.is_our_model else edited.annotator,
        )

    def resume(self, saved: Analysis) -> Analysis:
        """A file's labels as they are, with the odds that it does not hold, and its gaps filled."""
        followed = self.follow(saved)
        if not saved.annotator.is_our_model:
            return followed
        again = {_as_saved(label): label for label in followed}
        labels = [again.get(_as_saved(label), label) for label in saved]
        labels += [part for label in followed for part in _outside(label, saved, saved)]
        return replace(followed, labels=sorted(labels, key=lambda label: label.start))


def persons_part(analysis: Analysis) -> Analysis:
    """What is saved and exported: under a person's name, none of the model's labels."""
    if analysis.annotator.is_our_model:
        return analysis
    labels = [label for label in analysis if label.author is Author.PERSON]
    marks = tuple(mark for mark in analysis.marks if is_persons(mark, analysis))
    return replace(analysis, labels=labels, marks=marks)


def _as_saved(label: Label) -> object:
    return label.span, label.harmony, label.pivot, label.pedal, label.author


def _outside(label: Label, taken: Analysis, edited: Analysis) -> Iterator[Label]:
    """The parts of a decoded label that `taken` leaves free, as the model's."""
    rivals = [taken[index] for index in sounding_in(taken, label.span)]
    if not rivals:
        yield label
        return
    starts, ends = [label.start, *(r.end for r in rivals)], [*(r.start for r in rivals), label.end]
    for start, end in zip(starts, ends, strict=True):
        if start < end and to_ticks(start) < to_ticks(end):
            was = edited.at_time(start)
            is_held = was is not None and was.author is Author.MODEL_IN_PERSONS_KEY
            author = Author.MODEL_IN_PERSONS_KEY if is_held else Author.MODEL
            yield Label(Span(start, end), label.harmony, label.text, author=author)
