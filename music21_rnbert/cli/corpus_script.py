"""The command line that the scripts in converters/ share."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import track

from music21_rnbert.cli.main import run
from music21_rnbert.cli.options import Force
from music21_rnbert.pipeline.corpus_building import build_corpus
from music21_rnbert.pipeline.corpus_sources import SourcePiece


def convert(find: Callable[[Path], list[SourcePiece]], about: str | None) -> None:
    """Read the arguments, and build a corpus from the pieces that `find` lists."""
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)

    @app.command(help=about)
    def command(
        source: Annotated[Path, typer.Argument(help="The folder to convert.")],
        output: Annotated[Path, typer.Argument(help="A new folder for the corpus.")],
        extend: Annotated[
            Path | None, typer.Option(help="A corpus to start from; its works keep their splits.")
        ] = None,
        force: Force = False,
    ) -> None:
        console = Console(stderr=True)
        pieces = track(find(source), "Converting", console=console, disable=not console.is_terminal)
        print(f"{output}: {build_corpus(pieces, output, extend=extend, overwrite=force)}")

    run(app)
