"""rnbert edit"""

import webbrowser
from importlib.util import find_spec
from pathlib import Path
from threading import Thread
from typing import Annotated

import typer

from music21_rnbert.cli import options
from music21_rnbert.core.errors import missing_extra
from music21_rnbert.pipeline.options import MODEL_OPTIONS, Options


@options.with_analysis_flags(*MODEL_OPTIONS, "beats")
def command(
    score: Annotated[Path, typer.Argument(help="A score, a MIDI file, or corpus:bach/bwv66.6.")],
    analyses: Annotated[
        list[Path] | None,
        typer.Argument(
            help="The analysis to go on with, and then others to show beside it. By default, the "
            "score's name with .rntxt."
        ),
    ] = None,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the address.")
    ] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 0,
    *,
    settings: Options,
) -> None:
    """Correct an analysis beside the score in your browser, and hear it."""
    for library in ("starlette", "uvicorn", "verovio"):
        if find_spec(library) is None:
            raise missing_extra(library.capitalize(), "report")
    from music21_rnbert.editor.opening import open_editor
    from music21_rnbert.editor.server import EditorServer

    editor = open_editor(score, analyses or (), settings)
    server = EditorServer(editor, port)
    print(f"Every change is saved in {editor.session.file.path}. Ctrl-C stops the editor.")
    print(server.address, flush=True)
    if not no_browser:  # some browsers do not return until they are closed
        Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
    server.run()
