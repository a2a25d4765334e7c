"""rnbert search"""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from music21_rnbert.cli import options, querying
from music21_rnbert.pipeline.options import MODEL_OPTIONS, Options


@options.with_analysis_flags(*MODEL_OPTIONS)
def command(
    pattern: Annotated[
        str,
        typer.Argument(
            help="Chords in quotes, as 'ii6|IV Cad64? V I'. ? alone is any chord, * any number."
        ),
    ],
    paths: querying.Paths,
    exact: querying.Exact = False,
    mode: querying.Mode = None,
    cadence: querying.Cadence = None,
    most: Annotated[int | None, typer.Option(min=1, help="Show only so many passages.")] = None,
    report: Annotated[
        Path | None,
        typer.Option(
            metavar="HTML", help="Engrave the first 30 passages, or --most, on this page."
        ),
    ] = None,
    as_json: options.Json = False,
    with_model: querying.WithModel = False,
    verbose: querying.Verbose = False,
    force: options.Force = False,
    *,
    settings: Options,
) -> None:
    """Find a progression in many analyses, in any key and however it is written."""
    from music21_rnbert.pipeline.querying.search import search

    if report:
        from music21_rnbert.pipeline.querying.search_report import MOST_ENGRAVED, search_report
        from music21_rnbert.pipeline.report import check_page

        check_page(report, force, paths)
    found = search(
        pattern,
        paths,
        exact=exact,
        mode=mode,
        cadence=cadence,
        with_model=with_model,
        verbose=verbose,
        **settings.given,
    )
    if as_json:
        print(replace(found, found=found[:most]).to_json())
    else:
        print("".join(f"{line}\n" for line in found.lines(most)), end="", flush=True)
        print(found.heading, file=sys.stderr)
    if report:
        search_report(found, most=most or MOST_ENGRAVED).write(report, force)
    querying.finish(found.failed)
