"""Time the editor in Chromium, from a key to the painted result.

    python evaluation/benchmarks/benchmark_editor.py SONG SONATA_MOVEMENT

A correction should show within 100 ms on the first score and 300 ms on the second, and the first
system should be usable 3 s after the model is loaded. The server loads the model before it opens
the score, so all the reading counts. CPU time adds the server, Verovio and the page. The scores are
copied, and nothing is written beside them. Needs the `test` extra, and chromium on the PATH.
"""

import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from time import perf_counter

import psutil
from playwright.sync_api import Page, sync_playwright

CORRECTIONS = 20
LIMITS_MS = (100, 300)
OPENING_LIMIT_MS = 3000

_SERVER = """
import sys
import music21_rnbert.editor.server
from music21_rnbert.cli.main import main
from music21_rnbert.pipeline.models import load_model
load_model()
print("loaded", flush=True)
sys.argv[1:] = ["edit", sys.argv[1], "--no-browser"]
main()
"""
# The clock runs from the key to the first frame after the page has nothing left to do.
_STOPWATCH = """() => {
    window.elapsed = new Promise((done) => addEventListener("keydown", ({ timeStamp }) => {
        const look = () => document.body.ariaBusy === "false"
            ? setTimeout(() => done(performance.now() - timeStamp)) : requestAnimationFrame(look);
        requestAnimationFrame(look);
    }, { once: true, capture: true }));
}"""


def cpu_clock(tab: Page, server: psutil.Process) -> Callable[[], float]:
    """Milliseconds of work by the server, by Verovio and by the page's own thread."""
    devtools = tab.context.new_cdp_session(tab)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def read() -> float:
        metrics = devtools.send("Performance.getMetrics")["metrics"]
        page = next(each["value"] for each in metrics if each["name"] == "TaskDuration")
        return 1000 * (page + sum(server.cpu_times()[:4]))

    return read


def press(tab: Page, key: str) -> float:
    """Milliseconds until the key's effect is painted."""
    tab.evaluate(_STOPWATCH)
    tab.keyboard.press(key)
    return tab.evaluate("window.elapsed")


def corrections(tab: Page, cpu_time: Callable[[], float]) -> list[tuple[float, float]]:
    """Take the first alternative of labels all through the piece: wall and CPU milliseconds."""
    times = []
    for _ in range(CORRECTIONS):
        press(tab, "u")
        tab.wait_for_timeout(1200)  # as a person reads; the check of the last edit runs meanwhile
        before = cpu_time()
        times.append((press(tab, "1"), cpu_time() - before))
        press(tab, "ArrowRight")
    return times


def measure(tab: Page, score: Path, limit: int) -> None:
    with subprocess.Popen(
        [sys.executable, "-c", _SERVER, score], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            cpu_time = cpu_clock(tab, psutil.Process(process.pid))
            process.stdout.readline()
            began, cpu = perf_counter(), cpu_time()
            process.stdout.readline()
            tab.goto(process.stdout.readline().strip())
            tab.wait_for_function("() => document.querySelector('.label.selected')")
            press(tab, "ArrowRight")
            opening, cpu = 1000 * (perf_counter() - began), cpu_time() - cpu
            print(f"  first system: {opening:.0f} ms (limit {OPENING_LIMIT_MS}); CPU {cpu:.0f} ms")
            tab.wait_for_selector(".waiting", state="detached")
            print(f"  whole score: {1000 * (perf_counter() - began):.0f} ms")
            wall, cpu = zip(*corrections(tab, cpu_time), strict=True)
            print(
                f"  correction: median {median(wall):.0f} ms, nine in ten under "
                f"{quantiles(wall, n=10)[-1]:.0f} ms (limit {limit}); CPU {median(cpu):.0f} ms"
            )
        finally:
            process.terminate()


def main(scores: list[str]) -> None:
    if len(scores) != len(LIMITS_MS):
        raise SystemExit(__doc__)
    with sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu"]
        )
        for score, limit in zip(scores, LIMITS_MS, strict=True):
            print(score, flush=True)
            with TemporaryDirectory() as folder, browser.new_page() as tab:
                measure(tab, Path(shutil.copy(score, folder)), limit)


if __name__ == "__main__":
    main(sys.argv[1:])
