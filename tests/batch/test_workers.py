"""Real processes, which hang, die and lose their parent."""

import signal
import subprocess
import sys
from dataclasses import replace

import psutil
import pytest

from music21_rnbert import analyze, load_model, read
from music21_rnbert.batch import analyze_folder
from music21_rnbert.batch.job import Job
from music21_rnbert.core.errors import ModelError, RnbertWarning
from music21_rnbert.model.compact.model import CompactModel
from music21_rnbert.numerics.decoding import Decoder

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")


def test_a_score_that_hangs_or_kills_its_worker_fails_alone(scores, out, moody, listing):
    for mood in "bug", "calm", "crash", "hang", "unlucky":
        scores.add(f"{mood}.krn", title=mood)
    with pytest.warns(RnbertWarning, match="3 of 5 scores failed"):
        summary = analyze_folder(
            scores.folder, out, format="moody", jobs=2, time_limit=10, model=load_model()
        )
    errors = {each.score.stem: each.error for each in summary.failed}
    assert errors["bug"] == "unexpected KeyError: 'oops'"
    assert "killed its worker process twice (signal 9" in errors["crash"]
    assert "time limit of 10 seconds" in errors["hang"]
    assert listing(out) == ["calm.moody", "unlucky.moody"]
    assert (out / "unlucky.moody").read_text() == "I IV V I\n"
    assert not any("serve()" in " ".join(each.cmdline()) for each in psutil.Process().children())


@pytest.mark.parametrize(("how", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_a_stopped_run_leaves_nothing_behind_and_goes_on(
    rnbert, scores, out, moody, listing, tmp_path, monkeypatch, how, status
):
    scores.add("first.krn", title="the largest goes first")
    scores.add("second.krn", title="stall")
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    arguments = ["analyze", scores.folder, "-o", out, "--to", "moody", "--jobs", "1"]
    program = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "from music21_rnbert.cli.main import main; main()"
    )
    command = [sys.executable, "-c", program, *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
        try:
            worker, _ = moody.wait_for("stall")
            moody.wait_until(lambda: "first.krn" in (out / "rnbert-log.jsonl").read_text())
            run.send_signal(getattr(signal, how))
            assert "Traceback" not in run.communicate()[1]
        finally:
            run.kill()
    assert run.returncode == status
    moody.wait_for_end(worker)
    assert listing(out) == ["first.moody"]
    assert not list(scratch.glob("rnbert-*"))
    assert "2 scores: 1 analysed, 1 already done." in rnbert(*arguments)[1]


def test_a_script_needs_no_main_guard(scores, out, tmp_path, listing):
    scores.add("a.krn")
    script = tmp_path / "script.py"
    script.write_text(
        "import sys\n"
        "from music21_rnbert import analyze_folder\n"
        "print('started')\n"
        "analyze_folder('scores', 'out', jobs=2, device='cpu')\n"
        "print('torch' in sys.modules)\n"
    )
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("started\nFalse\n", "")
    assert listing(out) == ["a.rntxt"]


def test_a_fault_of_the_job_is_not_blamed_on_the_scores(rnbert, scores, out):
    scores.add("a.krn")
    status, printed, err = rnbert("analyze", scores.folder, "-o", out, "--style", "baroque")
    assert (status, printed, err.count("\n")) == (2, "", 1)
    assert "no style 'baroque'" in err


class Picky:
    """Notes the titles in each batch, and cannot bear one of them."""

    name, styles = "compact", ()

    def __init__(self):
        self.batches = []

    def predict(self, pieces, *, style=None):
        pieces = list(pieces)
        self.batches.append([each.title for each in pieces])
        if "poison" in self.batches[-1]:
            raise ModelError("this piece is poison")
        return load_model().predict(pieces)


@pytest.fixture
def one_batch(monkeypatch):
    monkeypatch.setattr("music21_rnbert.batch.dispatch._SECONDS_PER_BATCH", 3600)


@pytest.mark.usefixtures("one_batch")
def test_one_model_takes_the_pieces_of_all_workers_together(scores, out):
    for title in "abc":
        scores.add(f"{title}.krn", title=title)
    model = Picky()
    summary = analyze_folder(scores.folder, out, model=model, format="musicxml", jobs=2)
    assert sorted(model.batches[-1]) == ["a", "b", "c"]
    assert all('text="IV"' in each.outputs[0].read_text() for each in summary)


@pytest.mark.usefixtures("one_batch", "analysed")
def test_a_piece_that_fails_in_a_batch_fails_alone(scores, out, listing):
    for title in "a", "poison", "z":
        scores.add(f"{title}.krn", title=title)
    with pytest.warns(RnbertWarning, match="1 of 3"):
        summary = analyze_folder(scores.folder, out, model=Picky())
    assert [each.error for each in summary] == [None, "this piece is poison", None]
    assert listing(out) == ["a.rntxt", "z.rntxt"]


@pytest.fixture
def on_a_gpu(monkeypatch, one_batch):
    """The route of a GPU, on the CPU. Gives the number of pieces in each run of the network."""
    batches, of, run = [], Job.of, CompactModel.run

    def counted(model, pieces, **options):
        pieces = list(pieces)
        batches.extend([len(pieces)] * bool(pieces))
        if any(len(each.voices) == 1 for each in pieces):
            raise ModelError("too little free memory")
        return run(model, pieces, **options)

    monkeypatch.setattr(Job, "of", lambda *given: replace(of(*given), shares_cpu=True))
    monkeypatch.setattr(CompactModel, "run", counted)
    return batches


def test_workers_leave_a_gpu_to_the_main_process(scores, out, analysed, monkeypatch):
    import torch

    scores.add("a.krn")
    load_model("compact", "cpu")
    monkeypatch.setattr(
        "music21_rnbert.model.inference.choose_device", lambda _: torch.device("cuda")
    )
    analyze_folder(scores.folder, out, device="cpu")
    assert analysed == ["a.krn", "a.krn"]  # once to be described, and once to be decoded
    assert "m2 IV" in (out / "a.rntxt").read_text()


def test_with_a_gpu_the_workers_decode_and_give_the_same(
    scores, out, tmp_path, on_a_gpu, monkeypatch
):
    scores.add("a.krn")
    scores.add_tunes("b.abc", "[CEG]|[FAc]|[GBd]|[CEG]", "[Ace]|[E^GB]|[Ace]")
    with monkeypatch.context() as here:
        here.setattr(Decoder, "decode", None)
        summary = analyze_folder(scores.folder, out, jobs=1, format="jams", device="cpu")
    assert on_a_gpu == [3]
    expected = [analyze(scores.folder / "a.krn"), *analyze(scores.folder / "b.abc")]
    written = [read(path) for each in summary for path in each.outputs]
    assert [list(each) for each in written] == [list(each) for each in expected]


@pytest.mark.usefixtures("analysed", "on_a_gpu")
def test_a_score_that_fails_on_the_gpu_fails_alone(scores, out):
    scores.add("a.krn", "z.krn")
    scores.add_tunes("m.abc", "[CEG]")
    with pytest.warns(RnbertWarning, match="1 of 3"):
        summary = analyze_folder(scores.folder, out, device="cpu")
    assert [each.error for each in summary] == [None, "too little free memory", None]
