"""rnbert report"""

from pathlib import Path
from typing import Annotated

import typer

from music21_rnbert.cli import options
from music21_rnbert.pipeline.options import SCORE_OPTIONS, Options


@options.with_analysis_flags(*SCORE_OPTIONS)
def command(
    score: Annotated[
        Path,
        typer.Argument(
            help="A MusicXML, MuseScore, kern, MEI or ABC file, or corpus:bach/bwv66.6."
        ),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The .html file to write.")],
    analyses: Annotated[
        list[Path] | None, typer.Argument(help="Analyses of the score; each gets a row.")
    ] = None,
    no_model: Annotated[
        bool, typer.Option("--no-model", help="Show only the analyses given.")
    ] = False,
    force: options.Force = False,
    *,
    settings: Options,
) -> None:
    """Write a page with the engraved score, and numerals by each analyst and the model."""
    from music21_rnbert.pipeline.report import report_file

    chosen = settings.given | ({"model": None} if no_model else {})
    report_file(score, analyses or (), output, overwrite=force, **chosen)
