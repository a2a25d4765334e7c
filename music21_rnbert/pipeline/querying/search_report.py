"""Engrave the passages of a search."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from music21 import stream

from music21_rnbert.core.errors import (
    AlignmentError,
    OptionError,
    RnbertError,
    RnbertWarning,
    listed,
)
from music21_rnbert.core.timeline import Span
from music21_rnbert.numerics.alignment import align
from music21_rnbert.page.engraver import verovio_folder
from music21_rnbert.page.markup import Html
from music21_rnbert.page.notation import notation_of
from music21_rnbert.pipeline.report import Report
from music21_rnbert.pipeline.scores import open_piece
from music21_rnbert.queries.passage_page import engraved, passages_page
from music21_rnbert.queries.passages import FoundPassage, Passages
from music21_rnbert.queries.rows import PieceAnalysis

MOST_ENGRAVED = 30


def search_report(found: Passages, *, most: int = MOST_ENGRAVED) -> Report:
    """Engrave the passages of a search on one page. Those without a score show their numerals.

    Parameters
    ----------
    found
        What `search` returned.
    most
        How many passages to show, from the first.

    Returns
    -------
    Report
        The page. A notebook shows it, and ``.write("page.html")`` saves it.

    Examples
    --------
    >>> found = music21_rnbert.search("V7 I", "triplet-voices.musicxml", "triplet-voices.rntxt")
    >>> search_report(found).write("passages.html").name
    'passages.html'
    """
    if not isinstance(found, Passages):
        raise OptionError(f"expected what `search` returned, got {type(found).__name__}")
    indices: dict[PieceAnalysis, list[int]] = defaultdict(list)
    for index, passage in enumerate(found[:most]):
        indices[passage.source].append(index)
    if any(source.score is not None for source in indices):
        verovio_folder()
    pictures: dict[int, Html | str] = {}
    failed = []
    for number, (source, own) in enumerate(indices.items()):
        try:
            shown = _pictures(source, [found[index] for index in own], f"p{number}")
        except RnbertError as error:
            shown = [f"Not engraved: {error}"] * len(own)
            failed.append(source.piece)
        pictures.update(zip(own, shown, strict=True))
    if failed:
        message = f"only numerals are shown for {listed(failed)}; the page says why"
        warnings.warn(message, RnbertWarning, stacklevel=2)
    return Report(f"Passages of {found.pattern}", passages_page(found, most, pictures))


def _pictures(
    source: PieceAnalysis, passages: Sequence[FoundPassage], prefix: str
) -> Sequence[Html | str]:
    if (score := source.score) is None:
        return ["The piece has no score in a file of its own."] * len(passages)
    # Fitting an analysis to its score may move its labels, so their `line` is lent to find them.
    numbers = {id(label): number for number, label in enumerate(source.analysis)}
    numbered = [replace(label, line=numbers[id(label)]) for label in source.analysis]
    with warnings.catch_warnings(action="ignore", category=RnbertWarning):
        piece = open_piece(score, notation=True, charts=True)
        placed = align(replace(source.analysis, labels=numbered), piece.notes)
    if placed.source == str(score):
        placed = replace(placed, source="")  # or the model's row would be named after the score
    moved = {label.line: label.span for label in reversed(placed.labels)}
    spans = []
    for passage in passages:
        own = [moved[n] for label in passage.labels if (n := numbers[id(label)]) in moved]
        if not own:
            raise AlignmentError(f"the score has no {passage.bars}")
        spans.append(Span(min(each.start for each in own), max(each.end for each in own)))
    notation = notation_of(piece.layout, None if isinstance(score, stream.Stream) else score)
    return engraved(notation, piece.layout, placed, spans, prefix)
