"""rnbert convert"""

from pathlib import Path
from typing import Annotated

import typer

from music21_rnbert.cli import options
from music21_rnbert.cli.folders import folder_run
from music21_rnbert.core.errors import OptionError


def command(
    source: Annotated[
        Path, typer.Argument(metavar="IN", help="An analysis, a labelled score, or a folder.")
    ],
    output: Annotated[
        Path | None,
        typer.Argument(
            metavar="OUT",
            help="The file to write; .musicxml gives the score with the labels under it. "
            "Without it, RomanText is printed. For a folder, a folder, with the format in --to.",
        ),
    ] = None,
    score: Annotated[
        Path | None,
        typer.Option(
            help="The score, or a folder of them: the labels are checked against it and take "
            "its bars."
        ),
    ] = None,
    annotator: options.Annotator = None,
    beats: options.Beats = None,
    to: options.To = None,
    force: options.Force = False,
) -> None:
    """Convert an analysis, or every one in a folder, to another format."""
    from music21_rnbert.pipeline.annotate import convert_file

    if source.is_dir():
        if output is None:
            raise OptionError(f"{source} is a folder; name one for the results after it")
        run = folder_run(beats)
        written = run.convert(
            source,
            output,
            format=to or "romantext",
            scores=score,
            annotator=annotator,
            overwrite=force,
        )
        print(f"{len(written):,} written to {output}, {len(run.failed):,} failed.")
        raise typer.Exit(1 if run.failed else 0)
    text = convert_file(
        source, output, score=score, annotator=annotator, beats=beats, format=to, overwrite=force
    )
    print(text, end="")
