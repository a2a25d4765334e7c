"""rnbert convert"""

from pathlib import Path
from typing import Annotated

import typer

from music21_rnbert.cli import options


def command(
    source: Annotated[Path, typer.Argument(metavar="IN", help="An analysis file.")],
    output: Annotated[
        Path | None,
        typer.Argument(
            metavar="OUT",
            help="The file to write; .musicxml gives the score with the labels under it. "
            "Without it, RomanText is printed.",
        ),
    ] = None,
    score: Annotated[
        Path | None,
        typer.Option(help="The score: the labels are checked against it and take its bars."),
    ] = None,
    annotator: options.Annotator = None,
    beats: options.Beats = None,
    to: options.To = None,
    force: options.Force = False,
) -> None:
    """Convert an analysis to another format."""
    from music21_rnbert.pipeline.annotate import convert_file

    text = convert_file(
        source, output, score=score, annotator=annotator, beats=beats, format=to, overwrite=force
    )
    print(text, end="")
