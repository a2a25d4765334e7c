import os
import shutil
import time
from pathlib import Path

import psutil
import pytest

from music21_rnbert import plugins
from music21_rnbert.batch import tasks, workers

CADENCE = """!!!OTL: {title}
**kern\t**kern
*M4/4\t*M4/4
=1\t=1
1C\t1e 1g 1cc
=2\t=2
1F\t1f 1a 1cc
=3\t=3
1G\t1d 1g 1b
=4\t=4
1C\t1e 1g 1cc
==\t==
*-\t*-
"""
PATIENCE = 240


class Scores:
    """A folder to fill with I IV V I in C major."""

    def __init__(self, folder):
        self.folder = folder

    def add(self, *names, title="calm", text=CADENCE):
        for name in names:
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text.format(title=title))
        return path

    def add_tunes(self, name, *tunes):
        books = (f"X:{n}\nT:t{n}\nM:4/4\nL:1/1\nK:C\n{each}|]\n" for n, each in enumerate(tunes, 1))
        return self.add(name, text="\n".join(books))


@pytest.fixture
def scores(tmp_path):
    return Scores(tmp_path / "scores")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def listing():
    """The files under a folder, without a run's own records."""

    def names(folder):
        found = (p.relative_to(folder) for p in folder.rglob("*") if p.is_file())
        own = (".rnbert", "rnbert-log.jsonl")
        return sorted(path.as_posix() for path in found if path.parts[0] not in own)

    return names


@pytest.fixture
def analysed(monkeypatch):
    """Do the workers' part in this process, which is quicker, and list the files they got."""
    names = []

    def run(_, job, work):
        names.append(work.name)
        return tasks.advance(job, work)

    tasks.prepare.cache_clear()
    monkeypatch.setattr(workers.Workers, "run", run)
    monkeypatch.setattr("music21_rnbert.batch.run.cpu_count", lambda: 1)
    return names


class Moody:
    def __init__(self, site):
        self.site = site

    def wait_for(self, mood):
        """The process that has reached a score with this title, and its parent."""
        self.wait_until(lambda: (self.site / mood).exists())
        return [psutil.Process(int(pid)) for pid in (self.site / mood).read_text().split()]

    def wait_for_end(self, process):
        def is_gone():
            try:
                return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
            except psutil.NoSuchProcess:
                return True

        self.wait_until(is_gone)

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.05)


@pytest.fixture
def moody(tmp_path, monkeypatch):
    """Install rnbert_moody.py, for this process and its children."""
    site = tmp_path / "site-packages"
    record = site / "rnbert_moody-1.0.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: rnbert_moody\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text("[music21_rnbert]\nmoody = rnbert_moody\n")
    shutil.copy(Path(__file__).with_name("rnbert_moody.py"), site)
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)

    def forget():
        plugins._manager.cache_clear()
        plugins._offered.cache_clear()

    forget()
    yield Moody(site)
    forget()
