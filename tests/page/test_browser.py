"""The page in headless Chromium."""

import json
import os
import re
import shutil
import subprocess
from base64 import b64encode
from hashlib import sha256
from html import unescape
from pathlib import Path

import pytest
from music21 import stream

from music21_rnbert import report
from tests.pages import MARKUP, romantext, tune

CHROMIUM = shutil.which("chromium")
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --window-size=1000,700"""
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH")


def browse(html, folder, *options):
    page = folder / "page.html"
    page.write_text(html, encoding="utf-8")
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    profile = f"--user-data-dir={folder / 'profile'}"
    command = [CHROMIUM, *FLAGS.split(), *as_root, profile, *options, page.as_uri()]
    return subprocess.run(command, capture_output=True, check=True, timeout=180).stdout.decode()


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """Long numerals on every semiquaver in one row, and a late key change in both."""
    folder = tmp_path_factory.mktemp("analyses")
    score = tune("2/4 " + "c16 e g e c d e g " * 12, MARKUP)
    score.recurse().notes[0].lyric = MARKUP
    beats = " ".join(f"b{1 + step / 4} V65[add9]/IV" for step in range(8))
    bars = [f"m{bar} {beats}" for bar in range(1, 12)]
    bars[0] = bars[0].replace("b1.0", "C:")
    busy = romantext(folder, "\n".join([*bars, "m12 G: IV"]), MARKUP, "2/4")
    calm = romantext(folder, "m1 C: I\nm12 G: IV", "Ben", "2/4")
    return report(score, busy, calm, model=None)


@pytest.fixture(scope="module")
def seen(crowded, tmp_path_factory):
    probe = Path(__file__).with_name("probe.js").read_text(encoding="utf-8")
    digest = b64encode(sha256(probe.encode()).digest()).decode()
    html = crowded.html.replace("script-src", f"script-src 'sha256-{digest}'")
    html = html.replace("</body>", f"<script>{probe}</script></body>")
    dom = browse(html, tmp_path_factory.mktemp("browser"), "--dump-dom")
    return json.loads(unescape(re.search("<title>(.*?)</title>", dom)[1]))


def test_nothing_is_fetched_and_markup_does_nothing(seen):
    assert (seen["fetched"], seen["title"]) == (0, MARKUP)


def test_the_notes_are_spread_so_that_numerals_never_collide(seen):
    assert seen["labels"] > 88
    assert (seen["collisions"], seen["squeezed"]) == ([], 0)


def test_the_keyboard_shows_other_readings(seen):
    assert (seen["tipsAtRest"], seen["tipOnFocus"]) == (0, [True])
    assert (seen["arrowRight"], seen["rowBelow"]) == (True, "Ben")


def test_the_timeline_jumps_to_the_bar(seen):
    assert seen["jumped"]


def test_non_chord_tones_can_be_hidden(seen):
    """The first file's chords count. Its ninths leave out only the D of the last bar."""
    assert (seen["tones"], seen["tonesHidden"]) == (1, 0)


def test_a_system_taller_than_the_paper_is_printed_on_one_page(tmp_path):
    score = stream.Score([tune("4/4 c2 e2").parts[0] for _ in range(24)])
    html = report(score, romantext(tmp_path, "m1 C: I"), model=None).html
    browse(html, tmp_path, f"--print-to-pdf={tmp_path / 'page.pdf'}")
    # One page for the heading, and one for the system.
    assert len(re.findall(rb"/Type /Page\b", (tmp_path / "page.pdf").read_bytes())) == 2
