"""Options that several commands share."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from music21_rnbert.pipeline.options import Options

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


def _switch(flag: str, purpose: str) -> Any:
    return Annotated[bool, typer.Option(flag, help=purpose)]


_FLAGS: dict[str, Any] = {
    "key": Annotated[
        str | None, typer.Option(help="One key for the whole piece: Bb, f# or 'F# minor'.")
    ],
    "pins": Annotated[
        list[str] | None,
        typer.Option(
            "--pin",
            help="A correction that must hold: 'm5-8 G:', 'm6 b3 V7', or a partial RomanText file. "
            "May be repeated.",
        ),
    ],
    "keep_edits": _switch("--drop-edits", "Do not keep what you edited in the score's labels."),
    "chord_symbols": _switch("--no-chord-symbols", "Ignore printed chord symbols."),
    "style": Annotated[
        str | None,
        typer.Option(help="An annotation tradition to follow, such as dcml or tymoczko."),
    ],
    "grain": Annotated[
        str,
        typer.Option(help="Fewer or more chords and keys: coarsest, coarse, normal, fine, finest."),
    ],
    "detail": Annotated[
        str, typer.Option(help="normal, or full to add suspensions, ninths and other such tones.")
    ],
    "variants": _switch("--variants", "Write strong alternatives as RomanText variants."),
    "cadences": _switch("--cadences", "In MusicXML, print cadences and phrase ends."),
    "non_chord_tones": _switch("--non-chord-tones", "In MusicXML, colour notes outside the chord."),
    "model": Model,
    "device": Device,
    "beats": Beats,
}


def with_analysis_flags(*names: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the flags of these options. It receives them as one value, in `settings`.

    A switch turns its option's default round.
    """

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        defaults = {name: getattr(Options, name) for name in _FLAGS if name in names}
        signature = inspect.signature(command)
        parameters = [each for each in signature.parameters.values() if each.name != "settings"]
        for name, default in defaults.items():
            shown = False if isinstance(default, bool) else default or None
            kind = inspect.Parameter.KEYWORD_ONLY
            parameters.append(inspect.Parameter(name, kind, default=shown, annotation=_FLAGS[name]))

        @wraps(command)
        def with_flags(**given: Any) -> None:
            values = {name: given.pop(name) for name in defaults}
            chosen: dict[str, Any] = {
                name: not defaults[name] if value is True else value
                for name, value in values.items()
                if value not in (None, False, [])
            }
            command(settings=Options(**chosen), **given)

        with_flags.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        with_flags.__annotations__ = {each.name: each.annotation for each in parameters}
        return with_flags

    return decorate
