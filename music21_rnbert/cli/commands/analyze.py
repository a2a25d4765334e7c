"""rnbert analyze"""

from pathlib import Path
from typing import Annotated

import typer

from music21_rnbert.cli import options


def command(
    score: Annotated[
        Path,
        typer.Argument(
            help="A MusicXML, kern, MEI, ABC or MIDI file, or a work in music21's corpus, such as "
            "corpus:bach/bwv66.6."
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="A .rntxt, .tsv, .jams, .csv or .musicxml file. Without it, RomanText is printed.",
        ),
    ] = None,
    to: options.To = None,
    pin: options.Pin = None,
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
) -> None:
    """Label a score with keys and Roman numerals."""
    from music21_rnbert.pipeline.jobs import analyze_file

    asked = {"cadences": cadences, "non_chord_tones": non_chord_tones}
    text = analyze_file(
        score,
        output,
        format=to,
        overwrite=force,
        model=model,
        device=device,
        beats=beats,
        variants=variants,
        marks=[name for name in asked if asked[name]],
        pins=pin or (),
        style=style,
        grain=grain,
    )
    print(text, end="")
