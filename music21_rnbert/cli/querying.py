"""Options that `rnbert table`, `rnbert search` and `rnbert summary` share."""

from collections.abc import Sized
from pathlib import Path
from typing import Annotated

import typer

Paths = Annotated[
    list[Path],
    typer.Argument(
        metavar="PATH...",
        help="Analyses, scores and folders. A score is analysed unless it comes with an analysis.",
    ),
]
WithModel = Annotated[
    bool, typer.Option("--with-model", help="Analyse every score, even one with an analysis.")
]
Verbose = Annotated[bool, typer.Option("--verbose", help="Print every warning about the files.")]
Exact = Annotated[
    bool, typer.Option("--exact", help="Take each figure as it stands: V is not V6 or V7.")
]
Mode = Annotated[str | None, typer.Option(help="Only passages that begin in major, or in minor.")]
Cadence = Annotated[
    str | None, typer.Option(help="Only passages that end in a PAC, IAC, HC, DC, PC or EC, or any.")
]


def finish(failed: Sized) -> None:
    """As in a folder run, the status is 1 if some file was left out."""
    raise typer.Exit(1 if len(failed) else 0)
