"""Put an analysis into a score, or take the analyses from it."""

import warnings
from dataclasses import replace
from itertools import groupby
from os import PathLike
from pathlib import Path

from music21 import stream

from music21_rnbert.adapters.streams import Layout
from music21_rnbert.annotate.figures import check_readable
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import AnalysisError, OptionError
from music21_rnbert.core.files import write_bytes
from music21_rnbert.labelled_scores.copies import labelled_copy
from music21_rnbert.labelled_scores.streams import analyses_standing, put, warn_of_replacing_edits
from music21_rnbert.pipeline.convert import find_format, read_all, to_text
from music21_rnbert.pipeline.options import MARK_OPTIONS, Options, takes_options
from music21_rnbert.pipeline.outputs import OutputFormat, check_output, piece_paths
from music21_rnbert.pipeline.scores import ScorePiece, is_score_file, naming, open_piece, pieces_of
from music21_rnbert.pipeline.selection import by_annotator, pick_one


@takes_options(*MARK_OPTIONS)
def insert(analysis: Analysis, score: stream.Stream, *, options: Options) -> Analysis:
    """Put any analysis into its score, after checking it against the notes.

    Each annotator's labels take a row of their own. An analysis that names nobody goes by its
    file's name.

    Parameters
    ----------
    analysis
        A person's or a model's.
    score
        The music21 stream, which gains a RomanNumeral for each label.

    Returns
    -------
    Analysis
        The analysis as it was aligned with the score.

    Examples
    --------
    >>> song = music21.converter.parse("triplet-voices.musicxml")
    >>> aligned = insert(music21_rnbert.read("triplet-voices.rntxt"), song)
    >>> song[music21.roman.RomanNumeral].first().figure
    'I'
    """
    if not (isinstance(analysis, Analysis) and isinstance(score, stream.Stream)):
        raise OptionError("insert takes an Analysis and then a music21 stream")
    _check_one_piece(score)
    piece = open_piece(score)
    aligned = _fitted(analysis, piece)
    put(aligned, piece.layout, **options.marks)
    return aligned


def _fitted(analysis: Analysis, piece: ScorePiece) -> Analysis:
    """The analysis as it goes under a score."""
    from music21_rnbert.numerics.alignment import align

    aligned = align(analysis, piece.notes)
    if not aligned.annotator.name:
        name = Path(aligned.source).name or "unnamed"
        aligned = replace(aligned, annotator=replace(aligned.annotator, name=name))
    with warnings.catch_warnings(action="ignore"):  # about rows that stay as they are
        earlier = piece.analyses()
    warn_of_replacing_edits(aligned, earlier)
    return aligned


def analyses_in(score: stream.Stream, annotator: str | None = None) -> list[Analysis]:
    """Read the numerals that stand in a score now, as one analysis for each annotator.

    Parameters
    ----------
    score
        A music21 stream, with the model's labels, inserted ones or your own.
    annotator
        Whose to take; by default everyone's.

    Examples
    --------
    >>> score = music21.converter.parse("chord-symbols.musicxml")
    >>> _ = score.analyze("rnbert")
    >>> score[music21.roman.RomanNumeral][1].figure = "ii6"
    >>> [label.figure for label in analyses_in(score)[0]]
    ['I', 'ii6', 'V7', 'I']
    """
    _check_one_piece(score)
    analyses = list(map(check_readable, analyses_standing(Layout(pieces_of(score)[0]))))
    if not analyses:
        raise AnalysisError("the score has no Roman numerals; run score.analyze('rnbert') first")
    return by_annotator(analyses, annotator)


def analyses_from(source: object) -> list[Analysis]:
    """Those of a stream or a file, or the one that is given."""
    if isinstance(source, Analysis):
        return [source]
    if isinstance(source, stream.Stream):
        return analyses_in(source)
    if isinstance(source, str | PathLike):
        return read_all(source)
    raise OptionError(
        f"expected an Analysis, a path or a music21 stream, got {type(source).__name__}"
    )


def convert_file(
    source: Path,
    output: Path | None,
    *,
    score: Path | None = None,
    annotator: str | None = None,
    beats: Path | None = None,
    format: str | None = None,
    overwrite: bool = False,
) -> str:
    """Write an analysis in another format, or under its score. Without `output`, gives the text.

    The pieces of a labelled score go to `name-1.ext` and so on.
    """
    chosen = OutputFormat.of(output, format)
    if output:
        check_output(output, overwrite, [source, score, beats])
    if chosen.labels_score:
        if score is None and not is_score_file(source):
            raise OptionError("a labelled score needs the notes; give the score with `score=`")
        notes = score or source
        piece = open_piece(notes, beats, notation=chosen.needs_notation(notes), charts=True)
        with naming(notes):
            given = read_all(source, annotator=annotator) if score else []
            analyses = [_fitted(each, piece) for each in given]
        contents = [labelled_copy([(piece, analyses)], chosen.suffix)]
    else:
        writer = find_format(None, chosen.name or "romantext", "write")
        analyses = read_all(source, score=score, annotator=annotator, beats=beats)
        contents = [
            to_text(own if writer.several else pick_one(own), writer).encode()
            for own in by_piece(analyses)
        ]
    if output is None:
        return b"\n".join(contents).decode()
    for path, content in zip(piece_paths(output, len(contents), overwrite), contents, strict=True):
        write_bytes(path, content, overwrite=overwrite)
    return ""


def by_piece(analyses: list[Analysis]) -> list[list[Analysis]]:
    """The rows of one piece of a score stand on the very same timeline."""
    if not is_score_file(Path(analyses[0].source)):
        return [analyses]
    return [list(own) for _, own in groupby(analyses, lambda each: id(each.timeline))]


def _check_one_piece(score: stream.Stream) -> None:
    if (count := len(pieces_of(score))) > 1:
        raise OptionError(f"the Opus holds {count} pieces; take them one at a time from .scores")
