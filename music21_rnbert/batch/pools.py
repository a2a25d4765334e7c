"""Where the workers run: on this machine, or on a Dask cluster."""

import gc
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from music21_rnbert.batch.job import Job
from music21_rnbert.batch.tasks import Work
from music21_rnbert.batch.workers import Workers
from music21_rnbert.core.errors import OptionError, RnbertError, RnbertWarning, missing_extra

if TYPE_CHECKING:
    from distributed import Client

# Inside a Dask worker: its own processes, so that a bad score never takes the Dask worker down.
_cluster_workers = Workers()


@dataclass(frozen=True, slots=True)
class Pool:
    """`slots` says how many scores can be worked on at this moment."""

    submit: Callable[[Work], Future[Work]]
    slots: Callable[[], int]
    result: Callable[[Future[Work], Work], Work] = lambda future, _: future.result()


@contextmanager
def local_pool(job: Job, processes: int) -> Iterator[Pool]:
    with ThreadPoolExecutor(processes) as threads, closing(Workers()) as workers:
        yield Pool(lambda work: threads.submit(workers.run, job, work), lambda: processes)


@contextmanager
def cluster_pool(job: Job, address: str) -> Iterator[Pool]:
    """Dask itself gives the scores of a lost worker to the others."""
    client = _connect(address)
    from distributed import KilledWorker

    executor = client.get_executor(pure=False)

    @contextmanager
    def on_cluster() -> Iterator[None]:
        try:
            yield
        except RnbertError:
            raise
        except Exception as error:  # Dask passes on any error of its own, or of another machine
            lost = isinstance(error, CancelledError) or client.status != "running"
            what = "was lost" if lost else f"cannot run the job ({type(error).__name__}: {error})"
            raise RnbertError(
                f"the cluster at {address} {what}; what is done is kept, and the same command "
                "goes on from there"
            ) from error

    @on_cluster()
    def submit(work: Work) -> Future[Work]:
        return executor.submit(analyze_score, job, work)

    @on_cluster()
    def slots() -> int:
        return sum(client.nthreads().values())

    @on_cluster()
    def result(future: Future[Work], work: Work) -> Work:
        try:
            return future.result()
        except KilledWorker:
            return replace(
                work, pieces=[RnbertError("the cluster lost every worker that it went to")]
            )

    with closing(client):
        if not slots():
            message = f"the cluster at {address} has no workers yet; waiting for one"
            warnings.warn(message, RnbertWarning, stacklevel=2)
        yield Pool(submit, slots, result)


def _connect(address: str) -> "Client":
    try:
        from distributed import Client
    except ImportError as error:
        raise missing_extra("Dask", "cluster") from error
    try:
        return Client(address, set_as_default=False)
    except (OSError, RuntimeError, TypeError, ValueError) as error:
        reason = str(error)
    gc.collect()  # a half-made Client that lives until Python exits holds that up for a minute
    raise OptionError(f"cannot reach a Dask scheduler at {address!r}: {reason}")


def analyze_score(job: Job, work: Work) -> Work:
    """The task that a Dask worker runs."""
    return _cluster_workers.run(job, work)
