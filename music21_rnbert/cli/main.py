"""Gather the commands, and turn errors and warnings into plain lines and exit statuses."""

import atexit
import gc
import pkgutil
import sys
import warnings
from contextlib import suppress
from importlib import import_module
from importlib.metadata import version
from typing import Annotated, Any

import typer

from music21_rnbert.cli import commands
from music21_rnbert.cli.flags import with_flags
from music21_rnbert.cli.standard_streams import standard_streams
from music21_rnbert.core.errors import OutputError, RnbertError, RnbertWarning
from music21_rnbert.core.files import file_errors

# 1 is kept for commands that ran well and found something, as in diff and grep.
EXIT_ERROR = 2

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _module in pkgutil.iter_modules(commands.__path__):
    app.command(_module.name)(import_module(f"{commands.__name__}.{_module.name}").command)


def _print_version(asked: bool) -> None:
    if asked:
        print(version("music21-rnbert"))
        raise typer.Exit


@app.callback()
def _about(
    show_version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Roman numeral analysis: analyse scores, convert analyses and measure agreement."""


def _print_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"warning: {with_flags(message)}", file=sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:
        # The process is ours, and nearly all that it makes stays to the end. Looking for garbage
        # often, and again at exit, would take a fifth of a short run.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    run(app, arguments, "rnbert")


def run(program: typer.Typer, arguments: list[str] | None = None, name: str | None = None) -> None:
    with standard_streams(), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # other libraries' warnings are meant for programmers
        warnings.simplefilter("always", RnbertWarning)
        warnings.showwarning = _print_warning
        try:
            with file_errors():
                try:
                    program(arguments, prog_name=name)
                finally:
                    sys.stdout.flush()  # at exit, a failure could no longer be reported
        except RnbertError as error:
            with suppress(OutputError):
                print(f"error: {with_flags(error)}", file=sys.stderr)
            sys.exit(EXIT_ERROR)
