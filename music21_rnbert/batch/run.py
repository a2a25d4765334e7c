"""A run over a folder, from the user's options to the summary."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from music21_rnbert.batch.destination import Destination, locked
from music21_rnbert.batch.dispatch import dispatch
from music21_rnbert.batch.job import Job, digest
from music21_rnbert.batch.ledger import STATE_FOLDER
from music21_rnbert.batch.plan import PlannedScore, find_scores, plan
from music21_rnbert.batch.pools import cluster_pool, local_pool
from music21_rnbert.batch.progress import progress_bar
from music21_rnbert.batch.summary import LOG_NAME, Outcome, Summary
from music21_rnbert.batch.tasks import Work
from music21_rnbert.core.cpus import cpu_count
from music21_rnbert.core.errors import OptionError, OutputError, RnbertWarning, ScoreError
from music21_rnbert.core.files import check_writable, file_errors
from music21_rnbert.core.limits import MAX_XML_SIZE
from music21_rnbert.pipeline.options import MODEL_OPTIONS, Options, PathName, takes_options
from music21_rnbert.pipeline.outputs import OutputFormat, check_output_folder

_LONGEST_TIME_LIMIT = 1_000_000


@takes_options(*MODEL_OPTIONS, "key", "keep_edits", "variants", "cadences", "non_chord_tones")
@file_errors()
def analyze_folder(
    folder: PathName,
    out: PathName,
    *,
    format: str = "romantext",
    when_in_rome: bool = False,
    overwrite: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    time_limit: float = 600,
    progress: bool = True,
    options: Options,
) -> Summary:
    """Analyse every score under a folder, into the same structure under another.

    Calling it again does only what is missing or out of date. A score that fails is listed in the
    summary, and stops nothing.

    Parameters
    ----------
    folder
        Where the scores are; subfolders count.
    out
        The folder for the analyses, which may be the same.
    format
        A name from ``rnbert formats``, or "musicxml" or "mxl" for labelled scores.
    when_in_rome
        Write analysis_automatic.rntxt in a folder for each piece, as When in Rome has it.
    overwrite
        True replaces files that an earlier run did not write. An output that you have edited is
        never replaced.
    jobs
        The number of processes; by default one for each core.
    scheduler
        The address of a Dask cluster to use instead.
    time_limit
        Seconds after which a score is given up.
    progress
        False hides the progress bar.

    Returns
    -------
    Summary
        What became of each score; `.failed` lists the failures.

    Examples
    --------
    >>> import shutil
    >>> Path("scores").mkdir()
    >>> _ = shutil.copy("voltas.musicxml", "scores")
    >>> [each.status for each in analyze_folder("scores", "analyses", jobs=1, progress=False)]
    ['written']
    """
    folder, output = Path(folder).expanduser(), Path(out).expanduser()
    _check_folders(folder, output, overwrite)
    chosen = OutputFormat.named(format)
    chosen.check(options)
    job = Job.of(options, chosen, min(time_limit, _LONGEST_TIME_LIMIT), scheduler is None)
    _check_workers(job, jobs, scheduler)

    scores, unreadable = find_scores(folder, output)
    if not scores:
        why = f"{unreadable[0].score} {unreadable[0].error}" if unreadable else "it has no scores"
        raise ScoreError(f"{folder}: {why}; expected MusicXML, kern, MEI, ABC or MIDI files in it")
    # With the largest first, no worker is left with a long one at the end.
    sizes = {score: _size(score) for score in scores}
    entries = plan(scores, folder, chosen.suffix, when_in_rome=when_in_rome)
    entries.sort(key=lambda entry: -sizes[entry.score])

    outcomes = []
    start_pool = (
        local_pool(job, jobs or cpu_count()) if scheduler is None else cluster_pool(job, scheduler)
    )
    with (
        start_pool as pool,
        locked(output),
        progress_bar(sizes, shown=progress) as advance,
    ):
        destination = Destination(folder, output, entries, job.fingerprint, overwrite=overwrite)
        with (output / LOG_NAME).open("w", encoding="utf-8", buffering=1) as log:

            def note(outcome: Outcome) -> None:
                outcomes.append(outcome)
                log.write(outcome.log_line(folder, output))
                advance(outcome)

            for outcome in unreadable:
                note(outcome)
            needed = _still_to_do(entries, destination, note)
            for (entry, score_digest), work in dispatch(needed, job, options.model, pool):
                with _failing_alone(entry, note):
                    note(destination.publish(entry, score_digest, work))

    summary = Summary(tuple(sorted(outcomes, key=lambda each: each.score)), output / LOG_NAME)
    if failed := len(summary.failed):
        message = f"{failed:,} of {len(summary):,} scores failed; the reasons are in {summary.log}"
        warnings.warn(message, RnbertWarning, stacklevel=2)
    return summary


def _check_folders(folder: Path, output: Path, overwrite: bool) -> None:
    if not folder.is_dir():
        raise ScoreError(f"{folder} is not a folder")
    check_output_folder(output)
    if output.is_dir():
        check_writable(output / LOG_NAME, overwrite=overwrite or (output / STATE_FOLDER).exists())


def _check_workers(job: Job, jobs: int | None, scheduler: str | None) -> None:
    if jobs is not None and jobs < 1:
        raise OptionError(f"jobs is {jobs}; expected 1 or more, or none for all cores")
    if not job.time_limit > 0:
        raise OptionError(f"the time limit is {job.time_limit:g}; expected more than 0 seconds")
    if scheduler is not None and not scheduler.strip():
        raise OptionError("the scheduler's address is empty; expected tcp://HOST:PORT")
    if scheduler is not None and jobs is not None:
        raise OptionError("a cluster has its own number of workers; give jobs or a scheduler")
    if scheduler is not None and job.lacks_model:
        raise OptionError("a loaded model cannot be sent to a cluster; give its name or path")


def _still_to_do(
    entries: Sequence[PlannedScore], destination: Destination, note: Callable[[Outcome], None]
) -> Iterator[tuple[tuple[PlannedScore, str], Work]]:
    for entry in entries:
        with _failing_alone(entry, note):
            data = _read(entry.score)
            score_digest = digest(data)
            if outcome := destination.settled(entry, score_digest):
                note(outcome)
            else:
                yield (entry, score_digest), Work(entry.score.name, data)


@contextmanager
def _failing_alone(entry: PlannedScore, note: Callable[[Outcome], None]) -> Iterator[None]:
    try:
        yield
    except (OutputError, ScoreError) as error:
        note(Outcome(entry.score, "failed", error=str(error)))
    except OSError as error:
        where = f"{error.filename}: " if error.filename not in (None, str(entry.score)) else ""
        note(Outcome(entry.score, "failed", error=f"{where}{error.strerror or error}"))


def _read(score: Path) -> bytes:
    if not score.is_file():
        raise ScoreError("this is a broken link or a device; expected a file")
    MAX_XML_SIZE.check(_size(score) / 1e6)  # the largest limit; each reader checks its own
    return score.read_bytes()


def _size(score: Path) -> int:
    try:
        return score.stat().st_size
    except OSError:
        return 0
