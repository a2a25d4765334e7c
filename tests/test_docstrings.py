"""The examples in the package's docstrings run, each in its own copy of tests/data."""

import doctest
import shutil
from importlib import import_module
from pathlib import Path

import music21
import pytest

import music21_rnbert

PACKAGE = Path(music21_rnbert.__file__).parent
MODULES_WITH_EXAMPLES = [
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(PACKAGE.rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


@pytest.mark.filterwarnings("ignore::music21_rnbert.RnbertWarning")
@pytest.mark.parametrize("name", MODULES_WITH_EXAMPLES)
def test_examples_run(name, awkward, tmp_path, monkeypatch):
    given = {"music21": music21, "music21_rnbert": music21_rnbert}
    found = doctest.DocTestFinder().find(import_module(name), extraglobs=given)
    docstrings = [each for each in found if each.examples]
    assert docstrings
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    runner, failures = doctest.DocTestRunner(verbose=False, optionflags=flags), []
    for docstring in docstrings:
        monkeypatch.chdir(shutil.copytree(awkward, tmp_path / docstring.name))
        runner.run(docstring, out=failures.append)
    if failures:
        pytest.fail("".join(failures), pytrace=False)
