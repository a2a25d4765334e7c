from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from music21_rnbert.cli.main import main

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")

pytest_plugins = ["tests.browser"]

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def awkward():
    """Tiny scores and analyses, each odd in one way."""
    return ROOT / "tests" / "data"


@pytest.fixture(scope="session")
def shared():
    """Third-party corpora and samples, which the repository may not hold."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("needs the third-party data in ../shared")
    return folder


@pytest.fixture
def rnbert(capsys):
    """Run the command line in this process; gives (exit status, stdout, stderr)."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return (stop.value.code or 0, *capsys.readouterr())

    return run
