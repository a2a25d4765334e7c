"""The command lines of the scripts in converters/."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Annotated, TypeVar

import typer
from rich.console import Console
from rich.progress import track

from music21_rnbert.cli.main import run
from music21_rnbert.cli.options import Force
from music21_rnbert.corpus_building.aligned import build_corpus
from music21_rnbert.corpus_building.pop909 import build_song_corpus, find_songs
from music21_rnbert.corpus_building.sources import SourcePiece
from music21_rnbert.corpus_building.unlabelled import collect_scores, find_score_files

_Item = TypeVar("_Item")


def convert(find: Callable[[Path], list[SourcePiece]], about: str | None) -> None:
    """Read the arguments, and build a corpus from the pieces that `find` lists."""

    def command(
        source: Annotated[Path, typer.Argument(help="What to convert.")],
        output: Annotated[Path, typer.Argument(help="A new folder for the corpus.")],
        extend: Annotated[
            Path | None, typer.Option(help="A corpus to start from; its works keep their splits.")
        ] = None,
        train_only: Annotated[
            bool,
            typer.Option("--train-only", help="Add to train alone, and leave out held-out music."),
        ] = False,
        force: Force = False,
    ) -> None:
        pieces = _with_progress(find(source))
        added = build_corpus(pieces, output, extend=extend, train_only=train_only, overwrite=force)
        print(f"{output}: {added}")

    _run(command, about)


def convert_songs(about: str | None) -> None:
    """Read the arguments, and build a corpus from POP909-CL."""

    def command(
        source: Annotated[Path, typer.Argument(help="A checkout of POP909-CL.")],
        output: Annotated[Path, typer.Argument(help="A new folder for the corpus.")],
        force: Force = False,
    ) -> None:
        files = _with_progress(find_songs(source))
        print(f"{output}: {build_song_corpus(files, output, overwrite=force)}")

    _run(command, about)


def collect(about: str | None) -> None:
    """Read the arguments, and write a score collection."""

    def command(
        sources: Annotated[list[Path], typer.Argument(help="Scores, or folders of them.")],
        output: Annotated[Path, typer.Argument(help="A new folder for the collection.")],
        apart_from: Annotated[Path, typer.Option(help="The corpus whose music is left out.")],
        force: Force = False,
    ) -> None:
        files = _with_progress(find_score_files(sources))
        print(f"{output}: {collect_scores(files, output, apart_from=apart_from, overwrite=force)}")

    _run(command, about)


def _run(command: Callable[..., None], about: str | None) -> None:
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command(help=about)(command)
    run(app)


def _with_progress(items: Sequence[_Item]) -> Iterable[_Item]:
    console = Console(stderr=True)
    return track(items, "Converting", console=console) if console.is_terminal else items
