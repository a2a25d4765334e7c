"""rnbert analyze"""

import sys
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

from music21_rnbert.cli import options
from music21_rnbert.cli.flags import with_flags
from music21_rnbert.core.errors import OptionError, RnbertWarning
from music21_rnbert.pipeline.options import SCORE_OPTIONS, Options

_FOLDERS = "For a folder"
_EXIT_INTERRUPTED = 130


@options.with_analysis_flags(*SCORE_OPTIONS, "beats", "variants", "cadences", "non_chord_tones")
def command(
    score: Annotated[
        Path,
        typer.Argument(
            help="A MusicXML, MuseScore, kern, MEI, ABC or MIDI file, a folder of them, or a work "
            "in music21's corpus, such as corpus:bach/bwv66.6. Or timed chords, in a .lab or JAMS "
            "file."
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="A .rntxt, .tsv, .jams, .csv or .musicxml file, or a folder for a folder. "
            "Without it, RomanText is printed.",
        ),
    ] = None,
    to: Annotated[
        str | None,
        typer.Option(help="musicxml, mxl or a name from `rnbert formats`, in place of a suffix."),
    ] = None,
    force: options.Force = False,
    when_in_rome: Annotated[
        bool,
        typer.Option(
            "--when-in-rome",
            help="Write analysis_automatic.rntxt in a folder for each piece.",
            rich_help_panel=_FOLDERS,
        ),
    ] = False,
    jobs: Annotated[
        int | None,
        typer.Option(
            "--jobs",
            "-j",
            help="Processes; one for each core if not given.",
            rich_help_panel=_FOLDERS,
        ),
    ] = None,
    time_limit: Annotated[
        float | None,
        typer.Option(
            help="Seconds after which a file is given up; 600 if not given.",
            rich_help_panel=_FOLDERS,
        ),
    ] = None,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.", rich_help_panel=_FOLDERS),
    ] = None,
    *,
    settings: Options,
) -> None:
    """Label a score, or every score in a folder, with keys and Roman numerals."""
    for_folder = _given(
        when_in_rome=when_in_rome, jobs=jobs, time_limit=time_limit, scheduler=scheduler
    )
    if score.expanduser().is_dir():
        for_one = _given(pin=settings.pins or None, beats=settings.beats)
        _refuse(for_one, f"one score, and {score} is a folder")
        chosen = _given(format=to, overwrite=force) | settings.given
        _analyze_folder(score, output, **chosen, **for_folder)
        return

    from music21_rnbert.pipeline.file_to_file import analyze_file

    _refuse(for_folder, f"a folder, and {score} is not one")
    print(analyze_file(score, output, to, settings, overwrite=force), end="")


def _analyze_folder(folder: Path, output: Path | None, **settings: Any) -> None:
    from music21_rnbert.batch import analyze_folder

    if output is None:
        raise OptionError(
            f"{folder} is a folder; name one for the analyses with -o (it may be the same)"
        )
    warnings.filterwarnings("ignore", r".* scores failed;", RnbertWarning)  # the summary says so
    try:
        summary = analyze_folder(folder, output, **settings)
    except KeyboardInterrupt:
        print("Stopped. The same command goes on from here.", file=sys.stderr)
        raise typer.Exit(_EXIT_INTERRUPTED) from None
    print(with_flags(summary))
    raise typer.Exit(1 if summary.failed else 0)


def _given(**values: Any) -> dict[str, Any]:
    return {name: each for name, each in values.items() if each is not None and each is not False}


def _refuse(given: dict[str, Any], purpose: str) -> None:
    for name in given:
        raise OptionError(f"--{name.replace('_', '-')} goes with {purpose}")
