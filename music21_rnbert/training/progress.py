"""Show how a training is going, on standard error."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from music21_rnbert.training.journal import StageResult

_LINES_PER_STAGE = 10
Thing = TypeVar("Thing")


class Display:
    """A bar in a terminal or notebook, and ten lines a stage in a log."""

    def __init__(self, *, quiet: bool) -> None:
        self._console = Console(stderr=True, quiet=quiet, markup=False, highlight=False)
        self._live = not quiet and (self._console.is_terminal or self._console.is_jupyter)

    def say(self, line: str) -> None:
        self._console.print(line, soft_wrap=True)

    def track(self, title: str, things: Iterable[Thing], count: int) -> Iterator[Thing]:
        if not self._live:
            self.say(title)
            yield from things
            return
        with self._bar() as bar:
            yield from bar.track(things, count, description=title)

    @contextmanager
    def stage(self, result: StageResult) -> Iterator[Callable[[float, float], None]]:
        """Gives a function to call after each step, with the share that is done and the loss."""
        live, bar = self._live, self._bar()
        task, lines, losses = bar.add_task(result.name, total=1), 0, []

        def advance(done: float, loss: float) -> None:
            nonlocal lines
            losses.append(loss)
            del losses[:-50]
            text = f"{result.name}: step {result.steps}, loss {sum(losses) / len(losses):.3f}"
            bar.update(task, completed=done, description=text)
            if not live and int(done * _LINES_PER_STAGE) > lines:
                lines = int(done * _LINES_PER_STAGE)
                self.say(f"{text}, {done:.0%} in {result.seconds:.0f} s")

        if live:
            with bar:
                yield advance
        else:
            yield advance

    def _bar(self) -> Progress:
        columns = TextColumn("{task.description}"), BarColumn(), TimeRemainingColumn()
        return Progress(*columns, console=self._console, transient=True, disable=not self._live)
