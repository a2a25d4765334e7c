"""rnbert doubts"""

from pathlib import Path
from typing import Annotated

import typer

from music21_rnbert.cli import options
from music21_rnbert.core.errors import OptionError


def command(
    score: Annotated[Path, typer.Argument(help="A score, or a model's analysis saved as JAMS.")],
    most: Annotated[int, typer.Option(min=1, help="How many bars to list.")] = 20,
    annotator: options.Annotator = None,
    pin: options.Pin = None,
    style: options.Style = None,
    grain: options.Grain = "normal",
    model: options.Model = "compact",
    device: options.Device = "auto",
    beats: options.Beats = None,
) -> None:
    """List the bars where the model is least sure, worst first."""
    from music21_rnbert.pipeline.analyze import analyze_pieces
    from music21_rnbert.pipeline.convert import is_analysis_file, only_one, read_all
    from music21_rnbert.pipeline.scores import load_piece

    if is_analysis_file(score):
        if pin or style or beats or grain != "normal":
            raise OptionError(
                f"--pin, --style, --grain and --beats go with a score, and {score} is an analysis"
            )
        analysis = only_one(read_all(score, annotator=annotator), score)
    elif annotator is not None:
        raise OptionError(f"--annotator goes with an analysis, and {score} is not one")
    else:
        pieces = [load_piece(score, beats)]
        [analysis] = analyze_pieces(
            pieces, pins=pin or (), style=style, grain=grain, model=model, device=device
        )
    print("\n".join(map(str, analysis.doubtful_bars(below=1)[:most])) or "Every bar is pinned.")
