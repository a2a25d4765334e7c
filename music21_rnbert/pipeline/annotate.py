"""Jobs that put labels into a score, or take them from it."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from music21 import stream

from music21_rnbert.adapters.streams import Layout
from music21_rnbert.annotate.figures import check_readable
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import AnalysisError, OptionError, RnbertWarning
from music21_rnbert.core.garbage import without_collecting
from music21_rnbert.labelled_scores.streams import analyses_standing, put, warn_of_replacing_edits
from music21_rnbert.pipeline.analyze import analyze_pieces
from music21_rnbert.pipeline.convert import annotator_names, by_annotator, read_all
from music21_rnbert.pipeline.models import DEFAULT_MODEL, ModelChoice
from music21_rnbert.pipeline.pins import Pins
from music21_rnbert.pipeline.scores import pieces_of, read_pieces


def analyze_stream(
    music: stream.Stream,
    *,
    model: ModelChoice = DEFAULT_MODEL,
    device: str = "auto",
    style: str | None = None,
    grain: str = "normal",
    pins: Pins = (),
    keep_edits: bool = True,
    inPlace: bool = True,
    key_signatures: bool = False,
    cadences: bool = False,
    non_chord_tones: bool = False,
) -> Analysis | list[Analysis]:
    """What `stream.analyze('rnbert')` does. An Opus gives a list, one analysis for each score."""
    extras = {
        "key_signatures": key_signatures,
        "cadences": cadences,
        "non_chord_tones": non_chord_tones,
    }
    for name in (name for name, asked in extras.items() if asked and not inPlace):
        raise OptionError(f"{name}=True changes the score, so it needs inPlace=True")
    pieces = read_pieces(music)
    analyses = analyze_pieces(
        pieces,
        model=model,
        device=device,
        style=style,
        grain=grain,
        pins=pins,
        keep_edits=keep_edits,
    )
    with without_collecting():
        for (layout, _), analysis in zip(pieces if inPlace else (), analyses, strict=False):
            put(analysis, layout, **extras)
    return analyses if isinstance(music, stream.Opus) else analyses[0]


def insert(
    analysis: Analysis,
    score: stream.Stream,
    *,
    key_signatures: bool = False,
    cadences: bool = False,
    non_chord_tones: bool = False,
) -> Analysis:
    """Put any analysis into its score, after checking it against the notes.

    Returns the analysis as it was aligned. Each annotator's labels take a row of their own; an
    analysis that names nobody goes by its file's name.
    """
    from music21_rnbert.numerics.alignment import align

    if not (isinstance(analysis, Analysis) and isinstance(score, stream.Stream)):
        raise OptionError("insert takes an Analysis and then a music21 stream")
    _check_one_piece(score)
    [(layout, notes)] = read_pieces(score)
    aligned = align(analysis, notes)
    if not aligned.annotator.name:
        name = Path(aligned.source).name or "unnamed"
        aligned = replace(aligned, annotator=replace(aligned.annotator, name=name))
    warn_of_replacing_edits(aligned, layout)
    put(
        aligned,
        layout,
        key_signatures=key_signatures,
        cadences=cadences,
        non_chord_tones=non_chord_tones,
    )
    return aligned


def analyses_in(score: stream.Stream, annotator: str | None = None) -> list[Analysis]:
    """The numerals that stand in a score now, as one analysis for each annotator."""
    _check_one_piece(score)
    analyses = list(map(check_readable, analyses_standing(Layout(pieces_of(score)[0]))))
    if not analyses:
        raise AnalysisError("the score has no Roman numerals; run score.analyze('rnbert') first")
    return analyses if annotator is None else by_annotator(analyses, annotator)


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


def one_of(analyses: Sequence[Analysis]) -> Analysis:
    """For a format that holds a single analysis: the only one, or else the model's."""
    chosen = [a for a in analyses if a.annotator.is_our_model or len(analyses) == 1]
    chosen = chosen or [a for a in analyses if a.annotator.automatic]
    if not chosen:
        raise OptionError(
            f"the score holds analyses by {annotator_names(analyses)}; choose one with annotator="
        )
    if others := [each for each in analyses if each is not chosen[0]]:
        named = [each for each in others if each.annotator.name]
        whose = f"by {annotator_names(named)}" if named else "of your own"
        remedy = "choose with annotator=" if named else "to work them in, analyse with pins='score'"
        warnings.warn(
            f"writing the model's labels, without the {sum(map(len, others))} {whose}; {remedy}",
            RnbertWarning,
            stacklevel=2,
        )
    return chosen[0]


def _check_one_piece(score: stream.Stream) -> None:
    if (count := len(pieces_of(score))) > 1:
        raise OptionError(f"the Opus holds {count} pieces; take them one at a time from .scores")
