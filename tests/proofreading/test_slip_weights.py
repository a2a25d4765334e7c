import numpy as np
import pytest
from scipy.special import softmax


@pytest.fixture(autouse=True)
def _scripts(monkeypatch, pytestconfig):
    monkeypatch.syspath_prepend(pytestconfig.rootpath / "evaluation" / "studies")


def test_the_fit_finds_the_weights_that_made_its_cases():
    from slip_weights import SHIPPED, Cases, fit

    random = np.random.default_rng(0)
    true = random.normal(size=len(SHIPPED))
    features = random.normal(size=(8000, 4, len(true)))
    meant = random.multinomial(1, softmax(features @ true, axis=1))
    cases = Cases(features, meant + 1e-12, np.zeros(len(meant), dtype=bool))
    assert fit(cases) == pytest.approx(true, abs=0.1)


def test_weights_are_fitted_on_valid_only(monkeypatch, capsys):
    import study_proofreading

    monkeypatch.setattr(study_proofreading, "Corpus", str)
    monkeypatch.setattr("sys.argv", ["study", "corpus", "--fit", "--set", "test"])
    with pytest.raises(SystemExit):
        study_proofreading.main()
    assert "valid only" in capsys.readouterr().err
