"""The progress bar, shown on a terminal only."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

from music21_rnbert.batch.summary import Outcome


@contextmanager
def progress_bar(sizes: dict[Path, int], *, shown: bool) -> Iterator[Callable[[Outcome], None]]:
    """It counts scores, and foretells the time from the bytes that are left."""
    console = Console(stderr=True)
    bar = Progress(
        BarColumn(),
        "{task.description}",
        TimeElapsedColumn(),
        TimeRemainingColumn(),
        console=console,
        transient=True,
        refresh_per_second=2,
        redirect_stdout=False,
        disable=not (shown and console.is_terminal),
    )
    total = sum(sizes.values())
    task = bar.add_task(f"0 of {len(sizes):,} scores", total=total)
    done = failed = 0

    def advance(outcome: Outcome) -> None:
        nonlocal done, failed, total
        done += outcome.score in sizes
        failed += outcome.status == "failed"
        text = f"{done:,} of {len(sizes):,} scores" + (f", {failed:,} failed" if failed else "")
        size = sizes.get(outcome.score, 0)
        if outcome.status in ("unchanged", "kept"):  # these take no time
            total -= size
            bar.update(task, description=text, total=total)
        else:
            bar.update(task, description=text, advance=size)

    # Even a disabled bar ends with a blank line in older releases of rich.
    with nullcontext() if bar.disable else bar:
        yield advance
