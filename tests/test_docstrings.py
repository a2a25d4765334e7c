"""Public names have docstrings, whose examples run, each in its own copy of tests/data."""

import doctest
import shutil
from importlib import import_module
from pathlib import Path

import music21
import pytest

import music21_rnbert
from docs import build_reference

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


@pytest.mark.parametrize("name", build_reference.public_objects())
def test_public_name_explains_each_parameter_and_has_an_example(name):
    documented = build_reference.public_objects()[name]
    sections = build_reference.sections_of(documented)
    entries = [
        entry
        for section in sections
        if section.kind.value in ("parameters", "other parameters", "attributes")
        for entry in section.value
    ]
    explained = {entry.name.lstrip("*") for entry in entries if entry.description}
    parameters = [each.name for each in build_reference.parameters_of(documented)]
    assert [each for each in parameters if each not in explained] == []
    assert "examples" in [section.kind.value for section in sections]


def test_reference_page_is_current():
    is_current = build_reference.PAGE.read_text(encoding="utf-8") == build_reference.page_text()
    assert is_current, "a docstring or a command's help has changed; rebuild with ./run docs"
