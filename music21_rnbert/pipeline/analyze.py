"""Score to notes, to probabilities, to an Analysis."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.metadata import version
from itertools import repeat
from typing import Any

from music21 import stream

from music21_rnbert.adapters.streams import Layout
from music21_rnbert.annotate.edits import EditFinder, edit_finder, find_edits
from music21_rnbert.core.analysis import Analysis, Annotator
from music21_rnbert.core.errors import OptionError
from music21_rnbert.core.notes import Notes
from music21_rnbert.numerics.decoding import Decoder, Hold, check_grain
from music21_rnbert.pipeline.lists import as_list
from music21_rnbert.pipeline.models import DEFAULT_MODEL, ModelChoice, load_model
from music21_rnbert.pipeline.pins import (
    OWN_NUMERALS,
    Pins,
    holds_in_score,
    holds_of,
    warn_of_misfits,
)
from music21_rnbert.pipeline.recall import recall
from music21_rnbert.pipeline.scores import PathName, ScoreSource, load_pieces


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
        edits_of=edit_finder(keep_edits),
    )
    return analyses if len(analyses) > 1 or isinstance(source, stream.Opus) else analyses[0]


def analyze_pieces(
    pieces: Sequence[tuple[Layout | None, Notes]],
    *,
    pins: Pins = (),
    edits_of: EditFinder = find_edits,
    **options: Any,
) -> list[Analysis]:
    """The pieces of one file or stream, each around its pins and the user's edits to its labels."""
    pins = as_list(pins)
    given = [pin for pin in pins if pin != OWN_NUMERALS]
    wants_own = len(given) < len(pins)
    if given and len(pieces) > 1:
        raise OptionError(f"pins go with one piece, and the score holds {len(pieces)}")
    in_score = [holds_in_score(layout, edits_of=edits_of, own=wants_own) for layout, _ in pieces]
    typed = [hold for pin in given for hold in holds_of(pin, pieces[0][1])]
    holds = [[*each, *typed] for each in in_score]
    if len(pieces) > 1 and not any(holds):
        return list(analyze_notes((notes for _, notes in pieces), **options))

    grain = check_grain(options.get("grain", "normal"))
    loaded = load_model(options.get("model", DEFAULT_MODEL), options.get("device", "auto"))
    annotator = model_annotator(loaded.name)
    analyses = []
    for (_, notes), own in zip(pieces, holds, strict=True):
        analyses.append(recall(notes, loaded, options.get("style")).decode(annotator, own, grain))
        warn_of_misfits(analyses[-1], typed, notes)
    return analyses


def analyze_notes(
    pieces: Iterable[Notes],
    *,
    model: ModelChoice = DEFAULT_MODEL,
    device: str = "auto",
    style: str | None = None,
    grain: str = "normal",
    holds: Iterable[Sequence[Hold]] | None = None,
) -> Iterator[Analysis]:
    """One analysis for each piece, around its `holds`; on a GPU their windows share batches."""
    check_grain(grain)
    loaded = load_model(model, device)
    annotator = model_annotator(loaded.name)
    predictions = loaded.predict(pieces, style=style)
    held = zip(predictions, repeat(()) if holds is None else holds, strict=False)
    return (Decoder(prediction).decode(annotator, own, grain) for prediction, own in held)


@cache
def model_annotator(name: str) -> Annotator:
    return Annotator(f"music21_rnbert {version('music21-rnbert')}, model {name}", automatic=True)
