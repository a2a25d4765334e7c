"""rnbert check"""

from pathlib import Path
from typing import Annotated

import typer

from music21_rnbert.cli import options

EXIT_FINDINGS = 1


def command(
    score: Annotated[Path, typer.Argument(help="A score, as for `rnbert analyze`.")],
    analysis: Annotated[
        Path | None,
        typer.Argument(
            help="A RomanText, DCML or JAMS file; by default the numerals in the score."
        ),
    ] = None,
    annotator: options.Annotator = None,
    threshold: Annotated[
        float, typer.Option(help="List the slips that are at least this probable.")
    ] = 0.3,
    model: options.Model = "compact",
    device: options.Device = "auto",
    beats: options.Beats = None,
    as_json: options.Json = False,
) -> None:
    """List probable slips in an analysis. Exit status: 0 if none, 1 if any, 2 on error."""
    from music21_rnbert.pipeline.check import check

    result = check(
        score,
        analysis,
        annotator=annotator,
        threshold=threshold,
        model=model,
        device=device,
        beats=beats,
    )
    print(result.to_json() if as_json else result)
    if result:
        raise typer.Exit(EXIT_FINDINGS)
