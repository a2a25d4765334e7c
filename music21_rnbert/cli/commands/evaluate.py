"""rnbert evaluate"""

from pathlib import Path
from typing import Annotated

import typer

from music21_rnbert.cli import measuring, options


def command(
    estimate: Annotated[
        Path, typer.Argument(help="An analysis, a score to analyse first, or a folder of either.")
    ],
    references: Annotated[
        list[Path] | None,
        typer.Argument(help="Analyses in any format, or folders of them."),
    ] = None,
    score: Annotated[
        Path | None,
        typer.Option(help="The score, or a folder of scores: rests are left out, slices counted."),
    ] = None,
    annotator: Annotated[
        str | None, typer.Option(help="Whose analysis is the estimate, in a file with several.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="The model that analyses scores.", show_default="compact")
    ] = None,
    device: options.Device = "auto",
    partial: Annotated[
        bool, typer.Option("--partial", help="Score only the part that the estimate labels.")
    ] = False,
    pooled: measuring.Pooled = None,
    include_trained: measuring.IncludeTrained = False,
    check: measuring.Check = True,
    disagreements: measuring.Disagreements = None,
    as_json: options.Json = False,
    force: options.Force = False,
) -> None:
    """Score an analysis against one or more references."""
    from music21_rnbert.pipeline.measuring.evaluate import evaluate

    measuring.check_listing(
        disagreements, [estimate, score, *(references or ())], as_json=as_json, overwrite=force
    )
    result = evaluate(
        estimate,
        references or [],
        score=score,
        annotator=annotator,
        model=model,
        device=device,
        partial=partial,
        pooled=pooled,
        include_trained=include_trained,
        check=check,
    )
    measuring.show(result, disagreements, as_json=as_json, overwrite=force)
