"""A real Dask cluster on loopback, whose workers are processes of their own."""

import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest

from music21_rnbert.batch import analyze_folder
from music21_rnbert.core.errors import OptionError, RnbertError, RnbertWarning

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")
LOOPBACK = "127.0.0.1"


@pytest.fixture
def cluster():
    with distributed.LocalCluster(
        n_workers=0,
        host=LOOPBACK,
        protocol="tcp",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"},
    ) as started:
        yield started


@pytest.fixture
def workers(cluster, moody, tmp_path):
    """Two of them, by process id, in a folder from which the scores' paths lead nowhere."""
    home = tmp_path / "elsewhere"
    home.mkdir()
    command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
    command += ["--host", LOOPBACK, "--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0"]
    command += ["--no-nanny", "--nthreads", "1", "--local-directory", home]
    with ExitStack() as stack:
        started = [stack.enter_context(subprocess.Popen(command, cwd=home)) for _ in range(2)]
        for each in started:
            stack.callback(each.kill)
        moody.wait_until(lambda: len(cluster.scheduler.workers) == 2)
        yield {each.pid: each for each in started}


def test_a_lost_worker_loses_no_score(cluster, workers, scores, out, moody, listing, monkeypatch):
    scores.add("a.krn", "b.krn", "sub/c.krn")
    scores.add("stall.krn", title="stall")
    scores.add("bad.krn", text="junk")
    monkeypatch.chdir(out.parent)

    def lose_a_worker():
        child, worker = moody.wait_for("stall")
        workers[worker.pid].kill()
        moody.wait_for_end(child)

    with ThreadPoolExecutor(1) as thread:
        losing = thread.submit(lose_a_worker)
        with pytest.warns(RnbertWarning, match="1 of 5 scores failed"):
            summary = analyze_folder(
                "scores", "out", format="moody", scheduler=cluster.scheduler_address
            )
        losing.result()
    assert len(cluster.scheduler.workers) == 1
    assert [each.score.name for each in summary.failed] == ["bad.krn"]
    assert listing(out) == ["a.moody", "b.moody", "stall.moody", "sub/c.moody"]
    assert {(out / name).read_text() for name in listing(out)} == {"I IV V I\n"}

    processes = [psutil.Process(pid) for pid, each in workers.items() if each.poll() is None]
    sockets = [each for one in processes for each in one.net_connections()]
    assert {each.laddr.ip for each in sockets} == {LOOPBACK}


def test_a_lost_scheduler_ends_the_run(cluster, scores, out, moody):
    scores.add("a.krn")

    def lose_the_scheduler():
        moody.wait_until(lambda: cluster.scheduler.tasks)
        cluster.close()

    with ThreadPoolExecutor(1) as thread:
        thread.submit(lose_the_scheduler)
        with (
            pytest.warns(RnbertWarning, match="no workers yet"),
            pytest.raises(RnbertError, match="was lost"),
        ):
            analyze_folder(scores.folder, out, scheduler=cluster.scheduler_address)


def test_a_scheduler_that_is_not_there(scores, out):
    scores.add("a.krn")
    with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": "1s"}):
        deaf.bind((LOOPBACK, 0))
        with pytest.raises(OptionError, match="cannot reach a Dask scheduler"):
            analyze_folder(scores.folder, out, scheduler=f"{LOOPBACK}:{deaf.getsockname()[1]}")
    assert not out.exists()
