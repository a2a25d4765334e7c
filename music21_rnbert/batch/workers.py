"""Worker processes that may hang or die without harm to each other.

Python's process pools fail every waiting task when one worker dies, run the caller's script again,
and cannot be started inside a Dask worker. Here each process has one task at a time, over its own
pipes, so it is always known which score was at fault.
"""

import faulthandler
import gc
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any

from music21_rnbert.batch import tasks
from music21_rnbert.batch.job import Job
from music21_rnbert.batch.tasks import Work
from music21_rnbert.core.errors import RnbertError

_THREAD_SETTINGS = (
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


class Workers:
    """Starts a process for each thread that calls `run` at one time, and keeps it for the next."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()
        self._closed = False

    def run(self, job: Job, work: Work) -> Work:
        """A score is blamed for a death only if it happens twice: the system may have killed the
        process for lack of memory.
        """
        with suppress(_DiedError):
            return self._try(job, work)
        try:
            return self._try(job, work)
        except _DiedError as error:
            if not error.at_work:
                raise RnbertError(f"a worker process cannot start ({error})") from error
            return replace(
                work, pieces=[RnbertError(f"it killed its worker process twice ({error})")]
            )

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for worker in self._busy:
                worker.process.kill()  # its own thread clears up
            while self._idle:
                self._idle.pop().close()

    def _try(self, job: Job, work: Work) -> Work:
        with self._lock:
            if self._closed:
                raise RnbertError("the run was stopped")
            try:
                worker = self._idle.pop() if self._idle else _Worker()
            except OSError as error:
                raise _DiedError(str(error), at_work=False) from error
            self._busy.add(worker)
        try:
            return worker.run(job, work)
        finally:
            with self._lock:
                self._busy.remove(worker)
                if self._closed or worker.process.poll() is not None:
                    worker.close()
                else:
                    self._idle.append(worker)


class _DiedError(Exception):
    def __init__(self, how: str, at_work: bool) -> None:
        super().__init__(how)
        self.at_work = at_work


class _Worker:
    def __init__(self) -> None:
        self._scratch = Path(tempfile.mkdtemp(prefix="rnbert-"))
        self._chatter = self._scratch / "stderr"
        settings = dict.fromkeys(_THREAD_SETTINGS, "1")
        settings["PYTHONPATH"] = os.pathsep.join(str(Path(each).absolute()) for each in sys.path)
        program = f"from {__name__} import serve; serve()"
        with self._chatter.open("wb") as chatter:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", program, self._scratch],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=chatter,
                env=os.environ | settings,
                start_new_session=True,  # Ctrl-C is for the parent, or a score would be blamed
            )

    def run(self, job: Job, work: Work) -> Work:
        self._ask(job, None)
        began = time.monotonic()
        try:
            return self._ask(job, work)
        except _DiedError:
            if time.monotonic() - began < job.time_limit:
                raise
        reason = f"it was not done within the time limit of {job.time_limit:g} seconds"
        return replace(work, pieces=[RnbertError(f"{reason}; see `time_limit=`")])

    def close(self) -> None:
        self.process.kill()
        with suppress(OSError, ValueError):
            self.process.communicate()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _ask(self, job: Job, work: Work | None) -> Any:
        assert self.process.stdin
        assert self.process.stdout
        try:
            pickle.dump((job, work), self.process.stdin)
            self.process.stdin.flush()
            reply = pickle.load(self.process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            raise _DiedError(self._last_words(), at_work=work is not None) from error
        if isinstance(reply, RnbertError):
            raise reply
        return reply

    def _last_words(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(10)
        self.process.kill()
        status = self.process.wait()
        if status < 0:
            return f"signal {-status}: {signal.strsignal(-status)}"
        chatter = self._chatter.read_text("utf-8", "replace") if self._chatter.exists() else ""
        said = chatter.strip().rpartition("\n")[2]
        return f"exit status {status}: {said}" if said else f"exit status {status}"


def serve() -> None:
    """A worker's life. A request without work loads the model, which the time limit leaves out."""
    scratch = tempfile.tempdir = sys.argv[1]
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what libraries print must not reach the pipe
    requests: SimpleQueue[tuple[Job, Work | None]] = SimpleQueue()
    Thread(target=_listen, args=(requests, scratch), daemon=True).start()
    freeze_once = cache(gc.freeze)  # spares each collection a walk through torch's objects
    while True:
        job, work = requests.get()
        reply: Work | RnbertError | None = None
        if work is None:
            try:
                tasks.prepare(job)
                freeze_once()
            except RnbertError as error:
                reply = error
        else:
            # This watchdog needs no interpreter lock, so it also ends a hang inside C code.
            faulthandler.dump_traceback_later(job.time_limit, exit=True)
            reply = tasks.advance(job, work)
            faulthandler.cancel_dump_traceback_later()
        with suppress(BrokenPipeError):
            pickle.dump(reply, replies)
            replies.flush()


def _listen(requests: SimpleQueue[Any], scratch: str) -> None:
    """The pipe closes however the parent ends, so no worker outlives it."""
    try:
        with os.fdopen(os.dup(0), "rb") as pipe:
            while True:
                requests.put(pickle.load(pipe))
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(1)
