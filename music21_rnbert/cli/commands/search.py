"""rnbert search"""

import sys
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
    as_json: options.Json = False,
    verbose: querying.Verbose = False,
    *,
    settings: Options,
) -> None:
    """Find a progression in many analyses, in any key and however it is written."""
    from music21_rnbert.pipeline.querying.search import search

    found = search(
        pattern, paths, exact=exact, mode=mode, cadence=cadence, verbose=verbose, **settings.given
    )
    if as_json:
        print(found.to_json())
    else:
        print("".join(f"{line}\n" for line in found.lines(most)), end="", flush=True)
        print(found.heading, file=sys.stderr)
    querying.finish(found.failed)
