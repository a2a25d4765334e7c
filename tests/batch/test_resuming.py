"""What a second run does again, and what it leaves alone."""

import shutil

import pytest

from music21_rnbert.batch import analyze_folder, destination
from music21_rnbert.core.errors import OutputError, RnbertWarning
from music21_rnbert.core.files import atomic_path
from music21_rnbert.model.compact import WEIGHTS

pytestmark = pytest.mark.usefixtures("analysed")
TUNE = "[CEG]|[FAc]|[GBd]|[CEG]"


@pytest.fixture
def run(scores, out):
    return lambda **options: [each.status for each in analyze_folder(scores.folder, out, **options)]


def test_only_what_is_missing_or_changed_is_done_again(run, scores, out, analysed):
    scores.add("a.krn", "b.krn", "c.krn")
    assert run() == ["written"] * 3
    (out / "a.rntxt").unlink()
    scores.add("b.krn", title="wild")
    scores.add("c.krn")
    analysed.clear()
    assert run() == ["written", "written", "unchanged"]
    assert analysed == ["a.krn", "b.krn"]
    assert "Title: wild" in (out / "b.rntxt").read_text()


@pytest.mark.parametrize(
    "options", [{"grain": "coarse"}, {"style": "dcml"}, {"variants": True}, {"model": WEIGHTS}]
)
def test_other_options_are_not_taken_for_done(run, scores, options):
    scores.add("a.krn")
    assert run() + run(**options) + run(**options) == ["written", "written", "unchanged"]


def test_a_model_trained_again_is_another_model(run, scores, tmp_path):
    scores.add("a.krn")
    model = shutil.copy(WEIGHTS, tmp_path / "mine.safetensors")
    run(model=model)
    model.write_bytes(model.read_bytes()[:-2] + b"\0\0")
    assert run(model=model) == ["written"]


def test_formats_stand_side_by_side(run, scores):
    scores.add("a.krn")
    assert run() + run(format="csv") + run() == ["written", "written", "unchanged"]


def test_an_edited_output_is_never_replaced(run, scores, out):
    scores.add("a.krn")
    scores.add_tunes("b.abc", TUNE, TUNE)
    run()
    for name in "a.rntxt", "b-1.rntxt":
        (out / name).write_text("mine")
    assert run() == ["kept", "kept"]
    scores.add("a.krn", title="wild")
    scores.add_tunes("b.abc", TUNE, "[CEG]|[GBd]")
    assert run(overwrite=True, grain="fine") == ["kept", "kept"]
    assert (out / "a.rntxt").read_text() == (out / "b-1.rntxt").read_text() == "mine"
    assert "IV" not in (out / "b-2.rntxt").read_text()


def test_pieces_that_are_gone_lose_their_outputs_unless_edited(run, scores, out, listing):
    scores.add_tunes("a.abc", TUNE, TUNE, TUNE)
    run()
    (out / "a-3.rntxt").write_text("mine")
    scores.add_tunes("a.abc", TUNE)
    run()
    assert listing(out) == ["a-3.rntxt", "a.rntxt"]


def test_another_programs_analysis_needs_force(rnbert, scores):
    scores.add("song/score.krn")
    theirs = scores.add("song/analysis_automatic.rntxt", text="theirs")
    command = "analyze", scores.folder, "-o", scores.folder, "--when-in-rome"
    status, printed, _ = rnbert(*command)
    assert (status, theirs.read_text()) == (1, "theirs")
    assert "--force" in printed
    assert "1 analysed" in rnbert(*command, "--force")[1]
    assert "1 already done" in rnbert(*command, "--force")[1]
    theirs.write_text("theirs")
    assert rnbert(*command)[0] == 1
    assert "1 analysed" in rnbert(*command, "--force")[1]


def test_a_moved_folder_is_done_and_another_folder_is_not_mixed_in(run, scores, out):
    scores.add("a.krn")
    run()
    scores.folder = scores.folder.rename(out.with_name("moved"))
    assert run() == ["unchanged"]
    scores.folder = out.with_name("other")
    scores.add("a.krn", title="wild")
    with pytest.warns(RnbertWarning, match="1 of 1 scores failed"):
        assert run() == ["failed"]
    assert "Title: calm" in (out / "a.rntxt").read_text()


def test_a_run_that_died_while_writing(run, scores, out, listing, monkeypatch):
    scores.add("a.krn")
    run()
    scores.add("a.krn", title="wild")
    left_open = [atomic_path(out / "other.txt", overwrite=False)]
    others = left_open[0].__enter__()
    others.write_text("another program is writing this")

    def die(path, overwrite):
        left_open.append(atomic_path(path, overwrite=overwrite))
        left_open[-1].__enter__().write_text("half")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(destination, "atomic_path", die)
        with pytest.raises(KeyboardInterrupt):
            run()
    with (out / ".rnbert" / "ledger.jsonl").open("a") as ledger:
        ledger.write('\n{"version": 1, "fol')
    assert len(listing(out)) == 3
    assert run() + run() == ["written", "unchanged"]
    assert listing(out) == [others.relative_to(out).as_posix(), "a.rntxt"]
    assert "Title: wild" in (out / "a.rntxt").read_text()


def test_a_newer_ledger_is_refused(run, scores, out):
    scores.add("a.krn")
    run()
    (out / ".rnbert" / "ledger.jsonl").write_text('{"version": 2}')
    with pytest.raises(OutputError, match="newer release"):
        run()


def test_one_run_at_a_time(run, scores, out):
    scores.add("a.krn")
    with destination.locked(out), pytest.raises(OutputError, match="another run"):
        run()
