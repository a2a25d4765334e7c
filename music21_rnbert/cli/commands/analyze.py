"""rnbert analyze"""

import sys
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

from music21_rnbert.cli import options
from music21_rnbert.core.errors import OptionError, RnbertWarning

_FOLDERS = "For a folder"
_EXIT_INTERRUPTED = 130


def command(
    score: Annotated[
        Path,
        typer.Argument(
            help="A MusicXML, kern, MEI, ABC or MIDI file, a folder of them, or a work in "
            "music21's corpus, such as corpus:bach/bwv66.6."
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
    pin: options.Pin = None,
    drop_edits: Annotated[
        bool,
        typer.Option("--drop-edits", help="Do not keep figures that you edited in the score."),
    ] = False,
    style: options.Style = None,
    grain: options.Grain = "normal",
    variants: Annotated[
        bool, typer.Option("--variants", help="Write strong alternatives as RomanText variants.")
    ] = False,
    cadences: Annotated[
        bool, typer.Option("--cadences", help="In MusicXML, print cadences and phrase ends.")
    ] = False,
    non_chord_tones: Annotated[
        bool, typer.Option("--non-chord-tones", help="In MusicXML, colour notes outside the chord.")
    ] = False,
    model: options.Model = "compact",
    device: options.Device = "auto",
    beats: options.Beats = None,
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
) -> None:
    """Label a score, or every score in a folder, with keys and Roman numerals."""
    common = _given(
        format=to, overwrite=force, model=model, device=device, style=style, grain=grain
    )
    common["keep_edits"] = not drop_edits
    marks = _given(cadences=cadences, non_chord_tones=non_chord_tones)
    for_folder = _given(
        when_in_rome=when_in_rome, jobs=jobs, time_limit=time_limit, scheduler=scheduler
    )
    if score.expanduser().is_dir():
        _refuse(_given(pin=pin or None, beats=beats), f"one score, and {score} is a folder")
        _analyze_folder(score, output, variants=variants, **common, **marks, **for_folder)
        return

    from music21_rnbert.pipeline.jobs import analyze_file

    _refuse(for_folder, f"a folder, and {score} is not one")
    text = analyze_file(
        score, output, beats=beats, variants=variants, marks=list(marks), pins=pin or (), **common
    )
    print(text, end="")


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
    print(summary)
    raise typer.Exit(1 if summary.failed else 0)


def _given(**values: Any) -> dict[str, Any]:
    return {name: each for name, each in values.items() if each is not None and each is not False}


def _refuse(given: dict[str, Any], purpose: str) -> None:
    for name in given:
        raise OptionError(f"--{name.replace('_', '-')} goes with {purpose}")
