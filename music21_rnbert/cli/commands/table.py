"""rnbert table"""

from pathlib import Path
from typing import Annotated

import typer

from music21_rnbert.cli import options, querying
from music21_rnbert.pipeline.options import MODEL_OPTIONS, Options


@options.with_analysis_flags(*MODEL_OPTIONS)
def command(
    paths: querying.Paths,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A .csv or .parquet file. Without it, CSV is printed."),
    ] = None,
    with_model: querying.WithModel = False,
    verbose: querying.Verbose = False,
    force: options.Force = False,
    *,
    settings: Options,
) -> None:
    """Put every label of many analyses into one table."""
    from music21_rnbert.pipeline.querying import table
    from music21_rnbert.pipeline.querying.inputs import Inputs

    if output:
        table.check_table_output(output, force, paths)
    inputs = Inputs(paths, settings, with_model=with_model, verbose=verbose)
    labels = table.table_of(inputs)
    if output:
        table.write_table(labels, output, overwrite=force)
    else:
        print(table.as_spreadsheet(labels).removeprefix("\ufeff").replace("\r\n", "\n"), end="")
    querying.finish(inputs.failed)
