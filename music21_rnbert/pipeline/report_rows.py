"""The analyses that a report is given: read with their slips, and placed on the score."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from music21 import stream

from music21_rnbert.adapters.streams import Layout
from music21_rnbert.converters import romantext
from music21_rnbert.converters.model_record import with_proven_authors
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import AlignmentError, RnbertWarning
from music21_rnbert.core.label import UnreadText
from music21_rnbert.core.lists import as_list
from music21_rnbert.core.notes import Notes
from music21_rnbert.labelled_scores.streams import analyses_standing
from music21_rnbert.model.prediction_cache import cached_decoder
from music21_rnbert.numerics.alignment import align
from music21_rnbert.pipeline.annotate import analyses_from
from music21_rnbert.pipeline.convert import find_format
from music21_rnbert.pipeline.models import load_model
from music21_rnbert.pipeline.options import Options
from music21_rnbert.pipeline.scores import pieces_of


class PlacedAnalysis(NamedTuple):
    """An analysis on the score's bars. `remark` tells the page's reader what that took."""

    analysis: Analysis
    remark: str = ""


def gather(sources: Sequence[object]) -> Iterator[Analysis]:
    for given in sources:
        for source in as_list(given):
            path = Path(source).expanduser() if isinstance(source, str | PathLike) else None
            if path and find_format(path, None, "read") is romantext.FORMAT:
                yield from map(with_proven_authors, romantext.read(path, lenient=True))
            else:
                yield from map(warn_of_unread, _standing(source) or analyses_from(source))


def _standing(source: object) -> list[Analysis]:
    """The numerals in a stream of one piece, readable or not."""
    pieces = pieces_of(source) if isinstance(source, stream.Stream) else []
    return analyses_standing(Layout(pieces[0])) if len(pieces) == 1 else []


def warn_of_unread(analysis: Analysis) -> Analysis:
    for label in analysis:
        if isinstance(label.text, UnreadText):
            message = f"{label.position}: {label.text} is shown as typed; {label.text.reason}"
            warnings.warn(message, RnbertWarning, stacklevel=2)
    return analysis


def place(analysis: Analysis, notes: Notes, options: Options) -> PlacedAnalysis:
    """A draft that fits only in part is placed as the check places it. Other music is refused."""
    with suppress(AlignmentError):
        return _aligned(analysis, notes)
    from music21_rnbert.proofreading import proofread  # brings in pandas

    decoder = cached_decoder(notes, load_model(options.model, options.device))
    checked = proofread(analysis, decoder.prediction)
    misfit = "does not fit the score; `rnbert check` says where and why"
    warnings.warn(f"some of {_name(analysis)} {misfit}", RnbertWarning, stacklevel=2)
    moves = [each.message for each in checked.findings if each.kind == "bars"]
    remarks = [f"some of it {misfit}", *moves, *checked.remarks]
    return PlacedAnalysis(checked.analysis, _sentences(remarks))


def _aligned(analysis: Analysis, notes: Notes) -> PlacedAnalysis:
    """The page repeats the warnings, since whoever is sent it never sees them."""
    with warnings.catch_warnings(record=True, action="always", category=RnbertWarning) as caught:
        aligned = align(analysis, notes)
    for each in caught:
        warnings.warn(each.message, stacklevel=2)
    said = (str(each.message) for each in caught if issubclass(each.category, RnbertWarning))
    remarks = [text.removeprefix(f"{_name(analysis)}: ") for text in said]
    return PlacedAnalysis(aligned, _sentences(remarks))


def _name(analysis: Analysis) -> str:
    return analysis.source or "the analysis"


def _sentences(remarks: Sequence[str]) -> str:
    return " ".join(f"{text[0].upper()}{text[1:]}." for text in remarks)
