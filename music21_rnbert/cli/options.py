"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Model = Annotated[
    str, typer.Option(help="A name from `rnbert models`, or a checkpoint file or folder.")
]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda or mps.")]
Force = Annotated[bool, typer.Option("--force", "-f", help="Replace output that already exists.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")]
Annotator = Annotated[
    str | None, typer.Option(help="Whose analysis to take from a file with several.")
]
Beats = Annotated[
    Path | None, typer.Option(help="For played MIDI: a file with the time of each beat.")
]
To = Annotated[
    str | None, typer.Option(help="A name from `rnbert formats`, in place of the output's suffix.")
]
Style = Annotated[
    str | None, typer.Option(help="An annotation tradition to follow, such as dcml or tymoczko.")
]
Grain = Annotated[
    str, typer.Option(help="Fewer or more chords and keys: coarsest, coarse, normal, fine, finest.")
]
Pin = Annotated[
    list[str] | None,
    typer.Option(
        help="A correction that must hold: 'm5-8 G:', 'm6 b3 V7', or a partial RomanText file. "
        "May be repeated."
    ),
]
