"""rnbert doubts"""

from pathlib import Path
from typing import Annotated

import typer

from music21_rnbert.cli import options
from music21_rnbert.core.errors import OptionError
from music21_rnbert.pipeline.options import SCORE_OPTIONS, Options


@options.with_analysis_flags(*SCORE_OPTIONS, "beats")
def command(
    score: Annotated[Path, typer.Argument(help="A score, or a model's analysis saved as JAMS.")],
    most: Annotated[int, typer.Option(min=1, help="How many bars to list.")] = 20,
    annotator: options.Annotator = None,
    *,
    settings: Options,
) -> None:
    """List the bars where the model is least sure, worst first."""
    from music21_rnbert.pipeline.analyze import analyze_requests, request_for
    from music21_rnbert.pipeline.convert import is_analysis_file, read
    from music21_rnbert.pipeline.scores import open_piece

    if is_analysis_file(score):
        for name in settings.given:
            raise OptionError(f"`{name}=` goes with a score, and {score} is an analysis")
        analysis = read(score, annotator=annotator)
    elif annotator is not None:
        raise OptionError(f"--annotator goes with an analysis, and {score} is not one")
    else:
        piece = open_piece(score, settings.beats, charts=settings.chord_symbols)
        [analysis] = analyze_requests([request_for(piece, settings)], settings)
    print("\n".join(map(str, analysis.doubtful_bars(below=1)[:most])) or "Every bar is pinned.")
