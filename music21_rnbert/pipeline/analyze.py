"""From a score to its analysis."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import version
from itertools import tee
from typing import NamedTuple

from music21 import stream

from music21_rnbert.core.analysis import CAUTION, Analysis, Annotator
from music21_rnbert.core.errors import OptionError, RnbertWarning
from music21_rnbert.core.files import file_errors
from music21_rnbert.core.garbage import without_collecting
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.lists import as_list
from music21_rnbert.core.notes import Notes
from music21_rnbert.corrections import HOW_TO_DROP, Corrections
from music21_rnbert.corrections.misfits import warn_of_misfits, warn_of_what_became_of
from music21_rnbert.labelled_scores.streams import put
from music21_rnbert.lead_sheets.decoding import decode_sheet, finish_sheet
from music21_rnbert.lead_sheets.sheet import LeadSheet
from music21_rnbert.lead_sheets.voicing import voiced
from music21_rnbert.model.prediction_cache import decoders_for
from music21_rnbert.numerics.decoding import Decoder
from music21_rnbert.numerics.prediction import Prediction
from music21_rnbert.numerics.suitability import out_of_depth
from music21_rnbert.pipeline.lead_sheets import open_to_analyze, sheet_of
from music21_rnbert.pipeline.models import load_model
from music21_rnbert.pipeline.options import (
    MARK_OPTIONS,
    MODEL_OPTIONS,
    SCORE_OPTIONS,
    Options,
    takes_options,
)
from music21_rnbert.pipeline.pins import OWN_NUMERALS, corrections_of
from music21_rnbert.pipeline.scores import ScorePiece, ScoreSource, readable
from music21_rnbert.voice_leading import add_detail


class Request(NamedTuple):
    """A piece for the model, with its earlier analysis as the user has edited it, and its pins.

    With a `sheet`, the notes include its chords, as the model is to hear them.
    It has a `prediction` if the network has been run on it elsewhere.
    """

    notes: Notes
    draft: Analysis | None = None
    pins: Corrections = Corrections()
    sheet: LeadSheet | None = None
    prediction: Prediction | None = None


@takes_options(*SCORE_OPTIONS, "beats")
@file_errors()
def analyze(source: ScoreSource | Analysis, *, options: Options) -> Analysis | list[Analysis]:
    """Find the keys and Roman numerals of a score, and change nothing.

    Parameters
    ----------
    source
        A music21 stream, the path of a score or a MIDI file, or a work in music21's corpus, such as
        "corpus:bach/bwv66.6". Or timed chords to give numerals to: a .lab or JAMS file, or an
        Analysis that was read from one.

    Returns
    -------
    Analysis
        Or a list of them, for an Opus or a file with several pieces or annotators.

    Examples
    --------
    >>> analysis = analyze("chord-symbols.musicxml")
    >>> print(analysis.at(3))
    m3 b1 G: V7
    >>> analyze("chord-symbols.musicxml", pins="m2 ii6").at(2).figure
    'ii6'
    """
    opened = open_to_analyze(source, options)
    pieces = readable(opened, all_or_none=isinstance(source, stream.Stream))
    analyses = list(analyze_requests([request_for(each, options) for each in pieces], options))
    return analyses if len(opened) > 1 or isinstance(source, stream.Opus) else analyses[0]


@takes_options(*SCORE_OPTIONS, *MARK_OPTIONS)
def analyze_stream(
    music: stream.Stream, *, inPlace: bool = True, options: Options
) -> Analysis | list[Analysis]:
    """Put numerals and key changes into a score: this is ``score.analyze("rnbert")``.

    Parameters
    ----------
    music
        A Score, a Part, a Measure, an Opus or a plain Stream.
    inPlace
        False leaves the score untouched.

    Returns
    -------
    Analysis
        Or a list of them for an Opus, one for each of its scores.

    Examples
    --------
    >>> score = music21.converter.parse("chord-symbols.musicxml")
    >>> analysis = score.analyze("rnbert")
    >>> [numeral.figure for numeral in score[music21.roman.RomanNumeral]]
    ['I', 'IV', 'V7', 'I']
    """
    for name in () if inPlace else options.marks:
        raise OptionError(f"{name}=True changes the score, so it needs inPlace=True")
    pieces = readable(open_to_analyze(music, options), all_or_none=True)
    analyses = list(analyze_requests([request_for(each, options) for each in pieces], options))
    with without_collecting():
        for piece, analysis in zip(pieces if inPlace else (), analyses, strict=False):
            put(analysis, piece.layout, **options.marks)
    return analyses if isinstance(music, stream.Opus) else analyses[0]


@takes_options(*MODEL_OPTIONS)
def analyze_notes(pieces: Iterable[Notes], *, options: Options) -> Iterator[Analysis]:
    """The model's own analysis of each piece, as when it is measured."""
    return analyze_requests(map(Request, pieces), options, cautions=False)


def request_for(piece: ScorePiece, options: Options) -> Request:
    pins = as_list(options.pins)
    if piece.among > 1 and any(pin != OWN_NUMERALS for pin in pins):
        raise OptionError(f"pins go with one piece, and the score holds {piece.among}")
    draft = piece.draft() if options.keep_edits else None
    draft = draft and piece.checked(draft, f" ({HOW_TO_DROP})")
    given = [corrections_of(pin, piece) for pin in pins]
    if options.key:
        given.insert(0, Corrections.in_one_key(Key.parse(options.key), piece.notes.timeline))
    sheet = sheet_of(piece, options)
    return Request(voiced(sheet) if sheet else piece.notes, draft, Corrections.joined(given), sheet)


def analyze_requests(
    requests: Iterable[Request], options: Options, *, cautions: bool = True
) -> Iterator[Analysis]:
    """The one way from notes to an analysis. On a GPU the pieces' windows share batches."""
    model = load_model(options.model, options.device)
    annotator = model_annotator(model.name)
    requests, for_model = tee(requests)
    unheard = (each.notes for each in for_model if each.prediction is None)
    decoders = decoders_for(unheard, model, options.style)
    for notes, draft, pins, sheet, prediction in requests:
        decoder = Decoder(prediction) if prediction else next(decoders)
        corrections = Corrections.joined([Corrections.edits_in(draft), pins]) if draft else pins
        finish = partial(_finished, decoder, notes, sheet, annotator, options)
        corrections = corrections.in_keys_of(finish)
        analysis = finish(corrections)
        warn_of_misfits(analysis, corrections.constraints, notes)
        if draft:
            warn_of_what_became_of(draft, analysis)
        analysis = finish_sheet(sheet, analysis) if sheet else analysis
        yield _with_caution(analysis, notes) if cautions else analysis


def _finished(
    decoder: Decoder,
    notes: Notes,
    sheet: LeadSheet | None,
    annotator: Annotator,
    options: Options,
    corrections: Corrections,
) -> Analysis:
    decode = partial(decode_sheet, sheet, decoder) if sheet else decoder.decode
    restored = corrections.restore(decode(annotator, corrections.constraints, options.grain))
    return add_detail(restored, notes, decoder.prediction, options.detail, keep_chords=bool(sheet))


def _with_caution(analysis: Analysis, notes: Notes) -> Analysis:
    if (caution := out_of_depth(analysis, notes)) is None:
        return analysis
    warnings.warn(": ".join(filter(None, (notes.title, caution))), RnbertWarning, stacklevel=2)
    return replace(analysis, metadata={**analysis.metadata, CAUTION: caution})


@cache
def model_annotator(name: str) -> Annotator:
    return Annotator(f"music21_rnbert {version('music21-rnbert')}, model {name}", automatic=True)
