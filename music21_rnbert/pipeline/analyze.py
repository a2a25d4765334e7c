"""Score to notes, to probabilities, to an Analysis."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from importlib.metadata import version
from itertools import repeat
from typing import Any

from music21 import stream

from music21_rnbert.adapters.streams import Layout
from music21_rnbert.core.analysis import Analysis, Annotator
from music21_rnbert.core.errors import OptionError
from music21_rnbert.core.files import file_errors
from music21_rnbert.core.lists import as_list
from music21_rnbert.core.notes import Notes
from music21_rnbert.corrections import Corrections
from music21_rnbert.corrections.kept import warn_of_what_became_of
from music21_rnbert.model.prediction_cache import cached_decoder
from music21_rnbert.numerics.decoding import Decoder, check_grain
from music21_rnbert.pipeline.models import DEFAULT_MODEL, ModelChoice, load_model
from music21_rnbert.pipeline.pins import (
    OWN_NUMERALS,
    Pins,
    corrections_of,
    edited_draft,
    own_numerals,
    warn_of_misfits,
)
from music21_rnbert.pipeline.scores import PathName, ScoreSource, load_pieces


@file_errors()
def analyze(
    source: ScoreSource,
    *,
    model: ModelChoice = DEFAULT_MODEL,
    device: str = "auto",
    style: str | None = None,
    grain: str = "normal",
    pins: Pins = (),
    keep_edits: bool = True,
    beats: PathName | None = None,
) -> Analysis | list[Analysis]:
    """Analyse a score file, a MIDI file or a music21 stream, and change nothing.

    `style` names an annotation tradition that the model knows, and `grain` (coarsest, coarse,
    normal, fine, finest) gives fewer or more chords and keys. `pins` are corrections that always
    hold, such as `["m5-8 G:", "m6 b3 V7"]`. So do the user's edits to an earlier analysis in
    the score, unless `keep_edits` is False. `beats` is a beat file for played MIDI.

    An Opus, or a file with several pieces, gives a list with one analysis for each.
    """
    analyses = analyze_pieces(
        load_pieces(source, beats, keep_edits=keep_edits),
        model=model,
        device=device,
        style=style,
        grain=grain,
        pins=pins,
        keep_edits=keep_edits,
    )
    return analyses if len(analyses) > 1 or isinstance(source, stream.Opus) else analyses[0]


def analyze_pieces(
    pieces: Sequence[tuple[Layout | None, Notes]],
    *,
    pins: Pins = (),
    keep_edits: bool = True,
    **options: Any,
) -> list[Analysis]:
    """The pieces of one file or stream, each around its pins and the user's edits to its labels."""
    pins = as_list(pins)
    given = [pin for pin in pins if pin != OWN_NUMERALS]
    if given and len(pieces) > 1:
        raise OptionError(f"pins go with one piece, and the score holds {len(pieces)}")
    drafts = [edited_draft(layout) if keep_edits else None for layout, _ in pieces]
    pinned = [
        Corrections.joined(
            own_numerals(layout) if pin == OWN_NUMERALS else corrections_of(pin, notes)
            for pin in pins
        )
        for layout, notes in pieces
    ]
    return list(analyze_notes([notes for _, notes in pieces], drafts, pinned, **options))


def analyze_notes(
    pieces: Iterable[Notes],
    drafts: Iterable[Analysis | None] = repeat(None),
    pinned: Iterable[Corrections] = repeat(Corrections()),
    *,
    model: ModelChoice = DEFAULT_MODEL,
    device: str = "auto",
    style: str | None = None,
    grain: str = "normal",
) -> Iterator[Analysis]:
    """One analysis for each piece, around its earlier draft's edits and its pins.

    On a GPU the pieces' windows share batches.
    """
    check_grain(grain)
    loaded = load_model(model, device)
    if isinstance(pieces, Sequence) and len(pieces) == 1:
        decoders: Iterable[Decoder] = [cached_decoder(pieces[0], loaded, style)]
    else:
        decoders = map(Decoder, loaded.predict(pieces, style=style))
    return map(partial(_decode, model_annotator(loaded.name), grain), decoders, drafts, pinned)


def _decode(
    annotator: Annotator, grain: str, decoder: Decoder, draft: Analysis | None, pins: Corrections
) -> Analysis:
    corrections = Corrections.joined([Corrections.edits_in(draft), pins]) if draft else pins
    analysis = corrections.restore(decoder.decode(annotator, corrections.constraints, grain))
    warn_of_misfits(analysis, corrections.constraints, decoder.prediction.slices.notes)
    if draft:
        warn_of_what_became_of(draft, analysis)
    return analysis


@cache
def model_annotator(name: str) -> Annotator:
    return Annotator(f"music21_rnbert {version('music21-rnbert')}, model {name}", automatic=True)
