"""Score to notes, to probabilities, to an Analysis."""

from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import version

from music21 import stream

from music21_rnbert.core.analysis import Analysis, Annotator
from music21_rnbert.core.notes import Notes
from music21_rnbert.numerics.decoding import decode
from music21_rnbert.pipeline.models import DEFAULT_MODEL, ModelChoice, load_model
from music21_rnbert.pipeline.scores import PathName, ScoreSource, load_scores


def analyze(
    source: ScoreSource,
    *,
    model: ModelChoice = DEFAULT_MODEL,
    device: str = "auto",
    beats: PathName | None = None,
) -> Analysis | list[Analysis]:
    """Analyse a score file, a MIDI file or a music21 stream, and change nothing.

    An Opus, or a file with several pieces, gives a list with one analysis for each.
    """
    analyses = list(analyze_notes(load_scores(source, beats), model=model, device=device))
    return analyses if len(analyses) > 1 or isinstance(source, stream.Opus) else analyses[0]


def analyze_notes(
    pieces: Iterable[Notes], *, model: ModelChoice = DEFAULT_MODEL, device: str = "auto"
) -> Iterator[Analysis]:
    """One analysis for each piece, in order."""
    loaded = load_model(model, device)
    annotator = model_annotator(loaded.name)
    return (decode(prediction, annotator) for prediction in loaded.predict(pieces))


@cache
def model_annotator(name: str) -> Annotator:
    return Annotator(f"music21_rnbert {version('music21-rnbert')}, model {name}", automatic=True)
