"""rnbert summary"""

from pathlib import Path
from typing import Annotated

import typer

from music21_rnbert.cli import options, querying
from music21_rnbert.core.files import write_text
from music21_rnbert.pipeline.options import MODEL_OPTIONS, Options


@options.with_analysis_flags(*MODEL_OPTIONS)
def command(
    paths: querying.Paths,
    of: Annotated[
        list[str] | None,
        typer.Option(
            help="Only this table: chords, families, transitions, key-plans, harmonic-rhythm or "
            "cadences; with --pattern, passages, before or after. May be repeated."
        ),
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(help="Group by this column of `rnbert table`, as composer. May be repeated."),
    ] = None,
    pattern: Annotated[
        str | None,
        typer.Option(help="Count what `rnbert search` finds, and the chords before and after it."),
    ] = None,
    exact: querying.Exact = False,
    mode: querying.Mode = None,
    cadence: querying.Cadence = None,
    most: Annotated[int, typer.Option(min=1, help="How many rows to show in each group.")] = 10,
    report: Annotated[
        Path | None, typer.Option(metavar="HTML", help="Also write a page with plots.")
    ] = None,
    as_json: options.Json = False,
    with_model: querying.WithModel = False,
    verbose: querying.Verbose = False,
    force: options.Force = False,
    *,
    settings: Options,
) -> None:
    """Count chords, transitions, key plans, harmonic rhythm and cadences in many analyses."""
    from music21_rnbert.pipeline.querying.summary import summary
    from music21_rnbert.pipeline.report import check_page

    if report:
        from music21_rnbert.evaluation.subjectivity.extra import import_extra

        check_page(report, force, paths)
        import_extra("matplotlib")
    narrowed = {"pattern": pattern, "exact": exact, "mode": mode, "cadence": cadence}
    result = summary(
        paths,
        of=of,
        by=by,
        most=most,
        with_model=with_model,
        verbose=verbose,
        **narrowed,
        **settings.given,
    )
    if report:
        write_text(report, result.to_html(), overwrite=force)
    print(result.to_json() if as_json else result)
    querying.finish(result.failed)
