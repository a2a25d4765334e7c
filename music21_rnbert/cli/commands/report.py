"""rnbert report"""

from pathlib import Path
from typing import Annotated

import typer

from music21_rnbert.cli import options


def command(
    score: Annotated[
        Path,
        typer.Argument(help="A MusicXML, kern, MEI or ABC file, or corpus:bach/bwv66.6."),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The .html file to write.")],
    analyses: Annotated[
        list[Path] | None, typer.Argument(help="Analyses of the score; each gets a row.")
    ] = None,
    no_model: Annotated[
        bool, typer.Option("--no-model", help="Show only the analyses given.")
    ] = False,
    pin: options.Pin = None,
    style: options.Style = None,
    grain: options.Grain = "normal",
    model: options.Model = "compact",
    device: options.Device = "auto",
    force: options.Force = False,
) -> None:
    """Write a page with the engraved score, and numerals by each analyst and the model."""
    from music21_rnbert.pipeline.report import report_file

    report_file(
        score,
        analyses or (),
        output,
        overwrite=force,
        model=None if no_model else model,
        device=device,
        pins=pin or (),
        style=style,
        grain=grain,
    )
