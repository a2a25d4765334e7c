"""Options and output that `rnbert evaluate` and `rnbert agreement` share."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from music21_rnbert.cli.flags import with_flags
from music21_rnbert.core.errors import OptionError
from music21_rnbert.core.files import write_text
from music21_rnbert.pipeline.outputs import check_output

if TYPE_CHECKING:
    from music21_rnbert.evaluation import Agreement, Evaluation

PRINT = Path("-")

Pooled = Annotated[
    bool | None,
    typer.Option(
        "--pooled/--unpooled",
        help="Whether long pieces weigh more.",
        show_default="pooled for scores, unpooled for recordings",
    ),
]
IncludeTrained = Annotated[
    bool, typer.Option("--include-trained", help="Count pieces that the model trained on.")
]
Check = Annotated[
    bool,
    typer.Option(
        " /--no-check",
        help="Trust the bar numbers, even if the chords suggest different pieces.",
        show_default=False,
    ),
]
Disagreements = Annotated[
    Path | None,
    typer.Option(metavar="CSV", help="List the disagreements by bar in this file; - prints them."),
]


def check_listing(
    path: Path | None, inputs: Sequence[Path | None], *, as_json: bool, overwrite: bool
) -> None:
    if path == PRINT and as_json:
        raise OptionError("with --json, give --disagreements a file to write")
    if path and path != PRINT:
        check_output(path, overwrite, inputs)


def show(
    result: "Agreement | Evaluation", listing: Path | None, *, as_json: bool, overwrite: bool
) -> None:
    """Print a result, and print or save its disagreements."""
    from music21_rnbert.evaluation.disagreement_tables import as_lines
    from music21_rnbert.pipeline.measuring.outputs import as_csv

    if listing and listing != PRINT:
        write_text(listing, as_csv(result.disagreements), overwrite=overwrite)
    print(result.to_json() if as_json else with_flags(result))
    if listing == PRINT:
        print("", *as_lines(result.disagreements), sep="\n")
