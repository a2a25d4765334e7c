"""rnbert check"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from music21_rnbert.cli import options
from music21_rnbert.cli.flags import with_flags
from music21_rnbert.cli.folders import folder_run

if TYPE_CHECKING:
    from music21_rnbert.pipeline.folders import FolderRun

EXIT_FINDINGS, EXIT_FAILURES = 1, 2


def command(
    score: Annotated[Path, typer.Argument(help="A score, as for `rnbert analyze`, or a folder.")],
    analysis: Annotated[
        Path | None,
        typer.Argument(
            help="A RomanText, DCML or JAMS file; by default the numerals in the score. For a "
            "folder, a folder; by default the same."
        ),
    ] = None,
    annotator: options.Annotator = None,
    threshold: Annotated[
        float, typer.Option(help="List the slips that are at least this probable.")
    ] = 0.3,
    model: options.Model = "compact",
    device: options.Device = "auto",
    beats: options.Beats = None,
    as_json: options.Json = False,
) -> None:
    """List probable slips in an analysis. Exit status: 0 if none, 1 if any, 2 on error."""
    from music21_rnbert.pipeline.check import check

    settings: dict[str, Any] = {
        "annotator": annotator,
        "threshold": threshold,
        "model": model,
        "device": device,
    }
    if score.is_dir():
        raise typer.Exit(_check_folder(folder_run(beats), score, analysis, settings, as_json))
    result = check(score, analysis, beats=beats, **settings)
    print(result.to_json() if as_json else result)
    if result:
        raise typer.Exit(EXIT_FINDINGS)


def _check_folder(
    run: "FolderRun", scores: Path, analyses: Path | None, settings: dict[str, Any], as_json: bool
) -> int:
    """Prints the findings as they come, and gives the exit status."""
    from music21_rnbert.evaluation.results import JSON_VERSION, count, some

    checked = []
    for result in run.check(scores, analyses, **settings):
        checked.append(result.to_dict())
        if result and not as_json:
            *findings, summary = str(result).splitlines()
            print(*findings, f"{result.analysis.source}: {summary}", sep="\n", flush=True)
    slips, unscored = sum(len(each["findings"]) for each in checked), [*map(str, run.unscored)]
    if as_json:
        failed = {str(file): with_flags(reason) for file, reason in run.failed.items()}
        whole = {"checked": checked, "failed": failed, "unscored": unscored}
        print(json.dumps({"version": JSON_VERSION, **whole}, indent=2))
    else:
        aside = f" Left out {len(unscored):,} without a score: {some(unscored)}." * bool(unscored)
        found = f"{count(slips, 'probable slip')} in {count(len(checked), 'file')}"
        print(f"{found}; {len(run.failed):,} failed.{aside}")
    return EXIT_FAILURES if run.failed else EXIT_FINDINGS * bool(slips)
