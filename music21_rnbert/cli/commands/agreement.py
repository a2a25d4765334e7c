"""rnbert agreement"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from music21_rnbert.cli import measuring, options
from music21_rnbert.core.errors import OptionError


def command(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="PATH...",
            help="Analyses of one piece, JAMS files with several annotators, folders or a corpus.",
        ),
    ],
    score: Annotated[
        Path | None, typer.Option(help="The score of a single piece, or a folder of scores.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="Add this model, such as compact, as one more annotator.")
    ] = None,
    device: options.Device = "auto",
    pooled: measuring.Pooled = None,
    include_trained: measuring.IncludeTrained = False,
    check: measuring.Check = True,
    report: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write a page with figures and tables here.")
    ] = None,
    consensus: Annotated[
        Path | None,
        typer.Option(help="Write the people's vote to this file, or for many pieces, folder."),
    ] = None,
    to: Annotated[str | None, typer.Option(help="The format of the consensus.")] = None,
    disagreements: measuring.Disagreements = None,
    all_measures: Annotated[
        bool, typer.Option("--all-measures", help="Print every measure, not only the main five.")
    ] = False,
    as_json: options.Json = False,
    force: options.Force = False,
) -> None:
    """Measure how far annotators agree, and the ceiling that this sets for a model."""
    from music21_rnbert.pipeline.measuring.agreement import agreement
    from music21_rnbert.pipeline.measuring.outputs import (
        REPORT_PAGE,
        write_agreement_report,
        write_consensus,
    )
    from music21_rnbert.pipeline.outputs import check_output

    if to is not None and consensus is None:
        raise OptionError("--to is the format of the consensus, so it needs --consensus")
    measuring.check_listing(disagreements, [score, *paths], as_json=as_json, overwrite=force)
    for output in (report and report / REPORT_PAGE, consensus):
        if output and output.is_file():
            check_output(output, force, [score, *paths])
    result = agreement(
        paths,
        score=score,
        model=model,
        device=device,
        pooled=pooled,
        include_trained=include_trained,
        check=check,
        all_measures=all_measures,
    )
    if consensus:
        write_consensus(result, consensus, format=to, overwrite=force)
    if report:
        print(f"report: {write_agreement_report(result, report, overwrite=force)}", file=sys.stderr)
    measuring.show(result, disagreements, as_json=as_json, overwrite=force)
