import json
import shutil
import sys
from pathlib import Path

import pytest

from music21_rnbert import plugins

EXAMPLE = Path(__file__).parent / "example" / "rnbert_example.py"
HOOK = "from music21_rnbert import Format, hookimpl\n@hookimpl\n"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Install a one-module distribution with an entry point, laid out as pip does."""
    site = tmp_path / "site-packages"
    site.mkdir()
    monkeypatch.syspath_prepend(site)
    installed = []

    def forget():
        plugins._manager.cache_clear()
        plugins._offered.cache_clear()

    def run(name, source):
        record = site / f"{name}-1.0.dist-info"
        record.mkdir()
        (record / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        (record / "entry_points.txt").write_text(f"[music21_rnbert]\n{name} = {name}\n")
        (site / f"{name}.py").write_text(source)
        installed.append(name)
        forget()

    yield run
    shutil.rmtree(site)
    for name in installed:
        sys.modules.pop(name, None)
    forget()


def test_a_plugin_adds_a_format_a_model_and_a_rule(install, rnbert, awkward):
    install("rnbert_example", EXAMPLE.read_text())
    assert "Numerals alone" in rnbert("formats")[1]
    assert "Our own model" in rnbert("models")[1]

    score, table = awkward / "voltas.musicxml", awkward / "voltas.harmonies.tsv"
    _, out, err = rnbert("analyze", score, "--model", "house", "--to", "figures")
    assert out == "I IV V V7 I\n"
    assert "keys left out (1)" in err
    assert json.loads(rnbert("evaluate", table, table, "--json")[1])["scores"]["mode"] == 1


@pytest.mark.parametrize(
    "source",
    [
        "import no_such_module",
        HOOK + "def rnbert_formats(): return 1 / 0",
        HOOK + "def rnbert_formats(): return ['text']",
        HOOK + "def rnbert_formats(surplus): return []",
        HOOK + "def rnbert_fromats(): return []",
        HOOK + "def rnbert_formats(): return [Format('romantext', ('.x',))]",
    ],
)
def test_a_broken_plugin_is_named_and_the_rest_work(install, rnbert, source):
    install("broken", source)
    install("rnbert_example", EXAMPLE.read_text())
    status, out, err = rnbert("formats")
    assert status == 0
    assert ".rntxt" in out
    assert ".figures" in out
    assert err.count("plugin 'broken'") == 1
